package layout

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/sqlecs/sqlecs/internal/structs"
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

// admitRich replaces r with what a reopen would give, which both copies it and proves that it can be stored.
// It returns the value as the file will hold it.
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

var marshalers sync.Map // reflect.Type to bool

// marshalsItself reports whether t has an encoding of its own, so that its parts are not to be looked into.
func marshalsItself(t reflect.Type) bool {
	if t.PkgPath() == "" && t.Kind() != reflect.Struct {
		return false
	}
	known, ok := marshalers.Load(t)
	if !ok {
		known = structs.MarshalsItself(t)
		marshalers.Store(t, known)
	}
	return known == true
}

// survived reports whether b, decoded from the text or JSON of a, equals it.
func survived(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch {
	case a.CanFloat():
		return value.Float(a.Float()) == value.Float(b.Float())
	case a.Kind() <= reflect.Complex128 || a.Kind() == reflect.String:
		return a.Equal(b)
	case a.Type() == reflect.TypeFor[time.Time]() && a.CanInterface(): // its text drops the seconds of a zone
		x, _ := reflect.TypeAssert[time.Time](a)
		y, _ := reflect.TypeAssert[time.Time](b)
		return x.Equal(y)
	case marshalsItself(a.Type()):
		return (a.CanInterface() || a.IsZero()) && scalarsSurvived(a, b) // JSON skips an unexported field
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return survived(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			if a.Type().Field(i).Tag.Get("json") != "-" && !survived(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Map, reflect.Slice, reflect.Array:
		return elementsSurvived(a, b)
	case reflect.Func:
		return a.IsNil()
	}
	return a.Equal(b)
}

// scalarsSurvived compares the exported bools, numbers and strings of a struct that marshals itself. Its other parts
// are skipped, since they may represent the same value in more than one way.
func scalarsSurvived(a, b reflect.Value) bool {
	for i := 0; a.Kind() == reflect.Struct && i < a.NumField(); i++ {
		f := a.Type().Field(i)
		switch kind := f.Type.Kind(); {
		case !f.IsExported() || f.Tag.Get("json") == "-" || f.Tag.Get("ecs") == "-":
		case kind <= reflect.Complex128 || kind == reflect.String:
			if !survived(a.Field(i), b.Field(i)) {
				return false
			}
		case !scalarsSurvived(a.Field(i), b.Field(i)):
			return false
		}
	}
	return true
}

func elementsSurvived(a, b reflect.Value) bool {
	if a.Len() != b.Len() || a.Kind() != reflect.Array && a.IsNil() != b.IsNil() {
		return false
	}
	if a.Kind() != reflect.Map {
		for i := range a.Len() {
			if !survived(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	}
	for key, element := range a.Seq2() {
		// A key that marshals itself may come back equal and yet not ==.
		if back := b.MapIndex(key); (back.IsValid() || !marshalsItself(key.Type())) && !survived(element, back) {
			return false
		}
	}
	return true
}

// detach replaces all that the settable r points to with copies. It has been admitted, so it has no cycles.
func detach(r reflect.Value) {
	t := r.Type()
	switch {
	case t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String || t == reflect.TypeFor[time.Time]():
	case t.Kind() == reflect.Struct && marshalsItself(t): // its parts may be unexported
		if text, err := json.Marshal(r.Addr().Interface()); err == nil {
			fresh := reflect.New(t)
			if json.Unmarshal(text, fresh.Interface()) == nil {
				r.Set(fresh.Elem())
			}
		}
	case t.Kind() == reflect.Struct:
		detachFields(r)
	case t.Kind() == reflect.Array:
		detachElements(r)
	case t.Kind() == reflect.Func || t.Kind() == reflect.Chan || r.IsNil():
	case t.Kind() == reflect.Slice:
		fresh := reflect.MakeSlice(t, r.Len(), r.Len())
		reflect.Copy(fresh, r)
		detachElements(fresh)
		r.Set(fresh)
	case t.Kind() == reflect.Map:
		fresh := reflect.MakeMapWithSize(t, r.Len())
		for key, element := range r.Seq2() {
			fresh.SetMapIndex(key, detached(element))
		}
		r.Set(fresh)
	case t.Kind() == reflect.Pointer:
		r.Set(detached(r.Elem()).Addr())
	case t.Kind() == reflect.Interface:
		r.Set(detached(r.Elem()))
	}
}

func detachFields(r reflect.Value) {
	for _, f := range r.Fields() {
		if f.CanSet() {
			detach(f)
		} else if f.Kind() == reflect.Struct {
			detachFields(f) // an embedded struct may promote exported fields
		}
	}
}

func detachElements(r reflect.Value) {
	if kind := r.Type().Elem().Kind(); kind > reflect.Complex128 && kind != reflect.String {
		for i := range r.Len() {
			detach(r.Index(i))
		}
	}
}

func detached(r reflect.Value) reflect.Value {
	fresh := reflect.New(r.Type()).Elem()
	fresh.Set(r)
	detach(fresh)
	return fresh
}
