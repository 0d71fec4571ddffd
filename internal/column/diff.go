package column

import (
	"iter"
	"math"
	"slices"
)

// A Change is a range of ids in which two versions of a column may differ, and the packed leaf that each has there.
// Either leaf may be empty, or reach beyond the range.
type Change struct {
	Range
	Old, New *Leaf
}

// Changes yields, in order, the parts of a range in which t may differ from an earlier version. Every comparison of
// versions uses it. It skips the nodes that both share, so its cost is proportional to what was written in between.
//
// Two versions may also have equal nodes without sharing them, as after [Tree.Convert]. So it also skips each leaf or
// cold node of t whose generation is at most unchanged. A commit passes the generation of the saved state. Pass -1 to
// compare every node.
func (t *Tree) Changes(a *Access, old *Tree, r Range, unchanged Gen) iter.Seq[Change] {
	return t.ChangesAcross(a, old, a, r, unchanged)
}

// ChangesAcross is [Tree.Changes] for an earlier version that loads through another transaction.
func (t *Tree) ChangesAcross(a *Access, old *Tree, oldAccess *Access, r Range, unchanged Gen) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		d := differ{trees: [2]*Tree{old, t}, accesses: [2]*Access{oldAccess, a}, unchanged: unchanged, yield: yield}
		d.compare([2]*node{old.root, t.root}, r)
	}
}

// The sides of a comparison.
const (
	oldSide = iota
	newSide
)

type differ struct {
	trees     [2]*Tree
	accesses  [2]*Access
	unchanged Gen
	yield     func(Change) bool
}

// compare yields the changes in a range, in which each side has no node but the one given. It reports whether to go on.
func (d *differ) compare(nodes [2]*node, r Range) bool {
	for side, n := range nodes {
		if n != nil && !n.ids().overlaps(r) {
			nodes[side] = nil
		}
	}
	if nodes[oldSide] == nodes[newSide] {
		return true
	}
	if n := nodes[newSide]; n != nil && n.gen <= d.unchanged && n.branch.Load() == nil {
		nodes[newSide] = nil
		return d.gap(nodes, r.First, n.first-1) && d.gap(nodes, n.last()+1, r.Last)
	}

	// The wider node is opened first, as the other may be among its children, and then need not be loaded.
	leaves := [2]*Leaf{noRows, noRows}
	first := widerSide(nodes)
	for _, side := range [...]int{first, first ^ 1} {
		n := nodes[side]
		if n == nil {
			continue
		}
		b, l := d.trees[side].content(d.accesses[side], n)
		if b != nil {
			return d.descend(nodes, side, b, r)
		}
		leaves[side] = d.trees[side].pack(d.accesses[side], n, l)
	}
	if n := nodes[oldSide]; n != nil && d.unchanged >= 0 {
		d.accesses[oldSide].Cache.neverDrop(n, leaves[oldSide]) // the file is about to lose it
	}
	return d.yield(Change{r, leaves[oldSide], leaves[newSide]})
}

func widerSide(nodes [2]*node) int {
	old, now := nodes[oldSide], nodes[newSide]
	if old == nil || now != nil && (now.bits > old.bits || now.bits == old.bits && now.branch.Load() != nil) {
		return newSide
	}
	return oldSide
}

func (d *differ) gap(nodes [2]*node, first, last Entity) bool {
	return first > last || d.compare(nodes, Range{first, last})
}

// descend compares each child of one side's branch, and each gap between them, with the node of the other side.
func (d *differ) descend(nodes [2]*node, side int, b *branch, r Range) bool {
	var other *branch
	if n := nodes[side^1]; n != nil {
		other = n.branch.Load()
	}
	next := r.First
	for child := range b.children(r) {
		nodes[side] = nil
		if !d.gap(nodes, next, child.first-1) {
			return false
		}
		nodes[side] = child
		shared := other != nil && other.at(child.first) == child
		if !shared && !d.compare(nodes, r.intersect(child.ids())) {
			return false
		}
		next = child.last() + 1
	}
	nodes[side] = nil
	return d.gap(nodes, next, r.Last)
}

// Gone returns the rows of the old leaf, within the range, that the new one lacks.
func (c *Change) Gone() Bits { return c.Old.missingFrom(c.New, c.Range) }

// Added returns the rows of the new leaf, within the range, that the old one lacks.
func (c *Change) Added() Bits { return c.New.missingFrom(c.Old, c.Range) }

// Written returns the rows of the new leaf, within the range, that the old one lacks or that changed after a tick.
func (c *Change) Written(since Tick) Bits {
	return c.New.ChangedSince(since).And(c.New.within(c.Range)).Or(c.Added())
}

func (l *Leaf) missingFrom(other *Leaf, r Range) Bits {
	rows := l.within(r)
	if rows.Empty() || other.count == 0 {
		return rows
	}
	return rows.AndNot(l.translate(&other.Keys, other.Rows))
}

// Pairs yields, in the order of their keys, the old and the new record of each row or edge in a change that has come,
// has gone, or was stamped after since. Where a side has no such record, its Value is nil. The old leaf is of the shape
// old, and the new one of the shape now.
func (c *Change) Pairs(old, now *Shape, since Tick) iter.Seq2[Record, Record] {
	return func(yield func(Record, Record) bool) {
		ids := union(c.Old.AppendEntities(nil, c.Gone()), c.New.AppendEntities(nil, c.Written(since)))
		for _, e := range ids {
			if !now.Links {
				if !yield(old.Record(c.Old, e, 0), now.Record(c.New, e, 0)) {
					return
				}
				continue
			}
			oldLinks, newLinks := c.Old.Links(e), c.New.Links(e)
			if oldLinks.many == newLinks.many && slices.Equal(oldLinks.few, newLinks.few) { // as for most of a leaf
				continue
			}
			for to := range differingEnds(oldLinks, newLinks) {
				was, is := old.Record(c.Old, e, to), now.Record(c.New, e, to)
				if (was.Value.IsNil() || is.Value.IsNil() || is.Changed > since) && !yield(was, is) {
					return
				}
			}
		}
	}
}

// Turnover yields the [Change.Pairs] in which a row or an edge was added or removed. Both leaves must have the shape s.
func (c *Change) Turnover(s *Shape) iter.Seq2[Record, Record] {
	return func(yield func(Record, Record) bool) {
		since := Tick(math.MaxInt64)
		if s.Links { // an entity's edges may come and go while its row stays
			since = Always
		}
		for was, is := range c.Pairs(s, s, since) {
			if was.Value.IsNil() != is.Value.IsNil() && !yield(was, is) {
				return
			}
		}
	}
}

// Aligned reports whether both leaves are sound arrays of values for the same entities, all within the range.
// Their rows can then be compared and copied slot by slot.
func (c *Change) Aligned(s *Shape) bool {
	return !s.Links && c.New.count > 0 && c.Old.Sound() && c.New.Sound() && c.Old.Same(&c.New.Keys) &&
		c.First <= c.New.First() && c.New.Last() <= c.Last
}

// Differing returns the rows of an aligned change whose values are not the same.
func (c *Change) Differing(s *Shape) (rows Bits) {
	s.Row.Diff(c.Old.Values(), c.New.Values(), c.New.count, rows.Words())
	return rows
}

// Differences yields, in the order of their keys, the old and the new record of each row or edge that has come, has
// gone or has another value. Both leaves are of one shape. Ticks do not count. Fields that the file does not hold
// count only with hidden.
func (c *Change) Differences(s *Shape, hidden bool) iter.Seq2[Record, Record] {
	hidden = hidden && s.Fields.Hidden
	return func(yield func(Record, Record) bool) {
		if !hidden && c.Aligned(s) {
			for slot := range c.Differing(s).All() {
				if !yield(c.Old.recordAt(int(slot)), c.New.recordAt(int(slot))) {
					return
				}
			}
			return
		}
		for was, is := range c.Pairs(s, s, Always) {
			same := !was.Value.IsNil() && !is.Value.IsNil() && s.Same(&was, &is) &&
				(!hidden || s.Fields.SameHidden(was.Value, is.Value))
			if !same && !yield(was, is) {
				return
			}
		}
	}
}

// differingEnds yields, rising, the other ends of the edges that two versions of an entity's links do not share.
func differingEnds(old, now *Links) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for ends := range endsToCompare(old, now) {
			for _, to := range ends {
				was, _ := old.Find(to)
				is, _ := now.Find(to)
				if was != is && !yield(to) {
					return
				}
			}
		}
	}
}

// endsToCompare yields lists of rising ends, which include those of every edge that differs.
func endsToCompare(old, now *Links) iter.Seq[[]Entity] {
	if old.many == nil || now.many == nil {
		return slices.Values([][]Entity{union(old.AppendEnds(nil), now.AppendEnds(nil))})
	}
	return func(yield func([]Entity) bool) {
		for c := range now.tree().Changes(nil, old.tree(), AllIDs, -1) { // these trees load nothing
			was := c.Old.AppendEntities(nil, c.Old.within(c.Range))
			is := c.New.AppendEntities(nil, c.New.within(c.Range))
			if !yield(union(was, is)) {
				return
			}
		}
	}
}
