// Package structs inspects a program's Go types. [Flatten] turns a struct, with its nested structs and ecs tags, into
// a list of [Leaf] values, one for each stored field. The Marshals functions say whether a type encodes itself, and
// [Digest] detects that a type has changed between two runs.
package structs

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Leaf is one stored value inside a Go type.
type Leaf struct {
	Name    string   // the field's name, prefix included
	Prefix  string   // what the enclosing structs add to the name
	Path    string   // the Go selector, for errors
	Options []string // the tag's options, those of enclosing structs first
	Type    reflect.Type
	Offset  uintptr
}

// Flatten lists the leaves of t in order. A type that is no struct is one leaf, "value".
// Hidden reports whether t also has unexported fields, or fields tagged "-".
func Flatten(t reflect.Type) (leaves []Leaf, hidden bool) {
	if !nested(t) {
		return []Leaf{{Name: "value", Path: t.String(), Type: t}}, false
	}
	var w walker
	w.walk(Leaf{Type: t})
	return w.leaves, w.hidden
}

type walker struct {
	leaves []Leaf
	hidden bool
}

func (w *walker) walk(outer Leaf) {
	for f := range outer.Type.Fields() {
		tag := f.Tag.Get("ecs")
		if tag == "-" || !visible(f) {
			w.hidden = w.hidden || f.Type.Size() > 0
			continue
		}
		name, options := splitTag(tag)
		inline := f.Anonymous && name == ""
		if name == "" {
			name = SnakeCase(f.Name)
		}
		leaf := Leaf{
			Name: outer.Prefix + name, Prefix: outer.Prefix, Path: outer.Path + f.Name,
			Options: append(inherit(outer, name), options...), Type: f.Type, Offset: outer.Offset + f.Offset,
		}
		if !nested(f.Type) {
			w.leaves = append(w.leaves, leaf)
			continue
		}
		leaf.Path += "."
		if !inline {
			leaf.Prefix = leaf.Name + "_"
		}
		leaf.Options = qualify(leaf.Options, len(options), outer.Prefix)
		w.walk(leaf)
	}
}

// FormerPrefix marks an option that holds the full former name of a leaf whose enclosing struct was renamed.
const FormerPrefix = "was:"

// qualify turns the "was=" options in a nested struct's own tag into full former names. The struct's own options are
// the last own entries of options; the rest are inherited.
func qualify(options []string, own int, prefix string) []string {
	out := options[: len(options)-own : len(options)-own]
	for _, o := range options[len(options)-own:] {
		names, ok := strings.CutPrefix(o, "was=")
		if !ok {
			out = append(out, o)
			continue
		}
		for name := range strings.SplitSeq(names, "|") {
			out = append(out, FormerPrefix+prefix+name)
		}
	}
	return out
}

// inherit returns the options that the field called name takes from its enclosing struct.
func inherit(outer Leaf, name string) []string {
	var options []string
	for _, o := range outer.Options {
		if strings.HasPrefix(o, FormerPrefix) {
			o += "_" + name
		}
		options = append(options, o)
	}
	return options
}

// splitTag splits at commas, except that a default runs on to the next known option and so may hold commas.
func splitTag(tag string) (name string, options []string) {
	parts := strings.Split(tag, ",")
	if !strings.Contains(parts[0], "=") {
		name = parts[0]
		parts = parts[1:]
	}
	for _, p := range parts {
		known := p == "index" || p == "unique" || strings.HasPrefix(p, "was=")
		if last := len(options) - 1; !known && last >= 0 && strings.HasPrefix(options[last], "default=") {
			options[last] += "," + p
		} else if p != "" {
			options = append(options, p)
		}
	}
	return name, options
}

// visible reports whether a field is exported, or is an embedded struct that promotes exported fields.
func visible(f reflect.StructField) bool {
	if f.Anonymous && f.Type.Kind() == reflect.Pointer {
		return f.IsExported() || hasExported(f.Type.Elem())
	}
	return f.IsExported() || f.Anonymous && nested(f.Type)
}

func hasExported(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

// nested reports whether t is a struct whose fields are stored one by one.
func nested(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	return !MarshalsItself(t) && (slices.ContainsFunc(slices.Collect(t.Fields()), visible) || t.Size() == 0)
}

// MarshalsItself reports whether t has an encoding that stands for the whole of it. One that is promoted from an
// embedded field knows nothing of that field's siblings, and cannot be read into a nil pointer.
func MarshalsItself(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return marshals(t)
	}
	for f := range t.Fields() {
		pointer := f.Type.Kind() == reflect.Pointer
		if f.Anonymous && (pointer && marshals(f.Type.Elem()) || t.NumField() > 1 && marshals(f.Type)) {
			return false
		}
	}
	return marshals(t)
}

func marshals(t reflect.Type) bool { return MarshalsJSON(t) || MarshalsText(t) }

// MarshalsText reports whether t both writes and reads itself as text.
func MarshalsText(t reflect.Type) bool {
	return implements[encoding.TextMarshaler](t) && implements[encoding.TextUnmarshaler](t)
}

// ZeroText returns the text of the zero value of a type that [MarshalsText], or "" if it has none that reads back.
func ZeroText(t reflect.Type) string {
	defer func() { _ = recover() }() // the MarshalText of an enum that counts from 1 may panic on 0
	v := reflect.New(t)
	m, _ := reflect.TypeAssert[encoding.TextMarshaler](v)
	u, _ := reflect.TypeAssert[encoding.TextUnmarshaler](v)
	text, err := m.MarshalText()
	if err != nil || !utf8.Valid(text) || u.UnmarshalText(text) != nil || t.Kind() != reflect.Struct && !v.Elem().IsZero() {
		return ""
	}
	return string(text)
}

// MarshalsJSON reports whether t both writes and reads itself as JSON.
func MarshalsJSON(t reflect.Type) bool {
	return implements[json.Marshaler](t) && implements[json.Unmarshaler](t)
}

// MarshalsBinary reports whether t is a struct, such as rand.PCG, that can be stored as its own bytes and in no other way.
func MarshalsBinary(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !nested(t) && !marshals(t) &&
		implements[encoding.BinaryMarshaler](t) && implements[encoding.BinaryUnmarshaler](t)
}

// NumbersIn returns the kind of the elements of an array, of any depth, that holds only plain bools or numbers and
// has no marshaling methods. For any other type it returns Invalid.
func NumbersIn(t reflect.Type) reflect.Kind {
	inside := false // whether t is the element of an array
	for {
		switch {
		case implements[json.Marshaler](t) || implements[json.Unmarshaler](t) ||
			implements[encoding.TextMarshaler](t) || implements[encoding.TextUnmarshaler](t):
			return reflect.Invalid
		case inside && t.Kind() <= reflect.Float64:
			return t.Kind()
		case t.Kind() != reflect.Array:
			return reflect.Invalid
		}
		t = t.Elem()
		inside = true
	}
}

// IsNil reports whether an interface is nil, or holds a nil pointer.
func IsNil(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// SnakeCase turns a Go name into a field name: MaxHP is max_hp, HTTPServer http_server, and ItemIDs item_ids.
func SnakeCase(name string) string {
	runes := []rune(name)
	lowerAt := func(i int) bool { return i < len(runes) && unicode.IsLower(runes[i]) }
	var b strings.Builder
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' {
			plural := lowerAt(i+1) && runes[i+1] == 's' && !lowerAt(i+2)
			if !unicode.IsUpper(runes[i-1]) || lowerAt(i+1) && !plural {
				b.WriteByte('_')
			}
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
