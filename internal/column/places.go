package column

import (
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Places says in which leaves and slots a column keeps the rows of a block. A loop uses it to copy their values into
// one array, in the block's order, and to store them back.
//
// The slots are those of packed leaves. So they stay right until a row is added or removed, even if a leaf is copied,
// or is evicted and loaded again.
type Places struct {
	n      int
	pieces []piece
	slots  List // of each row, in its leaf; not filled in if whole is set
	whole  bool // the rows are all those of one leaf
}

// A piece is the rows from from up to to, which lie in one leaf.
type piece struct {
	leaf     *Leaf
	from, to int
}

// prefetch asks for all the values of the leaf, if most of its cache lines are needed. The CPU sees no pattern in rows
// that are picked from among others, and would wait for each in turn.
func (pc piece) prefetch() {
	const twoLines = 128
	if bytes := pc.leaf.slots * pc.leaf.size; bytes <= (pc.to-pc.from)*twoLines {
		pc.leaf.Values().Prefetch(bytes)
	}
}

// Locate finds the rows of a block, and reports whether the column has them all. Damage in one fails the transaction.
func (r *Reader) Locate(b *Block, p *Places) bool {
	p.pieces = p.pieces[:0]
	p.whole = false
	first := r.tree.Loaded(b.first)
	if first == nil || !first.packed() || !first.Same(&b.Keys) {
		first = r.leafOf(b.Entity(b.Rows.First()))
	}
	if first.Same(&b.Keys) {
		p.n = b.Rows.Len()
		p.whole = p.n == first.count
		if !p.whole {
			b.Rows.List(&p.slots)
		}
		p.pieces = append(p.pieces, piece{first, 0, p.n})
		return first.Sound() || r.sound(first, b)
	}

	ids := b.Listed()
	if ids == nil || !b.Rows.Is(below[b.slots]) {
		var buffer [MaxRows]Entity
		ids = b.AppendEntities(buffer[:0], b.Rows)
	}
	p.n = len(ids)
	for from := 0; from < len(ids); {
		l := r.leafOf(ids[from])
		to := from + countUpTo(ids[from:], l.Last())
		if to == from || !l.findAll(ids[from:to], p.slots[from:to]) || !r.sound(l, b) {
			return false
		}
		p.pieces = append(p.pieces, piece{l, from, to})
		from = to
	}
	return true
}

// leafOf returns, packed, the leaf in which to look for an entity's row.
func (r *Reader) leafOf(e Entity) *Leaf {
	if l := r.tree.Loaded(e); l != nil && l.packed() {
		return l
	}
	n, l := r.tree.locate(r.access, e)
	return r.tree.pack(r.access, n, l)
}

// sound reports whether none of a block's rows is damaged in a leaf. If one is, the transaction fails.
func (r *Reader) sound(l *Leaf, b *Block) bool {
	for i, d := range l.damage {
		if slot := b.find(d.From); slot >= 0 && b.Rows.Has(uint8(slot)) {
			return !r.access.Report(r.tree.Shape, l.damage[i:])
		}
	}
	return true
}

// findAll writes down the slot of each of some rising ids, which are no greater than the last key.
// It reports whether all were there.
func (k *Keys) findAll(ids []Entity, slots []uint8) bool {
	if ids[0] < k.first {
		return false
	}
	slots = slots[:len(ids)]
	if k.list == nil {
		first := k.first
		for i, e := range ids {
			slots[i] = uint8(e - first)
		}
		return true
	}
	for i, e := range ids {
		slot := k.list.seek(k.first, e)
		if k.list.ids[slot] != e {
			return false
		}
		slots[i] = uint8(slot)
	}
	return true
}

// Len returns the number of rows.
func (p *Places) Len() int { return p.n }

// everySlot lists the slots of a full leaf.
var everySlot = Below(MaxRows).List(new(List))

func (p *Places) slotsOf(from, to int) []uint8 {
	if p.whole {
		return everySlot[from:to]
	}
	return p.slots[from:to]
}

// Array returns the rows where they lie, if they lie side by side in one leaf. Otherwise it returns nil.
func (p *Places) Array() raw.Ptr {
	if p.whole {
		return p.pieces[0].leaf.values.ptr
	}
	if len(p.pieces) != 1 {
		return raw.Ptr{}
	}
	slots := p.slotsOf(0, p.n)
	if int(slots[p.n-1]-slots[0]) != p.n-1 {
		return raw.Ptr{}
	}
	return p.pieces[0].leaf.At(int(slots[0]))
}

// Each calls visit with each row and its place in the block.
func (p *Places) Each(visit func(i int, row raw.Ptr)) {
	for _, pc := range p.pieces {
		for i, slot := range p.slotsOf(pc.from, pc.to) {
			visit(pc.from+i, pc.leaf.At(int(slot)))
		}
	}
}

// Passing returns those of a block's rows whose field passes a test. The column must have them all. It uses p for
// working memory.
func (r *Reader) Passing(b *Block, field int, test value.Test, p *Places) Bits {
	if b.Rows.Empty() || !r.Locate(b, p) {
		return Bits{}
	}
	var passed slotFlags
	for _, pc := range p.pieces {
		r.tree.Shape.Row.Test(field, test, pc.leaf.Values(), p.slotsOf(pc.from, pc.to), passed[pc.from:])
	}
	if p.n == b.slots {
		return passed.bits()
	}
	var list List
	var bySlot slotFlags
	for i, slot := range b.Rows.List(&list) {
		bySlot[slot] = passed[i]
	}
	return bySlot.bits()
}

// Gather copies a part of each row, which must lie in place, to the array dst. The copy is shallow.
func (p *Places) Gather(part *layout.Projection, mover raw.Mover, dst raw.Ptr) {
	if rows := p.Array(); part.Whole && !rows.IsNil() {
		mover.Copy(dst, rows, p.n)
		return
	}
	p.pieces[0].prefetch()
	for i, pc := range p.pieces {
		if i+1 < len(p.pieces) {
			p.pieces[i+1].prefetch()
		}
		mover.Gather(dst.Add(pc.from*part.Size), pc.leaf.Values().Add(part.Offset), pc.leaf.size, p.slotsOf(pc.from, pc.to))
	}
}

// A Buffer is memory for the values of a block. It can become the values of a leaf, which saves a copy.
type Buffer struct{ array array }

// Values returns the memory.
func (b *Buffer) Values() raw.Ptr { return b.array.ptr }

// Reserve makes the buffer large enough for n values of a layout.
func (b *Buffer) Reserve(a *Access, l *layout.Layout, n int) {
	if b.array.room < n {
		b.array = a.allocArray(l, n)
	}
}

// Store writes the first n values of a buffer back to their places, and stamps those in changed. It skips a leaf in
// which none has changed, unless the type has fields that are not stored, whose edits changed does not show.
//
// Pass handOver if the caller has finished with the buffer. A leaf may then take over its memory, and leave it empty.
func (t *Tree) Store(a *Access, p *Places, part *layout.Projection, mover raw.Mover, src *Buffer, n int, changed Bits, handOver bool) {
	for _, pc := range p.pieces {
		to := min(pc.to, n)
		if pc.from >= to {
			return
		}
		stamped := changed.And(Between(pc.from, to))
		if stamped.Empty() && !part.Value.Hidden {
			continue
		}
		l := t.ownPacked(a, pc.leaf.first)
		if l.count != pc.leaf.count { // the leaf failed to load, and the transaction with it
			return
		}
		fits := src.array.room <= t.Shape.maxRows // or the leaf would grow into the room, past its bound
		if handOver && fits && part.Whole && p.whole && to == p.n {
			a.retireArray(t.Shape.Row, l.values)
			l.values = src.array
			l.values.gen = a.gen
			*src = Buffer{}
		} else {
			l.ownValues(a, t.Shape)
			mover.Scatter(l.Values().Add(part.Offset), src.Values().Add(pc.from*part.Size), l.size, p.slotsOf(pc.from, to))
		}
		if !stamped.Empty() {
			slots := p.inLeaf(stamped, pc.from, to)
			l.changed.stamp(a, l, slots)
			t.noteSlots(a, l, slots)
		}
	}
}

// ownPacked is [Tree.own] for a leaf that exists, and is to have no holes.
func (t *Tree) ownPacked(a *Access, e Entity) *Leaf {
	n, l := t.own(a, e)
	return t.pack(a, n, l)
}

// inLeaf returns the slots of some rows of one piece, given by their places in the block.
func (p *Places) inLeaf(rows Bits, from, to int) (slots Bits) {
	if p.whole {
		return rows
	}
	if rows.Len() < to-from {
		for i := range rows.All() {
			slots.Add(p.slots[i])
		}
		return slots
	}
	var marked slotFlags
	for _, slot := range p.slots[from:to] {
		marked[slot] = 1
	}
	return marked.bits()
}
