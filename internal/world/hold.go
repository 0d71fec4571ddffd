package world

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Holder is a loop that has copied a page of rows ahead of itself, and has not yet stored the edits to those that
// it has passed. That is invisible as long as nothing else touches the tables, so whatever does settles it first.
type Holder interface {
	// Settle stores the edits so far. From then on the loop must treat each row by itself.
	Settle()
}

// Hold makes h the holder of some tables, or with nil ends that.
func (tx *Tx) Hold(h Holder, tables []*Table) {
	if h != nil {
		tx.settle()
	}
	tx.holder, tx.held = h, tables
}

func (tx *Tx) settle() {
	if h := tx.holder; h != nil {
		tx.holder = nil
		h.Settle()
	}
}

// Page returns a live page of a component. It is good until the next write.
func (tx *Tx) Page(t *Table, page int64) *column.Page {
	if en := tx.read(t); en != nil {
		return en.rows.Page(&tx.access, page)
	}
	return new(column.Page)
}

// Gather copies some rows of a page into d, shallowly.
func (tx *Tx) Gather(t *Table, p *column.Page, rows column.Bits, d *column.Draft) {
	d.Prepare(&tx.access, t.Layout, rows.Len())
	p.Gather(t.Layout, d.Values, rows.And(p.Rows))
}

// CanDraft reports whether a loop may edit whole pages.
func (tx *Tx) CanDraft() bool { return tx.writable && !tx.Checked() }

// Draft is Gather for rows that are to be edited. The table must have no tail.
func (tx *Tx) Draft(t *Table, p *column.Page, rows column.Bits, d *column.Draft) {
	tx.Gather(t, p, rows, d)
	for i, l := 0, t.Layout; l.Deep && i < rows.Len(); i++ {
		l.Detach(l.At(d.Values, i))
	}
}

// StoreDraft stores the first rows of a draft, those of the block b. The table must not have changed since.
// With handOver the draft is not used again, and may become the page.
func (tx *Tx) StoreDraft(t *Table, b Block, d *column.Draft, handOver bool) {
	en, l := tx.edit(t), t.Layout
	if en == nil || b.Rows.Empty() {
		return
	}
	if l.Deep || t.Indexed() {
		i := 0
		for slot := range b.Rows.All() {
			tx.Put(t, Key{From: column.EntityAt(b.Page, slot)}, l.At(d.Values, i))
			i++
		}
		return
	}
	changed, bad, err := en.rows.Store(&tx.access, b.Page, b.Rows, d, handOver)
	if err != nil {
		tx.failAt(t, Key{From: bad}, err)
	} else if changed {
		tx.stamped()
	}
}

// Edited compares the Go value or Record at edited with the row original that it was copied out of.
// If it differs, it returns it as a row.
func (tx *Tx) Edited(t *Table, k Key, record bool, edited, original raw.Ptr) (raw.Ptr, bool) {
	l, part, row := t.Layout, Part{Head: edited}, tx.stage(t, k, false)
	if record {
		part = Part{Record: *raw.As[Record](edited)}
	}
	if record || l.Tail {
		l.Copy(row, original, 1)
	}
	if err := part.Overlay(l, row); err != nil {
		tx.failAt(t, k, err)
		return row, false
	}
	return row, !l.Same(row, original) || !l.SameHidden(row, original)
}

// PutBack stores a value that was handed out for editing, if it was [Tx.Edited].
// An edit to a row that has gone is dropped, and one to a row that has changed meanwhile is a conflict.
func (tx *Tx) PutBack(t *Table, k Key, record bool, edited, original raw.Ptr) {
	live, l := tx.Row(t, k), t.Layout
	if live.IsNil() || tx.err != nil {
		return
	}
	switch row, differs := tx.Edited(t, k, record, edited, original); {
	case !differs:
	case l.Same(live, original) && l.SameHidden(live, original):
		tx.Put(t, k, row)
	default:
		tx.failAt(t, k, fault.New(fault.ErrConflict,
			"it was edited through a pointer and also written by other means; do one or the other"))
	}
}
