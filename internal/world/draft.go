package world

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Draft is one argument's values for a block of entities, as an array that the body of a loop may use.
//
// To edit a block, a loop copies the values out, lets the body edit them, and then compares and stores them all in
// one go. If they are all the values of a leaf, the copy becomes the leaf's new array. So a tick costs one copy and one
// comparison for each row, and no bookkeeping.
type Draft struct {
	Table *Table
	Part  *layout.Projection
	Mover raw.Mover

	places    column.Places
	buffer    column.Buffer
	originals raw.Ptr       // what the values were, if they are to be stored in bulk
	copies    column.Buffer // of the originals, unless a leaf has them as an array
	changed   column.Bits
	oneByOne  bool // the values cannot be stored in bulk, and each takes a [Tx.Put]
}

// Reserve gives the draft memory for n values, from the pool of tx. Read and Copy reserve memory by themselves.
// Parallel calls Reserve first, because its workers have no pool.
func (d *Draft) Reserve(tx *Tx, n int) { d.buffer.Reserve(&tx.access, d.Part.Value, n) }

// Read returns a column's values for a block, as an array. That may be the cache's own memory, so it must not be
// changed. After a failure it returns nil.
func (d *Draft) Read(tx *Tx, c *Column, b *column.Block) raw.Ptr {
	if !c.Locate(b, &d.places) {
		return raw.Ptr{}
	}
	if rows := d.places.Array(); !rows.IsNil() && d.Part.InPlace && (d.Part.Whole || d.places.Len() == 1) {
		return rows.Add(d.Part.Offset)
	}
	return d.gather(tx)
}

// Point sets a pointer for each row of a block: to its value in the cache, or to nil if the column lacks the row.
// The values must lie in place.
func (d *Draft) Point(c *Column, b *column.Block, pointers []raw.Ptr) {
	clear(pointers)
	present := column.Block{Keys: b.Keys, Rows: c.Present(b)}
	if present.Rows.Empty() || !c.Locate(&present, &d.places) {
		return
	}
	var list column.List
	var pointerOf [column.MaxRows]uint8 // by slot
	for i, slot := range b.Rows.List(&list) {
		pointerOf[slot] = uint8(i)
	}
	slots := present.Rows.List(&list)
	d.places.Each(func(i int, row raw.Ptr) { pointers[pointerOf[slots[i]]] = row.Add(d.Part.Offset) })
}

func (d *Draft) gather(tx *Tx) raw.Ptr {
	d.Reserve(tx, d.places.Len())
	values := d.buffer.Values()
	if d.Part.InPlace {
		d.places.Gather(d.Part, d.Mover, values)
	} else {
		d.places.Each(func(i int, row raw.Ptr) { d.Part.CopyOut(d.Part.At(values, i), row) })
	}
	return values
}

// Copy returns copies of a column's values for a block, to be edited. It returns nil if the column lacks any of them.
func (d *Draft) Copy(tx *Tx, c *Column, b *column.Block) raw.Ptr {
	if !c.Locate(b, &d.places) {
		return raw.Ptr{}
	}
	values := d.gather(tx)
	n := d.places.Len()
	switch {
	case d.Part.InPlace && d.Part.Value.Deep:
		for i := range n {
			d.Part.Value.Detach(d.Part.At(values, i))
		}
	case !d.mayGoInBulk(tx): // Tx.Put will compare each value, so no originals are needed
	case d.Part.Whole && !d.places.Array().IsNil():
		d.originals = d.places.Array()
	default:
		d.copies.Reserve(&tx.access, d.Part.Value, n)
		d.originals = d.copies.Values()
		d.Mover.Copy(d.originals, values, n)
	}
	return values
}

// CopyLive is Copy from the live table.
func (d *Draft) CopyLive(tx *Tx, b *column.Block) raw.Ptr {
	en := tx.read(d.Table)
	if en == nil {
		return raw.Ptr{}
	}
	live := Column{en.rows.Reader(&tx.access)}
	return d.Copy(tx, &live, b)
}

// mayGoInBulk reports whether edits may be stored a leaf at a time, without a [Tx.Put] for each value. They may not if
// a value has to be converted, copied deeply or counted against the cache's limit, or if it is only a part of its row
// and has an indexed field.
func (d *Draft) mayGoInBulk(tx *Tx) bool {
	part := d.Part
	indexed := !part.Whole && d.Table.Indexed() && (part.Field < 0 || d.Table.Fields[part.Field].Index)
	weighed := !part.Value.Flat && !part.Whole || !d.Table.Layout.Flat && tx.access.Cache.Limited()
	return part.InPlace && !part.Value.Deep && !indexed && !weighed
}

// Compare finds which of the first n copies of a block have been edited. One that cannot be stored fails tx.
func (d *Draft) Compare(tx *Tx, b *column.Block, n int) {
	d.oneByOne = !d.mayGoInBulk(tx)
	if d.oneByOne {
		return
	}
	l := d.Part.Value
	values := d.buffer.Values()
	d.changed = column.Bits{}
	l.Diff(d.originals, values, n, d.changed.Words())
	indexed := d.Part.Whole && d.Table.Indexed()
	if !l.Checks() && !indexed {
		return
	}
	for i := range d.changed.All() {
		edited, original := l.At(values, int(i)), l.At(d.originals, int(i))
		if indexed && !d.Table.sameInIndexes(edited, original) {
			d.oneByOne = true
			return
		}
		if err := l.AdmitEdit(edited, original); err != nil {
			tx.failAt(d.Table, Key{From: b.AppendEntities(nil, b.Rows)[i]}, err)
			return
		}
	}
}

// Store writes the first n copies of a block, after [Draft.Compare]. No row of the table may have been added or removed
// since the copies were made. Pass handOver if the body has finished with them: the leaf may then take over their
// memory.
func (d *Draft) Store(tx *Tx, b *column.Block, n int, handOver bool) {
	en := tx.edit(d.Table)
	if en == nil {
		return
	}
	if !d.oneByOne {
		en.rows.Store(&tx.access, &d.places, d.Part, d.Mover, &d.buffer, n, d.changed, handOver)
		if !d.changed.Empty() {
			tx.noteChange()
		}
		return
	}
	i := 0
	for slot := range b.Rows.All() {
		if i == n || tx.err != nil {
			return
		}
		tx.putValue(d.Table, d.Part, Key{From: b.Entity(int(slot))}, d.Part.At(d.buffer.Values(), i))
		i++
	}
}

// CanDraft reports whether a loop may edit a block at a time.
func (tx *Tx) CanDraft() bool { return tx.writable && !tx.Checked() }
