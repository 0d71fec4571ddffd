package layout

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Record is a value by field name.
type Record map[string]any

// Record returns a row as a Record that shares nothing with it.
func (l *Layout) Record(row raw.Ptr) Record {
	r := make(Record, len(l.fields))
	for i := range l.fields {
		f := &l.fields[i]
		r[f.def.Name] = value.ToGo(f.def, f.get(row))
	}
	return r
}

// CopyRecord returns a deep copy of r. A value that does not fit its field is not copied, and is refused later, when
// the Record is written.
func CopyRecord(t *schema.Type, r Record) Record {
	r = maps.Clone(r)
	for name, x := range r {
		if x == nil || flat(reflect.TypeOf(x)) {
			continue
		}
		if i, err := t.FieldIndex(name); err == nil {
			if v, err := value.FromGo(&t.Fields[i], x); err == nil {
				r[name] = value.ToGo(&t.Fields[i], v)
			}
		}
	}
	return r
}

// SetRecord writes the fields that r names into a row.
func (l *Layout) SetRecord(row raw.Ptr, r Record) error {
	for name, x := range r {
		i, err := l.Type.FieldIndex(name)
		if err != nil {
			return err
		}
		f := &l.fields[i]
		if name != f.def.Name {
			if _, twice := r[f.def.Name]; twice {
				return f.wrapError(fmt.Errorf("the record also has it as %q", name))
			}
		}
		if err := f.setFromGo(row, x); err != nil {
			return err
		}
	}
	return nil
}

func (f *field) setFromGo(row raw.Ptr, x any) error {
	v, err := value.FromGo(f.def, x)
	if err == nil && v != f.get(row) { // writing back an equal value must keep the bits of -0 or a NaN
		err = f.set(row, v)
	}
	return f.wrapError(err)
}
