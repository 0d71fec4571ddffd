package world

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

func (tx *Tx) alive(e Entity) bool { return tx.tables[aliveSlot].rows.Has(&tx.access, e) }

// Alive reports whether an entity exists.
func (tx *Tx) Alive(e Entity) bool { return tx.checkOpen() && tx.alive(e) }

// Spawn makes an entity with nothing, or returns 0 on a failure.
func (tx *Tx) Spawn() Entity { return tx.SpawnWith(nil) }

// SpawnWith makes an entity of some parts. On a failure it returns 0.
func (tx *Tx) SpawnWith(parts []OpaquePart) Entity {
	if !tx.Writable() || tx.nextID > tx.lastID && !tx.reserveIDs(tx.nextID) {
		return 0
	}
	e := tx.nextID
	tx.nextID++

	// Most parts need no check, as the entity is alive and has nothing yet. Their hints are set in one go.
	tx.unshare()
	var unchecked typeMask
	for i := range parts {
		if en := tx.takesInline(&parts[i].part); en != nil {
			unchecked |= en.mask
		}
	}
	tx.makeAlive(e, unchecked)
	for i := range parts {
		p := &parts[i].part
		if en := tx.takesInline(p); en != nil && unchecked&en.mask != 0 && tx.err == nil {
			row, _ := en.rows.Put(&tx.access, e)
			copy(row.Bytes(en.Layout.Size), raw.BytesOf(p.inline[:]))
			tx.noteChange()
		} else {
			tx.Give(e, p)
		}
	}
	return e
}

// takesInline returns the entry of a part's table, if the part's bytes can be copied into a row with no check or
// conversion. Otherwise it returns nil.
func (tx *Tx) takesInline(p *Part) *entry {
	if en := tx.declaredAt(p.Ref); en != nil && p.small && en.bytewise && !tx.shared && tx.drafted&en.mask == 0 {
		return en
	}
	return nil
}

// makeAlive makes an entity alive, with a hint that it is about to have rows in some tables.
func (tx *Tx) makeAlive(e Entity, tables typeMask) {
	tx.unshare()
	if hints, added := tx.tables[aliveSlot].rows.Put(&tx.access, e); added {
		*raw.As[typeMask](hints) = hinted | tables
	}
	tx.noteChange()
}

// Create makes an entity with a given id, even one that was used before. It returns false if that entity is already
// alive, or on a failure. It fails if another running program has reserved the id.
func (tx *Tx) Create(e Entity) bool {
	switch {
	case !tx.Writable() || tx.alive(e):
		return false
	case e < 1 || e > value.MaxEntity:
		tx.Fail(fault.New(fault.ErrValue, "%d is no entity id: they run from 1 to %d", e, int64(value.MaxEntity)))
		return false
	}
	for _, l := range tx.otherLeases() {
		if l.FirstID <= e && e <= l.LastID {
			tx.Fail(fault.New(fault.ErrBusy, "entity %d is reserved by a running program (process %d on %s)", e, l.PID, l.Host))
			return false
		}
	}
	tx.SkipTo(e + 1)
	if tx.err != nil {
		return false
	}
	tx.makeAlive(e, 0)
	return true
}

// SkipTo makes sure that no id below next is handed out from now on.
func (tx *Tx) SkipTo(next Entity) {
	if !tx.Writable() || next <= tx.nextID {
		return
	}
	if last := next - 1; last > tx.lastID && !tx.reserveIDs(last) {
		return
	}
	tx.nextID = max(tx.nextID, next) // reserveIDs may have moved it further
	tx.changed = tx.access.Gen()
}

// NextID returns the lowest id above all that have been handed out.
func (tx *Tx) NextID() Entity {
	if tx.past != nil {
		return Entity(tx.past.snapshot.info.NextID)
	}
	if rd := tx.readTx; rd != nil && rd.header.LastID != rd.leasedID {
		return max(tx.nextID, rd.header.LastID+1)
	}
	return tx.nextID
}

// Clone spawns an entity with the components of e, and edges to wherever its edges lead. The name is not copied.
func (tx *Tx) Clone(e Entity) Entity {
	tx.settle()
	if tx.Writable() && !tx.alive(e) {
		tx.Fail(fmt.Errorf("clone: %w", noEntity(e)))
	}
	clone := tx.Spawn()
	for slot := firstTypeSlot; slot < len(tx.tables) && tx.err == nil; slot++ {
		t := tx.tables[slot].Table
		if t == nil || t.Kind == schema.Resource {
			continue
		}
		ends := []Entity{0} // the To of a component's key
		if t.edges {
			ends = tx.Targets(t, e, nil)
		}
		for _, to := range ends {
			if original := tx.Row(t, Key{e, to}); !original.IsNil() {
				row := tx.ScratchRow(t)
				t.Layout.Copy(row, original, 1)
				tx.resetUndeclaredUnique(t, row)
				tx.Put(t, Key{clone, to}, row)
			}
		}
	}
	return clone
}

// resetUndeclaredUnique sets some fields of a copied row to their defaults: those that are unique, and that the
// program's Go type lacks. The copy would repeat their values, and the program has no way to override them.
func (tx *Tx) resetUndeclaredUnique(t *Table, row raw.Ptr) {
	for _, i := range t.indexedFields {
		f := &t.Fields[i]
		if !f.Unique || t.declared == nil {
			continue
		}
		if _, lacking := t.declared.FieldIndex(f.Name); lacking != nil {
			_ = t.Layout.Set(row, i, catalog.Default(f)) // a field holds its own default
		}
	}
}

// Components returns the components that an entity has, in the order of their names.
func (tx *Tx) Components(e Entity) (tables []*Table) {
	for _, def := range tx.Schema().Types() {
		if t, _ := tx.Table(def.Name); t.Kind == schema.Component && tx.Exists(t, Key{From: e}) {
			tables = append(tables, t)
		}
	}
	return tables
}
