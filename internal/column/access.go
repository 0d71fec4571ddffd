package column

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/layout"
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
	free := func(r retiree) bool { return r.leaf.gen > gen }
	for _, r := range slices.Backward(a.retired) { // so that the next tick draws them in the same order
		if free(r) {
			a.Pool.of(r.layout).add(r.leaf)
		}
	}
	a.retired = slices.DeleteFunc(a.retired, free)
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
