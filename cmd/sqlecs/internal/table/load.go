package table

import (
	"errors"
	"fmt"
	"slices"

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
	choices choices

	own     *target
	targets []*target // those that are written, with own first if it is

	// The columns that stand for entities.
	id, name   *refColumn    // of a component's entity
	key        *sheet.Column // the column of name, if the user has chosen it; no cell of it may then be empty
	links      []linkColumns
	join       *join                  // nil unless a row is about several entities
	ends       [2]*refColumn          // of an edge
	references map[*sheet.Column]bool // those of these columns that are not fields as well

	linked []ingest.Ref // the entities that the current row links to
	seen   column.Set   // the entities that have had a row
}

// A linkColumns is the columns that give a row's edges of one relation.
type linkColumns struct {
	table   *ingest.Table
	columns []*refColumn
}

func (l *loader) load() error {
	switch l.own.def.Kind {
	case schema.Relation:
		return l.sheet.Rows(l.loadEdge)
	case schema.Component:
		if l.options.Prune {
			l.im.Prune(l.name.prefix, &l.seen)
		}
		err := l.sheet.Rows(l.loadEntity)
		l.noteAbsent()
		return err
	}
	r, err := l.sheet.SingleRow()
	if err == nil {
		err = l.fillPatch(l.own, r)
	}
	if err == nil {
		err = l.im.Put(catalog.ResourceKey, &l.own.patch)
	}
	return l.im.At.Wrap(err)
}

// noteAbsent tells of the rows that were taken to lack a component, if they could as well have it with empty values.
func (l *loader) noteAbsent() {
	needsValue := func(f fieldColumn) bool { return !value.HoldsNull(f.Field) && f.Field.Type != schema.String }
	for _, t := range l.targets {
		if t.absent > 0 && t.group != nil && t.presence == nil && !slices.ContainsFunc(t.fields, needsValue) {
			l.im.Note(fmt.Sprintf("%s: the rows that are empty in every column of %v were not given it; there are %d, and "+
				"--component %s gives it to every row", l.file.Name, t.def, t.absent, t.def.Name))
		}
	}
}

// fillPatch puts a row's fields into a target's patch.
func (l *loader) fillPatch(t *target, r *sheet.Row) error {
	l.im.At.Line = r.Line
	t.patch.Reset(t.table)
	for _, f := range t.fields {
		cell := r.Cells[f.Index]
		holdsRefs := f.Field.Type == schema.Entity || f.Field.Type == schema.Entities
		if holdsRefs && cell.Text != "" && cell.Kind != sheet.Unreadable {
			if err := t.fillRefs(f, cell); err != nil {
				return f.Wrap(fmt.Errorf("%w; %s", err, skipAdvice(f.Column, r)))
			}
			continue
		}
		v, given, err := f.Value(r)
		if err != nil {
			return f.Wrap(fmt.Errorf("%w; %s", err, l.cellAdvice(t, f.Column, r)))
		}
		if given {
			t.patch.Set(f.field, v)
		}
	}
	return nil
}

// cellAdvice says how to get past a cell that its field cannot hold.
func (l *loader) cellAdvice(t *target, c *sheet.Column, r *sheet.Row) string {
	switch wider := c.Wider(r); {
	case wider != nil && c.New:
		return c.Flag("type", string(wider.Type)) + " holds it"
	case wider != nil:
		return l.widenAdvice(t, wider)
	}
	return skipAdvice(c, r)
}

// skipAdvice names the flags that leave out a cell.
func skipAdvice(c *sheet.Column, r *sheet.Row) string {
	advice := fmt.Sprintf("%s, and %s passes over the column", r.SkipAdvice(), c.Flag("ignore", ""))
	if r.Cells[c.Index].Kind == sheet.Unreadable {
		return advice
	}
	return "--null TEXT reads a cell as null, " + advice
}

// fillRefs reads a JSON list of ids and names, or for an entity field one id, or a name that is no number.
func (t *target) fillRefs(f fieldColumn, cell sheet.Cell) error {
	v, err := jsonwalk.Parse(cell.Text)
	isName := cell.Kind == sheet.Text || cell.Kind != sheet.Nested && (err != nil || !v.IsNumber())
	if f.Field.Type == schema.Entity && isName {
		t.patch.SetRef(f.field, ingest.Ref{Name: cell.Text})
		return nil
	}
	if err != nil {
		return fmt.Errorf(`%s is not a list such as [12,"sol"]`, fault.Brief(cell.Text))
	}
	return t.patch.SetJSON(f.Field.Name, v)
}

// presentIn reports whether a row's entity has the target's component.
func (t *target) presentIn(r *sheet.Row) (bool, error) {
	if t.presence == nil {
		return t.group == nil || !t.group.EmptyIn(r), nil
	}
	v, _, err := t.presence.Value(r)
	if err != nil {
		return false, t.presence.Wrap(err)
	}
	return v == value.Bool(true), nil
}

func (l *loader) entityRef(r *sheet.Row) (ingest.Ref, error) {
	ref, err := l.id.read(r)
	if err != nil {
		return ref, err
	}
	named, err := l.name.read(r)
	ref.Name = named.Name
	if err == nil && l.key != nil && ref.Name == "" {
		err = l.key.Wrap(errors.New("the key is empty; --skip-empty-keys passes over such rows"))
	}
	return ref, err
}

// loadEntity imports a row that is an entity's components and links.
func (l *loader) loadEntity(r *sheet.Row) error {
	l.im.At.Line = r.Line
	ref, err := l.entityRef(r)
	if err != nil {
		return err
	}
	e, err := l.im.Entity(ref)
	if err != nil {
		return err
	}
	if l.join != nil {
		return l.loadJoinRow(r, ref, e)
	}
	if !l.seen.Add(e) {
		return l.duplicateKeyError(r, ref)
	}
	for _, t := range l.targets {
		if err := l.put(t, e, r); err != nil {
			return err
		}
	}
	for _, link := range l.links {
		l.linked = l.linked[:0]
		for _, c := range link.columns {
			if l.linked, err = c.appendAll(l.linked, r, l.options.Null); err != nil {
				return err
			}
		}
		if err := l.im.Link(link.table, e, l.linked); err != nil {
			return err
		}
	}
	return nil
}

// put gives an entity one of its row's components.
func (l *loader) put(t *target, e schema.EntityID, r *sheet.Row) error {
	if present, err := t.presentIn(r); !present {
		t.absent++
		return err
	}
	if err := l.fillPatch(t, r); err != nil {
		return err
	}
	return l.im.Put(e, &t.patch)
}

// duplicateKeyError returns the error for a second row of one entity. It reads the sheet again to find the first, which
// is cheaper than remembering every line.
func (l *loader) duplicateKeyError(second *sheet.Row, ref ingest.Ref) error {
	if !l.options.Split && slices.ContainsFunc(l.sheet.Columns, func(c *sheet.Column) bool { return c.Heading == "entity(1)" }) {
		return fmt.Errorf("the same key twice: the entity %v already has a row; if the table is a query's join, use --split", ref)
	}
	first := 0
	found := errors.New("found")
	_ = l.sheet.Rows(func(r *sheet.Row) error { // at worst the line stays unknown
		other, _ := l.entityRef(r)
		if ref.ID != 0 && other.ID == ref.ID || ref.Name != "" && other.Name == ref.Name {
			first = r.Line
			return found
		}
		return nil
	})
	if first == 0 || first == second.Line {
		return fmt.Errorf("the same key twice: the entity %v already has a row; --key chooses the column of keys", ref)
	}
	return fmt.Errorf("the same key twice: the entity %v already has a row, on line %d; %s", ref, first, second.SkipAdvice())
}

func (l *loader) loadEdge(r *sheet.Row) (err error) {
	var ends [2]ingest.Ref
	for i, c := range l.ends {
		if ends[i], err = c.read(r); err != nil {
			return err
		}
		if ends[i] == (ingest.Ref{}) {
			return c.column.Wrap(errors.New("the cell is empty, but an edge needs both its ends; --skip-empty-keys passes " +
				"over such rows"))
		}
	}
	if err := l.fillPatch(l.own, r); err != nil {
		return err
	}
	return l.im.Edge(ends[0], ends[1], &l.own.patch)
}
