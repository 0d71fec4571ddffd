package column

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A Record is one row of a table: a component's row, whose To is 0, or an edge.
type Record struct {
	From Entity
	Link
}

// Records yields the records in some slots of a page, in order.
func (s *Shape) Records(p *Page, page int64, slots Bits) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for slot := range slots.All() {
			from := EntityAt(page, slot)
			if !s.Links {
				if !yield(Record{from, Link{Added: p.Added(slot), Changed: p.Changed(slot), Value: p.Row(slot)}}) {
					return
				}
			} else if !yieldLinks(from, p.Links(slot), yield) {
				return
			}
		}
	}
}

func yieldLinks(from Entity, l *Links, yield func(Record) bool) bool {
	for link := range l.All() {
		if !yield(Record{from, link}) {
			return false
		}
	}
	return true
}

// AppendColumns appends a record as its table's columns hold it.
func (s *Shape) AppendColumns(columns []value.Value, r *Record) []value.Value {
	if columns = append(columns, value.Int(int64(r.From))); s.Links {
		columns = append(columns, value.Int(int64(r.To)))
	}
	fields := s.Fields.Type.Fields
	for i := range fields {
		columns = append(columns, value.ToSQL(&fields[i], s.Fields.Get(r.Value, i)))
	}
	if s.Ticks {
		columns = append(columns, value.Int(int64(r.Added)), value.Int(int64(r.Changed)))
	}
	return columns
}

// A source yields the records of one page in order, as columns.
type source interface {
	Step() (bool, error)
	Int(i int) int64
	Column(i int) value.Value
}

// A builder makes a page from its records, given in order.
type builder struct {
	shape          *Shape
	page           Page
	added, changed [PageSize]Tick
	links          []Link // of the last row
}

func (s *Shape) newBuilder() *builder {
	return &builder{shape: s, page: Page{size: s.Row.Size}}
}

// add returns the memory for the fields of the next record.
func (b *builder) add(r *Record) raw.Ptr {
	p, l, slot := &b.page, b.shape.Row, uint8(r.From)
	if !p.Rows.Has(slot) {
		b.endLinks()
		if p.n == p.cap {
			room := 8
			if p.n > 0 {
				room = PageSize
			}
			old := p.values
			p.values, p.cap = l.Alloc(room), int16(room)
			l.Copy(p.values, old, p.Len())
		}
		p.Rows.Add(slot)
		p.n++
	}
	last := p.Len() - 1
	b.added[last], b.changed[last] = r.Added, max(b.changed[last], r.Changed)
	if !b.shape.Links {
		return p.at(last)
	}
	link := r.Link
	link.Value = b.shape.Fields.Alloc(1)
	b.links = append(b.links, link)
	return link.Value
}

func (b *builder) endLinks() {
	if len(b.links) > 0 {
		*raw.As[Links](b.page.at(b.page.Len() - 1)) = linksOf(slices.Clone(b.links), 0)
		b.links = b.links[:0]
	}
}

func (b *builder) finish() *Page {
	b.endLinks()
	p, l := b.page, b.shape.Row
	if p.n == 0 {
		return &p
	}
	if p.n < p.cap-p.cap/8 {
		p.values, p.cap = l.Alloc(p.Len()), p.n
		l.Copy(p.values, b.page.values, p.Len())
	}
	p.added, p.changed = packStamps(p.Rows, b.added[:p.n]), packStamps(p.Rows, b.changed[:p.n])
	return &p
}

// read makes a page from a source.
func (s *Shape) read(src source) (*Page, error) {
	b, fields, first := s.newBuilder(), s.Fields.Type.Fields, 1
	if s.Links {
		first++
	}
	for {
		if ok, err := src.Step(); !ok {
			return b.finish(), err
		}
		r := Record{From: Entity(src.Int(0))}
		if s.Links {
			r.To = Entity(src.Int(1))
		}
		if s.Ticks {
			r.Added, r.Changed = Tick(src.Int(first+len(fields))), Tick(src.Int(first+len(fields)+1))
		}
		row := b.add(&r)
		for i := range fields {
			v, err := value.FromSQL(&fields[i], src.Column(first+i))
			if err != nil {
				err = fmt.Errorf("field %q: %w", fields[i].Name, err)
			} else {
				err = s.Fields.Set(row, i, v)
			}
			if err != nil {
				return nil, fault.New(fault.ErrCorrupt, "the row of entity %d: %w; correct it in the sqlite3 shell", r.From, err)
			}
		}
	}
}
