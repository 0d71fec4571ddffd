package structs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
)

// Digest returns a short text that changes with whatever in t bears on what it can decode, short of its methods' code.
func Digest(t reflect.Type) string {
	h := sha256.New()
	outline(h, t, map[reflect.Type]int{})
	return hex.EncodeToString(h.Sum(nil)[:8])
}

func outline(w io.Writer, t reflect.Type, seen map[reflect.Type]int) {
	if n, ok := seen[t]; ok {
		fmt.Fprintf(w, "#%d;", n)
		return
	}
	seen[t] = len(seen)
	if MarshalsItself(t) || MarshalsBinary(t) {
		fmt.Fprintf(w, "%v;", t)
		return
	}
	fmt.Fprintf(w, "%v(", t.Kind())
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			fmt.Fprintf(w, "%s %q", f.Name, f.Tag.Get("json"))
			outline(w, f.Type, seen)
		}
	case reflect.Map:
		outline(w, t.Key(), seen)
		fallthrough
	case reflect.Pointer, reflect.Slice, reflect.Array:
		outline(w, t.Elem(), seen)
	}
	fmt.Fprint(w, ")")
}
