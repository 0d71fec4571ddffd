package value

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// FromJSON reads a field's value from the JSON that [AppendJSON] writes.
func FromJSON(f *schema.Field, raw []byte) (Value, error) {
	raw = bytes.TrimSpace(raw)
	if !utf8.Valid(raw) || !json.Valid(raw) {
		return Null, fmt.Errorf("%s is not valid JSON", fault.Brief(string(raw)))
	}
	numeric := IsNumber(f.Type) || f.Type == schema.Entity
	switch first := raw[0]; {
	case first == 'n':
		return null(f)
	case f.Type == schema.JSON:
		var compact bytes.Buffer
		if err := json.Compact(&compact, raw); err != nil {
			return Null, err
		}
		return FromString(compact.String())
	case f.Type == schema.Entities:
		var ids []schema.EntityID
		if json.Unmarshal(raw, &ids) == nil {
			return FromEntities(ids)
		}
	case first == '"':
		var s string
		err := json.Unmarshal(raw, &s)
		nonFinite := IsFloat(f.Type) && (s == "NaN" || s == "+Inf" || s == "-Inf")
		if err == nil && (nonFinite || !numeric && f.Type != schema.Bool) {
			return Parse(f, s)
		}
	case first == 't' || first == 'f':
		if f.Type == schema.Bool {
			return Bool(first == 't'), nil
		}
	case numeric && first != '[' && first != '{':
		return Parse(f, string(raw))
	}
	return Null, fmt.Errorf("%s is not a valid %s", fault.Brief(string(raw)), f.Type)
}

// FromEntities returns the value of an entities field.
func FromEntities(ids []schema.EntityID) (Value, error) {
	if ids == nil {
		return Null, nil
	}
	b := []byte{'['}
	for i, id := range ids {
		if id < 0 || id > MaxEntity {
			return Null, fmt.Errorf("%d does not fit %s", id, schema.Entity)
		}
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendInt(b, int64(id), 10)
	}
	return Text(string(append(b, ']'))), checkSize(len(b))
}

// Entities returns the list that the value of an entities field holds.
func (v Value) Entities() []schema.EntityID {
	var ids []schema.EntityID
	if v.kind == KindText {
		_ = json.Unmarshal([]byte(v.text), &ids) // checked when v was made
	}
	return ids
}

// AppendJSON writes a field's value as JSON.
func AppendJSON(b []byte, f *schema.Field, v Value) []byte {
	switch {
	case v.kind == KindNull:
		return append(b, "null"...)
	case f.Type == schema.String:
		return AppendQuoted(b, v.text)
	case f.Type == schema.Time, v.kind == KindBlob, v.IsNaN(), v.kind == KindFloat && math.IsInf(v.Float(), 0):
		return append(AppendText(append(b, '"'), f, v), '"')
	case f.Type == schema.JSON:
		return appendEscaped(b, v.text, false)
	}
	return AppendText(b, f, v)
}

// AppendQuoted writes s as a JSON string.
func AppendQuoted(b []byte, s string) []byte {
	return append(appendEscaped(append(b, '"'), s, true), '"')
}

// appendEscaped escapes every control character, so that none reaches a terminal, and if asked the quotes too.
func appendEscaped(b []byte, s string, quotes bool) []byte {
	done := 0
	for i, r := range s {
		special := quotes && (r == '"' || r == '\\')
		if r >= ' ' && (r < 0x7f || r > 0x9f) && !special {
			continue
		}
		b = append(b, s[done:i]...)
		done = i + utf8.RuneLen(r)
		switch {
		case special:
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\r':
			b = append(b, `\r`...)
		case r == '\t':
			b = append(b, `\t`...)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(b, s[done:]...)
}
