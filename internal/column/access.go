package column

import (
	"iter"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// An Owner is the transaction behind an [Access].
type Owner interface {
	// Read lends a connection on which cold pages are as the owner's snapshots have them.
	Read(func(*sqlite.Conn) error) error
	// Abort records a failure to load or to spill. The page in question then reads as empty.
	Abort(error)
	// Trees yields every version of every column that the owner can see.
	Trees() iter.Seq[Tree]
}

// An Access is one transaction's way into the cache. It belongs to one goroutine.
type Access struct {
	Owner Owner
	Cache *Cache
	Pool  *Pool // nil unless pages are to be reused
	Now   Tick  // the stamp for writes

	gen     Gen // of the nodes that this writer makes
	frozen  Gen // nodes up to this generation are in some snapshot
	retired []retiree
	charged int // bytes not yet reported to the cache
	drafts  map[*layout.Layout]*spares
}

// A Cache is what the transactions of one world share.
type Cache struct {
	gen atomic.Int64
	limiter
}

// Freeze makes every node so far immutable, and returns the newest generation among them.
// A writer begins with it.
func (a *Access) Freeze() Gen {
	if a.gen == 0 {
		a.gen = Gen(a.Cache.gen.Load())
	}
	a.frozen, a.gen = a.gen, Gen(a.Cache.gen.Add(1))
	return a.frozen
}

// renew makes the writer look again at the pages that it takes to be ready for writing.
func (a *Access) renew() {
	if a.gen != 0 {
		a.gen = Gen(a.Cache.gen.Add(1))
	}
}

// Advance sets the stamp for later writes.
func (a *Access) Advance(now Tick) {
	a.Now = now
	a.renew()
}

// Gen returns the generation of the nodes that the writer makes now.
func (a *Access) Gen() Gen { return a.gen }

// Thaw says that no snapshot holds a node newer than gen. Those may be changed in place again, and those that were
// replaced are free for reuse.
func (a *Access) Thaw(gen Gen) {
	a.frozen = gen
	if a.Pool == nil {
		return
	}
	kept := a.retired[:0]
	for _, r := range a.retired {
		if r.leaf.gen > gen {
			a.Pool.of(r.layout).add(r.leaf)
		} else {
			kept = append(kept, r)
		}
	}
	clear(a.retired[len(kept):])
	a.retired = kept
}

// Revive says that the writer has gone back to an earlier snapshot, whose pages are in use again.
func (a *Access) Revive() { a.retired = nil }

type retiree struct {
	layout *layout.Layout
	leaf   *node
}

// retire notes that a write has replaced a leaf, whose page is p.
func (a *Access) retire(l *layout.Layout, leaf *node, p *Page) {
	switch {
	case leaf == nil:
	case a.Pool == nil:
		a.Cache.keep(leaf, p)
	case leaf.gen > 0 && leaf.gen <= a.frozen:
		a.retired = append(a.retired, retiree{l, leaf})
	}
}

// A Pool keeps the pages that no snapshot holds any longer. A tick replaces as many as the one before it freed,
// and reusing them is several times faster than leaving them to the collector.
type Pool struct{ byLayout map[*layout.Layout]*spares }

type spares struct {
	leaves []*node   // each with a page that has no values
	arrays []raw.Ptr // each with room for a full page
	draft  Draft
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
		if n = PageSize; a.Pool != nil {
			if values, ok := pop(&a.spare(l).arrays); ok {
				return values, PageSize
			}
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
	if p.size = int32(l.Size); n > 0 {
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
