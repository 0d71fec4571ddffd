package world

import (
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// An edit is one row that another writer added, changed or removed.
type edit struct {
	table    *Table // as the file's states have it
	key      Key
	was, now raw.Ptr // nil where there is no row
	undo     raw.Ptr // what memory had
}

// A replayer applies outside edits to a state that is ahead of the file, as a later transaction would.
type replayer struct {
	tx      *Tx
	edits   []edit
	gone    []Block         // despawned
	skipped map[int64]bool  // types that were loaded anew
	dead    map[Entity]bool // the same entities as gone
}

// replay takes in what others have committed since the edition known, whose state was saved, up to the pin theirs.
// It returns the state that the file now has. The transaction's own pin must still have the file as it was.
func (tx *Tx) replay(saved *state, known edition, theirs *pin) (*state, error) {
	if !theirs.head.follows(known) {
		return nil, fault.New(fault.ErrSchemaChanged, "the world's file was restored from a backup; open it again")
	}
	r := replayer{tx: tx, skipped: map[int64]bool{}, dead: map[Entity]bool{}}
	tx.unshare()
	file := saved.clone()
	if theirs.head.catalog != known.catalog {
		if err := r.retype(file, theirs); err != nil {
			return nil, err
		}
	}
	touches, err := readTouches(theirs.conn, known.version)
	if err != nil {
		return nil, err
	}
	touches = slices.DeleteFunc(touches, func(t touch) bool { return r.skipped[t.typeID] })
	reader := tx.world.newTx(tx.ctx, file, theirs)
	reader.allowWrites(tx.access.Now)
	for _, t := range touches {
		r.compare(file, t, &reader.access)
	}
	if reader.fatal != nil {
		return nil, reader.fatal
	}
	r.apply()
	for _, t := range touches {
		for _, en := range tx.entries(t) {
			en.side(t).Rewrite(&tx.access, t.page)
		}
		tx.changed = tx.access.Gen()
	}
	tx.merges++
	if err := r.mergeCursors(file, theirs); err != nil {
		return nil, err
	}
	return file, tx.fatal
}

// retype follows a change to the catalog. Unsaved rows can follow only a type that has merely grown.
func (r *replayer) retype(file *state, theirs *pin) error {
	tx, saved := r.tx, file.clone()
	unsaved := func(slot int32) bool { return !tx.tables[slot].rows.Is(&saved.tables[slot].rows) }
	content := func(old *entry, t *Table) (entry, error) {
		switch {
		case old == nil:
			return emptyEntry(t, tx.access.Gen()), nil // its rows come as edits
		case t != nil && grown(old.Table, t):
			return tx.convert(old, t, false), nil
		case !old.Is(schema.Transient) && (unsaved(old.slot) || t != nil && unsaved(aliveSlot)):
			return entry{}, fault.New(fault.ErrSchemaChanged,
				"another process has altered %v while this one had unsaved changes; open the world again", old.Def())
		}
		r.skipped[old.ID] = true
		return coldEntry(t), nil
	}
	if err := tx.retype(tx.ctx, theirs.conn, content); err != nil {
		return err
	}
	saved, tx.changed = &state{tables: slices.Clone(tx.tables)}, tx.access.Gen() // so that nothing counts as unsaved now
	return file.retype(tx.ctx, theirs.conn, content)
}

// grown reports whether next is old with, at most, more fields that are not unique, other indexes and defaults.
func grown(old, next *Table) bool {
	kept := 0
	for i, f := range next.Fields {
		j := slices.Index(old.FieldIDs, next.FieldIDs[i])
		if j < 0 {
			if f.Unique {
				return false
			}
			continue
		}
		if was := old.Fields[j]; was.Name == f.Name && was.Type == f.Type && was.Null == f.Null && (was.Unique || !f.Unique) {
			kept++
		}
	}
	return kept == len(old.Fields) && old.Name == next.Name && old.Rules|schema.Tracked == next.Rules|schema.Tracked
}

// compare finds the edits in one page, and leaves the page in file as the file now has it.
func (r *replayer) compare(file *state, t touch, theirs *column.Access) {
	for _, en := range file.entries(t) {
		tree := en.side(t)
		was := tree.Page(&r.tx.access, t.page)
		tree.Invalidate(theirs, t.page)
		now := tree.Keep(theirs, t.page)
		if t.byTargets {
			continue
		}
		if gone := was.Rows.AndNot(now.Rows); en.slot == aliveSlot && !gone.Empty() {
			r.gone = append(r.gone, Block{t.page, gone})
			for slot := range gone.All() {
				r.dead[column.EntityAt(t.page, slot)] = true
			}
		}
		for rec := range tree.Shape.Records(was, t.page, was.Rows) {
			if k := (Key{rec.From, rec.To}); rowIn(en.Table, now, k).IsNil() {
				r.edits = append(r.edits, edit{table: en.Table, key: k, was: rec.Value})
			}
		}
		for rec := range tree.Shape.Records(now, t.page, now.Rows) {
			k := Key{rec.From, rec.To}
			if old := rowIn(en.Table, was, k); old.IsNil() || !en.Layout.Same(old, rec.Value) {
				r.edits = append(r.edits, edit{table: en.Table, key: k, was: old, now: rec.Value})
			}
		}
	}
}

func rowIn(t *Table, p *column.Page, k Key) raw.Ptr {
	if !t.edges {
		return p.Row(uint8(k.From))
	}
	link, _ := p.Links(uint8(k.From)).Find(k.To)
	return link.Value
}

// live returns memory's own Table for an edit's, or nil.
func (r *replayer) live(e *edit) *Table {
	if e.table.slot < firstTypeSlot {
		return e.table
	}
	if en := r.tx.byID(e.table.ID); en != nil {
		return en.Table
	}
	return nil
}

// apply removes first, so that a tree is never in a state that it did not end in, and despawns last,
// so that a cascade follows the edges as the other writer left them.
func (r *replayer) apply() {
	tx, clashes := r.tx, len(r.tx.clashes)
	for i := range r.edits {
		if e, t := &r.edits[i], r.live(&r.edits[i]); t != nil && e.now.IsNil() && !r.goesWithEntity(e) {
			e.undo = r.copyRow(t, e.key)
			tx.Remove(t, e.key)
		}
	}
	for i := range r.edits {
		if e, t := &r.edits[i], r.live(&r.edits[i]); t != nil && !e.now.IsNil() {
			r.put(t, e)
		}
	}
	if tx.DespawnAll(r.gone); r.refused() != nil {
		for _, e := range slices.Sorted(maps.Keys(r.dead)) {
			if tx.Despawn(e); tx.err != nil {
				r.drop(aliveTable, Key{From: e}, r.refused())
				r.restamp(e)
			}
		}
	}
	for i := clashes; i < len(tx.clashes); i++ { // undoing one edit may uncover another clash
		r.resolve(tx.clashes[i])
	}
	tx.clashes = tx.clashes[:clashes]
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

// put writes the fields that the other writer changed over what memory has.
func (r *replayer) put(t *Table, e *edit) {
	tx, from := r.tx, e.table.Layout
	if t.slot == aliveSlot {
		tx.enliven(e.key.From)
		if tx.next <= e.key.From && e.key.From <= tx.world.leased().lastID {
			tx.next = e.key.From + 1
		}
		return
	}
	if e.undo = r.copyRow(t, e.key); e.undo.IsNil() && !e.was.IsNil() && t.slot != nameSlot {
		r.drop(t, e.key, fault.New(fault.ErrConflict, "the program has removed that row"))
		return
	}
	row := tx.stage(t, e.key, true)
	for i := range t.Fields {
		if v := from.Get(e.now, i); e.was.IsNil() || v != from.Get(e.was, i) {
			if err := t.Layout.Set(row, i, v); err != nil {
				tx.Fail(err)
			}
		}
	}
	if tx.Put(t, e.key, row); tx.err != nil {
		r.drop(t, e.key, r.refused())
		r.restoreParent(t, e.key.From)
	}
}

// restoreParent gives a child back the parent that it lost in a move that has been refused.
func (r *replayer) restoreParent(t *Table, child Entity) {
	for i := 0; t.Is(schema.Tree) && i < len(r.edits); i++ {
		if e := &r.edits[i]; e.table.ID == t.ID && e.key.From == child && e.now.IsNil() && !e.undo.IsNil() {
			r.tx.Put(t, e.key, e.undo)
			_ = r.refused() // the child is then left a root
		}
	}
}

// resolve undoes the outside edits that gave a row a unique value which memory has elsewhere.
func (r *replayer) resolve(c clash) {
	for i := range r.edits {
		e := &r.edits[i]
		if e.table.ID != c.typeID || e.now.IsNil() || e.table.slot == aliveSlot {
			continue
		}
		field := slices.Index(e.table.FieldIDs, c.fieldID)
		if field < 0 || e.table.Layout.Get(e.now, field) != c.value {
			continue
		}
		en, _, keys := r.tx.holders(c)
		if len(keys) < 2 || !slices.Contains(keys, e.key) {
			continue
		}
		t := en.Table
		if e.undo.IsNil() {
			r.tx.Remove(t, e.key)
		} else {
			r.tx.Put(t, e.key, e.undo)
		}
		r.drop(t, e.key, errTaken(t, field, c.value, keys))
	}
}

// refused returns, and forgets, the reason for which the last write was refused.
func (r *replayer) refused() error {
	err := r.tx.err
	r.tx.err = r.tx.fatal
	return err
}

// drop logs an edit that no longer fits memory. If memory has the row, it is stamped so that the file gets it back.
func (r *replayer) drop(t *Table, k Key, why error) {
	place := t.Place(k)
	if t.slot == aliveSlot {
		place = "a despawn"
	}
	r.tx.world.options.Logger.Warn("sqlecs: dropped an outside edit that no longer fits the world", "edit", place, "reason", why)
	r.rewrite(t, k)
}

func (r *replayer) rewrite(t *Table, k Key) {
	if row := r.copyRow(t, k); !row.IsNil() && r.tx.edit(t) != nil {
		r.tx.store(r.tx.edit(t), k, r.tx.Row(t, k), row, true)
	}
}

// restamp rewrites the rows of an entity that the file has lost, but that lives on.
func (r *replayer) restamp(e Entity) {
	for i := range r.edits {
		if edit := &r.edits[i]; edit.key.From == e && edit.now.IsNil() && r.live(edit) != nil {
			r.rewrite(r.live(edit), edit.key)
		}
	}
}

func (r *replayer) mergeCursors(file *state, theirs *pin) error {
	cursors, err := readCursors(theirs.conn)
	if err != nil {
		return err
	}
	for name, tick := range cursors {
		if was, ok := file.cursors[name]; !ok || was != tick {
			r.tx.editCursors()[name] = min(tick, r.tx.tick)
		}
	}
	for name := range file.cursors {
		if _, ok := cursors[name]; !ok {
			delete(r.tx.editCursors(), name)
		}
	}
	file.cursors = cursors
	return nil
}
