package world

import (
	"fmt"
	"slices"
	"sort"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// The log of removals.
//
// A row that has been removed carries no tick, so a tracked type logs each removal with its tick instead. The log is in
// two places: a state lists the recent removals, and the table ecs_removed has those that are saved. [Tx.Removed] reads
// both. prune.go keeps the log from growing for ever.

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

// clip makes the next append copy the log. Call it when another state may append to the same arrays, as after a Try has
// been undone.
func (l *removalLog) clip() {
	l.stored = slices.Clip(l.stored)
	l.transient = slices.Clip(l.transient)
}

// removalsAfter returns the part of a log that is later than the tick t.
func removalsAfter(log []removal, t Tick) []removal {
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
	for _, r := range removalsAfter(*tx.removals.of(t), since) {
		if r.typeID == t.ID {
			keys = append(keys, r.key)
		}
	}
	if tx.readTx != nil && since < tx.readTx.savedTick {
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
		return min(tx.readTx.savedTick, tx.tick)
	}
	return tx.readTx.savedTick
}
