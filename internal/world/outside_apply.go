package world

import (
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// A rowID names a row of some table.
type rowID struct {
	table *Table
	key   Key
}

// applyTogether applies the edits that may depend on each other: those of entities, names, edges and unique fields.
//
// Removals come first, so that moving a child to another parent cannot form a cycle on the way. Despawns come last, so
// that a cascade follows the edges as the other writer left them.
func (r *replayer) applyTogether() {
	tx := r.tx
	firstViolation := len(tx.violations)

	// 1. Keep a copy of each row that is about to change, and sort the edits into writes and removals.
	written := map[rowID]*outsideEdit{}
	lost := map[rowID]*outsideEdit{}
	var puts []*outsideEdit
	for i := range r.edits {
		e := &r.edits[i]
		e.undo = r.copyRecord(e.table, e.key)
		switch {
		case !e.now.Value.IsNil():
			written[rowID{e.table, e.key}] = e
			puts = append(puts, e)
		case !r.goesWithEntity(e) && !e.undo.Value.IsNil():
			lost[rowID{e.table, Key{From: e.key.From}}] = e
		}
	}

	// 2. Remove, write and despawn, in that order.
	for i := range r.edits {
		if e := &r.edits[i]; e.now.Value.IsNil() && !r.goesWithEntity(e) {
			tx.Remove(e.table, e.key)
		}
	}
	r.putAll(puts)
	r.despawn()

	// 3. Undo the writes that repeat a unique value. A child whose new parent was refused gets its old one back.
	for i := firstViolation; i < len(tx.violations); i++ { // undoing one edit may uncover another violation
		r.undoDuplicates(tx.violations[i], written)
	}
	for _, e := range puts {
		if old := lost[rowID{e.table, Key{From: e.key.From}}]; old != nil && e.table.Is(schema.Tree) {
			r.restoreEdge(old)
		}
	}
	tx.violations = tx.violations[:firstViolation]

	// 4. Make the next commit write each of these rows, since memory may now differ from the file in it.
	for i := range r.edits {
		r.restamp(r.edits[i].table, r.edits[i].key)
	}
}

// manyEdits is how many rows are replayed before the program catches up with the other writer's ticks.
const manyEdits = 256

// applyAlone applies an edit that no other depends on.
func (r *replayer) applyAlone(e *outsideEdit) {
	r.replayed++
	switch {
	case e.now.Value.IsNil():
		if !r.goesWithEntity(e) {
			r.tx.Remove(e.table, e.key)
		}
	case r.replayed > manyEdits && r.takeAsItIs(e):
		return
	default:
		if err := r.put(e); err != nil {
			r.warnDropped(e.table.Place(e.key), err)
		}
	}
	r.restamp(e.table, e.key)
}

// takeAsItIs copies an edited row into memory with the tick that the other writer gave it, so that it need not be saved
// again. It reports whether it did. It does not if the program has an unsaved change to the row.
//
// The other writer's ticks lie beyond this program's lease. A row with such a tick would look newer than every mark
// that the program takes later. There are two ways to avoid that:
//
//   - A small edit is restamped with the program's own tick. The price is that its rows are written again.
//   - For a large edit, this function moves the program's ticks past the other writer's. The price is that one Update
//     is saved at once, to reserve a new block of ticks.
func (r *replayer) takeAsItIs(e *outsideEdit) bool {
	tx := r.tx
	t := e.table
	header := r.theirs.readTx.header
	en := tx.edit(t)
	othersWriteBehind := header.Leases > 1
	tickIsUsable := r.marked < e.now.Changed && e.now.Changed <= header.Tick
	if en == nil || othersWriteBehind || !tickIsUsable || len(e.now.Damage) > 0 {
		return false
	}
	live := en.record(&tx.access, e.key)
	if !e.startedFrom(&live) || t.Layout.Hidden || t.Kind != schema.Component {
		return false
	}
	if alive := tx.hint(e.key.From, t.mask); !alive {
		return false
	}
	now := max(tx.access.Now, header.Tick+1)
	tx.access.Now = e.now.Changed
	tx.unindex(en, e.key, live.Value)
	tx.store(en, e.key, e.now.Value, true) // the file's own index will find it
	tx.access.Now = now
	tx.noteChange()
	return true
}

// startedFrom reports whether a row in memory is exactly what the file had before the edit. If so, the program has no
// unsaved change to it.
func (e *outsideEdit) startedFrom(live *column.Record) bool {
	if len(live.Damage) > 0 || e.table.rowShape != e.shape {
		return false
	}
	if live.Value.IsNil() || e.was.Value.IsNil() {
		return live.Value.IsNil() == e.was.Value.IsNil()
	}
	return live.Changed == e.was.Changed && e.shape.Same(live, &e.was)
}

// goesWithEntity reports whether a removal is only a part of a despawn, which is replayed as a whole.
func (r *replayer) goesWithEntity(e *outsideEdit) bool {
	return r.despawned.Has(e.key.From) && e.table.Kind != schema.Resource &&
		(!e.table.Is(schema.Symmetric) || r.despawned.Has(e.key.To))
}

// copyRecord returns a live record with a value of its own, which later writes leave alone.
func (r *replayer) copyRecord(t *Table, k Key) (record column.Record) {
	if en := r.tx.read(t); en != nil {
		record = en.record(&r.tx.access, k)
	}
	if live := record.Value; !live.IsNil() {
		record.Value = t.Layout.Alloc(1)
		t.Layout.Copy(record.Value, live, 1)
	}
	return record
}

// putAll applies some edits that write rows. An edge that would close a cycle is tried again after the others, since
// one of them may break that cycle. Once a round makes no progress, the edges that are left are dropped.
func (r *replayer) putAll(edits []*outsideEdit) {
	for last := false; len(edits) > 0; {
		var again []*outsideEdit
		for _, e := range edits {
			switch err := r.put(e); {
			case errors.Is(err, fault.ErrCycle) && !last:
				again = append(again, e)
			case err != nil:
				r.warnDropped(e.table.Place(e.key), err)
			}
		}
		last = len(again) == len(edits)
		edits = again
	}
}

// put writes the fields that the other writer changed over what memory has.
func (r *replayer) put(e *outsideEdit) error {
	tx := r.tx
	t := e.table
	if t.slot == aliveSlot {
		tx.makeAlive(e.key.From, 0)
		if tx.nextID <= e.key.From && e.key.From <= tx.world.currentLease().LastID {
			tx.nextID = e.key.From + 1
		}
		return nil
	}
	removedByProgram := !e.was.Value.IsNil() && !tx.Exists(t, e.key)
	if removedByProgram && t.slot != nameSlot && t.Kind != schema.Resource {
		return fault.New(fault.ErrConflict, "the program has removed that row")
	}
	merged := r.scratchRecord(t, e.key)
	for i := range t.Fields {
		if stored := e.shape.Stored(&e.now, i); e.was.Value.IsNil() || stored != e.shape.Stored(&e.was, i) {
			t.rowShape.SetStored(&merged, i, stored)
		}
	}
	tx.putDamaged(t, e.key, merged.Value, merged.Damage)
	return r.takeRefusal()
}

// scratchRecord returns a copy of a live row, or else of the defaults, that is good until the next write.
func (r *replayer) scratchRecord(t *Table, k Key) column.Record {
	row, damage := r.tx.scratchCopy(t, k)
	return column.Record{From: k.From, Link: column.Link{To: k.To, Value: row}, Damage: damage}
}

// despawn despawns the entities that the other writer despawned. It spares one that a restricting edge still leads to,
// which the program has added and not yet saved. A spared entity gets back the edges that went with it.
func (r *replayer) despawn() {
	spared := map[Entity]bool{}
	for r.toDespawn.Len() > 0 && r.tx.fatal == nil {
		d := r.tx.planDespawn(r.toDespawn.Sorted())
		before := len(spared)
		d.eachRestriction(func(t *Table, k Key) {
			if !spared[k.To] {
				r.warnDropped("a despawn", errRestricted(t, k))
				r.spare(k.To, &d, spared)
			}
		})
		if len(spared) == before {
			d.apply()
			break
		}
	}
	for i := range r.edits {
		e := &r.edits[i]
		lostBySpared := e.now.Value.IsNil() && (spared[e.key.From] || spared[e.key.To])
		if lostBySpared && e.table.edges && !e.table.Is(schema.Cascade|schema.Restrict) {
			r.restoreEdge(e)
		}
	}
}

// spare takes an entity out of a despawn, with the whole cascade that it is part of.
func (r *replayer) spare(e Entity, d *despawnSet, spared map[Entity]bool) {
	for next := []Entity{e}; len(next) > 0; {
		e, next = next[0], next[1:]
		if spared[e] || !d.has(e) {
			continue
		}
		spared[e] = true
		r.toDespawn.Remove(e)
		for _, en := range r.tx.tables {
			if en.Table != nil && en.Is(schema.Cascade) {
				next = r.tx.Sources(en.Table, e, r.tx.Targets(en.Table, e, next))
			}
		}
	}
}

// restoreEdge puts back an edge that an edit removed, if it still fits.
func (r *replayer) restoreEdge(e *outsideEdit) {
	tx := r.tx
	t := e.table
	_, hasTarget := tx.Parent(t, e.key.From)
	hasNewParent := hasTarget && t.Is(schema.Tree)
	if e.undo.Value.IsNil() || hasNewParent {
		return
	}
	_ = tx.Try(func() error { // if it does not fit, the edge stays removed
		tx.putDamaged(t, e.key, e.undo.Value, e.undo.Damage)
		return nil
	})
}

// undoDuplicates undoes the edits that gave a row a unique value which another row has in memory. Only that field is
// undone, unless the edit added the row.
func (r *replayer) undoDuplicates(violation uniqueViolation, written map[rowID]*outsideEdit) {
	tx := r.tx
	en, field, keys := tx.rowsWithValue(violation)
	for i := len(keys) - 1; i >= 0 && len(keys) > 1; i-- {
		t := en.Table
		e := written[rowID{en.Table, keys[i]}]
		switch {
		case e == nil || !e.undo.Value.IsNil() && t.Layout.Get(e.undo.Value, field) == violation.value:
			continue
		case e.undo.Value.IsNil():
			tx.Remove(t, e.key)
		default:
			undone := r.scratchRecord(t, e.key)
			t.rowShape.SetStored(&undone, field, t.rowShape.Stored(&e.undo, field))
			tx.putDamaged(t, e.key, undone.Value, undone.Damage)
		}
		r.warnDropped(t.Place(e.key), errTaken(t, field, violation.value, keys))
		keys = slices.Delete(keys, i, i+1)
	}
}

// restamp gives this program's tick to a row that differs from the file, so that the next commit writes it.
func (r *replayer) restamp(t *Table, k Key) {
	tx := r.tx
	en := tx.edit(t)
	if en == nil {
		return
	}
	switch live := en.record(&tx.access, k); {
	case !live.Value.IsNil() && live.Changed != tx.access.Now:
		row := r.copyRecord(t, k).Value
		tx.store(en, k, row, true)
		tx.index(en, k, row)
	case live.Value.IsNil() && t.edges && en.rows.Links(&tx.access, k.From).Len() > 0:
		en.rows.Put(&tx.access, k.From) // a commit looks for edges to delete only under sources that have changed
		tx.noteChange()
	}
}

// takeRefusal returns the error with which the last write was refused, or nil. It clears that error, so that the replay
// can go on.
func (r *replayer) takeRefusal() error {
	err := r.tx.err
	r.tx.err = r.tx.fatal
	return err
}

func (r *replayer) warnDropped(edit string, why error) {
	if r.tx.fatal == nil {
		r.log.Warn("sqlecs: dropped an outside edit that no longer fits the world", "edit", edit, "reason", why)
	}
}
