package column

import (
	"cmp"
	"slices"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// This file changes the structure of a tree: it puts nodes in, takes them out, and rebuilds the branches above them.
// Each branch on the way down is copied first, unless the writer owns it.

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
		parent.raiseLatest(latest)
		b := parent.branch.Load()
		slots = b.slotsOf(b.at(old.first))
	}
	fill(slots, fresh)
}

// replaceBelow is [Tree.replace] within the branch n. It returns what is to stand in the place of n.
func (a *Access) replaceBelow(n *node, s span, nodes []*node) *node {
	n = a.ownBranch(n)
	b := n.branch.Load()
	for _, added := range nodes {
		n.raiseLatest(added.latest.Load())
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
		if !b.tryAdd(added) {
			all := mergeNodes(slices.Collect(b.children(AllIDs)), nodes[i:])
			return nodeOver(n.span, all, a.gen)
		}
	}
	if removed > len(nodes) {
		return a.shrink(n)
	}
	return n
}

// adoptable returns the nodes that a branch should hold in the place of a new child. If the child is a small branch
// whose children fit in this one's slots, those are its children. Otherwise it is the child itself. This keeps the tree
// shallow as thin leaves merge.
func (b *branch) adoptable(child *node) []*node {
	below := child.branch.Load()
	last := b.first + Entity(len(b.slots))<<b.shift - 1
	if below != nil && len(below.slots) <= fewChildren && below.shift >= finestShift(b.first, last) {
		return slices.Collect(below.children(AllIDs))
	}
	return []*node{child}
}

// shrink returns the node that replaces a branch which has lost children: nil if none is left, and the child if one is.
//
// It also rebuilds the branch with wider slots, as soon as those would still keep the children apart. Leaves get wider
// as they merge, and a branch with fewer slots is cheaper for each Update to copy.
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
