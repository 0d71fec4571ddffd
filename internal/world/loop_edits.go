package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Loop is a running loop, as its transaction sees it.
type Loop interface {
	// Settle stores the edits to the rows that the loop has drafted and passed. From then on the loop must treat each
	// row of that block by itself.
	Settle()
	// StoreCurrent stores the edits to the rows that the body has now. The loop may go on afterwards.
	StoreCurrent()
}

// WatchDrafts tells the transaction that a loop has drafted some tables or, with a nil loop, that none has.
//
// A loop that has a [Draft] has not yet stored its edits to the rows that it has passed. That cannot be noticed until
// something else reads or writes one of those tables. So each such access first checks tx.drafted, and calls
// [Tx.settle].
func (tx *Tx) WatchDrafts(loop Loop, tables []*Table) {
	if loop != nil {
		tx.settle()
	}
	tx.draftingLoop = loop
	tx.drafted = 0
	for _, t := range tables {
		tx.drafted |= t.mask
	}
}

// settle makes the loop that has drafts, if there is one, store its edits so far. Anything that needs the whole live
// state calls it first.
func (tx *Tx) settle() {
	if loop := tx.draftingLoop; loop != nil {
		tx.draftingLoop = nil
		tx.drafted = 0
		loop.Settle()
	}
}

// storeOpenLoops stores the pending edits of the loops that began within depth or more calls of Try. Such a loop is
// still open only if it was abandoned: by a panic that was recovered, or by an iter.Pull that was not stopped.
func (tx *Tx) storeOpenLoops(depth int) {
	for i := len(tx.frozen) - 1; i >= 0 && tx.err == nil; i-- {
		if f := tx.frozen[i]; f.loop != nil && f.depth >= depth && !f.void {
			f.loop.StoreCurrent()
		}
	}
}

// Edited reports whether a value differs from original, the row that it was copied from. It also returns a scratch copy
// of that row with the value written into it.
func (tx *Tx) Edited(t *Table, part *layout.Projection, k Key, edited, original raw.Ptr) (raw.Ptr, bool) {
	row := tx.ScratchRow(t)
	if !part.Whole {
		t.Layout.Copy(row, original, 1)
	}
	if err := part.Overlay(row, edited); err != nil {
		tx.failAt(t, k, err)
		return row, false
	}
	return row, !part.Same(row, original)
}

// PutBack stores a value that was handed out for editing, if it differs from original, the row that it was copied from.
// If the live row has been removed meanwhile, the edit is dropped. If the live value has been changed too, the
// transaction fails with ErrConflict.
func (tx *Tx) PutBack(t *Table, part *layout.Projection, k Key, edited, original raw.Ptr) {
	if t.bytewise && part.Whole && tx.PutBackBytes(t, k.From, edited, original) {
		return
	}
	live := tx.Row(t, k)
	if live.IsNil() || tx.err != nil {
		return
	}
	row, differs := tx.Edited(t, part, k, edited, original)
	if !differs {
		return
	}
	switch {
	case !part.Same(live, original):
		tx.failAt(t, k, fault.New(fault.ErrConflict,
			"it was edited through a pointer and also written by other means; do one or the other"))
	case part.Field < 0:
		tx.Put(t, k, row)
	default:
		tx.putValue(t, part, k, edited) // the other fields may have changed
	}
}

// Bytewise reports whether the table's rows are Go values that can be copied and compared as bytes.
func (t *Table) Bytewise() bool { return t.bytewise }

// LiveBytes is the short cut of [Tx.Row] for a table that is Bytewise. It returns nil if it does not know.
func (tx *Tx) LiveBytes(t *Table, e Entity) raw.Ptr {
	if slot := int(t.slot); slot < len(tx.tables) && tx.tables[slot].Table == t && tx.drafted == 0 {
		if leaf := tx.tables[slot].rows.Loaded(e); leaf != nil && leaf.Sound() {
			if slot := leaf.Slot(e); slot >= 0 {
				return leaf.At(slot)
			}
		}
	}
	return raw.Ptr{}
}

// PutBackBytes is the short cut of PutBack for a table that is Bytewise. It reports whether it has done all that was
// needed.
func (tx *Tx) PutBackBytes(t *Table, e Entity, edited, original raw.Ptr) bool {
	size := t.Layout.Size
	if edited.SameBytes(original, size) {
		return true
	}
	en := tx.edit(t)
	if en == nil {
		return true
	}
	leaf := en.rows.Loaded(e)
	if leaf == nil || !leaf.Sound() {
		return false
	}
	slot := leaf.Slot(e)
	if slot < 0 || !leaf.At(slot).SameBytes(original, size) {
		return false
	}
	en.rows.Overwrite(&tx.access, e, leaf, slot).CopyBytes(edited, size)
	tx.noteChange()
	return true
}

// putValue writes a value over its part of a live row.
func (tx *Tx) putValue(t *Table, part *layout.Projection, k Key, v raw.Ptr) {
	row, damage := tx.scratchCopy(t, k)
	if err := part.Overlay(row, v); err != nil {
		tx.failAt(t, k, err)
		return
	}
	tx.putDamaged(t, k, row, damage)
}

// An expiredValue is one that a loop has handed out and moved on from, and its row as the loop left it.
type expiredValue struct {
	table      *Table
	part       *layout.Projection
	key        Key
	value, row raw.Ptr
}

// Expire watches a value that a loop has handed out and moved on from. If the value changes before the Update ends, the
// program has written through an expired pointer, and the Update fails. The caller must not reuse the value's memory.
func (tx *Tx) Expire(t *Table, part *layout.Projection, k Key, v, original raw.Ptr) {
	if !tx.writable {
		return
	}
	edited, _ := tx.Edited(t, part, k, v, original)
	row := t.Layout.Alloc(1)
	t.Layout.Copy(row, edited, 1)
	if t.Layout.Admit(row) == nil { // which also makes it a deep copy
		tx.expired = append(tx.expired, expiredValue{t, part, k, v, row})
	}
}

func (tx *Tx) checkExpired() {
	i := slices.IndexFunc(tx.expired, func(x expiredValue) bool {
		_, edited := tx.Edited(x.table, x.part, x.key, x.value, x.row)
		return edited
	})
	if i >= 0 {
		x := tx.expired[i]
		tx.Fail(fault.New(fault.ErrConflict, "%s was written through a pointer that had expired, as its loop had "+
			"moved on; keep the entity instead, and use Edit", x.table.Place(x.key)))
	}
	tx.expired = nil
}
