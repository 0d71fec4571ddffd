package inspector

import (
	"strings"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// The most bytes of a value that are sent: in a query's rows, and where it can be edited.
const (
	briefText = 256
	fullText  = 64 << 10
)

// A cell is a field's value as text. Null is a nil cell.
type cell struct {
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty"`
}

func cellOf(f *schema.Field, v value.Value, limit int) *cell {
	if v.IsNull() {
		return nil
	}
	text, cut := clip(string(value.AppendText(nil, f, v)), limit)
	return &cell{text, cut}
}

func clip(text string, limit int) (head string, cut bool) {
	if len(text) <= limit {
		return text, false
	}
	return strings.ToValidUTF8(text[:limit], ""), true
}

// A nameIndex holds the names of the entities that an answer mentions. It leaves out those without a name, and has nil
// for those that are not alive, which a field may still refer to.
type nameIndex map[world.Entity]*string

func (index nameIndex) add(tx *world.Tx, e world.Entity) {
	switch name, cut := clip(tx.Name(e), briefText); {
	case cut:
		index[e] = new(name + "…")
	case name != "":
		index[e] = &name
	case e != 0 && !tx.Alive(e):
		index[e] = nil
	}
}

// cell is cellOf, and adds the entities in the value to the index.
func (index nameIndex) cell(tx *world.Tx, f *schema.Field, v value.Value, limit int) *cell {
	c := cellOf(f, v, limit)
	switch {
	case c == nil || c.Cut:
	case f.Type == schema.Entity:
		index.add(tx, world.Entity(v.Int()))
	case f.Type == schema.Entities:
		ids := v.Entities()
		for _, e := range ids[:min(len(ids), pageSize)] {
			index.add(tx, e)
		}
	}
	return c
}

// cells returns the fields of a row. A resource that was never set has its defaults.
func (index nameIndex) cells(tx *world.Tx, t *world.Table, k world.Key) []*cell {
	row := tx.Row(t, k)
	if row.IsNil() {
		row = t.Layout.Defaults()
	}
	cells := make([]*cell, len(t.Fields))
	for i := range t.Fields {
		cells[i] = index.cell(tx, &t.Fields[i], t.Layout.Get(row, i), fullText)
	}
	return cells
}
