package column

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A Record is one row of a table: a component's row, whose To is 0, or an edge. Its Value is nil if there is no such
// row.
type Record struct {
	From Entity
	Link
	Damage []Damage
}

// Record returns an entity's component or, in a relation, its edge to another. Damage is no failure here.
func (t *Tree) Record(a *Access, from, to Entity) Record {
	return t.Shape.Record(t.Leaf(a, from), from, to)
}

// Record is [Tree.Record] in one leaf.
func (s *Shape) Record(l *Leaf, from, to Entity) Record {
	slot := l.Slot(from)
	switch {
	case slot < 0:
		return Record{From: from, Link: Link{To: to}}
	case !s.Links:
		return l.recordAt(slot)
	}
	link, _ := l.linksAt(slot).Find(to)
	link.To = to
	return l.edgeRecord(from, link)
}

func (l *Leaf) recordAt(slot int) Record {
	e := l.Entity(slot)
	return Record{e, Link{Added: l.Added(slot), Changed: l.Changed(slot), Value: l.At(slot)}, l.DamageAt(e, 0)}
}

func (l *Leaf) edgeRecord(from Entity, link Link) Record {
	return Record{from, link, l.DamageAt(from, link.To)}
}

// Records yields the records in some rows of a leaf, in order.
func (s *Shape) Records(l *Leaf, rows Bits) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for slot := range rows.All() {
			if s.Links && !l.yieldEdges(int(slot), yield) || !s.Links && !yield(l.recordAt(int(slot))) {
				return
			}
		}
	}
}

func (l *Leaf) yieldEdges(slot int, yield func(Record) bool) bool {
	from := l.Entity(slot)
	for link := range l.linksAt(slot).All() {
		if !yield(l.edgeRecord(from, link)) {
			return false
		}
	}
	return true
}

// Stored returns field i of a record as its column holds it.
func (s *Shape) Stored(r *Record, i int) value.Value {
	for _, d := range r.Damage {
		if d.Field == i {
			return d.Stored
		}
	}
	return value.ToSQL(&s.Fields.Type.Fields[i], s.Fields.Get(r.Value, i))
}

// SetStored writes field i of a record, given as its column holds it. A value that the field cannot hold is damage,
// and the field's default stands in for it.
func (s *Shape) SetStored(r *Record, i int, stored value.Value) {
	f := &s.Fields.Type.Fields[i]
	v, err := value.FromSQL(f, stored)
	if err != nil {
		err = fmt.Errorf("field %q: %w", f.Name, err)
	} else {
		err = s.Fields.Set(r.Value, i, v)
	}
	if len(r.Damage) > 0 {
		r.Damage = slices.DeleteFunc(slices.Clone(r.Damage), func(d Damage) bool { return d.Field == i })
	}
	if err != nil && s.past != nil {
		err = unfitCause(f, stored, err)
	}
	if err != nil {
		s.Fields.CopyField(r.Value, s.Fields.Defaults(), i)
		r.Damage = append(r.Damage, Damage{From: r.From, To: r.To, Field: i, Stored: stored, Cause: err})
	}
}

// Same reports whether the file would hold the same fields for two records that exist.
func (s *Shape) Same(a, b *Record) bool {
	if len(a.Damage) == 0 && len(b.Damage) == 0 {
		return s.Fields.Same(a.Value, b.Value)
	}
	for i := range s.Fields.Type.Fields {
		if s.Stored(a, i) != s.Stored(b, i) {
			return false
		}
	}
	return true
}

// Damaged reports whether field i of the record is damaged.
func (r *Record) Damaged(i int) bool {
	return slices.ContainsFunc(r.Damage, func(d Damage) bool { return d.Field == i })
}

// AppendColumns appends a record as its table's columns hold it.
func (s *Shape) AppendColumns(columns []value.Value, r *Record) []value.Value {
	columns = append(columns, value.Int(int64(r.From)))
	if s.Links {
		columns = append(columns, value.Int(int64(r.To)))
	}
	for i := range s.Fields.Type.Fields {
		columns = append(columns, s.Stored(r, i))
	}
	if s.Ticks {
		columns = append(columns, value.Int(int64(r.Added)), value.Int(int64(r.Changed)))
	}
	return columns
}

// A columnSource has one record, as the columns that [Shape.AppendColumns] gives.
type columnSource interface {
	Int(i int) int64
	Column(i int) value.Value
}

// addColumns adds the record of a source, and returns the length of its text and bytes.
func (b *builder) addColumns(src columnSource) (bytes int, err error) {
	s := b.shape
	r := Record{From: Entity(src.Int(0))}
	firstField := 1
	fields := len(s.Fields.Type.Fields)
	if s.Links {
		r.To = Entity(src.Int(1))
		firstField++
	}
	if s.Ticks {
		r.Added = Tick(src.Int(firstField + fields))
		r.Changed = Tick(src.Int(firstField + fields + 1))
	}
	if err := b.checkNext(r.From, r.To); err != nil {
		return 0, err
	}
	r.Value = b.addRecord(&r)
	for i := range fields {
		stored := src.Column(firstField + i)
		s.SetStored(&r, i, stored)
		bytes += len(stored.Text())
	}
	b.damage = append(b.damage, r.Damage...)
	return bytes, nil
}

// checkNext refuses a record that cannot follow those so far, which only a damaged file gives.
func (b *builder) checkNext(from, to Entity) error {
	if b.n == 0 {
		return nil
	}
	previous := b.ids[b.n-1]
	switch {
	case from > previous && b.n == MaxRows:
		return fault.New(fault.ErrCorrupt,
			"it has rows that the world was not told of, as after an edit with triggers off; open the world again")
	case from < previous || from == previous && (!b.shape.Links || to <= b.links[len(b.links)-1].To):
		return fault.New(fault.ErrCorrupt, "the row of entity %d is repeated or out of order; run sqlecs check", from)
	}
	return nil
}
