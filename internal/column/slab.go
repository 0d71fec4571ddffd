package column

import (
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// Slabs.
//
// A column that is too large for the CPU's caches is read twice as fast if the values of its leaves lie end to end,
// because the CPU then fetches ahead by itself. So when one transaction spawns or loads many full leaves, their arrays
// are cut from slabs: allocations with room for several.
//
// One array in use keeps its whole slab alive. So slabs are kept to where that wastes little:
//
//   - They are for rows that are new to the cache. The copies that later writes make come and go one by one.
//   - A slab is at most a quarter of what the transaction has taken for that layout so far.
//   - Their rows hold no pointers, which would keep more memory alive.
//   - A cache with a limit has none, since it must be able to free each leaf.

const largestSlab = 256 << 10 // bytes

// slabs are those that a transaction is cutting up, one for each layout.
type slabs map[*layout.Layout]*slab

type slab struct {
	memory    raw.Ptr
	size, cut int // in arrays
	earlier   int // the arrays that have been cut from the slabs before this one
}

// usesSlabs reports whether the full arrays of a layout may be cut from slabs.
func (a *Access) usesSlabs(l *layout.Layout) bool { return l.Flat && l.Size > 0 && !a.Cache.Limited() }

// cutFromSlab returns new memory for [MaxRows] rows. Mostly it follows on from what the last call returned.
func (a *Access) cutFromSlab(l *layout.Layout) raw.Ptr {
	if a.slabs == nil {
		a.slabs = slabs{}
	}
	s := a.slabs[l]
	if s == nil {
		s = new(slab)
		a.slabs[l] = s
	}
	if s.cut == s.size {
		s.earlier += s.cut
		s.cut = 0
		s.size = max(1, min(s.earlier/4, largestSlab/(MaxRows*l.Size)))
		s.memory = l.Alloc(s.size * MaxRows)
	}
	values := l.At(s.memory, s.cut*MaxRows)
	s.cut++
	return values
}

// followedBy reports whether the values of another leaf begin where those of l end, as in a slab.
func (l *Leaf) followedBy(next *Leaf) bool {
	return l.values.ptr.Distance(next.values.ptr) == l.slots*l.size
}
