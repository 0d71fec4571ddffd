package schema

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
)

// An EntityID identifies an entity: a number from 1 to 2^53-1, or 0 for none. Programs know it as store.Entity.
type EntityID int64

// A FieldType is what a field holds. Its text is the name used in files and on the command line.
type FieldType string

// The field types. In a store.Record each has the Go type of the same name, unless noted.
const (
	Bool     FieldType = "bool"
	Int8     FieldType = "int8"
	Int16    FieldType = "int16"
	Int32    FieldType = "int32"
	Int64    FieldType = "int64"
	Uint8    FieldType = "uint8"
	Uint16   FieldType = "uint16"
	Uint32   FieldType = "uint32"
	Uint64   FieldType = "uint64"
	Float32  FieldType = "float32"
	Float64  FieldType = "float64"
	String   FieldType = "string"
	Bytes    FieldType = "bytes"    // []byte
	Time     FieldType = "time"     // time.Time, in UTC
	Entity   FieldType = "entity"   // store.Entity
	Entities FieldType = "entities" // []store.Entity
	JSON     FieldType = "json"     // json.RawMessage
)

var fieldTypes = []string{
	"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"float32", "float64", "string", "bytes", "time", "entity", "entities", "json",
}

// A Field is one named value of a type, and one column of its table.
// It is also an [Option], for a type whose values are Records.
type Field struct {
	Name    string
	Type    FieldType
	Null    bool     // the field may hold null, as a Go pointer may
	Default any      // nil for none; else a Go value of the type, or its text as in a tag
	Index   bool     // the field is indexed, for Find and for comparisons in queries
	Unique  bool     // no two rows hold the same value, null and NaN aside; implies Index
	Was     []string // former names, whose stored values become this field's
}

func (f Field) apply(t *Type) { t.Fields = append(t.Fields, f) }

func (f Field) check(kind Kind) error {
	for _, name := range append([]string{f.Name}, f.Was...) {
		if err := names.Check(name); err != nil {
			return err
		}
	}
	if kind.isKey(f.Name) {
		return fmt.Errorf(`a %s's table keeps that name for its key; choose another, or give it one in a tag`, kind)
	}
	if !slices.Contains(fieldTypes, string(f.Type)) {
		hint := fault.Hint(string(f.Type), fieldTypes)
		if f.Type == "int" || f.Type == "uint" || f.Type == "float" {
			hint = fmt.Sprintf("; did you mean %q?", f.Type+"64")
		} else if hint == "" {
			hint = fmt.Sprintf("; use one of %v", fieldTypes)
		}
		return fmt.Errorf("unknown field type %s%s", fault.Brief(string(f.Type)), hint)
	}
	if (f.Index || f.Unique) && kind == Resource {
		return fmt.Errorf("a %s has one value, so it takes no index", kind)
	}
	return nil
}
