package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/structs"
)

// Describe returns the type whose values have the Go type goType, or are Records if that is nil.
// A mistake is reported by [Type.Err]. It is for a Go type that is known only by reflection;
// store.Define calls it for you.
func Describe(kind Kind, name string, goType reflect.Type, options ...Option) *Type {
	t := &Type{Name: name, Kind: kind, GoType: goType, described: goType}
	for _, o := range options {
		if !structs.IsNil(o) {
			o.apply(t)
		}
	}
	switch {
	case goType == nil:
	case len(t.Fields) > 0:
		t.err = fmt.Errorf("its fields come from %v; list fields only for a type of Records", goType)
	default:
		t.Fields, t.err = t.fieldsOf(goType)
	}
	return t
}

// fieldsOf lists the fields of a Go type. A transient type is not stored and has fields only so that queries can
// compare them, so those that a query could not use are left out.
func (t *Type) fieldsOf(goType reflect.Type) ([]Field, error) {
	leaves, _ := structs.Flatten(goType)
	var fields []Field
	for i, leaf := range leaves {
		f := Field{Name: leaf.Name}
		var err error
		f.Type, f.Null, err = fieldTypeOf(leaf.Type)
		if t.Is(Transient) {
			opaque := err != nil || f.Type == JSON || structs.MarshalsBinary(leaf.Type) ||
				f.Null && (structs.MarshalsText(leaf.Type.Elem()) || structs.MarshalsBinary(leaf.Type.Elem()))
			taken := slices.ContainsFunc(leaves[:i], func(o structs.Leaf) bool { return names.Equal(o.Name, f.Name) })
			if opaque || taken || t.Kind.isKey(f.Name) {
				continue
			}
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", leaf.Path, advise(err))
		}
		if f.Type == String && !f.Null && structs.MarshalsText(leaf.Type) {
			// A row that the shell or an import fills must hold the text of the zero value, as this program would
			// write it. Only the zero value is noted here: Describe may run during package initialization, before the
			// tables that MarshalText uses are ready.
			f.Default = reflect.Zero(leaf.Type).Interface()
		}
		if err := f.readTag(leaf); err != nil {
			return nil, fmt.Errorf("field %s: %w", leaf.Path, err)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (f *Field) readTag(leaf structs.Leaf) error {
	for _, option := range leaf.Options {
		key, arg, hasArg := strings.Cut(option, "=")
		switch {
		case option == "index":
			f.Index = true
		case option == "unique":
			f.Unique = true
		case key == "default" && hasArg:
			f.Default = arg
		case key == "was" && hasArg:
			for name := range strings.SplitSeq(arg, "|") {
				f.Was = append(f.Was, leaf.Prefix+name)
				if leaf.Prefix != "" {
					f.Was = append(f.Was, name) // it may have moved into the struct
				}
			}
		case strings.HasPrefix(option, structs.FormerPrefix):
			f.Was = append(f.Was, strings.TrimPrefix(option, structs.FormerPrefix))
		default:
			return fmt.Errorf("unknown tag option %q; use default=, index, unique or was=", option)
		}
	}
	return nil
}

var scalars = map[reflect.Kind]FieldType{
	reflect.Bool: Bool, reflect.String: String, reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64, reflect.Uint: Uint64,
}

func fieldTypeOf(t reflect.Type) (ft FieldType, null bool, err error) {
	null = t.Kind() == reflect.Pointer
	if null {
		t = t.Elem()
	}
	entity := reflect.TypeFor[EntityID]()
	switch {
	case t == entity:
		return Entity, null, nil
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return Time, null, nil
	case structs.MarshalsText(t):
		return String, null, nil
	case structs.MarshalsJSON(t):
		return JSON, null, nil
	case structs.MarshalsBinary(t):
		return Bytes, null, nil
	case scalars[t.Kind()] != "":
		return scalars[t.Kind()], null, nil
	case t.Kind() == reflect.Slice && t.Elem() == entity:
		return Entities, null, nil
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return Bytes, null, nil
	case isRandom(t):
		return "", null, randomError(t)
	case t.Kind() == reflect.Interface:
		return "", null, errors.New("an interface cannot be stored")
	}
	return JSON, null, checkJSON(t, map[reflect.Type]bool{})
}

// checkJSON says why no value of t could survive a trip through JSON.
func checkJSON(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || structs.MarshalsJSON(t) || structs.MarshalsText(t) || scalars[t.Kind()] != "" {
		return nil
	}
	if structs.MarshalsBinary(t) {
		return adviceError{fmt.Errorf("a %v can be stored as a field of its own, but not inside a slice, an array, "+
			"a map or a pointer to a struct; give each its own field or entity", t)}
	}
	if isRandom(t) {
		return randomError(t)
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return nil // each value is tried as it is written
		}
	case reflect.Map:
		key := scalars[t.Key().Kind()]
		if !structs.MarshalsText(t.Key()) && (key == "" || key == Bool || key == Float32 || key == Float64) {
			return fmt.Errorf("a map with keys of type %v cannot be stored", t.Key())
		}
		return checkJSON(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkJSON(t.Elem(), seen)
	case reflect.Struct:
		return checkJSONStruct(t, seen)
	}
	return fmt.Errorf("a %v cannot be stored", t)
}

func checkJSONStruct(t reflect.Type, seen map[reflect.Type]bool) error {
	stored := t.Size() == 0
	for _, f := range reflect.VisibleFields(t) {
		if !f.IsExported() || f.Tag.Get("json") == "-" {
			continue
		}
		err := checkJSON(f.Type, seen)
		if hasAdvice(err) {
			return fmt.Errorf("its JSON has %s: %w", f.Name, err)
		}
		if err != nil {
			return fmt.Errorf(`its JSON has %s, unless that is tagged json:"-": %w`, f.Name, err)
		}
		stored = true
	}
	if !stored {
		return fmt.Errorf("%v has only unexported fields, so it cannot be stored", t)
	}
	return nil
}
