package table

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// Write exports a type's table. If chosen is not nil, it writes only those entities, or the edges among them.
func Write(tx *world.Tx, w *sheet.Writer, typeName string, chosen func(schema.EntityID) bool) error {
	t, err := tx.Table(typeName)
	if err != nil {
		return err
	}
	if t.Kind == schema.Resource && len(t.Fields) == 0 {
		return fmt.Errorf("%v has no fields, and so no table", t.Def())
	}
	s := tx.Freeze()
	if s == nil {
		return tx.Err()
	}
	defer s.Release()
	rows := records(s, t, chosen)
	names := s.Names()
	named := t.Kind == schema.Component && anyNamed(s, t)
	if err := writeHeadings(w, t, named); err != nil {
		return err
	}
	for r := range rows {
		if t.Kind != schema.Resource {
			w.Int(int64(r.From))
		}
		if t.Kind == schema.Relation {
			w.Int(int64(r.To))
		}
		if named {
			name := ""
			if row := names.Row(r.From); !row.IsNil() {
				name = *raw.As[string](row)
			}
			w.Text(name)
		}
		for i := range t.Fields {
			w.Value(&t.Fields[i], t.Layout.Get(r.Value, i))
		}
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return cmp.Or(s.Err(), w.Flush())
}

func writeHeadings(w *sheet.Writer, t *world.Table, named bool) error {
	if t.Kind != schema.Resource {
		for _, key := range catalog.Keys(t.Kind) {
			w.Text(key)
		}
	}
	if named {
		w.Text(sheet.NameHeading)
	}
	for _, f := range t.Fields {
		w.Text(f.Name)
	}
	return w.EndRow()
}

func anyNamed(s *world.Frozen, t *world.Table) bool {
	names := s.Names()
	rows := s.Rows(t)
	for leaf := range names.Leaves() {
		if named := leaf.BlockFrom(0); !rows.Present(&named).Empty() {
			return true
		}
	}
	return false
}

// records yields a table's rows in order. A resource always has one.
func records(s *world.Frozen, t *world.Table, chosen func(schema.EntityID) bool) iter.Seq[column.Record] {
	rows := s.Rows(t)
	return func(yield func(column.Record) bool) {
		if t.Kind == schema.Resource {
			yield(column.Record{Link: column.Link{Value: cmp.Or(rows.Row(world.ResourceKey.From), t.Layout.Defaults())}})
			return
		}
		for r := range rows.Records() {
			wanted := chosen == nil || chosen(r.From) && (r.To == 0 || chosen(r.To))
			if s.Err() != nil || wanted && !yield(r) {
				return
			}
		}
	}
}
