package ingest

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A write is one row on its way into the world. It waits while it refers to an entity that has yet to come.
type write struct {
	Patch
	at       input.Place
	file     *file
	from, to schema.EntityID
	ends     [2]Ref // of an edge, for each of from and to that is still 0
	moved    bool   // it takes the place of an edge that was removed for it
}

func (w *write) key() world.Key { return world.Key{From: w.from, To: w.to} }

// Put merges a patch into an entity's component, or with catalog.ResourceKey into a resource.
func (im *Import) Put(e schema.EntityID, p *Patch) error {
	return im.submit(&write{Patch: *p, from: e})
}

// Relate merges a patch into an edge from the entity that a row is about.
func (im *Import) Relate(from schema.EntityID, to Ref, p *Patch) error {
	return im.submit(&write{Patch: *p, from: from, ends: [2]Ref{1: to}})
}

// Edge merges a patch into an edge between two entities that other rows bring.
func (im *Import) Edge(from, to Ref, p *Patch) error {
	return im.submit(&write{Patch: *p, ends: [2]Ref{from, to}})
}

// apply merges a write that is ready into the world.
func (im *Import) apply(w *write) error {
	t := w.table
	stored := im.stored(w)
	if t.Kind == schema.Resource {
		stored = cmp.Or(stored, t.layout.Defaults())
	}
	if err := im.claim(w); err != nil {
		return err
	}
	im.noteLink(w)
	if !stored.IsNil() || len(w.cells) < len(t.Fields) || t.layout.Hidden { // else every field is about to be set
		t.layout.Copy(t.row, cmp.Or(stored, t.layout.Defaults()), 1)
	}
	differs := -1
	for _, c := range w.cells {
		if !stored.IsNil() && same(&t.Fields[c.field], t.layout.Get(stored, c.field), c.value) {
			continue
		}
		if err := t.layout.Set(t.row, c.field, c.value); err != nil {
			return fault.New(fault.ErrValue, "%v: %w", t, err)
		}
		if differs < 0 {
			differs = c.field
		}
	}
	if !stored.IsNil() && (differs < 0 || t.layout.Same(stored, t.row)) {
		im.report.Left++
		return nil
	}
	if ok, err := im.permits(w, stored, differs); !ok {
		im.report.Left++
		return err
	}
	if stored.IsNil() && !w.moved || t.unset(stored) {
		im.report.Added++
	} else {
		im.report.Changed++
	}
	im.tx.Put(t.handle, w.key(), t.row)
	if t.handle.Indexed() {
		im.indexed()
	}
	return im.tx.Err()
}

// same looks past the escapes that an export puts into JSON.
func same(f *schema.Field, a, b value.Value) bool {
	return a == b || f.Type == schema.JSON && bytes.Equal(value.AppendJSON(nil, f, a), value.AppendJSON(nil, f, b))
}

// claim refuses a second parent from one file, which no policy could choose between.
func (im *Import) claim(w *write) error {
	if !w.table.Is(schema.Tree) {
		return nil
	}
	children := w.file.parents[w.table]
	if children == nil {
		children = &column.Set{}
		w.file.parents[w.table] = children
	}
	if !children.Add(w.from) && im.stored(w).IsNil() && im.options.OnConflict != Keep {
		return fmt.Errorf("%v is a tree, but the file gives %s a second parent", w.table, im.describe(w.from))
	}
	return nil
}

// permits reports whether a write that changes the world may go ahead. Its row is in the table's scratch row.
func (im *Import) permits(w *write, stored raw.Ptr, differs int) (bool, error) {
	t := w.table
	switch {
	case t.unset(stored):
		return true, nil
	case !stored.IsNil():
		return im.yields(func() string {
			f := &t.Fields[differs]
			return fmt.Sprintf("%s: field %q holds %s, and the file has %s", im.describeRow(w), f.Name,
				show(f, t.layout.Get(stored, differs)), show(f, t.layout.Get(t.row, differs)))
		})
	case t.Is(schema.Tree):
		if parents := im.targets(t, w.from); len(parents) > 0 {
			w.moved = true
			return im.yields(func() string { return im.otherEdge(t, w.from, parents[0]) })
		}
	}
	altered := w.from
	if t.Is(schema.Symmetric) && w.ends[1].ID != 0 && !w.file.guards(altered) {
		altered = w.to // the edge is as much that end's, though an export lists it under the lower id
	}
	if w.file.guards(altered) {
		return im.yields(func() string { return im.alters(altered, fmt.Sprintf("give it %v", t)) })
	}
	return true, nil
}

// unset reports whether a stored row is a resource's that still holds its defaults.
func (t *Table) unset(stored raw.Ptr) bool {
	return t.Kind == schema.Resource && t.layout.Same(stored, t.layout.Defaults())
}

func (im *Import) describeRow(w *write) string {
	switch w.table.Kind {
	case schema.Component:
		return fmt.Sprintf("%v of %s", w.table, im.describe(w.from))
	case schema.Relation:
		return fmt.Sprintf("%v from %s to %s", w.table, im.describe(w.from), im.describe(w.to))
	}
	return w.table.String()
}

func show(f *schema.Field, v value.Value) string {
	if v.Kind() < value.KindText {
		return string(value.AppendJSON(nil, f, v))
	}
	return fault.Brief(string(value.AppendText(nil, f, v)))
}
