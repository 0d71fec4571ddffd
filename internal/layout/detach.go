package layout

import (
	"encoding/json"
	"reflect"
	"time"
)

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
