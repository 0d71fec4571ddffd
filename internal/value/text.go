package value

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// Parse reads a field's value from the text that [AppendText] writes. Empty text is not read as null.
func Parse(f *schema.Field, text string) (Value, error) {
	switch f.Type {
	case schema.String:
		return FromString(text)
	case schema.JSON, schema.Entities:
		return FromJSON(f, []byte(text))
	case schema.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return Null, fmt.Errorf("%s is neither true nor false", fault.Brief(text))
		}
		return Bool(b), nil
	case schema.Bytes:
		b, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return Null, fmt.Errorf("%s is not base64", fault.Brief(text))
		}
		return Blob(string(b)), checkSize(len(b))
	case schema.Time:
		t, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			return Null, fmt.Errorf("%s is not a time such as 2006-01-02T15:04:05Z", fault.Brief(text))
		}
		return FromTime(t)
	}
	return parseNumberFor(f, text)
}

func parseNumberFor(f *schema.Field, text string) (Value, error) {
	if IsFloat(f.Type) {
		x, err := parseFloat(text, floatBits(f.Type))
		return Float(x), err
	}
	n, err := ParseNumber(text)
	if err != nil {
		return Null, err
	}
	if n.kind == KindFloat && math.Abs(n.Float()) >= 1<<53 { // its last digits may have been rounded away
		return Null, fmt.Errorf("%s does not fit %s", fault.Brief(text), f.Type)
	}
	return FitNumber(f, n)
}

// ParseNumber reads a decimal number as an Int or a Uint if it is written as one and fits, else as a Float.
func ParseNumber(text string) (Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(n), nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return Uint(n), nil
	}
	x, err := parseFloat(text, 64)
	return Float(x), err
}

func parseFloat(text string, bits int) (float64, error) {
	x, err := strconv.ParseFloat(text, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s does not fit float%d", fault.Brief(text), bits)
	case err != nil || strings.ContainsAny(text, "_xX"):
		return 0, fmt.Errorf("%s is not a number", fault.Brief(text))
	}
	return x, nil
}

func floatBits(t schema.FieldType) int {
	if t == schema.Float32 {
		return 32
	}
	return 64
}

// AppendText writes a field's value as plain text, and null as nothing.
func AppendText(b []byte, f *schema.Field, v Value) []byte {
	switch {
	case v.kind == KindNull:
		return b
	case f.Type == schema.Bool:
		return strconv.AppendBool(b, v.bits != 0)
	case v.kind == KindInt:
		return strconv.AppendInt(b, v.Int(), 10)
	case v.kind == KindUint:
		return strconv.AppendUint(b, v.bits, 10)
	case v.kind == KindFloat:
		return appendFloat(b, v.Float(), floatBits(f.Type))
	case v.kind == KindBlob:
		return base64.StdEncoding.AppendEncode(b, []byte(v.text))
	case f.Type == schema.Time:
		return v.Time().AppendFormat(b, time.RFC3339Nano)
	}
	return append(b, v.text...)
}

// appendFloat writes the fewest digits that read back as x, with an exponent only where JavaScript would use one.
func appendFloat(b []byte, x float64, bits int) []byte {
	if abs := math.Abs(x); abs == 0 || abs >= 1e-6 && abs < 1e21 || math.IsNaN(x) || math.IsInf(x, 0) {
		return strconv.AppendFloat(b, x, 'f', -1, bits)
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, bits), "e")
	e, _ := strconv.Atoi(exponent)
	return strconv.AppendInt(append(append(b, digits...), 'e'), int64(e), 10)
}
