package column

import (
	"iter"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Block is some entities, at most [MaxRows], as a set of slots among some keys. The keys are usually a leaf's own.
// Then any leaf with the same keys has the block's rows in the same slots, and nothing need be looked up.
type Block struct {
	Keys
	Rows Bits
}

// BlockOf returns the block of some rising ids.
func BlockOf(ids []Entity) Block { return Block{keysOf(ids, 0), below[len(ids)]} }

// BlockFrom returns the block of a leaf's rows from an id on.
func (l *Leaf) BlockFrom(first Entity) Block {
	return Block{l.Keys, l.Rows.AndNot(below[l.seek(first)])}
}

// A Reader reads a version that does not change. It remembers where a scan has got to.
type Reader struct {
	tree   *Tree
	access *Access

	// found is what Next last gave: the first leaf, of those changed after since, with a row from from on.
	found *Leaf
	from  Entity
	since Tick
	at    position
}

// Reader returns a reader of the tree.
func (t *Tree) Reader(a *Access) Reader { return Reader{tree: t, access: a} }

// IsEmpty reports whether the column is known to have no rows.
func (r *Reader) IsEmpty() bool {
	if r.tree.root == nil {
		return true
	}
	l := r.tree.root.leaf.Load()
	return l != nil && l.count == 0
}

// Membership is [Tree.Membership].
func (r *Reader) Membership() Gen { return r.tree.membership }

// Leaf is [Tree.Leaf].
func (r *Reader) Leaf(e Entity) *Leaf { return r.tree.Leaf(r.access, e) }

// Has is [Tree.Has].
func (r *Reader) Has(e Entity) bool { return r.tree.Has(r.access, e) }

// Row is [Tree.Row].
func (r *Reader) Row(from, to Entity) raw.Ptr { return r.tree.Row(r.access, from, to) }

// Point finds the rows of some entities in a component's column. It sets pointers[i] to the given offset in the row of
// ids[i*stride], or to nil if there is no such row.
func (r *Reader) Point(pointers []raw.Ptr, ids []Entity, stride, offset int) {
	for i := range pointers {
		e := ids[i*stride]
		pointers[i] = raw.Ptr{}
		l := r.tree.Loaded(e)
		if l == nil {
			l = r.Leaf(e)
		}
		if slot := l.Slot(e); slot >= 0 && (l.Sound() || r.Sound(e, 0)) {
			pointers[i] = l.At(slot).Add(offset)
			pointers[i].Prefetch(1)
		}
	}
}

// Sound reports whether a row or an edge has no damage. If it has, the transaction fails.
func (r *Reader) Sound(from, to Entity) bool {
	l := r.Leaf(from)
	return l.Sound() || !r.access.Report(r.tree.Shape, l.DamageAt(from, to))
}

// Links is [Tree.Links].
func (r *Reader) Links(e Entity) *Links { return r.tree.Links(r.access, e) }

// Leaves yields every leaf that has rows, packed and in order.
func (r *Reader) Leaves() iter.Seq[*Leaf] { return r.tree.Leaves(r.access, AllIDs) }

// Entities yields the entities that have rows, rising.
func (r *Reader) Entities() iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for l := range r.Leaves() {
			for slot := range l.slots {
				if !yield(l.Entity(slot)) {
					return
				}
			}
		}
	}
}

// Records yields every record, in order. One that is damaged fails the transaction, and is the end.
func (r *Reader) Records() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for l := range r.Leaves() {
			for record := range r.tree.Shape.Records(l, l.Rows) {
				if r.access.Report(r.tree.Shape, record.Damage) || !yield(record) {
					return
				}
			}
		}
	}
}

// Next returns, packed, the first leaf that has a row in or after a range and that may have changed after since.
// It returns nil if no such leaf overlaps the range.
func (r *Reader) Next(ids Range, since Tick) *Leaf {
	if l := r.found; l != nil && since == r.since && r.from <= ids.First {
		if ids.First <= l.Last() {
			return l
		}
		if since == Always {
			if next := r.at.step(); next != nil && ids.First <= next.Last() {
				r.from = l.Last() + 1
				r.found = next
				return next
			}
		}
	}
	if r.tree.root == nil {
		return nil
	}
	r.found = r.tree.next(r.access, r.tree.root, ids, since, &r.at)
	r.from = ids.First
	r.since = since
	return r.found
}

// NextID returns the first id of a packed leaf from first on. The leaf must have one.
func (l *Leaf) NextID(first Entity) Entity {
	if first <= l.first {
		return l.first
	}
	return l.Entity(l.seek(first))
}

// MayExceed reports whether the column may have more than n rows. It loads no more than the first leaf.
func (r *Reader) MayExceed(n int64) bool {
	r.Next(AllIDs, Always)
	for tip := range r.tree.root.tips(AllIDs) {
		switch l := tip.leaf.Load(); {
		case l != nil:
			n -= int64(l.count)
		case tip.fitsInLeaf || tip.gen > 0:
			n -= MaxRows
		default:
			n -= 1 << tip.bits
		}
		if n < 0 {
			return true
		}
	}
	return false
}

// Present returns those of a block's rows that the column has too.
func (r *Reader) Present(b *Block) Bits { return r.ChangedSince(b, Always) }

// ChangedSince returns those of a block's rows that the column has, and that were added or changed after a tick.
func (r *Reader) ChangedSince(b *Block, since Tick) Bits { return r.match(b, since, false) }

// AddedSince returns those of a block's rows that the column has, and that were added after a tick.
func (r *Reader) AddedSince(b *Block, since Tick) Bits { return r.match(b, since, true) }

// match visits each leaf that may have some of a block's rows, and no other.
func (r *Reader) match(b *Block, since Tick, added bool) (found Bits) {
	if l := r.found; l != nil && since == Always && l.Same(&b.Keys) {
		return b.Rows
	}
	for rest := b.Rows; !rest.Empty(); {
		l := r.Next(Range{b.Entity(rest.First()), b.Last()}, since)
		if l == nil {
			break
		}
		rows := l.Rows
		if added {
			rows = l.AddedSince(since)
		} else if since != Always {
			rows = l.ChangedSince(since)
		}
		found = found.Or(b.translate(&l.Keys, rows))
		rest = rest.AndNot(below[b.seek(l.Last()+1)])
	}
	return found.And(b.Rows)
}
