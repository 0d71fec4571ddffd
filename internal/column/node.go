package column

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/raw"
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
	counted bool // it is cold, and known to have few enough rows for a leaf
	gen     Gen
	latest  atomic.Int64 // no row in the span changed after this tick
	home    *residence   // only under a cache limit
	weighed atomic.Pointer[weighing]
}

func coldNode(s span) *node {
	n := &node{span: s}
	n.latest.Store(unknownTick)
	return n
}

// touch notes that a row in the span may have changed at a tick.
func (n *node) touch(t int64) {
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
		clear(b.slots[b.index(child.first) : b.index(child.last())+1])
		n++
	}
	return n
}

// place adds a child, if its slots are free and within the branch's reach. It reports whether they were.
func (b *branch) place(child *node) bool {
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
	for i := from; i < to; i++ {
		b.slots[i] = child
	}
	return true
}

// newBranch returns the branch for some nodes, which are in order. If one branch would need too many slots to tell
// them apart, those that lie close together go into branches of their own, of generation gen.
func newBranch(children []*node, gen Gen) *branch {
	finest := finestShift(children[0].first, children[len(children)-1].last())
	shift := shiftFor(children)
	if shift < finest {
		children = groupNodes(children, groupBits(children, shift, finest), finest, gen)
		shift = shiftFor(children)
	}
	b := &branch{first: spanAt(children[0].first, shift).first, shift: shift}
	b.slots = make([]*node, b.index(children[len(children)-1].last())+1)
	for _, child := range children {
		b.place(child)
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

// groupBits chooses the size of the groups. A group is as wide as one branch can serve, so that the tree stays
// shallow, but no wider than the groups that there are already, which would otherwise sink by a level.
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
func groupNodes(nodes []*node, bits, finest uint8, gen Gen) (groups []*node) {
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
		n.touch(child.latest.Load())
	}
	n.branch.Store(newBranch(children, gen))
	return n
}

// replace takes the nodes of a span out of the tree, and puts others in their place. It is the one way in which the
// structure of a tree changes. The new nodes are in order and lie in the span. An old node that reaches beyond the
// span must be a loaded branch.
func (t *Tree) replace(a *Access, s span, nodes ...*node) {
	switch root := t.root; {
	case root == nil || s.covers(root.span):
		t.root = nodeOver(everything, nodes, a.gen)
	case root.covers(s):
		t.root = a.replaceBelow(root, s, nodes)
	default:
		t.root = nodeOver(everything, mergeNodes([]*node{root}, nodes), a.gen)
	}
}

// swap is the short cut of replace for one node that takes the place of another of the same span.
func (t *Tree) swap(a *Access, old, fresh *node) {
	latest := fresh.latest.Load()
	slots := raw.Slice[*node](raw.Of(&t.root), 1)
	for slots[0] != old {
		parent := slots[0]
		if !a.owns(parent.gen) {
			parent = a.ownBranch(parent)
			fill(slots, parent)
		}
		parent.touch(latest)
		b := parent.branch.Load()
		child := b.at(old.first)
		slots = b.slots[b.index(child.first) : b.index(child.last())+1]
	}
	fill(slots, fresh)
}

// replaceBelow is [Tree.replace] within the branch n. It returns what is to stand in the place of n.
func (a *Access) replaceBelow(n *node, s span, nodes []*node) *node {
	n = a.ownBranch(n)
	b := n.branch.Load()
	for _, added := range nodes {
		n.touch(added.latest.Load())
	}

	// If the span lies inside a child, the work is that child's, and here only the child may need replacing.
	if child := b.at(s.first); child != nil && child.bits > s.bits && child.has(s.first) {
		switch next := a.replaceBelow(child, s, nodes); next {
		case child:
			return n
		case nil:
			nodes = nil
		default:
			nodes = b.adoptable(next)
		}
		s = child.span
	}

	removed := b.clear(s)
	for i, added := range nodes {
		if !b.place(added) {
			all := mergeNodes(slices.Collect(b.children(AllIDs)), nodes[i:])
			return nodeOver(n.span, all, a.gen)
		}
	}
	if removed > len(nodes) {
		return a.shrink(n)
	}
	return n
}

// adoptable returns what a branch should take in for a new child: that child's own children if they are few and can
// have slots here, and otherwise the child itself. This keeps the tree flat as thin leaves merge.
func (b *branch) adoptable(child *node) []*node {
	below := child.branch.Load()
	last := b.first + Entity(len(b.slots))<<b.shift - 1
	if below != nil && len(below.slots) <= fewChildren && below.shift >= finestShift(b.first, last) {
		return slices.Collect(below.children(AllIDs))
	}
	return []*node{child}
}

// shrink returns what is to stand in the place of a branch that has lost children. If only one is left it is that
// child, and if none is, nil.
//
// Merged leaves are wider than those for which the slots were cut. A tick copies every branch, so the slots are cut
// afresh as soon as wider ones would keep the children apart.
func (a *Access) shrink(n *node) *node {
	b := n.branch.Load()
	var before *node
	for child := range b.children(AllIDs) {
		if before != nil && bitsApart(before.first, child.first) == b.shift {
			return n
		}
		before = child
	}
	return nodeOver(n.span, slices.Collect(b.children(AllIDs)), a.gen)
}

// mergeNodes adds some nodes to others, and returns all of them in order.
func mergeNodes(nodes, added []*node) []*node {
	nodes = append(nodes, added...)
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(a.first, b.first) })
	return nodes
}

// ownBranch returns the node of a loaded branch as one that the writer may change.
func (a *Access) ownBranch(n *node) *node {
	if a.owns(n.gen) {
		return n
	}
	b := *n.branch.Load()
	b.slots = slices.Clone(b.slots)
	owned := &node{span: n.span, gen: a.gen}
	owned.latest.Store(n.latest.Load())
	owned.branch.Store(&b)
	return owned
}

// tips yields, in order, the nodes below n that overlap a range and are not loaded branches: the leaves, and the cold
// nodes. It loads nothing. The node may be nil.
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
