package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Removals that every cursor has passed are discarded. So that [Tx.Removed] can fail when its answer would lack one,
// and only then, each type keeps the tick of the newest that it has lost. That tick is in one of three places:
//
//   - in removalLog.discarded, if the removal was dropped from memory, where the file may never have had it;
//   - in ecs_pruned, once a commit has deleted it from the file or has saved removalLog.discarded;
//   - in ecs_removed still, until the commit that deletes it. Under write-behind that comes later.

// prune forgets the removals that every cursor has passed. It runs as an Update ends, so that a consumer
// can still read up to the cursor that it has just moved. The cursors of snapshots in memory count too, for the sake
// of their forks.
func (tx *Tx) prune() {
	l := &tx.removals
	if len(tx.cursors) > 0 {
		cursors := slices.Collect(maps.Values(tx.cursors))
		cursors = tx.world.appendSnapshotCursors(cursors)
		l.pruned = max(l.pruned, slices.Min(cursors))
	}
	l.stored = l.discardPassed(l.stored)
	l.transient = l.discardPassed(l.transient)
}

func (w *World) appendSnapshotCursors(ticks []Tick) []Tick {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := range w.snapshots.all {
		if !s.stored() {
			ticks = slices.AppendSeq(ticks, maps.Values(s.state.cursors))
		}
	}
	return ticks
}

// discardPassed returns what is left of a log after pruning, and notes what each type has lost.
func (l *removalLog) discardPassed(log []removal) []removal {
	kept := removalsAfter(log, l.pruned)
	l.noteDiscarded(log[:len(log)-len(kept)])
	return kept
}

func (l *removalLog) noteDiscarded(lost []removal) {
	if len(lost) == 0 {
		return
	}
	discarded := make(map[int64]Tick, len(l.discarded)+1) // older states share the map
	maps.Copy(discarded, l.discarded)
	for _, r := range lost {
		discarded[r.typeID] = max(discarded[r.typeID], r.tick)
	}
	l.discarded = discarded
}

// checkNotPruned fails the transaction if a removal of t after since has been discarded.
func (tx *Tx) checkNotPruned(t *Table, since Tick) bool {
	newest := tx.removals.discarded[t.ID]
	if tx.readTx != nil && newest <= since && since < max(tx.removals.pruned, tx.readTx.header.Pruned) {
		err := (*owner)(tx).Read(func(c *sqlite.Conn) (err error) {
			newest, err = tx.newestDiscardedInFile(c, t)
			return err
		})
		if err != nil {
			tx.abort(fmt.Errorf("read the removals of %v: %w", t.Def(), err))
			return false
		}
	}
	if newest > since {
		tx.Fail(fault.New(fault.ErrPruned, "%v: removals after tick %d have been discarded, since every cursor had "+
			"passed them; read with a cursor of your own, which keeps them", t.Def(), since))
	}
	return newest <= since
}

func (tx *Tx) newestDiscardedInFile(c *sqlite.Conn, t *Table) (Tick, error) {
	if tx.readTx.header.Format == 1 {
		if t.ID < 0 { // transient
			return 0, nil
		}
		return tx.readTx.header.Pruned, nil // format 1 does not say which types lost any
	}
	// A tick beyond this world's own is from another program that writes behind: see mergeDiscarded.
	const sql = `SELECT max(
		ifnull((SELECT tick FROM ecs_pruned WHERE type_id = ? AND tick <= ?), 0),
		ifnull((SELECT max(tick) FROM ecs_removed WHERE type_id = ? AND tick <= ?), 0))`
	id := value.Int(t.ID)
	newest, err := c.Int(sql, id, integer(tx.tick), id, integer(min(tx.removals.pruned, tx.readTx.savedTick)))
	return Tick(newest), err
}

// writePruning deletes the removals that the new state has discarded, and records the newest of each type.
func (c *commit) writePruning() error {
	const keepNewest = " ON CONFLICT DO UPDATE SET tick = max(tick, excluded.tick)"
	from := &c.from.removals
	to := &c.to.removals
	for id, tick := range to.discarded {
		if tick == from.discarded[id] || id < 0 || c.to.byID(id) == nil { // saved already, transient, or dropped
			continue
		}
		if err := c.conn.Exec("INSERT INTO ecs_pruned VALUES (?, ?)"+keepNewest, value.Int(id), integer(tick)); err != nil {
			return err
		}
	}
	if to.pruned <= from.pruned {
		return nil
	}
	const passed = " FROM ecs_removed WHERE type_id = ? AND tick <= ?"
	const record = "INSERT INTO ecs_pruned SELECT type_id, tick" + passed + " ORDER BY tick DESC LIMIT 1" + keepNewest
	if err := eachTracked(c.conn, c.to.types.catalog, record, to.pruned); err != nil {
		return err
	}
	return eachTracked(c.conn, c.to.types.catalog, "DELETE"+passed, to.pruned)
}

// mergeDiscarded takes in the removals that another program has both made and discarded since the transaction's readTx.
// If that program writes behind with a later block of ticks, no mark of this one would ever pass them. So they count
// as discarded at this program's present tick.
func (tx *Tx) mergeDiscarded(theirs *readTx) error {
	if theirs.header.Pruned <= tx.tick {
		return nil
	}
	var lost []removal
	const later = "SELECT type_id, tick FROM ecs_pruned WHERE tick > ?"
	err := theirs.conn.Each(later, []value.Value{integer(tx.tick)}, func(row *sqlite.Stmt) error {
		id := row.Int(0)
		tick := row.Int(1)
		return (*owner)(tx).Read(func(old *sqlite.Conn) error {
			was, err := old.Int("SELECT ifnull(max(tick), 0) FROM ecs_pruned WHERE type_id = ?", value.Int(id))
			if was != tick {
				lost = append(lost, removal{typeID: id, tick: tx.access.Now})
			}
			return err
		})
	})
	if len(lost) > 0 {
		tx.removals.noteDiscarded(lost)
		tx.noteChange()
	}
	return err
}
