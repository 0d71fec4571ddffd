package world

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// An edit is one row that another writer added, changed or removed.
type edit struct {
	table    *Table // memory's own, which has the same fields as the file's
	key      Key
	layout   *layout.Layout // of was and now
	was, now raw.Ptr        // nil where there is no row
	undo     raw.Ptr        // what memory had
}

// A replayer finds outside edits, and applies them to a state that is ahead of the file as a later transaction would.
type replayer struct {
	tx      *Tx
	log     *slog.Logger
	horizon Tick // any later tick was drawn by another writer, since this one last looked
	drawn   bool // the file's tick has moved since the last replay
	edits   []edit
	dead    map[Entity]bool // despawned
}

// replay takes in what others have committed since the edition known, whose state was saved, up to the pin theirs.
// It returns the state that the file now has. The transaction's own pin must still have the file as it was.
func (tx *Tx) replay(saved *state, known edition, theirs *pin, log *slog.Logger) (*state, error) {
	if err := tx.world.mustFollow(theirs, known); err != nil {
		return nil, err
	}
	r := replayer{tx: tx, log: log, horizon: max(tx.pin.head.tick, tx.world.leased().lastTick), dead: map[Entity]bool{}}
	r.drawn, tx.mergedAt = theirs.head.tick != tx.mergedAt, theirs.head.tick
	tx.unshare()
	file := saved.clone()
	touches, err := tx.outsideTouches(known, theirs)
	if err != nil {
		return nil, err
	}
	var altered []*Table
	if theirs.head.catalog != known.catalog {
		if altered, err = r.retype(file, theirs); err != nil {
			return nil, err
		}
	}
	reader := tx.world.newTx(tx.ctx, file, theirs)
	reader.allowWrites(tx.access.Now)
	for _, t := range altered {
		touches = reader.appendPages(touches, t)
	}
	touches = sortTouches(touches)
	for _, t := range touches {
		r.compare(file, t, &reader.access)
	}
	if err := cmp.Or(reader.fatal, tx.err); err != nil {
		return nil, err
	}
	r.apply()
	for _, t := range touches {
		for _, en := range tx.entries(t) {
			en.side(t).Rewrite(&tx.access, t.page)
		}
		tx.changed = tx.access.Gen()
	}
	tx.merges++
	return file, cmp.Or(r.mergeRemovals(file, theirs), tx.mergeDiscarded(theirs), r.mergeCursors(file, theirs), tx.fatal)
}

// retype follows a change to the catalog, and returns the types that it altered. Their rows are carried over where
// they can be, and otherwise all come as edits.
func (r *replayer) retype(file *state, theirs *pin) (altered []*Table, err error) {
	tx, saved := r.tx, file.clone()
	content := func(old *entry, t *Table) entry {
		if old != nil && carries(old.Table, t) {
			return tx.convert(old, t, false)
		}
		return emptyEntry(t, tx.access.Gen())
	}
	if err := file.retype(tx.ctx, theirs.conn, content); err != nil {
		return nil, err
	}
	for _, t := range file.types.catalog {
		was, now, live := saved.byID(t.ID), file.byID(t.ID), tx.byID(t.ID)
		if was == nil || was.Table == now.Table {
			continue
		}
		if altered = append(altered, now.Table); carries(was.Table, now.Table) || live == nil {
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

// carries reports whether any rows that are right for old are right for next: no field has another type, and there is
// no new rule.
func carries(old, next *Table) bool {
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

// appendPages appends a touch for each page that a table has in the file.
func (tx *Tx) appendPages(touches []touch, t *Table) []touch {
	en := coldEntry(t)
	for _, at := range []touch{{typeID: t.ID, side: bySources}, {typeID: t.ID, side: byTargets}} {
		pages := en.side(at).Reader(&tx.access)
		for ok := at.side == bySources || t.edges; ok; at.page++ {
			if at.page, ok = pages.Next(at.page); ok {
				touches = append(touches, at)
			}
		}
	}
	return touches
}

// compare finds the edits in one page, and leaves the page in file as the file now has it.
func (r *replayer) compare(file *state, t touch, theirs *column.Access) {
	live := r.tx.entries(t)
	for i, en := range file.entries(t) {
		tree := en.side(t)
		was := tree.Page(&r.tx.access, t.page)
		tree.Invalidate(theirs, t.page)
		now := tree.Keep(theirs, t.page)
		if t.side == byTargets || live == nil {
			continue
		}
		note := func(k Key, was, now raw.Ptr) {
			r.edits = append(r.edits, edit{table: live[i].Table, key: k, layout: en.Layout, was: was, now: now})
		}
		for rec := range tree.Shape.Records(was, t.page, was.Rows) {
			switch k := (Key{rec.From, rec.To}); {
			case !linkIn(en.Table, now, k).Value.IsNil():
			case en.slot == aliveSlot:
				r.dead[k.From] = true
			default:
				note(k, rec.Value, raw.Ptr{})
			}
		}
		for rec := range tree.Shape.Records(now, t.page, now.Rows) {
			k := Key{rec.From, rec.To}
			old := linkIn(en.Table, was, k)
			if old.Value.IsNil() && en.Kind == schema.Resource {
				old.Value = en.Layout.Defaults()
			}
			switch {
			case old.Value.IsNil():
				note(k, old.Value, rec.Value)
			case rec.Added > r.horizon && rec.Added != old.Added: // removed, and added again
				note(k, old.Value, raw.Ptr{})
				note(k, raw.Ptr{}, rec.Value)
			case !en.Layout.Same(old.Value, rec.Value) || tree.Shape.Ticks && r.restamped(old.Changed, rec.Changed):
				note(k, old.Value, rec.Value)
			}
		}
	}
}

// restamped reports whether a row that has kept its value needs a new tick. Either it was changed and changed back,
// or a program with an earlier block of ticks has stamped it, and so hidden it from this one's marks.
// The stamps of one with a later block are left alone, or the two would take turns for ever.
func (r *replayer) restamped(was, now Tick) bool { return now < was || now > was && r.drawn }

func linkIn(t *Table, p *column.Page, k Key) column.Link {
	slot := uint8(k.From)
	if !t.edges {
		return column.Link{Added: p.Added(slot), Changed: p.Changed(slot), Value: p.Row(slot)}
	}
	link, _ := p.Links(slot).Find(k.To)
	return link
}

// mergeRemovals logs the other writers' removals under this program's tick. A comparison of pages does not show those
// of rows that came and went.
func (r *replayer) mergeRemovals(file *state, theirs *pin) error {
	const sql = "SELECT source, target FROM ecs_removed WHERE type_id = ? AND tick > ?"
	for _, t := range file.types.catalog {
		en := r.tx.byID(t.ID)
		if en == nil || !en.Is(schema.Tracked) {
			continue
		}
		err := theirs.conn.Each(sql, []value.Value{value.Int(t.ID), integer(r.horizon)}, func(row *sqlite.Stmt) error {
			r.tx.removals.add(en.Table, removal{t.ID, r.tx.access.Now, Key{Entity(row.Int(0)), Entity(row.Int(1))}})
			r.tx.stamped()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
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
