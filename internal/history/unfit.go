package history

import (
	"encoding/json"
	"strings"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// An unfitNote takes the place, in a record, of a value that its field can no longer hold.
//
// It is stored as JSON in a BLOB, or in a TEXT if the field is of bytes. No valid value of the field is stored that
// way, so a reader cannot mistake a note for a value.
type unfitNote struct {
	Unfit string `json:"unfit"` // the value, as an SQL literal

	// The field that could hold the value, and the value as an export spells it. They let a later change of type
	// bring the value back. A value that was damaged has none of them.
	Type  schema.FieldType `json:"type,omitempty"`
	Null  bool             `json:"null,omitempty"`
	Value string           `json:"value,omitempty"`
}

// noteOn returns the note on a value that was stored in the field f.
func noteOn(f *schema.Field, stored value.Value) unfitNote {
	note := unfitNote{Unfit: value.Literal(stored)}
	v, err := value.FromSQL(f, stored)
	if err != nil {
		return note
	}
	exact := unfitNote{Unfit: note.Unfit, Type: f.Type, Null: f.Null, Value: string(value.AppendJSON(nil, f, v))}
	if _, back, ok := exact.original(); !ok || back != stored {
		return note
	}
	return exact
}

// original returns the field that could hold the value, and the value as that field stored it.
func (n unfitNote) original() (f *schema.Field, stored value.Value, ok bool) {
	if value.GoType(n.Type) == nil {
		return nil, value.Null, false
	}
	f = &schema.Field{Type: n.Type, Null: n.Null}
	v, err := value.FromJSON(f, []byte(n.Value))
	return f, value.ToSQL(f, v), err == nil
}

// storedIn returns the note as the column of a field holds it.
func (n unfitNote) storedIn(f *schema.Field) value.Value {
	text, _ := json.Marshal(n) // strings and a bool cannot fail
	return noteValue(f, string(text))
}

func noteValue(f *schema.Field, text string) value.Value {
	if f.Type == schema.Bytes {
		return value.Text(text)
	}
	return value.Blob(text)
}

// readNote returns the note that the column of a field holds, if it holds one.
func readNote(f *schema.Field, stored value.Value) (note unfitNote, ok bool) {
	text := stored.Text()
	if !strings.HasPrefix(text, `{"unfit":`) || stored != noteValue(f, text) {
		return note, false
	}
	err := json.Unmarshal([]byte(text), &note)
	return note, err == nil
}

// MarkUnfit returns what a record is to hold in place of a value that its field cannot hold.
func MarkUnfit(f *schema.Field, stored value.Value) value.Value { return noteOn(f, stored).storedIn(f) }

// Unfit reports whether a record's column has been marked as unfit, and returns the value that it had, in SQL.
func Unfit(f *schema.Field, stored value.Value) (literal string, ok bool) {
	note, ok := readNote(f, stored)
	return note.Unfit, ok
}
