package column

import "github.com/sqlecs/sqlecs/internal/raw"

// Fill gives some entities a copy of one row each. The ids rise. It reports whether any row changed: those that hold
// the value already do not.
func (t *Tree) Fill(a *Access, ids []Entity, row raw.Ptr) (changed bool) {
	const few = 16 // rows that are quicker to put one by one than to build a leaf for
	for len(ids) > 0 {
		a.makeRoom(betweenWrites)
		n, l := t.locate(a, ids[0])
		var s span
		if n != nil {
			s = n.span
		} else {
			s = t.gapAround(ids[0], everything.bits)
		}
		inSpan := countUpTo(ids, s.last())
		if a.Cache.Limited() {
			inSpan = min(inSpan, 16*MaxRows) // so that room is made in time
		}
		differing := t.lacking(l, ids[:inSpan], row)
		ids = ids[inSpan:]
		changed = changed || len(differing) > 0
		if len(differing) >= few && l.Sound() {
			t.refill(a, n, l, s, differing, row)
			continue
		}
		for _, e := range differing {
			if l.DamageAt(e, 0) != nil {
				t.SetDamage(a, e, 0, nil)
			}
			dst, _ := t.Put(a, e)
			t.Shape.Row.Copy(dst, row, 1)
		}
	}
	return changed
}

// lacking returns those of some entities for which a leaf does not have a given value.
func (t *Tree) lacking(l *Leaf, ids []Entity, row raw.Ptr) []Entity {
	if l.count == 0 {
		return ids
	}
	differing := make([]Entity, 0, len(ids))
	for _, e := range ids {
		if slot := l.Slot(e); slot < 0 || !t.Shape.Row.Same(l.At(slot), row) || l.DamageAt(e, 0) != nil {
			differing = append(differing, e)
		}
	}
	return differing
}

// refill builds the leaves of a span anew, with a copy of row for each of the ids. The span held the leaf l of the
// node n, or if that is nil, nothing.
func (t *Tree) refill(a *Access, n *node, l *Leaf, s span, ids []Entity, row raw.Ptr) {
	t.noteWrite(a, Range{ids[0], ids[len(ids)-1]}, len(ids)+l.count)
	all := ids
	if l.count > 0 {
		all = union(l.AppendEntities(nil, l.Rows), ids)
	}
	var b builder
	var nodes []*node
	divide(s, all, t.Shape.maxRows, func(part span, members []Entity) {
		b.start(a, t.Shape, a.gen, len(members))
		b.addCopies(members, row, a.Now)
		for i := 0; l.count > 0 && i < len(members); i++ {
			filled := len(ids) > 0 && ids[0] == members[i]
			if filled {
				ids = ids[1:]
			}
			if slot := l.Slot(members[i]); slot >= 0 {
				b.inherit(i, l, slot, filled)
			}
		}
		nodes = append(nodes, b.finishNode(part))
	})
	t.replace(a, s, nodes...)
	a.retireNode(n, l)
	if len(all) > l.count {
		t.membership = a.gen
	}
}

// addCopies fills an empty builder with new rows of one value.
func (b *builder) addCopies(ids []Entity, row raw.Ptr, now Tick) {
	b.n = copy(b.ids[:], ids)
	fill(b.added[:b.n], now)
	fill(b.changed[:b.n], now)
	b.shape.Row.Copy(b.at(0), row, 1)
	for done := 1; done < b.n; done *= 2 {
		b.shape.Row.Copy(b.at(done), b.at(0), min(done, b.n-done))
	}
}

// inherit makes row i the successor of a row of a leaf. Unless it is overwritten, it is that row in every way.
func (b *builder) inherit(i int, l *Leaf, slot int, overwritten bool) {
	b.added[i] = l.Added(slot)
	if !overwritten {
		b.changed[i] = l.Changed(slot)
		b.shape.Row.Copy(b.at(i), l.At(slot), 1)
	}
}
