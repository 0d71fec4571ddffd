package column

import (
	"iter"
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Change is one page in two versions of a column.
type Change struct {
	Page     int64
	Old, New *Page
}

// Changes yields, rising, the pages that may differ between t and old, an earlier version whose newest node is of
// generation since. It looks only at what was written in between.
func (t *Tree) Changes(a *Access, old *Tree, since Gen) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		if t.Is(old) || t.root != nil && t.root.gen <= since {
			return
		}
		was, is := old.top(a), t.top(a)
		shift := max(was.shift, is.shift)
		w := walk{a: a, old: old, now: t, since: since, yield: yield}
		w.fans(lift(was, shift), lift(is, shift), 0)
	}
}

// lift returns f as the first child of a fan with the given shift, so that trees of two depths can be compared.
func lift(f *fan, shift uint8) *fan {
	for f.shift < shift {
		n, taller := &node{gen: unknown}, &fan{shift: f.shift + fanBits}
		n.fan.Store(f)
		taller.set(0, n)
		f = taller
	}
	return f
}

type walk struct {
	a        *Access
	old, now *Tree
	since    Gen
	yield    func(Change) bool
}

func (w *walk) fans(was, is *fan, first int64) bool {
	for used := was.used | is.used; used != 0; used &= used - 1 {
		i := bits.TrailingZeros64(used)
		a, b, page := was.kids[i], is.kids[i], is.first(first, i)
		if a == b || a != nil && b != nil && b.gen <= w.since {
			continue
		}
		if is.shift == 0 {
			old := w.old.open(w.a, a, page)
			w.a.Cache.keep(a, old) // the file is about to lose it
			if !w.yield(Change{page, old, w.now.open(w.a, b, page)}) {
				return false
			}
		} else if !w.fans(w.old.under(w.a, was, i, page), w.now.under(w.a, is, i, page), page) {
			return false
		}
	}
	return true
}

// under is below for a child that may be missing.
func (t *Tree) under(a *Access, f *fan, i int, page int64) *fan {
	if f.kids[i] != nil {
		if below := t.below(a, f, i, page); below != noKids {
			return below
		}
	}
	return &fan{shift: f.shift - fanBits}
}

// Invalidate makes a page cold, because another writer has changed it in the file. It loads nothing.
// It returns the page that was there, if that was in memory.
func (t *Tree) Invalidate(a *Access, page int64) *Page {
	if t.root != nil && t.root.fan.Load() == nil {
		t.hot, t.root = hotPage{}, coldNode() // older snapshots may yet load the one that they share
		return noRows
	}
	f := t.ownRoot(a, page)
	for n := t.root; ; {
		n.latest.Store(unknown)
		i := f.index(page)
		kid := f.kids[i]
		if f.shift == 0 || kid != nil && kid.fan.Load() == nil {
			if f.set(i, coldNode()); kid != nil && kid.page.Load() != nil {
				return kid.page.Load()
			}
			return noRows
		}
		below := t.ownChild(a, f, i, page)
		n, f = f.kids[i], below
	}
}

// Reload is Invalidate, but rows that live on keep what the file does not hold.
func (t *Tree) Reload(a *Access, page int64) {
	old, s := t.Invalidate(a, page), t.Shape
	if old.n == 0 || !s.Fields.Hidden {
		return
	}
	p := t.Page(a, page)
	b := s.newBuilder()
	for r := range s.Records(p, page, p.Rows) {
		row, slot := b.add(&r), uint8(r.From)
		was := Link{Added: old.Added(slot), Value: old.Row(slot)}
		if s.Links {
			was, _ = old.Links(slot).Find(r.To)
		}
		if !was.Value.IsNil() && was.Added == r.Added {
			s.Fields.Copy(row, was.Value, 1)
		}
		for i := range s.Fields.Type.Fields {
			_ = s.Fields.Set(row, i, s.Fields.Get(r.Value, i)) // it came from the same Go type
		}
	}
	if leaf := t.leaf(a, page); leaf != nil {
		leaf.page.Store(b.finish()) // no other snapshot has this leaf yet
	}
}

// Keep loads a page, and keeps it from being loaded again, for the file is about to change.
func (t *Tree) Keep(a *Access, page int64) *Page {
	leaf := t.leaf(a, page)
	p := t.open(a, leaf, page)
	a.Cache.keep(leaf, p)
	return p
}

// Rewrite makes a page newer than the file without changing it, so that the next commit compares it.
func (t *Tree) Rewrite(a *Access, page int64) {
	if p := t.Page(a, page); p.n == 0 {
		t.drop(a, page, p)
	} else {
		t.Own(a, page)
	}
}

// Convert returns the column in another shape, with each row passed through convert. Ticks are kept.
// If lazy is set the file's table is unchanged, so pages that came from it are left to load again.
func (t *Tree) Convert(a *Access, to *Shape, lazy bool, convert func(r *Record, dst raw.Ptr)) Tree {
	c := converter{a: a, from: t, to: to, lazy: lazy, row: convert}
	if t.root == nil {
		return Empty(to)
	}
	return Tree{Shape: to, root: c.branch(t.root, func() *fan { return t.top(a) }, 0)}
}

type converter struct {
	a    *Access
	from *Tree
	to   *Shape
	lazy bool
	row  func(r *Record, dst raw.Ptr)
}

func (c *converter) like(n *node) *node {
	fresh := &node{gen: c.a.gen}
	if fresh.latest.Store(n.latest.Load()); c.lazy {
		fresh.gen = n.gen
	}
	return fresh
}

func (c *converter) branch(n *node, load func() *fan, first int64) *node {
	if c.lazy && n.fan.Load() == nil {
		return coldNode()
	}
	f := load()
	copied := *f
	for used := f.used; used != 0; used &= used - 1 {
		i := bits.TrailingZeros64(used)
		if page := f.first(first, i); f.shift == 0 {
			copied.kids[i] = c.leaf(f.kids[i], page)
		} else {
			copied.kids[i] = c.branch(f.kids[i], func() *fan { return c.from.below(c.a, f, i, page) }, page)
		}
	}
	fresh := c.like(n)
	fresh.fan.Store(&copied)
	return fresh
}

func (c *converter) leaf(n *node, page int64) *node {
	if c.lazy && n.gen == 0 {
		return coldNode()
	}
	p, b := c.from.open(c.a, n, page), c.to.newBuilder()
	c.a.Cache.keep(n, p)
	for r := range c.from.Shape.Records(p, page, p.Rows) {
		c.row(&r, b.add(&r))
	}
	converted, fresh := b.finish(), c.like(n)
	converted.changed = p.changed // a relation's row also changes when an edge goes
	fresh.page.Store(converted)
	return fresh
}
