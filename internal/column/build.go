package column

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A builder makes one packed leaf from rows that are given in order.
type builder struct {
	access *Access
	shape  *Shape

	// gen is the writer's generation for a leaf of its own, and 0 for one that other versions may share.
	gen Gen

	n              int
	ids            [MaxRows]Entity
	added, changed [MaxRows]Tick
	values         array
	damage         []Damage
	links          []Link // of the last row, while edges are being added
}

// start begins a leaf with room for some rows.
func (b *builder) start(a *Access, s *Shape, gen Gen, room int) {
	b.access = a
	b.shape = s
	b.gen = gen
	b.n = 0
	b.damage = nil
	b.values = b.alloc(s.Row, room)
}

func (b *builder) alloc(l *layout.Layout, n int) array {
	if b.gen != 0 {
		return b.access.allocArray(l, n)
	}
	room := capacityFor(n)
	return array{ptr: l.Alloc(room), room: room}
}

func (b *builder) at(slot int) raw.Ptr { return b.shape.Row.At(b.values.ptr, slot) }

// addRows adds some rows of a leaf.
func (b *builder) addRows(l *Leaf, rows Bits) {
	var list List
	slots := rows.List(&list)
	if len(slots) == 0 {
		return
	}
	l.appendSlots(b.ids[:b.n], slots)
	b.shape.Row.Gather(b.at(b.n), l.Values(), slots)
	l.added.gather(b.added[b.n:], rows, slots)
	l.changed.gather(b.changed[b.n:], rows, slots)
	b.n += len(slots)
	for _, d := range l.damage {
		if slot := l.find(d.From); rows.Has(uint8(slot)) {
			b.damage = append(b.damage, d)
		}
	}
}

// addRow adds one row, and returns the memory for its value.
func (b *builder) addRow(e Entity, added, changed Tick) raw.Ptr {
	if b.n == b.values.room {
		b.resize(max(b.n+1, b.shape.maxRows, min(2*b.n, MaxRows)))
	}
	b.ids[b.n] = e
	b.added[b.n] = added
	b.changed[b.n] = changed
	b.n++
	return b.at(b.n - 1)
}

func (b *builder) resize(room int) {
	old := b.values
	b.values = b.alloc(b.shape.Row, room)
	b.shape.Row.Copy(b.values.ptr, old.ptr, b.n)
}

// addRecord adds a component's row or an edge, and returns the memory for its fields.
func (b *builder) addRecord(r *Record) raw.Ptr {
	if !b.shape.Links {
		return b.addRow(r.From, r.Added, r.Changed)
	}
	if b.n == 0 || b.ids[b.n-1] != r.From {
		b.endLinks()
		b.addRow(r.From, r.Added, r.Changed)
	}
	b.changed[b.n-1] = max(b.changed[b.n-1], r.Changed)
	link := r.Link
	link.Value = b.shape.Fields.Alloc(1)
	b.links = append(b.links, link)
	return link.Value
}

func (b *builder) endLinks() {
	if len(b.links) > 0 {
		*raw.As[Links](b.at(b.n - 1)) = linksOf(b.access, slices.Clone(b.links), b.gen)
		b.links = b.links[:0]
	}
}

// moveToSlab moves the values of a full leaf to a slab, if they may lie in one.
func (b *builder) moveToSlab() {
	if l := b.shape.Row; b.n == MaxRows && b.access.usesSlabs(l) {
		memory := b.access.cutFromSlab(l)
		l.Copy(memory, b.values.ptr, b.n)
		b.values.ptr = memory
	}
}

// finish returns the leaf.
func (b *builder) finish() *Leaf {
	b.endLinks()
	if b.values.room > capacityFor(b.n) {
		b.resize(b.n)
	}
	l := &Leaf{
		Keys:   keysOf(b.ids[:b.n], b.gen),
		values: b.values,
		damage: b.damage,
		size:   b.shape.Row.Size,
		Rows:   below[b.n],
		count:  b.n,
	}
	if b.n > 0 {
		l.added = b.stampsOf(b.added[:b.n])
		l.changed = b.stampsOf(b.changed[:b.n])
	}
	l.updateDirect()
	return l
}

// finishNode returns the leaf in a node of its own.
func (b *builder) finishNode(s span) *node {
	l := b.finish()
	n := &node{span: s, gen: b.gen}
	n.leaf.Store(l)
	n.latest.Store(int64(l.changed.latest()))
	if b.gen != 0 {
		b.access.Charge(leafOverhead + nodeOverhead + l.weight())
	}
	return n
}
