package value

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/schema"
)

const (
	// MaxEntity is the largest id: the last integer that every JSON reader holds exactly.
	MaxEntity = 1<<53 - 1
	// MaxBytes is the longest text or blob.
	MaxBytes = 256 << 20
	// MaxRowBytes is the most text and bytes in one row. SQLite refuses a row of a billion bytes, and the
	// difference is room for the row's numbers, keys and header.
	MaxRowBytes = 999_900_000
	// TimeLayout is a time as the file has it.
	TimeLayout = "2006-01-02T15:04:05.000000000Z"
)

// Range returns the least and greatest value of a type that is held as an Int.
func Range(t schema.FieldType) (least, most int64, ok bool) {
	switch t {
	case schema.Int64:
		return math.MinInt64, math.MaxInt64, true
	case schema.Int32:
		return math.MinInt32, math.MaxInt32, true
	case schema.Int16:
		return math.MinInt16, math.MaxInt16, true
	case schema.Int8:
		return math.MinInt8, math.MaxInt8, true
	case schema.Uint32:
		return 0, math.MaxUint32, true
	case schema.Uint16:
		return 0, math.MaxUint16, true
	case schema.Uint8:
		return 0, math.MaxUint8, true
	case schema.Bool:
		return 0, 1, true
	case schema.Entity:
		return 0, MaxEntity, true
	}
	return 0, 0, false
}

// TypeName returns a field's type as errors name it, such as "nullable int32".
func TypeName(f *schema.Field) string {
	if f.Null {
		return "nullable " + string(f.Type)
	}
	return string(f.Type)
}

// IsFloat reports whether t is float32 or float64.
func IsFloat(t schema.FieldType) bool { return t == schema.Float64 || t == schema.Float32 }

// IsNumber reports whether t is an integer or a float type.
func IsNumber(t schema.FieldType) bool {
	_, _, ranged := Range(t)
	return ranged && t != schema.Bool && t != schema.Entity || t == schema.Uint64 || IsFloat(t)
}

// HoldsNull reports whether Null is a value of the field.
func HoldsNull(f *schema.Field) bool {
	return f.Null || f.Type == schema.Entity || f.Type == schema.Bytes || f.Type == schema.Entities
}

// Zero returns the value of a field's Go zero value.
func Zero(f *schema.Field) Value {
	switch {
	case HoldsNull(f):
		return Null
	case IsFloat(f.Type):
		return Float(0)
	case f.Type == schema.Uint64:
		return Uint(0)
	case f.Type == schema.String:
		return Text("")
	case f.Type == schema.Time:
		return Text(time.Time{}.Format(TimeLayout))
	case f.Type == schema.JSON:
		return Text("null")
	}
	return Int(0)
}

// Default returns what a new row holds in a field that was left out. For the zero of a text marshaler that has no
// text of its own it returns Null, which is no default.
func Default(f *schema.Field) (Value, error) {
	switch d := f.Default.(type) {
	case nil:
		return Zero(f), nil
	case string:
		return Parse(f, d)
	}
	if r := reflect.ValueOf(f.Default); f.Type == schema.String && r.IsZero() && structs.MarshalsText(r.Type()) {
		if text := structs.ZeroText(r.Type()); text != "" {
			return FromString(text)
		}
		return Null, nil
	}
	return FromGo(f, f.Default)
}

// FromTime returns the value of a time field.
func FromTime(t time.Time) (Value, error) {
	t = t.UTC()
	if t.Year() < 0 || t.Year() > 9999 {
		return Null, fmt.Errorf("the year %d is outside 0 to 9999", t.Year())
	}
	return Text(t.Format(TimeLayout)), nil
}

// Time returns the time that v holds.
func (v Value) Time() time.Time {
	t, _ := time.Parse(time.RFC3339Nano, v.text) // checked when v was made
	return t
}

// FromString returns the value of a string field.
func FromString(s string) (Value, error) {
	if !utf8.ValidString(s) {
		return Null, fmt.Errorf("%s is not valid UTF-8; use a bytes field", fault.Brief(s))
	}
	return Text(s), checkSize(len(s))
}

func checkSize(n int) error {
	if n > MaxBytes {
		return fmt.Errorf("the value has %d bytes, and the limit is %d", n, MaxBytes)
	}
	return nil
}

// FitNumber converts an Int, a Uint or a Float to a numeric, bool or entity field.
// It rounds only on the way to a float, and refuses whatever else would change.
func FitNumber(f *schema.Field, v Value) (Value, error) {
	if IsFloat(f.Type) {
		x := v.Approx()
		if f.Type == schema.Float64 {
			return Float(x), nil
		}
		if narrow := float64(float32(x)); !math.IsInf(narrow, 0) || math.IsInf(x, 0) {
			return Float(narrow), nil
		}
	} else if n, ok := v.whole(); ok {
		least, most, ranged := Range(f.Type)
		switch {
		case f.Type == schema.Uint64 && (n.kind == KindUint || n.Int() >= 0):
			return Uint(n.bits), nil
		case f.Type == schema.Entity && n == Int(0) && !f.Null:
			return Null, nil
		case ranged && n.kind == KindInt && least <= n.Int() && n.Int() <= most:
			return n, nil
		}
	}
	return Null, fmt.Errorf("%v does not fit %s", v, f.Type)
}

// Approx returns the float64 that is nearest to a number, and NaN for null.
func (v Value) Approx() float64 {
	switch v.kind {
	case KindNull:
		return math.NaN()
	case KindInt:
		return float64(v.Int())
	case KindUint:
		return float64(v.bits)
	}
	return v.Float()
}

// whole returns a whole number as an Int, or as a Uint if it is too large for that.
func (v Value) whole() (Value, bool) {
	switch x := v.Float(); {
	case v.kind == KindInt, v.kind == KindUint && v.Int() >= 0:
		return Int(v.Int()), true
	case v.kind == KindUint:
		return v, true
	case v.kind != KindFloat || x != math.Trunc(x) || x < -(1<<63) || x >= 1<<64:
		return Null, false
	case x < 1<<63:
		return Int(int64(x)), true
	default:
		return Uint(uint64(x)), true
	}
}

// null returns Null if the field can hold it.
func null(f *schema.Field) (Value, error) {
	if HoldsNull(f) || f.Type == schema.JSON {
		return Zero(f), nil
	}
	return Null, errors.New("the field cannot be null")
}

// String returns v for an error.
func (v Value) String() string {
	switch v.kind {
	case KindNull:
		return "null"
	case KindInt:
		return strconv.FormatInt(v.Int(), 10)
	case KindUint:
		return strconv.FormatUint(v.bits, 10)
	case KindFloat:
		return string(appendFloat(nil, v.Float(), 64))
	}
	return fault.Brief(v.text)
}
