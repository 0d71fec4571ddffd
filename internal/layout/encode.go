package layout

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// encode returns the addressable Go value r as the field's value.
func (f *field) encode(r reflect.Value) (value.Value, error) {
	if f.def.Null {
		if r.IsNil() {
			return value.Null, nil
		}
		r = r.Elem()
	}
	if f.def.Type == schema.JSON {
		text, err := value.Marshal(r.Addr().Interface())
		if err != nil {
			return value.Null, err
		}
		return value.FromString(string(text))
	}
	if f.binary {
		m, _ := reflect.TypeAssert[encoding.BinaryMarshaler](r.Addr())
		bytes, err := m.MarshalBinary()
		if err != nil {
			return value.Null, err
		}
		return value.FromGo(f.def, append([]byte{}, bytes...)) // nil would be null
	}
	v, err := value.FromGo(f.def, r.Addr().Interface())
	if err == nil && f.def.Null && v.IsNull() {
		return v, errors.New("a pointer to a nil slice would come back as a nil pointer")
	}
	return v, err
}

// decode sets r to a Go value, in fresh memory, that holds v.
func (f *field) decode(r reflect.Value, v value.Value) error {
	r.SetZero()
	if v.IsNull() {
		return nil
	}
	if f.def.Null {
		r.Set(reflect.New(r.Type().Elem()))
		r = r.Elem()
	}
	switch {
	case f.text:
		u, _ := reflect.TypeAssert[encoding.TextUnmarshaler](r.Addr())
		// A new column holds "", which stands for the zero value even if UnmarshalText refuses it.
		if err := u.UnmarshalText([]byte(v.Text())); err != nil && v.Text() != "" {
			return fmt.Errorf("%v is not a valid %v: %w", v, r.Type(), err)
		}
	case f.binary:
		u, _ := reflect.TypeAssert[encoding.BinaryUnmarshaler](r.Addr())
		if err := u.UnmarshalBinary([]byte(v.Text())); err != nil {
			return fmt.Errorf("%v is not a valid %v: %w", v, r.Type(), err)
		}
	case f.def.Type == schema.JSON && v.Text() == "null" && r.Kind() == reflect.Slice: // a nil RawMessage stays nil
	case f.def.Type == schema.JSON:
		if err := json.Unmarshal([]byte(v.Text()), r.Addr().Interface()); err != nil && v.Text() != "null" {
			return fmt.Errorf("%v is not a valid %v: %w", v, r.Type(), err)
		}
	case r.CanInt() && r.OverflowInt(v.Int()), r.CanUint() && r.OverflowUint(v.Uint()):
		return fmt.Errorf("%v does not fit %v", v, r.Type())
	default:
		r.Set(reflect.ValueOf(value.ToGo(f.def, v)).Convert(r.Type()))
	}
	return nil
}

// admitRich encodes the Go value r and decodes it again, as saving and reopening would. That proves that it can be
// stored, and the decoded copy replaces r. It returns the value as the file will hold it.
func (f *field) admitRich(r reflect.Value) (value.Value, error) {
	v, err := f.encode(r)
	if err != nil {
		return v, err
	}
	back := reflect.New(f.goType).Elem()
	if err := f.decode(back, v); err != nil {
		return v, err
	}
	switch {
	case f.text && !survived(r, back):
		return v, fmt.Errorf("the value would not come back equal from its text, %v; check its MarshalText", v)
	case f.def.Type == schema.JSON && !survived(r, back):
		return v, errors.New("the value would not come back equal from JSON; look for invalid UTF-8, an unexported " +
			"field, omitempty, a lossy MarshalJSON, or an interface that holds other than what JSON decodes to")
	}
	r.Set(back)
	return v, nil
}
