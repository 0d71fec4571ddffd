package column

import "slices"

// This file keeps leaves from being too full or too thin.

// extend gives the tree a leaf for an id that no node covers, and returns it as the writer's own.
// A thin leaf nearby is widened to cover the id. Only if there is none does the id get a new leaf.
func (t *Tree) extend(a *Access, e Entity) (*node, *Leaf) {
	if n, l := t.neighbour(spanAt(e, 0)); l != nil && l.count < t.Shape.mergeLimit() {
		return t.ownAs(a, n, l, spanOver(n.first, e))
	}
	// The new leaf is as wide as a slot of its branch, which is what suited the rows before it.
	bits := everything.bits
	for n := t.root; n != nil; {
		b := n.branch.Load()
		if b == nil {
			break
		}
		bits = b.shift
		n = b.at(e)
	}
	n, l := a.allocNode(t.gapAround(e, bits))
	*l = Leaf{size: t.Shape.Row.Size}
	n.latest.Store(int64(a.Now))
	t.replace(a, n.span, n)
	return n, l
}

// gapAround returns the widest span, up to a given size, that has e in it and no node. No node may cover e.
func (t *Tree) gapAround(e Entity, bits uint8) span {
	for n := range t.root.tips(spanAt(e, bits).ids()) {
		bits = min(bits, bitsApart(n.first, e))
		if n.first > e {
			break
		}
	}
	return spanAt(e, bits)
}

// neighbour returns the leaf that a span could be merged with: the only other node in the narrowest wider span that has
// any. The leaf is nil if that span has several other nodes, if its one node is cold, or if the tree has no other node.
func (t *Tree) neighbour(s span) (*node, *Leaf) {
	for ; s.bits < everything.bits; s = s.parent() {
		var only *node
		for n := range t.root.tips(s.sibling().ids()) {
			if only != nil {
				return nil, nil
			}
			only = n
		}
		if only != nil {
			return only, only.leaf.Load()
		}
	}
	return nil, nil
}

// divideLeaf makes room for the id e in a leaf that has no more slots: it closes the holes, and splits the leaf if that
// is not enough.
func (t *Tree) divideLeaf(a *Access, n *node, l *Leaf, e Entity) {
	var buffer [MaxRows + 1]Entity
	ids := l.AppendEntities(buffer[:0], l.Rows)
	at, _ := slices.BinarySearch(ids, e)
	t.split(a, n, l, slices.Insert(ids, at, e), t.Shape.maxRows)
}

// split replaces a leaf by packed ones, such that none has more than most of the ids. Those include its own.
func (t *Tree) split(a *Access, n *node, l *Leaf, ids []Entity, most int) {
	var b builder
	var nodes []*node
	divide(n.span, ids, most, func(part span, members []Entity) {
		rows := l.Rows.And(l.within(part.ids()))
		b.start(a, t.Shape, a.gen, len(members))
		b.addRows(l, rows)
		nodes = append(nodes, b.finishNode(part))
	})
	t.replace(a, n.span, nodes...)
	a.retireNode(n, l)
}

// Grew counts the memory that a row's new value points to, and splits the row's leaf if that has become too heavy.
// It is needed only under a limit, where a leaf is what is loaded and spilled at a time.
func (t *Tree) Grew(a *Access, e Entity, bytes int) {
	a.Charge(bytes)
	n, l := t.own(a, e)
	l.written += bytes
	if l.written > leafBytes {
		l.written = 0
		if weight := t.Shape.weighValues(l); weight > 2*leafBytes && l.count > 1 {
			t.split(a, n, l, l.AppendEntities(nil, l.Rows), max(1, l.count*leafBytes/weight))
		}
	}
	a.makeRoom(betweenWrites)
}

// mergeLimit is the most rows that a merge gives a leaf. It leaves some room, so that a split does not follow at once.
func (s *Shape) mergeLimit() int { return s.maxRows - s.maxRows/8 }

// mayMerge reports whether a leaf that has shrunk from before to after rows should look for a neighbour to merge with.
// Looking is too slow to do at every removal. So a leaf looks only once it is at most half full, and then each time
// that it loses another sixteenth of a full leaf: at 128 rows of 256, at 112, at 96, and so on.
func (s *Shape) mayMerge(before, after int) bool {
	return after <= s.maxRows/2 && (before-1)^(after-1) >= s.maxRows/16 // which is a power of two, or 0
}

// merge joins a loaded leaf with its neighbours, for as long as the rows fit in one.
func (t *Tree) merge(a *Access, n *node) {
	for {
		l := n.leaf.Load()
		other, otherLeaf := t.neighbour(n.span)
		if l == nil || otherLeaf == nil || l.count+otherLeaf.count > t.Shape.mergeLimit() {
			return
		}
		if a.Cache.Limited() && t.Shape.weighValues(l)+t.Shape.weighValues(otherLeaf) > leafBytes {
			return
		}
		lower, upper := l, otherLeaf
		if other.first < n.first {
			lower, upper = upper, lower
		}
		var b builder
		b.start(a, t.Shape, a.gen, lower.count+upper.count)
		b.addRows(lower, lower.Rows)
		b.addRows(upper, upper.Rows)
		merged := b.finishNode(spanOver(n.first, other.first))
		t.replace(a, merged.span, merged)
		a.retireNode(n, l)
		a.retireNode(other, otherLeaf)
		n = merged
	}
}

// drop takes a leaf out of the tree, and merges the leaves on either side of it if they are thin.
func (t *Tree) drop(a *Access, n *node, l *Leaf) {
	t.replace(a, n.span)
	a.retireNode(n, l)
	if other, otherLeaf := t.neighbour(n.span); otherLeaf != nil && otherLeaf.count <= t.Shape.maxRows/2 {
		t.merge(a, other)
	}
}
