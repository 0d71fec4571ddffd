package world

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A tablePair says how [Tx.Copy] makes the rows of one table from those of another.
//
// Within one world, types and fields are matched by id. So what has been renamed since a snapshot is followed, and what
// has been dropped is left out. Across worlds they are matched by name, and to leave one out would lose data unnoticed,
// so that is an error.
type tablePair struct {
	from, to *Table // to is nil if the type has been dropped

	sameRows   bool        // the two lay their rows out alike
	sameHead   bool        // they have one Go type, which is copied whole, with its fields that are not stored
	fields     []fieldPair // those that are copied one by one
	references []int       // the fields of to that come from the source, and hold entities
}

// A fieldPair is the index of one field in each table.
type fieldPair struct{ from, to int }

// pairTable finds the destination's table for one of the source.
func (c *copier) pairTable(from *Table) (tablePair, error) {
	to, err := c.matchTable(from)
	if to == nil {
		return tablePair{}, err
	}
	pair := tablePair{from: from, to: to}
	pair.sameHead = to.Layout.Head != nil && to.Layout.Head == from.Layout.Head
	pair.sameRows = from == to || pair.sameHead && !from.Layout.Tail && !to.Layout.Tail
	if pair.sameRows {
		for i := range to.Fields {
			pair.noteReference(i)
		}
		return pair, nil
	}
	for i := range from.Fields {
		j, err := c.matchField(from, to, i)
		if err != nil {
			return tablePair{}, err
		}
		if j < 0 {
			continue
		}
		pair.noteReference(j)
		if !pair.sameHead || !from.Layout.InHead(i) {
			pair.fields = append(pair.fields, fieldPair{from: i, to: j})
		}
	}
	return pair, nil
}

func (p *tablePair) noteReference(field int) {
	if t := p.to.Fields[field].Type; t == schema.Entity || t == schema.Entities {
		p.references = append(p.references, field)
	}
}

// matchTable returns the destination's table for one of the source, or nil if it has been dropped.
func (c *copier) matchTable(from *Table) (*Table, error) {
	if c.withinOneWorld() {
		if en := c.to.byID(from.ID); en != nil {
			return en.Table, nil
		}
		return nil, nil
	}
	to, err := c.to.named(from.Name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("this world lacks the other's %v: %w", from.Def(), err)
	case to.Kind != from.Kind:
		return nil, fault.New(fault.ErrDefinition, "the other world's %v is a %s in this one", from.Def(), to.Kind)
	case to.Is(schema.Symmetric) != from.Is(schema.Symmetric):
		return nil, fault.New(fault.ErrDefinition, "%v is symmetric in only one of the two worlds", from.Def())
	}
	return to, nil
}

// matchField returns the index in to of field i of from, or -1 if it has been dropped.
func (c *copier) matchField(from, to *Table, i int) (int, error) {
	source := &from.Fields[i]
	j, err := to.FieldIndex(source.Name)
	if c.withinOneWorld() {
		j = slices.Index(to.FieldIDs, from.FieldIDs[i])
	} else if err != nil {
		return -1, fmt.Errorf("this world lacks a field that the other has: %w", err)
	}
	if j < 0 {
		return -1, nil
	}
	target := &to.Fields[j]
	bothNumbers := value.IsNumber(source.Type) && value.IsNumber(target.Type)
	if source.Type != target.Type && !bothNumbers {
		return -1, fault.New(fault.ErrDefinition, "%v: field %q is %s here, and %s where it is copied from",
			to.Def(), target.Name, value.TypeName(target), value.TypeName(source))
	}
	return j, nil
}

// convert makes a row of the destination from one of the source. A field that the source lacks takes its default.
// The two may share memory, which [Tx.Put] copies as it stores the row.
func (p *tablePair) convert(row, source raw.Ptr) error {
	from := p.from.Layout
	to := p.to.Layout
	if p.sameRows {
		to.Copy(row, source, 1)
	} else {
		to.Copy(row, to.Defaults(), 1)
		if p.sameHead {
			to.CopyHead(row, source)
		}
	}
	if p.sameHead && p.to.Is(schema.Transient) { // Put copies nothing for such a type
		from.Detach(row)
	}
	for _, f := range p.fields {
		target := &p.to.Fields[f.to]
		v, err := fitField(target, from.Get(source, f.from))
		if err != nil {
			return fault.New(fault.ErrValue, "field %q: %w", target.Name, err)
		}
		if err := to.Set(row, f.to, v); err != nil {
			return err
		}
	}
	return nil
}

// fitField converts a value for a field that may differ from its own in being nullable, or in its type of number.
func fitField(f *schema.Field, v value.Value) (value.Value, error) {
	switch {
	case v.IsNull():
		return value.FromGo(f, nil)
	case value.IsNumber(f.Type):
		return value.FitNumber(f, v)
	}
	return v, nil
}
