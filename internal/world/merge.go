package world

import (
	"errors"
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A rowID names a row of some table.
type rowID struct {
	table *Table
	key   Key
}

// apply removes first, so that a tree is never in a state that it did not end in, and despawns last,
// so that a cascade follows the edges as the other writer left them.
func (r *replayer) apply() {
	tx, clashes := r.tx, len(r.tx.clashes)
	written, lost := map[rowID]*edit{}, map[rowID]*edit{}
	var puts []*edit
	for i := range r.edits {
		e := &r.edits[i]
		switch e.undo = r.copyRow(e.table, e.key); {
		case !e.now.IsNil():
			written[rowID{e.table, e.key}], puts = e, append(puts, e)
		case !r.goesWithEntity(e) && !e.undo.IsNil():
			lost[rowID{e.table, Key{From: e.key.From}}] = e
		}
	}
	for i := range r.edits {
		if e := &r.edits[i]; e.now.IsNil() && !r.goesWithEntity(e) {
			tx.Remove(e.table, e.key)
		}
	}
	r.putAll(puts)
	r.despawn()
	for i := clashes; i < len(tx.clashes); i++ { // undoing one edit may uncover another clash
		r.resolve(tx.clashes[i], written)
	}
	for _, e := range puts {
		if old := lost[rowID{e.table, Key{From: e.key.From}}]; old != nil && e.table.Is(schema.Tree) {
			r.restore(old) // the parent that a child left in a move, if that was refused
		}
	}
	tx.clashes = tx.clashes[:clashes]
	for i := range r.edits {
		r.restamp(r.edits[i].table, r.edits[i].key)
	}
}

func (r *replayer) goesWithEntity(e *edit) bool {
	return r.dead[e.key.From] && e.table.Kind != schema.Resource && (!e.table.Is(schema.Symmetric) || r.dead[e.key.To])
}

func (r *replayer) copyRow(t *Table, k Key) raw.Ptr {
	row := r.tx.Row(t, k)
	if row.IsNil() {
		return row
	}
	copied := t.Layout.Alloc(1)
	t.Layout.Copy(copied, row, 1)
	return copied
}

// putAll tries an edge that closes a cycle again after the others, one of which may move a part of that cycle away.
func (r *replayer) putAll(edits []*edit) {
	for last := false; len(edits) > 0; {
		var again []*edit
		for _, e := range edits {
			switch err := r.put(e); {
			case errors.Is(err, fault.ErrCycle) && !last:
				again = append(again, e)
			case err != nil:
				r.drop(e.table.Place(e.key), err)
			}
		}
		last, edits = len(again) == len(edits), again
	}
}

// put writes the fields that the other writer changed over what memory has.
func (r *replayer) put(e *edit) error {
	tx, t := r.tx, e.table
	if t.slot == aliveSlot {
		tx.enliven(e.key.From)
		if tx.next <= e.key.From && e.key.From <= tx.world.leased().lastID {
			tx.next = e.key.From + 1
		}
		return nil
	}
	if e.undo.IsNil() && !e.was.IsNil() && t.slot != nameSlot && t.Kind != schema.Resource {
		return fault.New(fault.ErrConflict, "the program has removed that row")
	}
	row := tx.stage(t, e.key, true)
	for i := range t.Fields {
		if v := e.layout.Get(e.now, i); e.was.IsNil() || v != e.layout.Get(e.was, i) {
			if err := t.Layout.Set(row, i, v); err != nil {
				return err
			}
		}
	}
	tx.Put(t, e.key, row)
	return r.refused()
}

// despawn ends the entities that the other writer did, but for those that an unsaved edge holds back.
func (r *replayer) despawn() {
	spared := map[Entity]bool{}
	for len(r.dead) > 0 && r.tx.fatal == nil {
		d := doom{tx: r.tx}
		for _, e := range slices.Sorted(maps.Keys(r.dead)) {
			if last := len(d.blocks) - 1; last >= 0 && d.blocks[last].Page == column.PageOf(e) {
				d.blocks[last].Rows.Add(uint8(e))
			} else {
				d.blocks = append(d.blocks, BlockOf(e))
			}
		}
		d.cascade()
		before := len(spared)
		d.eachRestriction(func(t *Table, k Key) {
			if !spared[k.To] {
				r.drop("a despawn", errRestricted(t, k))
				r.spare(k.To, &d, spared)
			}
		})
		if len(spared) == before {
			r.tx.strip(d.blocks, func(*Table) bool { return true })
			break
		}
	}
	for i := range r.edits {
		// An edge of any other relation can only have been removed by itself.
		if e := &r.edits[i]; e.now.IsNil() && (spared[e.key.From] || spared[e.key.To]) &&
			e.table.edges && !e.table.Is(schema.Cascade|schema.Restrict) {
			r.restore(e)
		}
	}
}

// spare takes an entity out of a despawn, with the whole cascade that it is part of.
func (r *replayer) spare(e Entity, d *doom, spared map[Entity]bool) {
	for next := []Entity{e}; len(next) > 0; {
		if e, next = next[0], next[1:]; spared[e] || !d.has(e) {
			continue
		}
		spared[e] = true
		delete(r.dead, e)
		for _, en := range r.tx.tables {
			if en.Table != nil && en.Is(schema.Cascade) {
				next = r.tx.Sources(en.Table, e, r.tx.Targets(en.Table, e, next))
			}
		}
	}
}

// restore puts back an edge that an edit removed, if it still fits.
func (r *replayer) restore(e *edit) {
	tx, t := r.tx, e.table
	if _, adopted := tx.Parent(t, e.key.From); e.undo.IsNil() || adopted && t.Is(schema.Tree) {
		return
	}
	_ = tx.Try(func() error { tx.Put(t, e.key, e.undo); return nil }) // if not, the edge stays removed
}

// resolve undoes the edits that gave a row a unique value which memory has elsewhere. Their other fields stay.
func (r *replayer) resolve(c clash, written map[rowID]*edit) {
	tx := r.tx
	en, field, keys := tx.holders(c)
	for i := len(keys) - 1; i >= 0 && len(keys) > 1; i-- {
		t, e := en.Table, written[rowID{en.Table, keys[i]}]
		switch {
		case e == nil || !e.undo.IsNil() && t.Layout.Get(e.undo, field) == c.value:
			continue
		case e.undo.IsNil():
			tx.Remove(t, e.key)
		default:
			row := tx.stage(t, e.key, true)
			_ = t.Layout.Set(row, field, t.Layout.Get(e.undo, field)) // it came from the same layout
			tx.Put(t, e.key, row)
		}
		r.drop(t.Place(e.key), errTaken(t, field, c.value, keys))
		keys = slices.Delete(keys, i, i+1)
	}
}

// restamp gives this program's tick to a row that the file has otherwise, so that the next commit writes it.
func (r *replayer) restamp(t *Table, k Key) {
	tx := r.tx
	en := tx.edit(t)
	if en == nil {
		return
	}
	switch link := linkIn(t, en.rows.Page(&tx.access, column.PageOf(k.From)), k); {
	case !link.Value.IsNil() && link.Changed != tx.access.Now:
		tx.store(en, k, link.Value, r.copyRow(t, k), true)
	case link.Value.IsNil() && t.edges && en.rows.Links(&tx.access, k.From).Len() > 0:
		en.rows.Put(&tx.access, k.From) // a commit looks for edges to delete only under sources that have changed
		tx.stamped()
	}
}

// refused returns, and forgets, the reason for which the last write was refused.
func (r *replayer) refused() error {
	err := r.tx.err
	r.tx.err = r.tx.fatal
	return err
}

func (r *replayer) drop(edit string, why error) {
	if r.tx.fatal == nil {
		r.log.Warn("sqlecs: dropped an outside edit that no longer fits the world", "edit", edit, "reason", why)
	}
}
