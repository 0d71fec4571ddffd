package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// rebind gives a table the Go type of a handle, and converts its rows to the new layout. That happens when a handle
// with a Go type first meets a table that has none. Only memory changes, so a View may do it too.
func (tx *Tx) rebind(t *Table, def *schema.Type) (*Table, error) {
	if t.Layout.Head != nil {
		return nil, fault.New(fault.ErrDefinition,
			"%v has the Go type %v in this world, not %v", def, t.Layout.Head, def.GoType)
	}
	if err := def.Err(); err != nil {
		return nil, err
	}
	table, err := newTable(int(t.slot), t.Type, def)
	if err != nil {
		return nil, fault.New(fault.ErrSchemaChanged, "the Go type %v no longer fits the world: %w", def.GoType, err)
	}
	tx.settle()
	tx.unshare()
	if tx.past != nil {
		tx.tables[t.slot] = tx.convertPast(&tx.tables[t.slot], table)
	} else {
		tx.tables[t.slot] = tx.convert(&tx.tables[t.slot], table, true)
	}
	return table, tx.err
}

// convert returns an entry's rows in the layout of another Table, whose fields are matched by id. Pass lazy if the
// file's table has not changed: rows that came from the file are then not converted, but loaded again when needed.
func (tx *Tx) convert(en *entry, to *Table, lazy bool) entry {
	if !lazy {
		return tx.convertWhole(en, to, &tx.access)
	}
	next := *en
	next.Table = to
	next.rows = en.rows.Convert(&tx.access, column.Conversion{To: to.rowShape, Sources: fieldSources(en.Table, to), Lazy: true})
	return next
}

// convertWhole is convert for a table that the file lacks in that form. The entry's cold nodes load through source.
func (tx *Tx) convertWhole(en *entry, to *Table, source *column.Access) entry {
	a := &tx.access
	next := entry{Table: to, defined: a.Gen()}
	index := func(r *column.Record) {
		for _, field := range to.indexedFields {
			next.recent.Set(a, indexItem{to.Layout.Get(r.Value, field), Key{r.From, r.To}, field, a.Gen()}, indexItemLess)
		}
	}
	next.rows = en.rows.Convert(a, column.Conversion{
		To: to.rowShape, Sources: fieldSources(en.Table, to), Source: source, Visit: index,
	})
	if to.edges {
		next.back = en.back.Convert(a, column.Conversion{To: to.backShape, Source: source})
	}
	return next
}

// fieldSources returns, for each field of one Table, its number in an earlier one of the same type, or -1.
func fieldSources(from, to *Table) (sources []int) {
	for _, id := range to.FieldIDs {
		sources = append(sources, slices.Index(from.FieldIDs, id))
	}
	return sources
}
