package lines

import (
	"fmt"
	"io"
	"strconv"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// flushAt is how much text is gathered for one write.
const flushAt = 64 << 10

// An exportTable is a type with its rows, and its JSON keys ready to append.
type exportTable struct {
	*world.Table
	rows world.Column
	key  []byte   // "name":
	keys [][]byte // the same for each field
}

type writer struct {
	out    []byte
	chosen func(schema.EntityID) bool
}

// Write exports the world. If chosen is not nil, it writes only those entities and the edges among them.
func Write(tx *world.Tx, out io.Writer, chosen func(schema.EntityID) bool) error {
	s := tx.Freeze()
	if s == nil {
		return tx.Err()
	}
	defer s.Release()
	w := &writer{chosen: chosen}
	w.header(tx)
	tables, err := w.types(tx, s)
	if err != nil {
		return err
	}
	entities := s.Entities()
	names := s.Names()
	var present []*exportTable
	for leaf := range entities.Leaves() {
		if s.Err() != nil {
			break
		}
		block := leaf.BlockFrom(0)
		present = present[:0]
		for _, p := range tables {
			if !p.rows.Present(&block).Empty() {
				present = append(present, p)
			}
		}
		for slot := range leaf.Slots() {
			e := leaf.Entity(slot)
			if err := w.entity(e, names.Row(e), present); err != nil {
				return err
			}
			if len(w.out) >= flushAt && s.Err() == nil {
				if _, err := out.Write(w.out); err != nil {
					return err
				}
				w.out = w.out[:0]
			}
		}
	}
	if err := s.Err(); err != nil {
		return err
	}
	_, err = out.Write(w.out)
	return err
}

func (w *writer) header(tx *world.Tx) {
	w.out = fmt.Appendf(w.out, `{"sqlecs":%d,"next":%d`, format, tx.NextID())
	if version := tx.Version(); version > 0 {
		w.out = fmt.Appendf(w.out, `,"version":%d`, version)
	}
	w.out = append(w.out, "}\n"...)
}

// types writes the type lines, and returns the types that entities have.
func (w *writer) types(tx *world.Tx, s *world.Frozen) (tables []*exportTable, err error) {
	for _, def := range tx.Schema().Types() {
		if def.Is(schema.Transient) || def.Kind == schema.Resource && w.chosen != nil {
			continue
		}
		t, err := tx.Table(def.Name)
		if err != nil {
			return nil, err
		}
		p := &exportTable{Table: t, rows: s.Rows(t), key: keyOf(def.Name)}
		start := len(w.out)
		for _, f := range def.Fields {
			p.keys = append(p.keys, keyOf(f.Name))
		}
		w.out = AppendType(w.out, def)
		if def.Kind == schema.Resource {
			row := p.rows.Row(world.ResourceKey.From)
			if row.IsNil() {
				row = t.Layout.Defaults()
			}
			w.out = p.appendRow(append(w.out, `,"value":`...), row)
		} else {
			tables = append(tables, p)
		}
		if !w.endLine(start) {
			return nil, tooLong(def.String())
		}
	}
	return tables, nil
}

func keyOf(name string) []byte { return append(value.AppendQuoted(nil, name), ':') }

// endLine ends the line that began at start, and reports whether it is short enough to be imported.
func (w *writer) endLine(start int) bool {
	w.out = append(w.out, "}\n"...)
	return len(w.out)-start <= input.MaxLine
}

func tooLong(what string) error {
	return fmt.Errorf("%s takes more than %d MiB as a line, which no import would accept; copy the world with a backup",
		what, input.MaxLine>>20)
}

func (w *writer) entity(e schema.EntityID, name raw.Ptr, tables []*exportTable) error {
	if w.chosen != nil && !w.chosen(e) {
		return nil
	}
	start := len(w.out)
	b := strconv.AppendInt(append(w.out, `{"entity":`...), int64(e), 10)
	if !name.IsNil() {
		b = value.AppendQuoted(append(b, `,"name":`...), *raw.As[string](name))
	}
	components := group{opening: `,"components":{`}
	for _, p := range tables {
		if p.Kind != schema.Component {
			continue
		}
		if row := p.rows.Row(e); !row.IsNil() {
			b = p.appendRow(append(components.next(b), p.key...), row)
		}
	}
	b = components.end(b, '}')
	relations := group{opening: `,"relations":{`}
	for _, p := range tables {
		if p.Kind == schema.Relation && p.rows.Has(e) {
			b = w.appendEdges(b, &relations, p, e)
		}
	}
	w.out = relations.end(b, '}')
	if !w.endLine(start) {
		return tooLong(fmt.Sprintf("entity %d", e))
	}
	return nil
}

func (w *writer) appendEdges(b []byte, relations *group, p *exportTable, e schema.EntityID) []byte {
	edges := group{opening: "["}
	for link := range p.rows.Links(e).All() {
		if w.chosen != nil && !w.chosen(link.To) {
			continue
		}
		if !edges.open {
			b = append(relations.next(b), p.key...)
		}
		b = strconv.AppendInt(append(edges.next(b), `{"to":`...), int64(link.To), 10)
		if len(p.keys) > 0 && p.rows.Sound(e, link.To) {
			b = p.appendRow(append(b, `,"value":`...), link.Value)
		}
		b = append(b, '}')
	}
	return edges.end(b, ']')
}

func (p *exportTable) appendRow(b []byte, row raw.Ptr) []byte {
	b = append(b, '{')
	for i, key := range p.keys {
		if i > 0 {
			b = append(b, ',')
		}
		b = value.AppendJSON(append(b, key...), &p.Fields[i], p.Layout.Get(row, i))
	}
	return append(b, '}')
}

// A group is an object or an array that is left out if it stays empty.
type group struct {
	opening string
	open    bool
}

func (g *group) next(b []byte) []byte {
	if g.open {
		return append(b, ',')
	}
	g.open = true
	return append(b, g.opening...)
}

func (g *group) end(b []byte, closing byte) []byte {
	if g.open {
		return append(b, closing)
	}
	return b
}
