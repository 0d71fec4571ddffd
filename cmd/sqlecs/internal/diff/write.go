package diff

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// WriteJSONL writes one JSON object for each change, with the row's whole old and new values.
func WriteJSONL(w io.Writer, changes Source) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	err := changes(func(c *Change) error {
		line = c.appendJSON(line[:0])
		_, err := out.Write(line)
		return err
	})
	return cmp.Or(err, out.Flush())
}

func (c *Change) appendJSON(b []byte) []byte {
	b = append(b, `{"type":`...)
	b = value.AppendQuoted(b, c.typ.Name)
	if c.typ.Kind == schema.Component {
		b = fmt.Appendf(b, `,"entity":%d`, c.key.From)
	}
	if c.typ.Kind == schema.Relation {
		b = fmt.Appendf(b, `,"from":%d,"to":%d`, c.key.From, c.key.To)
	}
	b = appendRow(append(b, `,"old":`...), c.typ.old, c.old)
	b = appendRow(append(b, `,"new":`...), c.typ.new, c.new)
	return append(b, "}\n"...)
}

// appendRow appends one side's row as a JSON object, or null if there is none.
func appendRow(b []byte, t *schema.Type, values []value.Value) []byte {
	if values == nil {
		return append(b, "null"...)
	}
	b = append(b, '{')
	for i := range t.Fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = value.AppendQuoted(b, t.Fields[i].Name)
		b = appendField(append(b, ':'), t, values, i)
	}
	return append(b, '}')
}

// appendField appends field i of one side's row as JSON, or nothing if the side lacks the row or the field.
func appendField(b []byte, t *schema.Type, values []value.Value, i int) []byte {
	if values == nil || i < 0 {
		return b
	}
	return value.AppendJSON(b, &t.Fields[i], values[i])
}

// WriteTable writes one aligned line for each field that differs. If nothing differs, it writes nothing.
func WriteTable(w io.Writer, changes Source) error {
	out := terminal.NewTable(w, 0)
	for _, heading := range []string{"change", "type", "entity", "field", "old", "new"} {
		out.AddColumn(heading, false)
	}
	empty := true
	err := changes(func(c *Change) error {
		empty = false
		return c.addTo(out)
	})
	if err != nil || empty {
		return err
	}
	return out.Flush()
}

func (c *Change) addTo(out *terminal.Table) error {
	place := c.place()
	if err := c.sides.err(); err != nil {
		return err
	}
	if len(c.fields) == 0 {
		return out.AddRow(c.Verb(), c.typ.Name, place, "", "", "")
	}
	for _, f := range c.fields {
		before := appendField(nil, c.typ.old, c.old, f.old)
		after := appendField(nil, c.typ.new, c.new, f.new)
		if err := out.AddRow(c.Verb(), c.typ.Name, place, f.name, string(before), string(after)); err != nil {
			return err
		}
	}
	return nil
}

// Verb returns "added", "changed" or "removed".
func (c *Change) Verb() string {
	switch {
	case c.old == nil:
		return "added"
	case c.new == nil:
		return "removed"
	}
	return "changed"
}

// place names the row's entity, or the ends of its edge.
func (c *Change) place() string {
	switch {
	case c.typ.Kind == schema.Resource:
		return ""
	case c.typ.Kind == schema.Component:
		return c.label(c.key.From)
	case c.typ.Is(schema.Symmetric):
		return c.label(c.key.From) + " <-> " + c.label(c.key.To)
	}
	return c.label(c.key.From) + " -> " + c.label(c.key.To)
}

// label returns an entity's id, with the name that it has on the last side that has the row.
func (c *Change) label(e world.Entity) string {
	side := c.sides.new
	if c.new == nil {
		side = c.sides.old
	}
	if name := side.Name(e); name != "" {
		return fmt.Sprintf("#%d %s", e, name)
	}
	return fmt.Sprintf("#%d", e)
}
