package world

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A Block is some of the entities of one page.
type Block struct {
	Page int64
	Rows column.Bits
}

// BlockOf returns the block of one entity.
func BlockOf(e Entity) Block { return Block{column.PageOf(e), column.Only(uint8(e))} }

// Row returns the live row of a component, an edge or a resource, or nil. A resource that was never set may be nil.
// The row must not be changed, and is good until the next write.
func (tx *Tx) Row(t *Table, k Key) raw.Ptr {
	en := tx.read(t)
	if en == nil {
		return raw.Ptr{}
	}
	return en.row(&tx.access, k)
}

func (en *entry) row(a *column.Access, k Key) raw.Ptr {
	if !en.edges {
		return en.rows.Row(a, k.From)
	}
	k = en.canonical(k)
	link, _ := en.rows.Links(a, k.From).Find(k.To)
	return link.Value
}

// Place names a row for an error.
func (t *Table) Place(k Key) string {
	switch {
	case t.slot == nameSlot:
		return fmt.Sprintf("the name of entity %d", k.From)
	case t.Kind == schema.Resource:
		return t.Def().String()
	case t.edges:
		return fmt.Sprintf("%v from entity %d to %d", t.Def(), k.From, k.To)
	}
	return fmt.Sprintf("%v of entity %d", t.Def(), k.From)
}

// failAt records the failure of a write.
func (tx *Tx) failAt(t *Table, k Key, err error) { tx.Fail(fmt.Errorf("set %s: %w", t.Place(k), err)) }

func noEntity(e Entity) error { return fault.New(fault.ErrNoEntity, "there is no entity %d", e) }

// Put writes a whole row of a component, an edge or a resource, under every rule, and reports whether the value
// changed. If the layout has checks it may rewrite row in place. It keeps no hold on it.
func (tx *Tx) Put(t *Table, k Key, row raw.Ptr) bool {
	en := tx.edit(t)
	if en == nil {
		return false
	}
	l, a := t.Layout, &tx.access
	old := en.row(a, k)
	same := !old.IsNil() && l.Same(old, row)
	if same && l.SameHidden(old, row) {
		return false
	}
	var err error
	if old.IsNil() {
		err = tx.checkNew(en, k)
	}
	if err == nil && l.Checks() {
		err = l.Admit(row)
	}
	if err != nil {
		tx.failAt(t, k, err)
		return false
	}
	tx.store(en, t.canonical(k), old, row, !same)
	if en.Indexed() {
		tx.fileRecent(en)
	}
	return !same
}

// checkNew says why a row cannot be added.
func (tx *Tx) checkNew(en *entry, k Key) error {
	switch {
	case !tx.alive(k.From) && en.Kind != schema.Resource:
		return noEntity(k.From)
	case !en.edges:
		return nil
	case !tx.alive(k.To):
		return noEntity(k.To)
	case en.Is(schema.Tree):
		return tx.checkCycle(en, k)
	}
	return nil
}

// store writes a row that has passed every check. Without stamp it is no change: only what the file lacks differs.
func (tx *Tx) store(en *entry, k Key, old, row raw.Ptr, stamp bool) {
	l, a := en.Layout, &tx.access
	if stamp && en.Indexed() {
		tx.unindex(en, k, old)
	}
	if !l.Flat && a.Cache.Limited() {
		a.Charge(l.Weight(row))
	}
	switch {
	case en.edges:
		tx.storeEdge(en, k, row, stamp)
	case stamp:
		dst, _ := en.rows.Put(a, k.From)
		l.Copy(dst, row, 1)
	default:
		l.Copy(en.rows.Own(a, column.PageOf(k.From)).Row(uint8(k.From)), row, 1)
	}
	if stamp {
		if tx.stamped(); en.Indexed() {
			tx.index(en, k, row)
		}
	}
}

// Fill gives a component's row to every entity of a block, all of which must be alive. It may rewrite row in place.
func (tx *Tx) Fill(t *Table, b Block, row raw.Ptr) {
	en, l := tx.edit(t), t.Layout
	if en == nil {
		return
	}
	if !t.Indexed() && !l.Hidden && (!l.Checks() || l.Admit(row) == nil) {
		if en.rows.Fill(&tx.access, b.Page, b.Rows, row) {
			tx.stamped()
		}
		return
	}
	for slot := range b.Rows.All() {
		tx.Put(t, Key{From: column.EntityAt(b.Page, slot)}, row)
	}
}

// Present returns the entities of a page that have a component now, or edges that lead from them.
func (tx *Tx) Present(t *Table, page int64) column.Bits {
	if en := tx.read(t); en != nil {
		return en.rows.Page(&tx.access, page).Rows
	}
	return column.Bits{}
}

// Remove removes a component's row or an edge, and reports whether it was there.
func (tx *Tx) Remove(t *Table, k Key) bool {
	en := tx.edit(t)
	switch {
	case en == nil:
		return false
	case t.edges:
		return tx.unlink(en, t.canonical(k))
	}
	return tx.removeRows(en, BlockOf(k.From))
}

// Clear removes a component from every entity of a block that has it.
func (tx *Tx) Clear(t *Table, b Block) {
	if en := tx.edit(t); en != nil {
		tx.removeRows(en, b)
	}
}

func (tx *Tx) removeRows(en *entry, b Block) bool {
	p := en.rows.Page(&tx.access, b.Page)
	if b.Rows = b.Rows.And(p.Rows); b.Rows.Empty() {
		return false
	}
	if en.Indexed() || en.Is(schema.Tracked) {
		for slot := range b.Rows.All() {
			tx.forget(en, Key{From: column.EntityAt(b.Page, slot)}, p.Row(slot))
		}
	}
	en.rows.Remove(&tx.access, b.Page, b.Rows)
	tx.stamped()
	return true
}

// forget tells the index and the removal log that a row is going.
func (tx *Tx) forget(en *entry, k Key, row raw.Ptr) {
	if tx.unindex(en, k, row); en.Is(schema.Tracked) {
		tx.removals.add(en.Table, removal{typeID: en.ID, tick: tx.access.Now, key: k})
	}
}
