// Package value defines [Value], the one form that a field's value takes on its way between Go, SQL, JSON and text.
// Each of those has a file with the conversions in both directions: golang.go, sql.go, json.go and text.go. The zero,
// default and range of each field type are in field.go. A [Test] compares a field with a constant.
//
// Field types map to kinds of Value as follows:
//
//	bool            Int, 0 or 1
//	uint64          Uint
//	other integers  Int
//	floats          Float
//	entity          Int
//	string          Text
//	bytes           Blob
//	time            Text of a fixed width, so that it sorts
//	json, entities  Text, as compact JSON
//
// Null stands for nil. In a field that is not nullable, it stands for the zero entity, nil bytes or nil entities.
package value

import (
	"cmp"
	"math"
	"strings"
)

// A Kind says which of a Value's accessors holds it.
type Kind uint8

// The kinds, in the order in which they sort.
const (
	KindNull Kind = iota
	KindInt
	KindUint
	KindFloat
	KindText
	KindBlob
)

// A Value is immutable, and the zero Value is null. Two values of one field are the same if they are ==.
type Value struct {
	kind Kind
	bits uint64
	text string
}

// Null is the absence of a value.
var Null Value

// Int returns a signed integer.
func Int(n int64) Value { return Value{kind: KindInt, bits: uint64(n)} }

// Uint returns the value of a uint64 field.
func Uint(n uint64) Value { return Value{kind: KindUint, bits: n} }

// Bool returns the Int 0 or 1.
func Bool(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Float returns a float. As in the file, there is one NaN and one zero.
func Float(f float64) Value {
	switch {
	case f == 0:
		f = 0
	case math.IsNaN(f):
		f = math.NaN()
	}
	return Value{kind: KindFloat, bits: math.Float64bits(f)}
}

// Text returns text, unchecked.
func Text(s string) Value { return Value{kind: KindText, text: s} }

// Blob returns the bytes of s.
func Blob(s string) Value { return Value{kind: KindBlob, text: s} }

// Kind returns the kind of v.
func (v Value) Kind() Kind { return v.kind }

// Int returns an Int, or the bits of a Uint or a Float.
func (v Value) Int() int64 { return int64(v.bits) }

// Uint returns a Uint.
func (v Value) Uint() uint64 { return v.bits }

// Float returns a Float.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text returns the content of a Text or a Blob.
func (v Value) Text() string { return v.text }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// IsNaN reports whether v is the float that is not a number.
func (v Value) IsNaN() bool { return v.kind == KindFloat && math.IsNaN(v.Float()) }

// IsMissing reports whether v is null or NaN, which fail every comparison with a value.
func (v Value) IsMissing() bool { return v.IsNull() || v.IsNaN() }

// Compare orders two values of one field: null, then NaN, then the rest by value or by bytes.
func Compare(a, b Value) int {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == KindInt:
		return cmp.Compare(a.Int(), b.Int())
	case a.kind == KindUint:
		return cmp.Compare(a.bits, b.bits)
	case a.kind == KindFloat:
		return cmp.Compare(a.Float(), b.Float())
	}
	return strings.Compare(a.text, b.text)
}
