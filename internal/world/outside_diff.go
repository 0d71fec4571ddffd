package world

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// The replay of outside edits.
//
// Under write-behind there are three versions of the world: the file as it was, the file as another writer has left it,
// and memory, which has unsaved Updates. The replay makes one world of them, as if the other writer had come last.
//
// The base read still shows the file as it was, and a new readTx shows it as it is. This file compares the two, in the
// ranges that the log of changes names, and so finds each row that was added, changed or removed. outside_apply.go
// applies those edits to memory, field by field, so that an unsaved change to another field of the row survives.
//
// The result keeps every rule, because the edits go through the same calls as a program's writes. An edit that no
// longer fits, such as one to a row that the program has removed, is dropped with a warning in the log. World.saved
// becomes the file as it is now, so the next flush writes whatever differs from the file, and the two agree again.

// An outsideEdit is one row that another writer added, changed or removed.
type outsideEdit struct {
	table    *Table // memory's own, which has the same fields as the file's
	key      Key
	shape    *column.Shape // of was and now
	was, now column.Record // whose Value is nil where there is no row
	undo     column.Record // a copy of what memory had
}

// A replayer finds outside edits, and applies them to a state that is ahead of the file as a later transaction would.
type replayer struct {
	tx        *Tx
	theirs    *Tx    // reads the file as it is now
	before    *state // the file as it was
	log       *slog.Logger
	horizon   Tick // any later tick is another writer's, from after the last replay
	marked    Tick // no mark that this program has handed out is later
	tickMoved bool // the file's tick has moved since the last replay

	edits     []outsideEdit // those that may depend on each other
	despawned column.Set    // by the other writer
	toDespawn column.Set    // those of them that memory is to despawn too
	replayed  int           // how many rows have been replayed alone
}

// replay applies to the transaction what other writers have committed. known is the last version of the file that the
// world has taken in, saved is the state that the file had then, and theirs shows the file as it is now. The
// transaction's own readTx must still show the file as it was.
//
// It returns the state that the file has now.
func (tx *Tx) replay(saved *state, known dbfile.Version, theirs *readTx, log *slog.Logger) (*state, error) {
	if err := tx.world.checkNotRestored(theirs, known); err != nil {
		return nil, err
	}
	r := replayer{
		tx:        tx,
		log:       log,
		horizon:   max(tx.readTx.header.Tick, tx.world.currentLease().LastTick),
		marked:    tx.access.Now - 1,
		tickMoved: theirs.header.Tick != tx.replayedAt,
	}
	tx.replayedAt = theirs.header.Tick
	tx.unshare()

	// 1. Learn which types and which ranges of ids have changed.
	file := saved.clone()
	touches, err := tx.outsideTouches(known, theirs)
	if err != nil {
		return nil, err
	}
	if theirs.header.Version.Catalog != known.Catalog {
		altered, err := r.retype(file, theirs)
		if err != nil {
			return nil, err
		}
		touches = mergeTouches(append(touches, altered...))
	}

	// 2. Make those ranges cold in the file's state, so that it loads them as they are now.
	r.before = file.clone()
	r.theirs = tx.world.newTx(tx.ctx, file, theirs)
	r.theirs.allowWrites(tx.access.Now)
	for _, t := range touches {
		for _, en := range file.touchedEntries(t) {
			en.side(t.side).Invalidate(&r.theirs.access, t.Range)
		}
	}
	r.theirs.replayPeer = &tx.state
	tx.replayPeer = file
	defer func() { tx.replayPeer = nil }()

	// 3. Compare them with what the file had, and apply the differences. Edits that may depend on each other are
	// gathered and applied together. The others are applied one by one, so that there may be any number of them.
	r.compare(touches, (*Table).hasCrossRowRules, func(e outsideEdit) { r.edits = append(r.edits, e) })
	if err := cmp.Or(r.theirs.fatal, tx.err); err != nil {
		return nil, err
	}
	r.applyTogether()
	r.compare(touches, func(t *Table) bool { return !t.hasCrossRowRules() }, func(e outsideEdit) { r.applyAlone(&e) })

	// 4. Memory may now differ from the file in those ranges, so their leaves must never be loaded from it again.
	for _, t := range touches {
		for _, en := range tx.touchedEntries(t) {
			en.side(t.side).Rewrite(&tx.access, t.Range)
		}
		tx.changed = tx.access.Gen()
	}
	tx.replays++
	return file, cmp.Or(r.theirs.fatal,
		r.mergeRemovals(file, theirs), tx.mergeDiscarded(theirs), r.mergeCursors(file, theirs), tx.fatal)
}

// hasCrossRowRules reports whether a rule ties a table's rows to each other, or those of other tables to them.
func (t *Table) hasCrossRowRules() bool {
	return t.edges || t.slot < firstTypeSlot || slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return f.Unique })
}

// retype takes in another process's changes of type, and returns touches that cover the whole of each altered type. A
// type keeps its rows if they still fit. Otherwise it is emptied, and the replay then finds every row of the file as an
// edit.
func (r *replayer) retype(file *state, theirs *readTx) (altered []touch, err error) {
	tx := r.tx
	saved := file.clone()
	content := func(old *entry, t *Table) entry {
		if old != nil && rowsStillFit(old.Table, t) {
			return tx.convert(old, t, false)
		}
		return emptyEntry(t, tx.access.Gen())
	}
	if err := file.retype(tx.ctx, theirs.conn, content); err != nil {
		return nil, err
	}
	for _, t := range file.types.catalog {
		was := saved.byID(t.ID)
		now := file.byID(t.ID)
		live := tx.byID(t.ID)
		if was == nil || was.Table == now.Table {
			continue
		}
		altered = append(altered, touch{t.ID, bySources, column.AllIDs}, touch{t.ID, byTargets, column.AllIDs})
		if rowsStillFit(was.Table, now.Table) || live == nil {
			continue
		}
		if tx.changed != saved.changed && !live.rows.Is(&was.rows) {
			return nil, fault.New(fault.ErrSchemaChanged,
				"another process has altered %v while this one had unsaved changes to it; open the world again",
				was.Def())
		}
	}
	tx.changed = tx.access.Gen()
	return altered, tx.retype(tx.ctx, theirs.conn, content)
}

// rowsStillFit reports whether every row that is valid for old is valid for next too: no field has changed its type or
// become unique, and the rules are the same but for Tracked.
func rowsStillFit(old, next *Table) bool {
	for i, f := range next.Fields {
		was := schema.Field{Type: f.Type, Null: f.Null}
		if j := slices.Index(old.FieldIDs, next.FieldIDs[i]); j >= 0 {
			was = old.Fields[j]
		}
		if was.Type != f.Type || was.Null != f.Null || f.Unique && !was.Unique {
			return false
		}
	}
	return old.Rules|schema.Tracked == next.Rules|schema.Tracked
}

// compare calls found with each edit in the touched ranges of the chosen tables.
func (r *replayer) compare(touches []touch, chosen func(*Table) bool, found func(outsideEdit)) {
	for _, t := range touches {
		before := r.before.touchedEntries(t)
		now := r.theirs.touchedEntries(t)
		for i, live := range r.tx.touchedEntries(t) {
			if t.side == byTargets || now == nil || !chosen(live.Table) {
				continue
			}
			shape := now[i].rowShape
			for change := range now[i].rows.ChangesAcross(&r.theirs.access, &before[i].rows, &r.tx.access, t.Range, -1) {
				if r.theirs.fatal != nil || r.tx.fatal != nil {
					return // a leaf that failed to load would look like removed rows
				}
				for was, is := range change.Pairs(shape, shape, column.Always) {
					r.classify(outsideEdit{table: live.Table, key: Key{is.From, is.To}, shape: shape, was: was, now: is}, found)
				}
			}
		}
	}
}

// classify calls found with the edits, if any, that two records of one key stand for.
func (r *replayer) classify(e outsideEdit, found func(outsideEdit)) {
	if e.was.Value.IsNil() && e.table.Kind == schema.Resource {
		e.was.Value = e.shape.Fields.Defaults()
	}
	switch {
	case e.now.Value.IsNil() && e.table.slot == aliveSlot:
		r.despawned.Add(e.key.From)
		r.toDespawn.Add(e.key.From)
	case e.now.Value.IsNil() || e.was.Value.IsNil():
		found(e)
	case e.now.Added > r.horizon && e.now.Added != e.was.Added: // removed, and added again
		removal := e
		addition := e
		removal.now.Value = raw.Ptr{}
		addition.was.Value = raw.Ptr{}
		found(removal)
		found(addition)
	case !e.shape.Same(&e.was, &e.now) || e.shape.Ticks && r.needsNewTick(e.was.Changed, e.now.Changed):
		found(e)
	}
}

// needsNewTick reports whether a row whose value is the same as before, but whose tick has gone from was to now, counts
// as edited. It does in two cases:
//
//   - The tick has fallen. Another program, with an earlier block of ticks, has stamped the row, and this program's
//     marks would miss the change.
//   - The tick has risen, and so has the file's counter. The row was changed and changed back.
//
// If the tick has risen and the counter has not, the stamp is from a program with a later block. That is left alone, or
// the two programs would restamp each other's rows for ever.
func (r *replayer) needsNewTick(was, now Tick) bool { return now < was || now > was && r.tickMoved }

// mergeRemovals logs the other writers' removals under this program's tick. A comparison of rows does not show those
// of rows that came and went.
func (r *replayer) mergeRemovals(file *state, theirs *readTx) error {
	const sql = "SELECT source, target FROM ecs_removed WHERE type_id = ? AND tick > ?"
	for _, t := range file.types.catalog {
		en := r.tx.byID(t.ID)
		if en == nil || !en.Is(schema.Tracked) {
			continue
		}
		err := theirs.conn.Each(sql, []value.Value{value.Int(t.ID), integer(r.horizon)}, func(row *sqlite.Stmt) error {
			r.tx.removals.add(en.Table, removal{t.ID, r.tx.access.Now, Key{Entity(row.Int(0)), Entity(row.Int(1))}})
			r.tx.noteChange()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *replayer) mergeCursors(file *state, theirs *readTx) error {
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
