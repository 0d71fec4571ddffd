package column

import (
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Pool keeps the pages that no snapshot holds any longer. A tick replaces as many as the one before it freed,
// and reusing them is several times faster than leaving them to the collector.
type Pool struct{ byLayout map[*layout.Layout]*spares }

type spares struct {
	leaves []*node   // each with a page that has no values
	arrays []raw.Ptr // each with room for a full page
	draft  Draft
	made   int // arrays, ever
	idle   int // Updates since it was last drawn on
}

func (p *Pool) of(l *layout.Layout) *spares { return sparesIn(&p.byLayout, l) }

func sparesIn(m *map[*layout.Layout]*spares, l *layout.Layout) *spares {
	s := (*m)[l]
	if s == nil {
		if s = new(spares); *m == nil {
			*m = map[*layout.Layout]*spares{}
		}
		(*m)[l] = s
	}
	return s
}

func (s *spares) add(leaf *node) {
	if p := leaf.page.Load(); p.cap == PageSize {
		s.arrays = append(s.arrays, p.values)
	}
	*leaf.page.Load() = Page{}
	s.leaves = append(s.leaves, leaf)
}

// array returns room for a full page. New ones are cut from a slab, since a loop reads pages that lie end to end
// three times as fast. One page in use keeps its whole slab alive, so slabs start small and hold no pointers.
func (s *spares) array(l *layout.Layout) raw.Ptr {
	const largestSlab = 256 << 10
	if len(s.arrays) == 0 {
		n := 1
		if l.Flat && l.Size > 0 {
			n = max(1, min(s.made/2, largestSlab/(PageSize*l.Size)))
		}
		slab := l.Alloc(n * PageSize)
		for s.made += n; n > 0; n-- {
			s.arrays = append(s.arrays, l.At(slab, (n-1)*PageSize))
		}
	}
	values, _ := pop(&s.arrays)
	return values
}

// Age lets go of the pages of columns that have not been written for a while.
func (p *Pool) Age() {
	const patience = 64
	for l, s := range p.byLayout {
		if s.idle++; s.idle > patience {
			delete(p.byLayout, l)
		}
	}
}

func (a *Access) spare(l *layout.Layout) *spares {
	if a.Pool == nil {
		return sparesIn(&a.drafts, l)
	}
	s := a.Pool.of(l)
	s.idle = 0
	return s
}

// alloc returns an array, of any content, with room for at least n rows.
func (a *Access) alloc(l *layout.Layout, n int) (raw.Ptr, int16) {
	if n > PageSize*7/8 || l.Size == 0 {
		if n = PageSize; !a.Cache.Limited() {
			return a.spare(l).array(l), PageSize
		}
	}
	a.Charge(n * l.Size)
	return l.Alloc(n), int16(n)
}

// newLeaf returns a leaf of the writer's own, whose page has room for n rows.
func (a *Access) newLeaf(l *layout.Layout, n int) (*node, *Page) {
	var leaf *node
	if a.Pool != nil {
		leaf, _ = pop(&a.spare(l).leaves)
	}
	if leaf == nil {
		leaf = new(node)
		leaf.page.Store(new(Page))
		a.Charge(pageOverhead)
	}
	leaf.gen = a.gen
	p := leaf.page.Load()
	if p.size = l.Size; n > 0 {
		p.values, p.cap = a.alloc(l, n)
	}
	return leaf, p
}

func pop[T any](stack *[]T) (top T, ok bool) {
	last := len(*stack) - 1
	if last < 0 {
		return top, false
	}
	top, (*stack)[last] = (*stack)[last], top
	*stack = (*stack)[:last]
	return top, true
}
