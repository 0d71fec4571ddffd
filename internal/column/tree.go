package column

import (
	"iter"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Tree is one version of a column.
type Tree struct {
	Shape *Shape
	root  *node // nil if the column is empty

	// membership changes whenever a row or an edge comes or goes.
	membership Gen
	version    Version
}

// Cold returns the column as the file has it, with nothing loaded.
func Cold(s *Shape) Tree {
	gen := newGen()
	return Tree{Shape: s, root: coldNode(everything), membership: gen, version: Version{base: gen}}
}

// Empty returns a column with no rows.
func Empty(s *Shape) Tree { return Tree{Shape: s} }

// Is reports whether two trees are the same version.
func (t *Tree) Is(o *Tree) bool { return t.root == o.root }

// Membership returns a number that identifies the set of rows or edges in a frozen version, whatever their values. If
// two versions of one column give the same number, no row or edge was added or removed between them.
func (t *Tree) Membership() Gen { return t.membership }

// find returns the leaf or cold node that a lookup of e leads to, or nil. Its span may lack e.
func (t *Tree) find(e Entity) *node {
	n := t.root
	for n != nil {
		b := n.branch.Load()
		if b == nil {
			break
		}
		n = b.at(e)
	}
	return n
}

// Loaded returns the leaf in which to look for an entity's row, or nil if that would have to be loaded.
// It is small enough to inline.
func (t *Tree) Loaded(e Entity) *Leaf {
	for n := t.root; n != nil; {
		b := n.branch.Load()
		if b == nil {
			return n.leaf.Load()
		}
		i := uint64(e-b.first) >> (b.shift & 63)
		if i >= uint64(len(b.slots)) {
			break
		}
		n = b.slots[i]
	}
	return noRows
}

// Leaf returns the leaf in which to look for an entity's row. It is empty if there is none, or it could not be loaded.
func (t *Tree) Leaf(a *Access, e Entity) *Leaf {
	if l := t.Loaded(e); l != nil {
		return l
	}
	_, l := t.locate(a, e)
	return l
}

// locate returns the leaf whose span has e, and its node. If there is none, it returns nil and an empty leaf.
func (t *Tree) locate(a *Access, e Entity) (*node, *Leaf) {
	for n := t.root; n != nil && n.has(e); {
		b, l := t.content(a, n)
		if l != nil {
			return n, l
		}
		n = b.at(e)
	}
	return nil, noRows
}

// content returns a node's branch or its leaf, after loading it if it is cold.
func (t *Tree) content(a *Access, n *node) (*branch, *Leaf) {
	if b := n.branch.Load(); b != nil {
		return b, nil
	}
	if l := n.leaf.Load(); l != nil {
		return nil, l
	}
	return a.load(t.Shape, n)
}

// Has reports whether an entity has a row; in a relation, at least one edge.
func (t *Tree) Has(a *Access, e Entity) bool { return t.Leaf(a, e).Slot(e) >= 0 }

// Row returns the value of an entity's component or, in a relation, of its edge to another. It returns nil if there
// is none, or if it is damaged, which fails the transaction.
func (t *Tree) Row(a *Access, from, to Entity) raw.Ptr {
	return t.Shape.row(a, t.Leaf(a, from), from, to)
}

func (s *Shape) row(a *Access, l *Leaf, from, to Entity) raw.Ptr {
	slot := l.Slot(from)
	if slot < 0 || !l.Sound() && a.Report(s, l.DamageAt(from, to)) {
		return raw.Ptr{}
	}
	if !s.Links {
		return l.At(slot)
	}
	link, _ := l.linksAt(slot).Find(to)
	return link.Value
}

// pack returns the leaf l of the node n without its holes. The rows are the same, so every version that shares the
// node may as well have the packed leaf from now on.
func (t *Tree) pack(a *Access, n *node, l *Leaf) *Leaf {
	if l.packed() {
		return l
	}
	return t.repack(a, n, l)
}

func (t *Tree) repack(a *Access, n *node, l *Leaf) *Leaf {
	var b builder
	b.start(a, t.Shape, 0, l.count)
	b.addRows(l, l.Rows)
	packed := b.finish()
	n.leaf.CompareAndSwap(l, packed)
	return packed
}

// next returns, packed, the first leaf below n that has a row in or after a range, and that may have changed after
// since. It loads nothing that lies outside the range, and returns nil if there is no such leaf.
// It notes in at where the leaf is.
func (t *Tree) next(a *Access, n *node, r Range, since Tick, at *position) *Leaf {
	if n == nil || !n.ids().overlaps(r) || Tick(n.latest.Load()) <= since {
		return nil
	}
	b, l := t.content(a, n)
	if l != nil {
		l = t.pack(a, n, l)
		if l.count == 0 || l.Last() < r.First || Tick(n.latest.Load()) <= since {
			return nil
		}
		*at = position{last: n.last()}
		return l
	}
	for child := range b.children(r) {
		if l := t.next(a, child, r, since, at); l != nil {
			if at.branch == nil {
				at.branch = b
			}
			return l
		}
	}
	if since != Always && n.latest.Load() == unknownTick {
		n.latest.Store(b.latest()) // so that the next search for changes can pass over the whole branch
	}
	return nil
}

// A position is where a scan has found a leaf: in which branch, if any, and up to which id its span goes.
type position struct {
	branch *branch
	last   Entity
}

// step is the short cut of next. It moves on to the leaf whose span follows on at once, if that is loaded and packed.
func (at *position) step() *Leaf {
	if at.branch == nil {
		return nil
	}
	n := at.branch.at(at.last + 1)
	if n == nil || n.first != at.last+1 {
		return nil
	}
	l := n.leaf.Load()
	if l == nil || l.count != l.slots || l.count == 0 {
		return nil
	}
	at.last = n.last()

	at.prefetch(l)
	return l
}

// prefetch starts to load what a scan will need next. To reach the values of a leaf it has to wait for the node, the
// leaf and the array in turn, each a cache miss. So those are asked for three, two and one leaf ahead.
//
// Values that follow on from those of the present leaf are left to the CPU. Asking for them would stop it from
// fetching ahead.
func (at *position) prefetch(present *Leaf) {
	const firstValues = 256 // bytes, after which the CPU sees the pattern
	b := at.branch
	first := b.at(at.last + 1)
	if first == nil {
		return
	}
	if l := first.leaf.Load(); l != nil && !present.followedBy(l) {
		l.values.ptr.Prefetch(firstValues)
	}
	if second := b.at(first.last() + 1); second != nil {
		raw.Of(second.leaf.Load()).Prefetch(128)
		raw.Of(b.at(second.last() + 1)).Prefetch(1)
	}
}

func (b *branch) latest() (t int64) {
	for child := range b.children(AllIDs) {
		t = max(t, child.latest.Load())
	}
	return t
}

// Leaves yields, packed and in order, the leaves that have rows in a range.
func (t *Tree) Leaves(a *Access, r Range) iter.Seq[*Leaf] {
	return func(yield func(*Leaf) bool) {
		for r.First <= r.Last {
			l := t.next(a, t.root, r, Always, new(position))
			if l == nil || l.first > r.Last {
				return
			}
			r.First = l.Last() + 1
			if !yield(l) {
				return
			}
		}
	}
}
