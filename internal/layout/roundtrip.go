package layout

import (
	"reflect"
	"sync"
	"time"

	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/value"
)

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

// survived reports whether a value has survived being encoded and decoded: whether b, which was decoded from the text
// or JSON of a, equals a.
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
		if !f.IsExported() || f.Tag.Get("json") == "-" || f.Tag.Get("ecs") == "-" {
			continue
		}
		compare := scalarsSurvived
		if kind := f.Type.Kind(); kind <= reflect.Complex128 || kind == reflect.String {
			compare = survived
		}
		if !compare(a.Field(i), b.Field(i)) {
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
