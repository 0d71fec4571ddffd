package render

import (
	"fmt"
	"io"
	"strconv"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// An Entity is one entity with its components, and its edges both ways.
type Entity struct {
	tx       *world.Tx
	id       store.Entity
	outgoing []edgeList // a symmetric relation is listed only here
	incoming []edgeList
}

// An edgeList is an entity's edges of one relation, in one direction.
type edgeList struct {
	*world.Table
	ends     []store.Entity
	incoming bool
}

func (f edgeList) key(e, end store.Entity) world.Key {
	if f.incoming {
		e, end = end, e
	}
	return edgeKey(f.Table, e, end)
}

// Describe finds what a living entity has.
func Describe(public *store.Tx, id store.Entity) (*Entity, error) {
	tx := (*world.Tx)(public)
	if !tx.Alive(id) && tx.Err() == nil {
		return nil, fault.New(fault.ErrNoEntity, "there is no entity %d", id)
	}
	e := &Entity{tx: tx, id: id}
	for _, def := range tx.Schema().Types() {
		if def.Kind != schema.Relation {
			continue
		}
		t, err := tx.Table(def.Name)
		if err != nil {
			return nil, err
		}
		if ends := tx.Targets(t, id, nil); len(ends) > 0 {
			e.outgoing = append(e.outgoing, edgeList{t, ends, false})
		}
		if ends := tx.Sources(t, id, nil); len(ends) > 0 && !t.Is(schema.Symmetric) {
			e.incoming = append(e.incoming, edgeList{t, ends, true})
		}
	}
	return e, tx.Err()
}

// WriteJSON writes the entity as one object.
func (e *Entity) WriteJSON(w io.Writer) error {
	b := append(appendKey(e.appendEntity([]byte{'{'}, "entity", e.id), "components"), '{')
	for _, t := range e.tx.Components(e.id) {
		b = appendValue(appendKey(b, t.Name), t, e.tx.Row(t, world.Key{From: e.id}))
	}
	b = e.appendEdges(appendKey(append(b, '}'), "relations"), e.outgoing, "to")
	b = e.appendEdges(appendKey(b, "incoming"), e.incoming, "from")
	if err := e.tx.Err(); err != nil {
		return err
	}
	_, err := w.Write(append(b, "}\n"...))
	return err
}

func (e *Entity) appendEntity(b []byte, key string, id store.Entity) []byte {
	b = strconv.AppendInt(appendKey(b, key), int64(id), 10)
	if name := e.tx.Name(id); name != "" {
		b = value.AppendQuoted(appendKey(b, "name"), name)
	}
	return b
}

func (e *Entity) appendEdges(b []byte, lists []edgeList, key string) []byte {
	b = append(b, '{')
	for _, f := range lists {
		b = append(appendKey(b, f.Name), '[')
		for _, end := range f.ends {
			b = e.appendEntity(append(appendComma(b), '{'), key, end)
			if len(f.Fields) > 0 {
				b = appendValue(appendKey(b, "value"), f.Table, e.tx.Row(f.Table, f.key(e.id, end)))
			}
			b = append(b, '}')
		}
		b = append(b, ']')
	}
	return append(b, '}')
}

// WriteTable writes the entity for people. No value is cut, so this shows what a query's table had no room for.
func (e *Entity) WriteTable(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "%s\n\n", terminal.Escape(e.label(e.id))); err != nil {
		return err
	}
	out := terminal.NewTable(w, 0)
	for _, heading := range []string{"type", "edge", "fields"} {
		out.AddColumn(heading, false)
	}
	for _, t := range e.tx.Components(e.id) {
		if err := addGroup(out, []string{t.Name, ""}, e.values(t, world.Key{From: e.id})); err != nil {
			return err
		}
	}
	for _, f := range append(e.outgoing, e.incoming...) {
		for _, end := range f.ends {
			edge := f.arrow() + " " + e.label(end)
			if err := addGroup(out, []string{f.Name, edge}, e.values(f.Table, f.key(e.id, end))); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func (f edgeList) arrow() string {
	switch {
	case f.Is(schema.Symmetric):
		return "<->"
	case f.incoming:
		return "<-"
	}
	return "->"
}

func (e *Entity) label(id store.Entity) string {
	if name := e.tx.Name(id); name != "" {
		return fmt.Sprintf("#%d %s", id, name)
	}
	return fmt.Sprintf("#%d", id)
}

func (e *Entity) values(t *world.Table, k world.Key) []string { return fieldTexts(t, e.tx.Row(t, k)) }

// fieldTexts returns "name = value" for each field of a row.
func fieldTexts(t *world.Table, row raw.Ptr) (texts []string) {
	for i := 0; i < len(t.Fields) && !row.IsNil(); i++ {
		f := &t.Fields[i]
		texts = append(texts, string(value.AppendJSON([]byte(f.Name+" = "), f, t.Layout.Get(row, i))))
	}
	return texts
}
