package column

// This file brings a version in line with a file that someone else has written to.

// Invalidate makes every node that overlaps a range cold, so that it is loaded as the file now has it.
// It loads nothing. Older versions keep the nodes that they had.
func (t *Tree) Invalidate(a *Access, r Range) {
	t.membership = newGen()
	t.version = Version{base: t.membership}
	for next := r.First; next <= r.Last; {
		s := t.spanToInvalidate(Range{next, r.Last})
		t.replace(a, s, coldNode(s))
		next = s.last() + 1
	}
}

// spanToInvalidate returns the span that has the first id of a range: that of a branch which lies wholly in the range,
// or else that of the leaf, the cold node or the gap.
func (t *Tree) spanToInvalidate(r Range) span {
	for n := t.root; n != nil && n.has(r.First); {
		b := n.branch.Load()
		if b == nil || r.First <= n.first && n.last() <= r.Last {
			return n.span
		}
		n = b.at(r.First)
	}
	return t.gapAround(r.First, everything.bits)
}

// Reload is Invalidate, but rows that live on keep the fields that the file does not hold.
func (t *Tree) Reload(a *Access, r Range) {
	var loaded []*Leaf
	if t.Shape.Fields.Hidden {
		for n := range t.root.tips(r) {
			if l := n.leaf.Load(); l != nil && l.count > 0 {
				loaded = append(loaded, l)
			}
		}
	}
	t.Invalidate(a, r)
	s := t.Shape
	scratch := s.Fields.Alloc(1)
	for _, old := range loaded {
		for was := range s.Records(old, old.Rows) {
			now := t.Record(a, was.From, was.To)
			if now.Value.IsNil() || now.Added != was.Added {
				continue
			}
			// No other version has the new leaf yet, so it is changed in place.
			s.Fields.Copy(scratch, was.Value, 1)
			for i := range s.Fields.Type.Fields {
				s.Fields.CopyField(scratch, now.Value, i)
			}
			s.Fields.Copy(now.Value, scratch, 1)
		}
	}
}

// Rewrite loads the leaves that overlap a range, and gives them the writer's generation without changing their rows.
// They then count as unsaved: they are never loaded from the file again, and the next commit compares them with it.
func (t *Tree) Rewrite(a *Access, r Range) {
	for next := r.First; next <= r.Last; {
		n := t.firstTip(Range{next, r.Last})
		if n == nil {
			return
		}
		a.makeRoom(betweenWrites)
		if _, l := t.content(a, n); l != nil { // or else it has become a branch, whose children come next
			t.ownAs(a, n, l, n.span)
			next = n.last() + 1
		}
	}
}

func (t *Tree) firstTip(r Range) *node {
	for n := range t.root.tips(r) {
		return n
	}
	return nil
}

// Preserve loads the leaves that overlap a range, and makes sure that they are never loaded from the file again. Every
// version that shares them then keeps its rows, whatever happens to the file in that range.
func (t *Tree) Preserve(a *Access, r Range) { t.preserve(a, t.root, r) }

func (t *Tree) preserve(a *Access, n *node, r Range) {
	if n == nil || !n.ids().overlaps(r) {
		return
	}
	b, l := t.content(a, n)
	if l != nil {
		a.Cache.neverDrop(n, l)
		return
	}
	for child := range b.children(r) {
		t.preserve(a, child, r)
	}
}
