package world

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Ticks.
//
// Ticks let a program ask what has changed since it last looked. A tick is a number that only rises. Each write stamps
// its row with the transaction's present tick, access.Now, and the removal of a tracked row is logged with it.
// state.tick is the last one that was used.
//
// Writes share a tick until someone could tell them apart: until a mark is taken, or the state is sealed for a commit.
// Then endTick moves on. So every write after [Tx.Mark] has a greater tick than the mark, and no write before it has.
// A cursor is a mark that is stored in the world under a name.
//
// A mark must stay true whatever happens next. So a tick that was handed out is not used again, even if its Try or its
// Update fails (World.lastTick). Under write-behind ticks come from the lease, and outside edits are stamped again as
// they are replayed. Beside another program that writes behind, a mark is held back to the last tick which that program
// has saved. A change may then be reported twice, but is not missed.

// endTick sees that later writes are newer than all so far.
func (tx *Tx) endTick() {
	if tx.writable && tx.tick >= tx.access.Now {
		tx.access.Now = tx.tick + 1
	}
}

// Mark returns a tick that every later write is newer than.
func (tx *Tx) Mark() Tick {
	if !tx.open() {
		return 0
	}
	tx.settle()
	tx.endTick()
	mark := tx.tick
	if tx.world.writesBehind() {
		if tx.writable && mark >= tx.world.currentLease().LastTick {
			tx.openFileTx()
		}
		return mark // outside edits get this program's ticks as they are replayed
	}
	for _, l := range tx.otherLeases() {
		mark = min(mark, l.Tick) // that program has yet to save what it stamped since
	}
	return mark
}

// TicksOf is [Tx.Ticks] for a component, with the short cut of [GetOf]. The transaction may be nil.
func TicksOf(tx *Tx, h catalog.Handle, e Entity) (added, changed Tick, ok bool) {
	ref := catalog.RefIn(h)
	if tx != nil {
		if en := tx.declaredAt(ref); en != nil && tx.held&en.mask == 0 {
			if leaf := en.rows.Loaded(e); leaf != nil {
				slot := leaf.Slot(e)
				if slot < 0 {
					return 0, 0, false
				}
				return leaf.Added(slot), leaf.Changed(slot), true
			}
		}
	}
	return tx.OrEnded().Ticks(ref, Key{From: e})
}

// Ticks returns the ticks at which a live row was added and last changed, and whether there is such a row.
func (tx *Tx) Ticks(ref *catalog.Ref, k Key) (added, changed Tick, ok bool) {
	t := tx.Resolve(ref)
	if t == nil {
		return 0, 0, false
	}
	en := tx.read(t)
	if en == nil {
		return 0, 0, false
	}
	r := en.record(&tx.access, k)
	return r.Added, r.Changed, !r.Value.IsNil()
}

// Cursor returns the mark stored under a name, 0 at first, and stores a new one.
func (tx *Tx) Cursor(name string) Tick {
	if !tx.canStoreCursor(name) {
		return 0
	}
	last, known := tx.cursors[name]
	if mark := tx.Mark(); !known || mark != last {
		tx.editCursors()[name] = mark
	}
	return last
}

// SetCursor stores an earlier mark under a name.
func (tx *Tx) SetCursor(name string, t Tick) {
	if !tx.canStoreCursor(name) {
		return
	}
	mark := tx.Mark() // first, so that no later write shares the tick t
	if last := tx.access.Now - 1; t < 0 || t > last {
		tx.Fail(fault.New(fault.ErrValue, "set cursor %s: %d is not a tick of this world, whose ticks so far run from "+
			"0 to %d; pass one that Mark has returned", fault.Brief(name), t, last))
		return
	}
	t = min(t, mark) // no cursor may pass what another program has yet to save
	if was, known := tx.cursors[name]; !known || was != t {
		tx.editCursors()[name] = t
	}
}

// canStoreCursor reports whether the transaction can store a cursor of that name. If not, it has failed.
func (tx *Tx) canStoreCursor(name string) bool {
	if _, err := value.FromString(name); err != nil {
		tx.Fail(fault.New(fault.ErrValue, "the name of a cursor: %w", err))
	}
	return tx.Writable()
}

// DropCursor forgets a cursor, and reports whether there was one.
func (tx *Tx) DropCursor(name string) bool {
	if _, known := tx.cursors[name]; !tx.Writable() || !known {
		return false
	}
	delete(tx.editCursors(), name)
	return true
}

func (tx *Tx) editCursors() map[string]Tick {
	cursors := make(map[string]Tick, len(tx.cursors)+1)
	maps.Copy(cursors, tx.cursors)
	tx.cursors = cursors
	tx.changed = tx.access.Gen()
	return cursors
}

func readCursors(c *sqlite.Conn) (map[string]Tick, error) {
	cursors := map[string]Tick{}
	return cursors, c.Each("SELECT name, tick FROM ecs_cursors", nil, func(row *sqlite.Stmt) error {
		cursors[row.Column(0).Text()] = Tick(row.Int(1))
		return nil
	})
}

// A removalLog holds, in the order of their ticks, the removals that the file may lack.
// Only the newest state appends, so older ones can share the arrays.
type removalLog struct {
	stored, transient []removal
	pruned            Tick // nothing up to this tick is reported

	discarded map[int64]Tick // by type id, the newest removal that was pruned from these lists
}

type removal struct {
	typeID int64
	tick   Tick
	key    Key
}

func (l *removalLog) of(t *Table) *[]removal {
	if t.Is(schema.Transient) {
		return &l.transient
	}
	return &l.stored
}

func (l *removalLog) add(t *Table, r removal) { *l.of(t) = append(*l.of(t), r) }

// clip makes the next append copy, for a state that is not the only one to go on from here.
func (l *removalLog) clip() {
	l.stored = slices.Clip(l.stored)
	l.transient = slices.Clip(l.transient)
}

func after(log []removal, t Tick) []removal {
	log = log[sort.Search(len(log), func(i int) bool { return log[i].tick > t }):]
	if len(log) == 0 {
		return nil
	}
	return log
}

// Removed returns, in order and once each, the keys that a tracked table has lost after since.
// From a tick above 0 it fails if one of them has been discarded.
func (tx *Tx) Removed(ref *catalog.Ref, since Tick) (keys []Key) {
	t := tx.Resolve(ref)
	if t == nil {
		return nil
	}
	if !t.Is(schema.Tracked) {
		tx.Fail(fault.New(fault.ErrDefinition, "%v does not log its removals; define it with schema.Tracked", t.Def()))
		return nil
	}
	if since > 0 && !tx.checkNotPruned(t, since) {
		return nil
	}
	since = max(since, tx.removals.pruned)
	for _, r := range after(*tx.removals.of(t), since) {
		if r.typeID == t.ID {
			keys = append(keys, r.key)
		}
	}
	if tx.readTx != nil && since < tx.readTx.floorTick {
		args := []value.Value{value.Int(t.ID), integer(since), integer(tx.lastRemovalInFile())}
		err := (*owner)(tx).Read(func(c *sqlite.Conn) error {
			const sql = "SELECT source, target FROM ecs_removed WHERE type_id = ? AND tick > ? AND tick <= ?"
			return c.Each(sql, args, func(row *sqlite.Stmt) error {
				keys = append(keys, Key{Entity(row.Int(0)), Entity(row.Int(1))})
				return nil
			})
		})
		if err != nil {
			tx.abort(fmt.Errorf("read the removals of %v: %w", t.Def(), err))
		}
	}
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys)
}

// lastRemovalInFile returns the tick up to which the transaction's removals are read from the file's log. For a
// snapshot, the log also has later ones. The transaction must have a readTx.
func (tx *Tx) lastRemovalInFile() Tick {
	if tx.past != nil {
		return min(tx.readTx.floorTick, tx.tick)
	}
	return tx.readTx.floorTick
}
