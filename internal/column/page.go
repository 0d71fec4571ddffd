package column

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// PageSize is the number of consecutive ids that share a page.
const PageSize = 1 << catalog.PageShift

// An Entity is a row's key. Its low byte is its slot in its page.
type Entity = schema.EntityID

// PageOf returns the number of an entity's page.
func PageOf(e Entity) int64 { return int64(e) >> catalog.PageShift }

// EntityAt returns the entity in a slot of a page.
func EntityAt(page int64, slot uint8) Entity { return Entity(page<<catalog.PageShift | int64(slot)) }

// A Page holds the rows of 256 consecutive ids, packed in order. It is changed only through its [Tree].
type Page struct {
	values raw.Ptr
	size   int // of a row
	n, cap int16
	Rows   Bits // the slots that have a row

	added, changed stamps
}

// noRows stands for every page that does not exist.
var noRows = &Page{}

// Len returns the number of rows.
func (p *Page) Len() int { return int(p.n) }

// Values returns the packed rows.
func (p *Page) Values() raw.Ptr { return p.values }

// Index returns the place of a slot's row among the values, or -1 if it has none.
func (p *Page) Index(slot uint8) int {
	if p.n == PageSize {
		return int(slot)
	}
	return p.search(slot)
}

// search is kept out of line so that Index stays small enough to inline.
//
//go:noinline
func (p *Page) search(slot uint8) int {
	if !p.Rows.Has(slot) {
		return -1
	}
	return p.Rows.Rank(slot)
}

// Row returns the row in a slot, or nil.
func (p *Page) Row(slot uint8) raw.Ptr {
	if i := p.Index(slot); i >= 0 {
		return p.at(i)
	}
	return raw.Ptr{}
}

func (p *Page) at(rank int) raw.Ptr { return p.values.Add(rank * p.size) }

// Added returns the tick at which a row was added.
func (p *Page) Added(slot uint8) Tick { return p.added.at(slot) }

// Changed returns the tick at which a row was added or last changed.
func (p *Page) Changed(slot uint8) Tick { return p.changed.at(slot) }

// AddedSince returns the rows that were added after t.
func (p *Page) AddedSince(t Tick) Bits { return p.added.since(p.Rows, t) }

// ChangedSince returns the rows that were added or changed after t. In a relation's page a row is an entity's
// [Links], which changes whenever one of them comes, changes or goes.
func (p *Page) ChangedSince(t Tick) Bits { return p.changed.since(p.Rows, t) }

// Gather copies some of the page's rows, in order, to the array dst.
func (p *Page) Gather(l *layout.Layout, dst raw.Ptr, rows Bits) {
	if rows.Is(p.Rows) {
		l.Copy(dst, p.values, p.Len())
		return
	}
	var list List
	move(l, dst, p.values, p.Rows.Ranks(rows, &list), gather)
}

// A direction says which of move's arrays is the sparse one.
type direction bool

const (
	gather  direction = true  // from the chosen ranks of src, to consecutive rows of dst
	scatter direction = false // from consecutive rows of src, to the chosen ranks of dst
)

func move(l *layout.Layout, dst, src raw.Ptr, ranks []uint8, d direction) {
	size := -1
	if l.Flat {
		size = l.Size
	}
	switch size { // the compiler copies small arrays inline
	case 0:
	case 4:
		moveAs[uint32](dst, src, ranks, d)
	case 8:
		moveAs[uint64](dst, src, ranks, d)
	case 12:
		moveAs[[3]uint32](dst, src, ranks, d)
	case 16:
		moveAs[[2]uint64](dst, src, ranks, d)
	case 24:
		moveAs[[3]uint64](dst, src, ranks, d)
	case 32:
		moveAs[[4]uint64](dst, src, ranks, d)
	default:
		moveRuns(l, dst, src, ranks, d)
	}
}

func moveAs[T any](dst, src raw.Ptr, ranks []uint8, d direction) {
	if d == gather {
		dense := raw.Slice[T](dst, len(ranks))
		for i, rank := range ranks {
			dense[i] = *raw.At[T](src, int(rank))
		}
		return
	}
	dense := raw.Slice[T](src, len(ranks))
	for i, rank := range ranks {
		*raw.At[T](dst, int(rank)) = dense[i]
	}
}

func moveRuns(l *layout.Layout, dst, src raw.Ptr, ranks []uint8, d direction) {
	for i, n := 0, 0; i < len(ranks); i += n {
		rank := int(ranks[i])
		for n = 1; i+n < len(ranks) && int(ranks[i+n]) == rank+n; {
			n++
		}
		if d == gather {
			l.Copy(l.At(dst, i), l.At(src, rank), n)
		} else {
			l.Copy(l.At(dst, rank), l.At(src, i), n)
		}
	}
}

// insert makes room for a row in an empty slot of a page that the writer owns.
func (p *Page) insert(a *Access, l *layout.Layout, slot uint8) raw.Ptr {
	n, rank := p.Len(), p.Len()
	if !p.Rows.endsBefore(slot) {
		rank = p.Rows.Rank(slot)
	}
	if p.n == p.cap {
		room := n + n/2 + 2
		if n >= 8 && int(slot) <= n+1 { // the page is filling from its start
			room = PageSize
		}
		old := p.values
		p.values, p.cap = a.alloc(l, room)
		l.Copy(p.values, old, n)
	}
	if rank < n {
		l.Copy(p.at(rank+1), p.at(rank), n-rank)
	}
	p.Rows.Add(slot)
	p.n++
	return p.at(rank)
}

// remove closes the gap that a row leaves, from whichever side is shorter.
func (p *Page) remove(l *layout.Layout, slot uint8) {
	rank, last := p.Rows.Rank(slot), p.Len()-1
	switch {
	case rank < last/2:
		if rank > 0 {
			l.Copy(p.at(1), p.values, rank)
		}
		l.Forget(p.values)
		p.values, p.cap = p.at(1), p.cap-1
	case rank < last:
		l.Copy(p.at(rank), p.at(rank+1), last-rank)
		fallthrough
	default:
		l.Forget(p.at(last))
	}
	p.Rows.Remove(slot)
	p.n--
}
