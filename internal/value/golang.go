package value

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/schema"
)

var goTypes = map[schema.FieldType]reflect.Type{
	schema.Bool:     reflect.TypeFor[bool](),
	schema.Int8:     reflect.TypeFor[int8](),
	schema.Int16:    reflect.TypeFor[int16](),
	schema.Int32:    reflect.TypeFor[int32](),
	schema.Int64:    reflect.TypeFor[int64](),
	schema.Uint8:    reflect.TypeFor[uint8](),
	schema.Uint16:   reflect.TypeFor[uint16](),
	schema.Uint32:   reflect.TypeFor[uint32](),
	schema.Uint64:   reflect.TypeFor[uint64](),
	schema.Float32:  reflect.TypeFor[float32](),
	schema.Float64:  reflect.TypeFor[float64](),
	schema.String:   reflect.TypeFor[string](),
	schema.Bytes:    reflect.TypeFor[[]byte](),
	schema.Time:     reflect.TypeFor[time.Time](),
	schema.Entity:   reflect.TypeFor[schema.EntityID](),
	schema.Entities: reflect.TypeFor[[]schema.EntityID](),
	schema.JSON:     reflect.TypeFor[json.RawMessage](),
}

// GoType returns the Go type that a Record uses for t.
func GoType(t schema.FieldType) reflect.Type { return goTypes[t] }

// ToGo returns a field's value as a Record holds it.
func ToGo(f *schema.Field, v Value) any {
	switch {
	case v.kind == KindNull && f.Null:
		return nil
	case v.kind == KindNull:
		return reflect.Zero(goTypes[f.Type]).Interface()
	}
	switch f.Type {
	case schema.Int64:
		return v.Int()
	case schema.Float64:
		return v.Float()
	case schema.Float32:
		return float32(v.Float())
	case schema.Bool:
		return v.bits != 0
	case schema.String:
		return v.text
	case schema.Bytes:
		return []byte(v.text)
	case schema.JSON:
		return json.RawMessage(v.text)
	case schema.Time:
		return v.Time()
	case schema.Entities:
		return v.Entities()
	}
	return reflect.ValueOf(v.Int()).Convert(goTypes[f.Type]).Interface()
}

// FromGo converts a Go value for a field. Any number that fits will do, and so will a pointer to a value.
func FromGo(f *schema.Field, x any) (Value, error) {
	r := reflect.ValueOf(x)
	if !r.IsValid() || r.Kind() == reflect.Pointer && r.IsNil() {
		return null(f)
	}
	if f.Type == schema.JSON {
		text, err := Marshal(pointerTo(r))
		if err != nil {
			return Null, err
		}
		if bytes.Contains(text, []byte(`\ufffd`)) && !validText(r) { // which is how Marshal hides invalid UTF-8
			return Null, errors.New("some text in the value is not valid UTF-8")
		}
		return FromJSON(f, text)
	}
	if m := textMarshaler(f, r); m != nil {
		text, err := m.MarshalText()
		if err != nil {
			return Null, err
		}
		return FromString(string(text))
	}
	r = reflect.Indirect(r)
	if n, ok := Number(r); ok && (IsNumber(f.Type) || f.Type == schema.Entity) {
		return FitNumber(f, n)
	}
	switch want := goTypes[f.Type]; {
	case r.Kind() == reflect.String && (f.Type == schema.String || f.Type == schema.Time):
		return Parse(f, r.String())
	case r.Kind() != want.Kind() || !r.CanConvert(want):
	case f.Type == schema.Bool:
		return Bool(r.Bool()), nil
	case f.Type == schema.Time:
		t, _ := reflect.TypeAssert[time.Time](r.Convert(want))
		return FromTime(t)
	case r.IsNil():
		return Null, nil
	case f.Type == schema.Bytes:
		return Blob(string(r.Bytes())), checkSize(r.Len())
	case f.Type == schema.Entities:
		ids, _ := reflect.TypeAssert[[]schema.EntityID](r.Convert(want))
		return FromEntities(ids)
	}
	return Null, fmt.Errorf("a Go %T is no %s", x, f.Type)
}

// pointerTo returns r behind a pointer, which has all of its methods.
func pointerTo(r reflect.Value) any {
	if r.Kind() == reflect.Pointer {
		return r.Interface()
	}
	p := reflect.New(r.Type())
	p.Elem().Set(r)
	return p.Interface()
}

// textMarshaler returns what gives the text of r for a string field, or nil.
// A string stands for itself unless it has the method that undoes its MarshalText.
func textMarshaler(f *schema.Field, r reflect.Value) encoding.TextMarshaler {
	t := reflect.Indirect(r).Type()
	if f.Type != schema.String || t == goTypes[schema.String] || t.Kind() == reflect.String && !structs.MarshalsText(t) {
		return nil
	}
	m, _ := pointerTo(r).(encoding.TextMarshaler)
	return m
}

// validText reports whether each string that JSON takes from r is valid UTF-8.
func validText(r reflect.Value) bool {
	if !r.IsValid() || structs.MarshalsItself(r.Type()) {
		return true
	}
	switch r.Kind() {
	case reflect.String:
		return utf8.ValidString(r.String())
	case reflect.Pointer, reflect.Interface:
		return validText(r.Elem())
	case reflect.Map, reflect.Slice, reflect.Array:
		for key, element := range r.Seq2() {
			if !validText(key) || !validText(element) {
				return false
			}
		}
	case reflect.Struct:
		for f, element := range r.Fields() {
			if (f.IsExported() || f.Anonymous) && f.Tag.Get("json") != "-" && !validText(element) {
				return false
			}
		}
	}
	return true
}

// Number returns a Go number of any type as an Int, a Uint or a Float.
func Number(r reflect.Value) (Value, bool) {
	switch {
	case r.CanInt():
		return Int(r.Int()), true
	case r.CanUint():
		return Uint(r.Uint()), true
	case r.CanFloat():
		return Float(r.Float()), true
	case r.IsValid() && r.Type() == reflect.TypeFor[json.Number]():
		n, err := ParseNumber(r.String())
		return n, err == nil
	}
	return Null, false
}

// Marshal returns x as compact JSON, with <, > and & left readable.
func Marshal(x any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(x); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), nil
}
