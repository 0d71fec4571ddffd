package column

import (
	"iter"
	"math"
	"sync/atomic"
)

const (
	maxSlotBits = 9
	maxSlots    = 1 << maxSlotBits // of a branch
	fewChildren = 16               // are not worth a branch of their own
	unknownTick = math.MaxInt64    // a node's latest tick, before anyone has looked
)

// A node covers a span of ids. It has a branch or a leaf, or neither while it is cold.
// An id that no node covers has no row.
type node struct {
	branch atomic.Pointer[branch]
	leaf   atomic.Pointer[Leaf]
	span
	fitsInLeaf bool // it is cold, and known to have few enough rows for a leaf
	gen        Gen
	latest     atomic.Int64 // no row in the span changed after this tick
	sweep      *sweepInfo   // only under a cache limit
	weighed    atomic.Pointer[weighing]
}

func coldNode(s span) *node {
	n := &node{span: s}
	n.latest.Store(unknownTick)
	return n
}

// raiseLatest notes that a row in the span may have changed at the tick t.
func (n *node) raiseLatest(t int64) {
	if n.latest.Load() < t {
		n.latest.Store(t)
	}
}

// A branch finds a child by arithmetic. It cuts the ids from first on into slots of 2^shift, which are narrow enough
// that no two children meet in one. A wide child is in several slots, and a slot with no child is nil.
type branch struct {
	first Entity
	shift uint8
	slots []*node
}

// at returns the child in the slot of an id, or nil. If the child is narrower than the slot, its span may lack the id.
func (b *branch) at(e Entity) *node {
	if i := uint64(e-b.first) >> (b.shift & 63); i < uint64(len(b.slots)) {
		return b.slots[i]
	}
	return nil
}

// index returns the slot of an id, which may be out of the branch's bounds on either side.
func (b *branch) index(e Entity) int64 { return int64(e-b.first) >> (b.shift & 63) }

// children yields, in order, the children that overlap a range.
func (b *branch) children(r Range) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		end := min(b.index(r.Last)+1, int64(len(b.slots)))
		for i := max(b.index(r.First), 0); i < end; i++ {
			child := b.slots[i]
			if child == nil {
				continue
			}
			i = b.index(child.last())
			if child.ids().overlaps(r) && !yield(child) {
				return
			}
		}
	}
}

// clear takes out the children that lie in a span, and returns how many there were.
func (b *branch) clear(s span) (n int) {
	for child := range b.children(s.ids()) {
		clear(b.slotsOf(child))
		n++
	}
	return n
}

// tryAdd adds a child, if its slots are free and within the branch's reach. It reports whether they were.
func (b *branch) tryAdd(child *node) bool {
	from, to := b.index(child.first), b.index(child.last())+1
	if from < 0 || to > maxSlots {
		return false
	}
	if missing := int(to) - len(b.slots); missing > 0 {
		b.slots = append(b.slots, make([]*node, missing)...)
	}
	if b.slots[from] != nil {
		return false
	}
	fill(b.slotsOf(child), child)
	return true
}

// slotsOf returns the slots that a child's span covers. The branch must have them all.
func (b *branch) slotsOf(child *node) []*node {
	return b.slots[b.index(child.first) : b.index(child.last())+1]
}

// newBranch returns the branch for some nodes, which are in order. If one branch would need too many slots to tell
// them apart, those that lie close together go into branches of their own, of generation gen.
func newBranch(children []*node, gen Gen) *branch {
	finest := finestShift(children[0].first, children[len(children)-1].last())
	shift := shiftFor(children)
	if shift < finest {
		children = groupNodes(children, groupBits(children, shift, finest), gen)
		shift = shiftFor(children)
	}
	b := &branch{first: spanAt(children[0].first, shift).first, shift: shift}
	b.slots = make([]*node, b.index(children[len(children)-1].last())+1)
	for _, child := range children {
		fill(b.slotsOf(child), child)
	}
	return b
}

// finestShift returns the size of the narrowest slots with which one branch can cover the ids from first to last.
func finestShift(first, last Entity) (shift uint8) {
	for last>>shift-first>>shift >= maxSlots {
		shift++
	}
	return shift
}

// shiftFor returns the size of the widest slots that keep some nodes apart.
func shiftFor(nodes []*node) uint8 {
	if len(nodes) == 1 {
		return nodes[0].bits
	}
	shift := everything.bits
	for i := 1; i < len(nodes); i++ {
		shift = min(shift, bitsApart(nodes[i-1].first, nodes[i].first))
	}
	return shift
}

// groupBits chooses the size of the spans by which [groupNodes] groups some nodes. A group is as wide as one branch can
// cover, so that the tree stays shallow. But it is no wider than a branch that is already among the nodes, since that
// would push the branch down a level.
func groupBits(nodes []*node, shift, finest uint8) uint8 {
	bits := max(shift+maxSlotBits, finest)
	for _, n := range nodes {
		if n.bits >= finest && n.branch.Load() != nil {
			bits = min(bits, n.bits)
		}
	}
	return bits
}

// groupNodes puts the nodes that share a span of a given size under one node, unless they are few and the finest slots
// keep them apart.
func groupNodes(nodes []*node, bits uint8, gen Gen) (groups []*node) {
	// A group's span may reach beyond the nodes in it, and the branch's slots must cover that too.
	first := spanAt(nodes[0].first, bits).first
	last := spanAt(nodes[len(nodes)-1].last(), bits).last()
	finest := finestShift(first, last)
	for len(nodes) > 0 {
		s := spanAt(nodes[0].first, bits)
		n := 1
		for n < len(nodes) && s.has(nodes[n].first) {
			n++
		}
		if n <= fewChildren && shiftFor(nodes[:n]) >= finest {
			groups = append(groups, nodes[:n]...)
		} else {
			groups = append(groups, nodeOver(s, nodes[:n], gen))
		}
		nodes = nodes[n:]
	}
	return groups
}

// nodeOver returns a node that holds some others, which are in order and lie in a span.
// For one node that is the node itself, and for none it is nil.
func nodeOver(s span, children []*node, gen Gen) *node {
	switch len(children) {
	case 0:
		return nil
	case 1:
		return children[0]
	}
	n := &node{span: s, gen: gen}
	for _, child := range children {
		n.raiseLatest(child.latest.Load())
	}
	n.branch.Store(newBranch(children, gen))
	return n
}

// tips yields, in order, the tips of the tree below n that overlap a range. A tip is a node with nothing loaded below
// it: a leaf, or a cold node. It loads nothing. The node n may be nil.
func (n *node) tips(r Range) iter.Seq[*node] {
	return func(yield func(*node) bool) { n.eachTip(r, yield) }
}

func (n *node) eachTip(r Range, yield func(*node) bool) bool {
	if n == nil || !n.ids().overlaps(r) {
		return true
	}
	b := n.branch.Load()
	if b == nil {
		return yield(n)
	}
	for child := range b.children(r) {
		if !child.eachTip(r, yield) {
			return false
		}
	}
	return true
}
