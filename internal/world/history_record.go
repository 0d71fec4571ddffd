package world

import (
	"errors"
	"strings"
	"sync"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/history"
)

// While a file has a stored snapshot, a row must be recorded before it is first written: see package history. The
// library writes with triggers off, so a commit makes the records itself, in a pass before it writes any table.
//
// Recording a row again does no harm, but costs more than writing it. So the world remembers which rows it has
// recorded for the newest snapshot. It may forget a row at any time, but must never believe in a record that the file
// lacks. A transaction therefore gathers its keys in a set of its own, which it empties whenever it rolls back to a
// savepoint, and hands to the world only after its COMMIT.

// maxRecordedWords limits a recordedSet to about 10 MB, which is 16 million rows if their ids lie close together.
const maxRecordedWords = 1 << 18

// A recordEpoch is a period in which records, once committed, stay in the file. A restore or a repair ends it by
// changing the lineage or the cookie.
type recordEpoch struct{ snapshot, lineage, cookie int64 }

// A recordedSet holds keys that have a record in one epoch. Its zero value is empty.
type recordedSet struct {
	epoch recordEpoch
	rows  map[int64]*column.Set // by type id
	edges map[recordedEdge]bool
	words int // about how many map entries all that takes
}

type recordedEdge struct {
	typeID int64
	Key
}

// enter empties the set, unless it is of the given epoch.
func (s *recordedSet) enter(epoch recordEpoch) {
	if s.epoch != epoch {
		*s = recordedSet{epoch: epoch, rows: map[int64]*column.Set{}, edges: map[recordedEdge]bool{}}
	}
}

func (s *recordedSet) rowsOf(typeID int64) *column.Set {
	if s.rows[typeID] == nil {
		s.rows[typeID] = new(column.Set)
	}
	return s.rows[typeID]
}

// addRows adds as many of some ids as there is room for.
func (s *recordedSet) addRows(typeID int64, ids []Entity) {
	rows := s.rowsOf(typeID)
	for _, e := range ids {
		if s.words >= maxRecordedWords {
			return
		}
		before := rows.Words()
		rows.Add(e)
		s.words += rows.Words() - before
	}
}

// addEdge adds an edge, if there is room.
func (s *recordedSet) addEdge(edge recordedEdge) {
	if s.words < maxRecordedWords {
		s.edges[edge] = true
		s.words++
	}
}

// committedRecords is the keys that a world knows to have committed records.
type committedRecords struct {
	mu  sync.Mutex
	set recordedSet
}

// forgetRecords must follow a rollback to a savepoint, which may have undone records.
func (tx *Tx) forgetRecords() { tx.recorded = recordedSet{} }

// rememberRecords tells the world of the transaction's records, once they are committed.
func (tx *Tx) rememberRecords() {
	made := tx.recorded
	tx.forgetRecords()
	if made.words == 0 {
		return
	}
	known := &tx.world.recorded
	known.mu.Lock()
	defer known.mu.Unlock()
	known.set.enter(made.epoch)
	if known.set.words == 0 {
		known.set = made
		return
	}
	for typeID, rows := range made.rows {
		known.set.addRows(typeID, rows.Sorted())
	}
	for edge := range made.edges {
		known.set.addEdge(edge)
	}
}

// recordHistory records the rows that the commit is about to write, if the file has a stored snapshot.
func (c *commit) recordHistory() error {
	if !c.toSharedFile {
		return nil
	}
	newest, err := history.Newest(c.conn)
	if err != nil || newest == 0 {
		return err
	}
	header, err := dbfile.ReadHeader(c.conn)
	if err != nil {
		return err
	}
	epoch := recordEpoch{snapshot: newest, lineage: header.Version.Lineage, cookie: header.Version.Cookie}

	known := &c.tx.world.recorded
	known.mu.Lock()
	defer known.mu.Unlock()
	known.set.enter(epoch)
	c.tx.recorded.enter(epoch)
	return c.eachChangedTable(func(en, old *entry) error {
		r := tableRecorder{
			commit: c,
			Table:  en.Table,
			known:  &known.set,
			keys:   rowQueue{bulkStatement: en.sql().recordKeys(), conn: c.conn},
		}
		return r.recordChanges(en, old)
	})
}

// compileRecordKeys returns the statement that records rows by their keys, whether or not the table has them.
func compileRecordKeys(h ddl.History) *bulkStatement {
	const keys = "\x00" // no name has a NUL
	head, tail, _ := strings.Cut(h.RecordKeys(ddl.NewestSnapshot, keys), keys)
	return newBulkStatement(len(h.Keys), head+"VALUES (", "), (", ")"+tail)
}

// A tableRecorder records the rows of one table. The values come from the file, so only keys pass through Go.
type tableRecorder struct {
	*commit
	*Table
	known *recordedSet
	keys  rowQueue
	ids   []Entity // reused from leaf to leaf
}

func (r *tableRecorder) recordChanges(en, old *entry) error {
	for change := range en.rows.Changes(&r.tx.access, &old.rows, column.AllIDs, r.from.gen) {
		if err := errors.Join(r.tx.ctx.Err(), r.tx.fatal); err != nil {
			return err
		}
		var err error
		if r.edges {
			err = r.recordEdges(&change, old.rowShape)
		} else {
			err = r.recordLeaf(&change)
		}
		if err != nil {
			return err
		}
	}
	return r.keys.flush()
}

func (r *tableRecorder) recordEdges(change *column.Change, oldShape *column.Shape) error {
	for was := range change.Pairs(oldShape, r.rowShape, r.from.tick) {
		edge := recordedEdge{r.ID, Key{was.From, was.To}}
		if r.known.edges[edge] {
			continue
		}
		if err := r.keys.push(integer(edge.From), integer(edge.To)); err != nil {
			return err
		}
		r.tx.recorded.addEdge(edge)
	}
	return nil
}

func (r *tableRecorder) recordLeaf(change *column.Change) error {
	if err := r.recordRows(change.Old, change.Gone(), change.Old); err != nil {
		return err
	}
	return r.recordRows(change.New, change.Written(r.from.tick), change.Old)
}

// recordRows records some rows of a leaf. A long run of rows that are neighbours in the file, which has the leaf old,
// is recorded by its two ends. The others are recorded by their keys.
func (r *tableRecorder) recordRows(leaf *column.Leaf, rows column.Bits, old *column.Leaf) error {
	const longRun = 16
	known := r.known.rowsOf(r.ID)
	r.ids = leaf.AppendEntities(r.ids[:0], rows)
	ids := known.AppendLacking(r.ids[:0], r.ids)
	r.tx.recorded.addRows(r.ID, ids)
	for len(ids) > 0 {
		run := ids[:r.runLength(old, ids)]
		ids = ids[len(run):]
		if len(run) >= longRun {
			if err := r.conn.Exec(r.sql().recordRun(), integer(run[0]), integer(run[len(run)-1])); err != nil {
				return err
			}
			continue
		}
		for _, e := range run {
			if err := r.keys.push(integer(e)); err != nil {
				return err
			}
		}
	}
	return nil
}

// runLength returns how many of some rising ids, from the first on, are neighbouring rows of the file. It is at least 1.
func (r *tableRecorder) runLength(old *column.Leaf, ids []Entity) int {
	first := old.Slot(ids[0])
	if first < 0 || r.slot == nameSlot { // entities without names lie between those in a leaf of names
		return 1
	}
	n := 1
	for n < len(ids) && old.Slot(ids[n]) == first+n {
		n++
	}
	return n
}
