// Package render prints what a world holds, as JSON, CSV or aligned text.
//
// [Query] returns the [Rows] of a query, and a [Timeline] follows something through the snapshots. Both are written
// as a [Grid], as is the result of a [Select]. [Describe] returns one [Entity] with its edges, [DescribeResource] a
// [Resource], and [Summarize] a [Summary] of the whole world. Each has a Write method for each of its formats.
package render

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Rows are the result of a query, with the keys and columns that every format shares.
type Rows struct {
	tx      *store.Tx
	query   query.Query
	targets []string // the key of each
	parts   []part
}

// A part is a component or an edge whose value each row shows.
type part struct {
	*world.Table
	key      string
	targets  []int
	optional bool
}

// A Column is one value of each row.
type Column struct {
	Heading string
	Field   *schema.Field // nil in the result of a [Select]
}

// The fields of the columns that belong to no type.
var (
	idField       = &schema.Field{Type: schema.Entity}
	nameField     = &schema.Field{Type: schema.String}
	presenceField = &schema.Field{Type: schema.Bool}
)

// Query returns the rows of q. It reads none yet, but it checks the query, so that an error comes before any heading is
// printed.
func Query(tx *store.Tx, q query.Query) (*Rows, error) {
	q.SQL(tx) // compiling the query finds its mistakes
	if tx.Err() != nil {
		return nil, tx.Err()
	}
	r := &Rows{tx: tx, query: q, targets: []string{"entity"}}
	terms := q.Terms()
	for target := 1; target < terms.RowTargets(); target++ {
		r.targets = append(r.targets, fmt.Sprintf("entity(%d)", target))
	}
	for _, term := range terms {
		if !term.GivesValue() {
			continue
		}
		t, err := (*world.Tx)(tx).Table(term.Type().Name)
		if err != nil {
			return nil, err
		}
		from, to := term.Ends()
		targets := []int{from.Target}
		if term.Kind() == query.KindRelation {
			targets = append(targets, to.Target)
		}
		r.add(part{Table: t, key: keyOf(t.Name, targets), targets: targets, optional: term.Optional()})
	}
	return r, nil
}

func (r *Rows) add(p part) {
	if i := slices.IndexFunc(r.parts, func(q part) bool { return q.key == p.key }); i >= 0 {
		r.parts[i].optional = r.parts[i].optional && p.optional
	} else {
		r.parts = append(r.parts, p)
	}
}

func keyOf(name string, targets []int) string {
	switch {
	case slices.Equal(targets, []int{0}), slices.Equal(targets, []int{0, 1}):
		return name
	case len(targets) == 1:
		return fmt.Sprintf("%s(%d)", name, targets[0])
	}
	return fmt.Sprintf("%s(%d, %d)", name, targets[0], targets[1])
}

// showsPresence reports whether the part has a column of its own: no field would tell if an optional tag is there.
func (p *part) showsPresence() bool { return p.optional && len(p.Fields) == 0 }

// Columns returns the columns of [Row.AppendCells]: the targets, with the first one's name, and then each field.
func (r *Rows) Columns() []Column {
	columns := []Column{{r.targets[0], idField}, {sheet.NameHeading, nameField}}
	for _, key := range r.targets[1:] {
		columns = append(columns, Column{key, idField})
	}
	for _, p := range r.parts {
		if p.showsPresence() {
			columns = append(columns, Column{p.key, presenceField})
		}
		for i, f := range p.Fields {
			columns = append(columns, Column{p.key + "." + f.Name, &p.Fields[i]})
		}
	}
	return columns
}

// A Row is one result of a query. It is valid until its loop moves on.
type Row struct {
	Entities []store.Entity // one for each target; 0 where it is absent
	Name     string         // of target 0

	of     *Rows
	values []raw.Ptr // one for each part; nil where it is absent
}

// All yields each row. An error ends the loop, and is left in the transaction.
func (r *Rows) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		s := (*world.Tx)(r.tx).Freeze()
		if s == nil {
			return
		}
		defer s.Release()
		names := s.Names()
		columns := make([]world.Column, len(r.parts))
		for i, p := range r.parts {
			columns[i] = s.Rows(p.Table)
		}
		row := &Row{Entities: make([]store.Entity, len(r.targets)), of: r, values: make([]raw.Ptr, len(r.parts))}
		for e, match := range r.query.All(r.tx) {
			for target := range row.Entities {
				row.Entities[target] = match.Entity(target)
			}
			row.Name = ""
			if name := names.Row(e); !name.IsNil() {
				row.Name = *raw.As[string](name)
			}
			for i := range r.parts {
				row.values[i] = columns[i].Value(r.parts[i].Table, r.parts[i].keyIn(row.Entities))
			}
			if s.Err() != nil || !yield(row) {
				return
			}
		}
	}
}

func (p *part) keyIn(entities []store.Entity) world.Key {
	if len(p.targets) == 1 {
		return world.Key{From: entities[p.targets[0]]}
	}
	return edgeKey(p.Table, entities[p.targets[0]], entities[p.targets[1]])
}

// edgeKey returns the key under which an edge is stored.
func edgeKey(t *world.Table, from, to store.Entity) world.Key {
	if t.Is(schema.Symmetric) {
		from, to = min(from, to), max(from, to)
	}
	return world.Key{From: from, To: to}
}

// AppendCells appends one value for each of [Rows.Columns].
func (r *Row) AppendCells(cells []value.Value) []value.Value {
	cells = append(cells, value.Int(int64(r.Entities[0])), value.Text(r.Name))
	for _, e := range r.Entities[1:] {
		cells = append(cells, idOrNull(e))
	}
	for i, row := range r.values {
		p := &r.of.parts[i]
		if p.showsPresence() {
			cells = append(cells, value.Bool(!row.IsNil()))
		}
		for field := range p.Fields {
			if row.IsNil() {
				cells = append(cells, value.Null)
			} else {
				cells = append(cells, p.Layout.Get(row, field))
			}
		}
	}
	return cells
}

func idOrNull(e store.Entity) value.Value {
	if e == 0 {
		return value.Null
	}
	return value.Int(int64(e))
}

// AppendJSON appends the row as one JSON object.
func (r *Row) AppendJSON(b []byte) []byte {
	b = append(b, '{')
	for target, e := range r.Entities {
		b = appendKey(b, r.of.targets[target])
		if e == 0 {
			b = append(b, "null"...)
		} else {
			b = strconv.AppendInt(b, int64(e), 10)
		}
		if target == 0 && r.Name != "" {
			b = value.AppendQuoted(appendKey(b, sheet.NameHeading), r.Name)
		}
	}
	for i, row := range r.values {
		b = appendValue(appendKey(b, r.of.parts[i].key), r.of.parts[i].Table, row)
	}
	return append(b, '}')
}

// appendKey begins a member of the object that b has open.
func appendKey(b []byte, key string) []byte {
	return append(value.AppendQuoted(appendComma(b), key), ':')
}

// appendComma ends the last member or element of what b has open, if there is one.
func appendComma(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

// appendValue appends a row of t as a JSON object, or null for none.
func appendValue(b []byte, t *world.Table, row raw.Ptr) []byte {
	if row.IsNil() {
		return append(b, "null"...)
	}
	b = append(b, '{')
	for i := range t.Fields {
		b = value.AppendJSON(appendKey(b, t.Fields[i].Name), &t.Fields[i], t.Layout.Get(row, i))
	}
	return append(b, '}')
}
