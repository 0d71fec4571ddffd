package table

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A loader hands a sheet's rows to an import.
type loader struct {
	im      *ingest.Import
	file    *input.File
	options Options
	sheet   *sheet.Sheet
	table   *ingest.Table

	fields       []fieldColumn
	id, name     *refColumn // of a component's entity
	nameRequired bool       // every row must have a name
	links        []linkColumns
	ends         [2]*refColumn // of an edge

	patch   ingest.Patch
	targets []ingest.Ref
	seen    column.Set // the entities that have had a row
}

// A fieldColumn is a column that fills a field.
type fieldColumn struct {
	*sheet.Column
	field int
}

// A linkColumns is the columns that give a row's edges of one relation.
type linkColumns struct {
	table   *ingest.Table
	columns []*refColumn
}

// A refColumn is a column whose cells stand for entities. With no column, every cell is empty.
type refColumn struct {
	column *sheet.Column
	prefix string
	byID   bool
}

var idField = &schema.Field{Type: schema.Entity}

// read returns the zero Ref for an empty cell.
func (c *refColumn) read(r *sheet.Row) (ingest.Ref, error) {
	if c == nil || c.column == nil || r.Cells[c.column.Index].Text == "" {
		return ingest.Ref{}, nil
	}
	text := r.Cells[c.column.Index].Text
	if !c.byID {
		return ingest.Ref{Name: c.prefix + text}, nil
	}
	id, err := value.Parse(idField, text)
	if err != nil || id.IsNull() || strings.Trim(text, "0123456789") != "" && !strings.HasSuffix(text, ".0") {
		return ingest.Ref{}, c.column.Wrap(fault.New(fault.ErrValue, "%s is no id from 1 to %d; if the column holds "+
			"names, pass it to --key, --from or --to", fault.Brief(text), int64(value.MaxEntity)))
	}
	return ingest.Ref{ID: schema.EntityID(id.Int())}, nil
}

func (l *loader) load() error {
	switch l.table.Kind {
	case schema.Relation:
		return l.sheet.Rows(l.edge)
	case schema.Component:
		if l.options.Prune {
			l.im.Prune(l.name.prefix, &l.seen)
		}
		return l.sheet.Rows(l.component)
	}
	r, err := l.sheet.SingleRow()
	if err == nil {
		err = l.fillPatch(r)
	}
	if err == nil {
		err = l.im.Put(catalog.ResourceKey, &l.patch)
	}
	return l.im.At.Wrap(err)
}

// fillPatch puts a row's fields into the patch.
func (l *loader) fillPatch(r *sheet.Row) error {
	l.im.At.Line = r.Line
	l.patch.Reset(l.table)
	for _, f := range l.fields {
		if t := f.Field.Type; (t == schema.Entity || t == schema.Entities) && r.Cells[f.Index].Text != "" {
			if err := l.fillRefs(f, r.Cells[f.Index].Text); err != nil {
				return f.Wrap(err)
			}
		} else if v, given, err := f.Value(r); err != nil {
			return err
		} else if given {
			l.patch.Set(f.field, v)
		}
	}
	return nil
}

// fillRefs reads a JSON list of ids and names, or for an entity field one id, or a name that is no number.
func (l *loader) fillRefs(f fieldColumn, text string) error {
	v, err := jsonwalk.Parse(text)
	if f.Field.Type == schema.Entity && (err != nil || !v.IsNumber()) {
		l.patch.SetRef(f.field, ingest.Ref{Name: text})
		return nil
	}
	if err != nil {
		return fmt.Errorf(`%s is not a list such as [12,"sol"]`, fault.Brief(text))
	}
	return l.patch.SetJSON(f.Field.Name, v)
}

func (l *loader) entityRef(r *sheet.Row) (ingest.Ref, error) {
	ref, err := l.id.read(r)
	named, _ := l.name.read(r) // any text is a name
	ref.Name = named.Name
	if l.nameRequired && ref.Name == "" {
		return ref, l.name.column.Wrap(errors.New("the key is empty"))
	}
	return ref, err
}

func (l *loader) component(r *sheet.Row) error {
	ref, err := l.entityRef(r)
	if err != nil {
		return err
	}
	if err := l.fillPatch(r); err != nil {
		return err
	}
	e, err := l.im.Entity(ref)
	if err != nil {
		return err
	}
	if !l.seen.Add(e) {
		return l.duplicateKeyError(r.Line, ref)
	}
	if err := l.im.Put(e, &l.patch); err != nil {
		return err
	}
	for _, link := range l.links {
		l.targets = l.targets[:0]
		for _, c := range link.columns {
			if to, _ := c.read(r); to.Name != "" {
				l.targets = append(l.targets, to)
			}
		}
		if err := l.im.Link(link.table, e, l.targets); err != nil {
			return err
		}
	}
	return nil
}

// duplicateKeyError returns the error for a second row of one entity. It reads the sheet again to find the first, which
// is cheaper than remembering every line.
func (l *loader) duplicateKeyError(line int, ref ingest.Ref) error {
	where := "an earlier line"
	found := errors.New("found")
	_ = l.sheet.Rows(func(r *sheet.Row) error { // at worst the line stays unknown
		other, _ := l.entityRef(r)
		if r.Line < line && (ref.ID != 0 && other.ID == ref.ID || ref.Name != "" && other.Name == ref.Name) {
			where = fmt.Sprintf("line %d", r.Line)
			return found
		}
		return nil
	})
	return fmt.Errorf("the same key twice: the entity %v already has a row, on %s", ref, where)
}

func (l *loader) edge(r *sheet.Row) (err error) {
	var ends [2]ingest.Ref
	for i, c := range l.ends {
		if ends[i], err = c.read(r); err != nil {
			return err
		}
		if ends[i] == (ingest.Ref{}) {
			return c.column.Wrap(errors.New("the cell is empty, but an edge needs both its ends"))
		}
	}
	if err := l.fillPatch(r); err != nil {
		return err
	}
	return l.im.Edge(ends[0], ends[1], &l.patch)
}
