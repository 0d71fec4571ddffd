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

// A write is one row on its way into the world. It is pending while it refers to an entity that does not exist yet.
type write struct {
	Patch
	at       input.Position
	file     *file
	from, to schema.EntityID
	ends     [2]Ref // an edge's source and target, used while from or to is still 0
	moved    bool   // it replaces an edge that was removed, and so counts as a change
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
	stored := im.storedRow(w)
	if t.Kind == schema.Resource {
		stored = cmp.Or(stored, t.layout.Defaults())
	}
	if err := im.checkSingleParent(w); err != nil {
		return err
	}
	im.noteLink(w)

	// Build the new row: the stored one or the defaults, with the patch on top.
	if !stored.IsNil() || len(w.cells) < len(t.Fields) || t.layout.Hidden { // else every field is about to be set
		t.layout.Copy(t.row, cmp.Or(stored, t.layout.Defaults()), 1)
	}
	differs := -1 // the first field that the patch changes
	for _, c := range w.cells {
		if !stored.IsNil() && sameValue(&t.Fields[c.field], t.layout.Get(stored, c.field), c.value) {
			continue
		}
		if err := t.layout.Set(t.row, c.field, c.value); err != nil {
			return fault.New(fault.ErrValue, "%v: %w", t, err)
		}
		if differs < 0 {
			differs = c.field
		}
	}

	// Write it, unless it changes nothing or loses a conflict.
	if !stored.IsNil() && (differs < 0 || t.layout.Same(stored, t.row)) {
		im.report.Left++
		return nil
	}
	if ok, err := im.permits(w, stored, differs); !ok {
		im.report.Left++
		return err
	}
	if stored.IsNil() && !w.moved || t.holdsDefaults(stored) {
		im.report.Added++
	} else {
		im.report.Changed++
	}
	im.tx.Put(t.handle, w.key(), t.row)
	if t.handle.Indexed() {
		im.afterIndexWrite()
	}
	return im.tx.Err()
}

// sameValue compares two values of a field. JSON values that differ only in the escapes that an export adds are equal.
func sameValue(f *schema.Field, a, b value.Value) bool {
	return a == b || f.Type == schema.JSON && bytes.Equal(value.AppendJSON(nil, f, a), value.AppendJSON(nil, f, b))
}

// checkSingleParent refuses a file that gives an entity two parents in a tree.
func (im *Import) checkSingleParent(w *write) error {
	if !w.table.Is(schema.Tree) {
		return nil
	}
	children := w.file.parents[w.table]
	if children == nil {
		children = &column.Set{}
		w.file.parents[w.table] = children
	}
	if !children.Add(w.from) && im.storedRow(w).IsNil() && im.options.OnConflict != Keep {
		return fmt.Errorf("%v is a tree, but the file gives %s a second parent", w.table, im.describe(w.from))
	}
	return nil
}

// permits applies the conflict rules to a write that would change the world, and reports whether it may go ahead. The
// new row is in Table.row, and differs is its first changed field.
func (im *Import) permits(w *write, stored raw.Ptr, differs int) (bool, error) {
	t := w.table
	switch {
	case t.holdsDefaults(stored):
		return true, nil
	case !stored.IsNil():
		return im.mayOverwrite(func() string {
			f := &t.Fields[differs]
			return fmt.Sprintf("%s: field %q holds %s, and the file has %s", im.describeRow(w), f.Name,
				briefValue(f, t.layout.Get(stored, differs)), briefValue(f, t.layout.Get(t.row, differs)))
		})
	case t.Is(schema.Tree):
		if parents := im.targets(t, w.from); len(parents) > 0 {
			w.moved = true
			return im.mayOverwrite(func() string { return im.describeExtraEdge(t, w.from, parents[0]) })
		}
	}
	altered := w.from
	if t.Is(schema.Symmetric) && w.ends[1].ID != 0 && !w.file.protects(altered) {
		altered = w.to // the edge is as much that end's, though an export lists it under the lower id
	}
	if w.file.protects(altered) {
		return im.mayOverwrite(func() string { return im.describeProtected(altered, fmt.Sprintf("give it %v", t)) })
	}
	return true, nil
}

// holdsDefaults reports whether a stored row is a resource's that still holds its defaults.
func (t *Table) holdsDefaults(stored raw.Ptr) bool {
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

// briefValue returns a value as an error quotes it.
func briefValue(f *schema.Field, v value.Value) string {
	if v.Kind() < value.KindText {
		return string(value.AppendJSON(nil, f, v))
	}
	return fault.Brief(string(value.AppendText(nil, f, v)))
}
