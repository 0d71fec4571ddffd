package structs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
)

// Digest returns a short hash of what decides which stored values t can decode: its kinds, field names and JSON tags.
// A type that marshals itself counts only by its name, so a change to its methods goes unnoticed.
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
