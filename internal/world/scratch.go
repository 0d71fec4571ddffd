package world

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// scratch is a transaction's working memory for one table, which saves an allocation for each write.
type scratch struct {
	table *Table
	row   raw.Ptr // used again by each write

	// Rows that a user gets a pointer to are never used again, as the user may keep it. They are cut from slabs.
	slab       raw.Ptr
	size, left int // of the slab, in rows
}

func (tx *Tx) scratchFor(t *Table) *scratch {
	if int(t.slot) < len(tx.scratch) && tx.scratch[t.slot].table == t {
		return &tx.scratch[t.slot]
	}
	return tx.newScratch(t)
}

func (tx *Tx) newScratch(t *Table) *scratch {
	if missing := int(t.slot) + 1 - len(tx.scratch); missing > 0 {
		tx.scratch = append(tx.scratch, make([]scratch, missing)...)
	}
	tx.scratch[t.slot] = scratch{table: t, row: t.Layout.Alloc(1)}
	return &tx.scratch[t.slot]
}

// ScratchRow returns a row of any content, in which to put together a write.
func (tx *Tx) ScratchRow(t *Table) raw.Ptr {
	if tx.drafted&t.mask != 0 {
		tx.settle() // now, since it uses the same row
	}
	return tx.scratchFor(t).row
}

// scratchCopy is ScratchRow with a copy of the live row in it, or else the defaults. It returns the row's damage too.
func (tx *Tx) scratchCopy(t *Table, k Key) (row raw.Ptr, damage []column.Damage) {
	var live raw.Ptr
	if en := tx.read(t); en != nil {
		live, damage = en.peek(&tx.access, k)
	}
	if live.IsNil() {
		live = t.Layout.Defaults()
	}
	row = tx.scratchFor(t).row
	t.Layout.Copy(row, live, 1)
	return row, damage
}

// freshRow returns a zero row whose memory is never used again, so a user may keep a pointer to it.
func (tx *Tx) freshRow(t *Table) raw.Ptr {
	const slabBytes = 8 << 10
	s := tx.scratchFor(t)
	if s.left == 0 {
		s.size = max(1, min(8*s.size+2, slabBytes/max(t.Layout.Size, 1)))
		s.slab = t.Layout.Alloc(s.size)
		s.left = s.size
	}
	s.left--
	return t.Layout.At(s.slab, s.left)
}
