package column

import (
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// ownFan makes the branch in *slot, whose fan is f, one that the writer may change, and returns its fan.
func (a *Access) ownFan(slot **node, f *fan) *fan {
	n := *slot
	if n == nil || n.gen <= a.frozen || f == noKids {
		fresh, copied := &node{gen: a.gen}, *f
		if f = &copied; n != nil {
			fresh.latest.Store(n.latest.Load())
		}
		fresh.fan.Store(f)
		n, *slot = fresh, fresh
	}
	n.touch(a.Now)
	return f
}

func (n *node) touch(now Tick) {
	if n.latest.Load() < int64(now) {
		n.latest.Store(int64(now))
	}
}

// ownRoot makes the root the writer's own, and deep enough to cover a page.
func (t *Tree) ownRoot(a *Access, page int64) *fan {
	t.hot.page = nil
	f := a.ownFan(&t.root, t.top(a))
	for !f.covers(page) {
		taller := &fan{shift: f.shift + fanBits}
		if f.used != 0 {
			taller.set(0, t.root)
		}
		latest := t.root.latest.Load()
		t.root, f = &node{gen: a.gen}, taller
		t.root.fan.Store(f)
		t.root.latest.Store(latest)
	}
	return f
}

// ownChild makes child i of the writer's fan f a branch of the writer's own.
func (t *Tree) ownChild(a *Access, f *fan, i int, page int64) *fan {
	if f.kids[i] == nil {
		f.used |= 1 << i
		return a.ownFan(&f.kids[i], &fan{shift: f.shift - fanBits})
	}
	below := t.below(a, f, i, page)
	owned := a.ownFan(&f.kids[i], below)
	owned.shift = f.shift - fanBits // as it was, unless the load failed
	return owned
}

// ownPath makes every branch above a page the writer's own, and returns the lowest.
func (t *Tree) ownPath(a *Access, page int64) *fan {
	f := t.ownRoot(a, page)
	for f.shift > 0 {
		f = t.ownChild(a, f, f.index(page), page)
	}
	return f
}

// own returns a page that the writer may change until it next calls own. A page that had to be copied gets
// room rows' worth of fresh values, which the caller fills from old; otherwise old is the page itself.
func (t *Tree) own(a *Access, page int64, room func(old *Page) int) (p, old *Page) {
	a.makeRoom(true)
	f := t.ownPath(a, page)
	i := f.index(page)
	leaf := f.kids[i]
	old = t.open(a, leaf, page)
	if leaf != nil && leaf.gen > a.frozen && old != noRows {
		leaf.touch(a.Now)
		leaf.unspill()
		t.hot = hotPage{old, page, a.gen}
		return old, old
	}
	l := t.Shape.Row
	fresh, p := a.newLeaf(l, room(old))
	p.Rows, p.n, p.added, p.changed = old.Rows, old.n, old.added, old.changed
	fresh.latest.Store(int64(max(a.Now, old.changed.latest())))
	f.set(i, fresh)
	a.retire(l, leaf, old)
	t.hot = hotPage{p, page, a.gen}
	return p, old
}

// Own returns a page that the writer may change until it next changes any tree.
func (t *Tree) Own(a *Access, page int64) *Page {
	if t.hot.gen == a.gen && t.hot.number == page && t.hot.page != nil {
		return t.hot.page
	}
	return t.copyOnWrite(a, page)
}

func (t *Tree) copyOnWrite(a *Access, page int64) *Page {
	p, old := t.own(a, page, (*Page).Len)
	if p != old && old.n > 0 {
		t.Shape.Row.Copy(p.values, old.values, old.Len())
	}
	return p
}

// Put returns an entity's row for the caller to write, stamped as changed, and as added if it is new.
func (t *Tree) Put(a *Access, e Entity) (row raw.Ptr, added bool) {
	p, slot := t.Own(a, PageOf(e)), uint8(e)
	if added = !p.Rows.Has(slot); added {
		row = p.insert(a, t.Shape.Row, slot)
		if !p.added.join(slot, a.Now) {
			p.added.stamp(&p.Rows, Only(slot), a.Now)
		}
	} else {
		row = p.at(p.Index(slot))
	}
	if !p.changed.join(slot, a.Now) {
		p.changed.stamp(&p.Rows, Only(slot), a.Now)
	}
	return row, added
}

// Fill gives every one of a page's slots in rows a copy of one row. Those that hold it already do not change.
func (t *Tree) Fill(a *Access, page int64, rows Bits, row raw.Ptr) (changed bool) {
	l, was := t.Shape.Row, t.Page(a, page)
	for slot := range rows.And(was.Rows).All() {
		if l.Same(was.Row(slot), row) {
			rows.Remove(slot)
		}
	}
	if rows.Empty() {
		return false
	}
	added, all := rows.AndNot(was.Rows), rows.Or(was.Rows)
	values, room := a.alloc(l, all.Len())
	l.Copy(values, row, 1)
	for n := 1; n < all.Len(); n *= 2 {
		l.Copy(l.At(values, n), values, min(n, all.Len()-n))
	}
	for slot := range was.Rows.AndNot(rows).All() {
		l.Copy(l.At(values, all.Rank(slot)), was.Row(slot), 1)
	}
	p := t.install(a, page, all, values, room)
	if !added.Empty() {
		p.added.stamp(&p.Rows, added, a.Now)
	}
	p.changed.stamp(&p.Rows, rows, a.Now)
	return true
}

// install gives a page new rows in a new array, and leaves its stamps.
func (t *Tree) install(a *Access, page int64, rows Bits, values raw.Ptr, room int16) *Page {
	p, _ := t.own(a, page, func(*Page) int { return 0 })
	p.Rows, p.n, p.values, p.cap = rows, int16(rows.Len()), values, room
	return p
}

// Remove takes some of the rows that a page has out of it.
func (t *Tree) Remove(a *Access, page int64, rows Bits) {
	l, was := t.Shape.Row, t.Page(a, page)
	switch kept := was.Rows.AndNot(rows); {
	case kept.Empty():
		t.drop(a, page, was)
	case rows.Len() == 1:
		t.Own(a, page).remove(l, rows.First())
	default:
		values, room := a.alloc(l, kept.Len())
		was.Gather(l, values, kept)
		t.install(a, page, kept, values, room)
	}
}

// drop takes a page out of the tree, and with it the branches that it leaves bare.
func (t *Tree) drop(a *Access, page int64, old *Page) {
	var prune func(f *fan)
	prune = func(f *fan) {
		i := f.index(page)
		if f.shift == 0 {
			a.retire(t.Shape.Row, f.kids[i], old)
			f.set(i, nil)
			return
		}
		below := t.ownChild(a, f, i, page)
		if prune(below); below.used == 0 {
			f.set(i, nil)
		}
	}
	prune(t.ownRoot(a, page))
}

// A Draft is a copy of some of a page's rows, for a loop to edit and hand back to [Tree.Store].
type Draft struct {
	Values raw.Ptr
	room   int16
}

// Prepare makes d large enough for n rows.
func (d *Draft) Prepare(a *Access, l *layout.Layout, n int) {
	if int(d.room) < n {
		d.Values, d.room = a.alloc(l, n)
	}
}

// Store writes the draft's first values to the given rows of a page, and stamps those that differ. The layout must
// not be Deep. If handOver is set the page may keep the draft's memory, which saves a copy.
// A value that cannot be admitted is reported with its entity, and nothing is written.
func (t *Tree) Store(a *Access, page int64, rows Bits, d *Draft, handOver bool) (changed bool, bad Entity, err error) {
	l, was := t.Shape.Row, t.Page(a, page)
	if rows = rows.And(was.Rows); rows.Empty() { // only if the page failed to load
		return false, 0, nil
	}
	next := d
	if !handOver || !rows.Is(was.Rows) {
		var list List
		next = &a.spare(l).draft
		next.Prepare(a, l, was.Len())
		l.Copy(next.Values, was.values, was.Len())
		move(l, next.Values, d.Values, was.Rows.Ranks(rows, &list), scatter)
	}
	var ranks Bits
	l.Diff(was.values, next.Values, was.Len(), ranks.q.Words())
	if ranks.Empty() && !l.Hidden {
		return false, 0, nil
	}
	differ := was.Rows.pick(ranks)
	if l.Checks() {
		for slot := range differ.All() {
			if err := l.Admit(l.At(next.Values, was.Rows.Rank(slot))); err != nil {
				return false, EntityAt(page, slot), err
			}
		}
	}
	p := t.install(a, page, was.Rows, next.Values, next.room)
	if *next = (Draft{}); !differ.Empty() {
		p.changed.stamp(&p.Rows, differ, a.Now)
	}
	return !differ.Empty(), 0, nil
}
