package ingest

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Patch is the fields that a file gives for one row. It is reused from row to row.
type Patch struct {
	table *Table
	cells []cell
}

// A cell is the value of one field in a [Patch].
type cell struct {
	field int
	value value.Value
	refs  []Ref // if not nil, the value is yet to be made from these
}

// Reset empties the patch, for a row of t.
func (p *Patch) Reset(t *Table) {
	p.table = t
	p.cells = p.cells[:0]
}

// Set gives field i a value that holds no reference.
func (p *Patch) Set(i int, v value.Value) { p.cells = append(p.cells, cell{field: i, value: v}) }

// SetRef gives the entity field i a reference.
func (p *Patch) SetRef(i int, ref Ref) { p.cells = append(p.cells, cell{field: i, refs: []Ref{ref}}) }

// SetRefs gives the entities field i a list of references, which must not be nil.
func (p *Patch) SetRefs(i int, refs []Ref) { p.cells = append(p.cells, cell{field: i, refs: refs}) }

// Has reports whether field i has been given a value.
func (p *Patch) Has(i int) bool {
	return slices.ContainsFunc(p.cells, func(c cell) bool { return c.field == i })
}

// SetJSON gives the field of that name a value.
func (p *Patch) SetJSON(name string, v jsonwalk.Value) error {
	i, err := p.table.field(name, len(p.cells))
	if err != nil {
		return err
	}
	c := cell{field: i}
	f := &p.table.Fields[i]
	add := func(v jsonwalk.Value) error {
		ref, err := RefOf(v)
		c.refs = append(c.refs, ref)
		return err
	}
	switch {
	case p.Has(i):
		return fmt.Errorf("the field %q appears twice", f.Name)
	case v != jsonwalk.Null && f.Type == schema.Entity:
		err = add(v)
	case v != jsonwalk.Null && f.Type == schema.Entities:
		c.refs = []Ref{}
		err = v.Elements(add)
	default:
		c.value, err = v.As(f)
	}
	if err != nil {
		return fmt.Errorf("field %q: %w", f.Name, err)
	}
	p.cells = append(p.cells, c)
	return nil
}

// resolveFields turns the references in a write's fields into values, and reports whether all of them were resolved.
// Once the files have ended, an unresolved reference is an error.
func (im *Import) resolveFields(w *write, ended bool) (resolved bool, err error) {
	for i := range w.cells {
		c := &w.cells[i]
		if c.refs == nil {
			continue
		}
		f := &w.table.Fields[c.field]
		ids := make([]schema.EntityID, len(c.refs))
		for j, ref := range c.refs {
			ids[j], resolved = im.resolve(w.file, ref, ended)
			if !resolved && ended {
				return false, fmt.Errorf("%v: field %q: %w", w.table, f.Name, im.unresolved(ref))
			}
			if !resolved {
				return false, nil
			}
		}
		if f.Type == schema.Entity {
			c.value, err = value.FitNumber(f, value.Int(int64(ids[0])))
		} else {
			c.value, err = value.FromEntities(ids)
		}
		c.refs = nil
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
