package column

import "github.com/sqlecs/sqlecs/internal/raw"

// own returns the leaf whose span has e, and its node, in a form that the writer may change: it copies them unless the
// writer owns them already. It makes a leaf if there is none. The result is good only until the writer next uses any
// tree, since that may evict or split it.
//
// Only the Leaf struct is copied here. Its keys, values and ticks are each copied when they are first changed.
func (t *Tree) own(a *Access, e Entity) (*node, *Leaf) {
	if n := t.find(e); n != nil && a.owns(n.gen) && n.has(e) && n.sweep == nil && Tick(n.latest.Load()) >= a.Now {
		return n, n.leaf.Load()
	}
	if t.Shape != linkShape { // a tree of links is written in the middle of a write to the leaf that holds it
		a.makeRoom(betweenWrites)
	}
	n, l := t.locate(a, e)
	if n == nil {
		return t.extend(a, e)
	}
	return t.ownAs(a, n, l, n.span)
}

// ownAs is [Tree.own] for the leaf l of the node n. It also widens the node to the span s, which must cover the old
// one.
func (t *Tree) ownAs(a *Access, n *node, l *Leaf, s span) (*node, *Leaf) {
	if a.owns(n.gen) && s == n.span && l != noRows {
		n.leaf.Store(l)
		n.resetSweepInfo()
		n.raiseLatest(int64(a.Now))
		t.swap(a, n, n) // which brings the ticks of the branches above it up to date
		return n, l
	}
	owned, header := a.allocNode(s)
	*header = *l
	header.size = t.Shape.Row.Size
	owned.latest.Store(int64(max(a.Now, l.changed.latest())))
	if s == n.span {
		t.swap(a, n, owned)
	} else {
		t.replace(a, s, owned)
	}
	a.retireNode(n, l)
	return owned, header
}

// Put returns an entity's row for the caller to write, stamped as changed, and as added if it is new.
func (t *Tree) Put(a *Access, e Entity) (row raw.Ptr, added bool) {
	t.noteWrite(a, Range{e, e}, 1)
	n, l := t.own(a, e)
	if l.tryAppend(a, e) {
		t.membership = a.gen
		return l.At(l.slots - 1), true
	}
	slot := l.Slot(e)
	added = slot < 0
	if added {
		for l.slots >= t.Shape.maxRows && l.find(e) < 0 {
			t.divideLeaf(a, n, l, e)
			n, l = t.own(a, e)
		}
		slot = l.insert(a, t.Shape, e)
		t.membership = a.gen
	} else {
		l.ownValues(a, t.Shape)
	}
	l.changed.stampOne(a, l, slot)
	return l.At(slot), added
}

// Overwrite is Put for a row that the caller has just found in a slot of the leaf l.
func (t *Tree) Overwrite(a *Access, e Entity, l *Leaf, slot int) raw.Ptr {
	if a.owns(l.values.gen) && l.changed.last == a.Now { // the writer has been here since the tick began
		l.changed.recent.Add(uint8(slot))
		t.noteWrite(a, Range{e, e}, 1)
		return l.At(slot)
	}
	row, _ := t.Put(a, e)
	return row
}

// CopyLeaf gives the tree the values of a packed leaf of another version, and stamps the rows given, which are those
// that differ. It reports whether it could: only if the tree has a leaf for just the same entities.
func (t *Tree) CopyLeaf(a *Access, from *Leaf, differing Bits) bool {
	if l := t.Leaf(a, from.First()); !l.packed() || !l.Sound() || !l.Same(&from.Keys) {
		return false
	}
	_, l := t.own(a, from.First())
	if l.count != from.count { // the leaf failed to load, and the transaction with it
		return false
	}
	l.ownValues(a, t.Shape)
	t.Shape.Row.Copy(l.Values(), from.Values(), l.count)
	l.changed.stamp(a, l, differing)
	t.noteSlots(a, l, differing)
	return true
}

// Amend is Overwrite for a write that does not count as a change, such as one to a field that is not stored. The row
// keeps its tick.
func (t *Tree) Amend(a *Access, e Entity, l *Leaf, slot int) raw.Ptr {
	if a.owns(l.values.gen) {
		return l.At(slot)
	}
	_, l = t.own(a, e)
	if slot = l.Slot(e); slot < 0 { // the leaf failed to load, and the transaction with it
		return t.Shape.Row.Alloc(1)
	}
	l.ownValues(a, t.Shape)
	return l.At(slot)
}

// Remove takes out the rows that some entities have, and reports whether there were any. The ids rise.
func (t *Tree) Remove(a *Access, ids []Entity) (removed bool) {
	if len(ids) == 1 {
		return t.RemoveOne(a, ids[0])
	}
	for len(ids) > 0 {
		n, l := t.locate(a, ids[0])
		inLeaf := 1
		if n != nil {
			inLeaf = countUpTo(ids, n.last())
		}
		if rows := l.slotsOf(ids[:inLeaf]); !rows.Empty() {
			t.removeRows(a, n, l, rows)
			removed = true
		}
		ids = ids[inLeaf:]
	}
	return removed
}

// RemoveOne is Remove for one entity.
func (t *Tree) RemoveOne(a *Access, e Entity) bool {
	n := t.find(e)
	if n == nil {
		return false
	}
	l := n.leaf.Load()
	if l == nil {
		n, l = t.locate(a, e)
	}
	slot := l.Slot(e)
	if slot < 0 {
		return false
	}
	if !a.owns(n.gen) || n.sweep != nil || l.count == 1 || !l.Sound() || !t.Shape.Row.Flat {
		t.removeRows(a, n, l, Between(slot, slot+1))
		return true
	}
	t.membership = a.gen
	t.noteWrite(a, Range{e, e}, 1)
	l.Rows.Remove(uint8(slot))
	l.count--
	l.direct = 0
	if t.Shape.mayMerge(l.count+1, l.count) {
		t.merge(a, n)
	}
	return true
}

// slotsOf returns the slots of the rows that some rising ids have.
func (l *Leaf) slotsOf(ids []Entity) (rows Bits) {
	if len(ids) > 1 && consecutive(ids) {
		return l.Rows.And(l.within(Range{ids[0], ids[len(ids)-1]}))
	}
	for _, e := range ids {
		if slot := l.Slot(e); slot >= 0 {
			rows.Add(uint8(slot))
		}
	}
	return rows
}

func (t *Tree) removeRows(a *Access, n *node, l *Leaf, rows Bits) {
	t.membership = a.gen
	t.noteSlots(a, l, rows)
	if rows.Is(l.Rows) {
		t.drop(a, n, l)
		return
	}
	if !a.owns(n.gen) || n.sweep != nil {
		n, l = t.ownAs(a, n, l, n.span)
	}
	before := l.count
	l.remove(a, t.Shape, rows)
	if t.Shape.mayMerge(before, l.count) {
		t.merge(a, n)
	}
}
