package diff

import (
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Counts are numbers of rows.
type Counts struct{ Added, Changed, Removed int }

func (n *Counts) add(c *Change) {
	switch {
	case c.old == nil:
		n.Added++
	case c.new == nil:
		n.Removed++
	default:
		n.Changed++
	}
}

// A Summary counts changes by type and by field.
type Summary struct {
	Total Counts
	types []*typeCounts // only those that differ
}

type typeCounts struct {
	Counts
	typ     *typePair
	byField map[string]int // in how many of the changed rows each field differs
}

// Summarize counts all the changes of a source.
func Summarize(changes Source) (*Summary, error) {
	s := &Summary{}
	var current *typeCounts
	err := changes(func(c *Change) error {
		if current == nil || current.typ != c.typ {
			current = &typeCounts{typ: c.typ, byField: map[string]int{}}
			s.types = append(s.types, current)
		}
		s.Total.add(c)
		current.add(c)
		if c.old != nil && c.new != nil {
			for _, f := range c.fields {
				current.byField[f.name]++
			}
		}
		return nil
	})
	return s, err
}

// ByType yields each type that differs, with its counts.
func (s *Summary) ByType() iter.Seq2[*schema.Type, Counts] {
	return func(yield func(*schema.Type, Counts) bool) {
		for _, t := range s.types {
			if !yield(t.typ.Type, t.Counts) {
				return
			}
		}
	}
}

// changedFields returns the names of the fields that have changed in any row, in the type's order.
func (t *typeCounts) changedFields() (fields []string) {
	for _, f := range t.typ.fields {
		if t.byField[f.name] > 0 {
			fields = append(fields, f.name)
		}
	}
	return fields
}

// WriteJSONL writes one JSON object for each type that differs.
func (s *Summary) WriteJSONL(w io.Writer) error {
	var b []byte
	for _, t := range s.types {
		b = value.AppendQuoted(append(b, `{"type":`...), t.typ.Name)
		b = fmt.Appendf(b, `,"added":%d,"changed":%d,"removed":%d,"fields":{`, t.Added, t.Changed, t.Removed)
		for i, name := range t.changedFields() {
			if i > 0 {
				b = append(b, ',')
			}
			b = value.AppendQuoted(b, name)
			b = fmt.Appendf(b, ":%d", t.byField[name])
		}
		b = append(b, "}}\n"...)
	}
	_, err := w.Write(b)
	return err
}

// WriteTable writes a line for each type that differs, and beneath it one for each field that has changed.
func (s *Summary) WriteTable(w io.Writer) error {
	if len(s.types) == 0 {
		return nil
	}
	out := terminal.NewTable(w, 0)
	out.AddColumn("type", false)
	out.AddColumn("field", false)
	for _, heading := range []string{"added", "changed", "removed"} {
		out.AddColumn(heading, true)
	}
	for _, t := range s.types {
		err := out.AddRow(t.typ.Name, "", strconv.Itoa(t.Added), strconv.Itoa(t.Changed), strconv.Itoa(t.Removed))
		if err != nil {
			return err
		}
		for _, name := range t.changedFields() {
			if err := out.AddRow(t.typ.Name, name, "", strconv.Itoa(t.byField[name]), ""); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
