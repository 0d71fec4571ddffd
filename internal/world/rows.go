package world

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// Row returns the live row of a component, an edge or a resource, or nil. A resource that was never set may be nil.
// The row must not be changed, and is good until the next write. If it is damaged, the transaction fails.
func (tx *Tx) Row(t *Table, k Key) raw.Ptr {
	en := tx.read(t)
	if en == nil {
		return raw.Ptr{}
	}
	k = t.canonical(k)
	return en.rows.Row(&tx.access, k.From, k.To)
}

// Exists reports whether there is a live row, without reading it.
func (tx *Tx) Exists(t *Table, k Key) bool {
	en := tx.read(t)
	if en == nil {
		return false
	}
	row, _ := en.peek(&tx.access, k)
	return !row.IsNil()
}

// peek returns a row, or nil, and its damage. Unlike [Tx.Row] it never fails the transaction for that.
func (en *entry) peek(a *column.Access, k Key) (raw.Ptr, []column.Damage) {
	k = en.canonical(k)
	leaf := en.rows.Leaf(a, k.From)
	if en.edges {
		link, _ := leaf.Links(k.From).Find(k.To)
		return link.Value, leaf.DamageAt(k.From, k.To)
	}
	if slot := leaf.Slot(k.From); slot >= 0 {
		return leaf.At(slot), leaf.DamageAt(k.From, 0)
	}
	return raw.Ptr{}, nil
}

// record is peek with the row's ticks.
func (en *entry) record(a *column.Access, k Key) column.Record {
	k = en.canonical(k)
	return en.rows.Record(a, k.From, k.To)
}

// SameKey reports whether two keys are those of one row. A symmetric edge has two.
func (t *Table) SameKey(a, b Key) bool { return t.canonical(a) == t.canonical(b) }

// Place describes a row for an error message, such as "the name of entity 7".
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
func (tx *Tx) Put(t *Table, k Key, row raw.Ptr) bool { return tx.putDamaged(t, k, row, nil) }

// putDamaged is Put for a row that has damaged fields. The row holds a default for each of those, and the file is to
// keep the value that it has: see [column.Damage].
func (tx *Tx) putDamaged(t *Table, k Key, row raw.Ptr, damage []column.Damage) bool {
	en := tx.edit(t)
	if en == nil {
		return false
	}
	l := t.Layout
	old, oldDamage := en.peek(&tx.access, k)
	sound := len(damage) == 0 && len(oldDamage) == 0
	same := !old.IsNil() && sound && l.Same(old, row)
	if same && l.SameHidden(old, row) {
		return false
	}
	isEdit := !old.IsNil() && sound
	var err error
	if old.IsNil() {
		err = tx.checkNew(en, k)
	}
	if err == nil && l.Checks() {
		if isEdit {
			err = l.AdmitEdit(row, old)
		} else {
			err = l.Admit(row)
		}
	}
	if err != nil {
		tx.failAt(t, k, err)
		return false
	}
	k = t.canonical(k)
	if len(oldDamage) > 0 { // first, or a spill would save the old damaged value in place of the new one
		en.rows.SetDamage(&tx.access, k.From, k.To, nil)
	}
	reindex := en.Indexed() && (!isEdit || !t.sameInIndexes(old, row))
	if reindex {
		tx.unindex(en, k, old)
	}
	tx.store(en, k, row, !same)
	if len(damage) > 0 {
		en.rows.SetDamage(&tx.access, k.From, k.To, damage)
	}
	if reindex {
		tx.index(en, k, row)
		tx.writeIfRecentIsLarge(en)
	}
	return !same
}

// checkNew returns the reason why a row cannot be added, or nil. It also sets the hints of the row's entities.
func (tx *Tx) checkNew(en *entry, k Key) error {
	switch {
	case en.Kind == schema.Resource:
		return nil
	case !tx.hint(k.From, en.mask):
		return noEntity(k.From)
	case !en.edges:
		return nil
	case !tx.hint(k.To, en.mask):
		return noEntity(k.To)
	case en.Is(schema.Tree):
		return tx.checkCycle(en, k)
	}
	return nil
}

// store writes a row that has passed every check. The caller updates the indexes. Pass false for stamp if only fields
// that are not stored differ, since that does not count as a change.
func (tx *Tx) store(en *entry, k Key, row raw.Ptr, stamp bool) {
	l := en.Layout
	a := &tx.access
	if stamp {
		tx.noteChange()
	}
	switch {
	case en.edges:
		tx.storeEdge(en, k, row, stamp)
		return
	case stamp:
		dst, _ := en.rows.Put(a, k.From)
		l.Copy(dst, row, 1)
	default:
		leaf := en.rows.Leaf(a, k.From)
		l.Copy(en.rows.Amend(a, k.From, leaf, leaf.Slot(k.From)), row, 1)
	}
	if !l.Flat && a.Cache.Limited() {
		en.rows.Grew(a, k.From, l.Weight(row))
	}
}

// Fill gives a component's row to some living entities, whose ids rise. It may rewrite row in place.
func (tx *Tx) Fill(t *Table, entities []Entity, row raw.Ptr) {
	en := tx.edit(t)
	l := t.Layout
	if en == nil {
		return
	}
	if t.Indexed() || l.Hidden || l.Admit(row) != nil || l.Weight(row) > heavyRow {
		for i := 0; i < len(entities) && tx.err == nil; i++ {
			tx.Put(t, Key{From: entities[i]}, row)
		}
		return
	}
	tx.hintAll(entities, t.mask)
	if en.rows.Fill(&tx.access, entities, row) {
		tx.noteChange()
	}
}

// heavyRow is the most bytes that a row may point to and still be filled in bulk, which sizes leaves by rows alone.
const heavyRow = 256

// Partition divides some entities into those that have a row in the table and those that do not. In a relation, an
// entity has a row if an edge leads from it.
func (tx *Tx) Partition(t *Table, entities []Entity) (having, lacking []Entity) {
	en := tx.read(t)
	if en == nil {
		return nil, nil
	}
	for _, e := range entities {
		if en.rows.Has(&tx.access, e) {
			having = append(having, e)
		} else {
			lacking = append(lacking, e)
		}
	}
	return having, lacking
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
	return tx.removeRows(en, []Entity{k.From})
}

// Clear removes a component from those of some entities that have it. The ids rise.
func (tx *Tx) Clear(t *Table, entities []Entity) {
	if en := tx.edit(t); en != nil {
		tx.removeRows(en, entities)
	}
}

func (tx *Tx) removeRows(en *entry, entities []Entity) bool {
	if en.notesRemovals {
		for _, e := range entities {
			tx.noteRemoval(en, Key{From: e})
		}
	}
	removed := en.rows.Remove(&tx.access, entities)
	if removed {
		tx.noteChange()
	}
	return removed
}

// noteRemoval tells the index and the removal log that a row is going, if there is one.
func (tx *Tx) noteRemoval(en *entry, k Key) {
	row, _ := en.peek(&tx.access, k)
	if row.IsNil() {
		return
	}
	tx.unindex(en, k, row)
	if en.Is(schema.Tracked) {
		tx.removals.add(en.Table, removal{typeID: en.ID, tick: tx.access.Now, key: k})
	}
}
