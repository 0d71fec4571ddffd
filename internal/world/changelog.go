package world

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// The file's log of changes tells a running program what to read again after someone else has written.
//
// Every writer raises the file's version, and logs where it wrote under that version. The triggers log pages of 256
// ids, in ecs_pages. The library logs ranges of any width, in ecs_ranges, so a whole tick is one entry.
//
// An entry may cover too much, which only makes a reader read more. That is how the log stays small: all but the newest
// entries are folded into one for each column, which covers them all and has the newest of their versions.

// recentEntries is about how many entries of each table are left unfolded.
const recentEntries = 512

// A touch is a range of one column that another writer has changed.
type touch struct {
	typeID int64
	side   side
	column.Range
}

// A logTable is one of the two tables of the log, with the SQL for the ends of an entry's range.
type logTable struct{ name, first, last string }

var logTables = []logTable{
	{"ecs_pages", fmt.Sprintf("page << %d", catalog.PageShift), fmt.Sprintf("((page + 1) << %d) - 1", catalog.PageShift)},
	{"ecs_ranges", "first_id", "last_id"},
}

// readTouches returns, in order, what has changed after a version in a file whose header is h.
func (w *World) readTouches(c *sqlite.Conn, h dbfile.Header, since int64) (touches []touch, err error) {
	tables := logTables
	if h.Format == 1 {
		tables = tables[:1]
	}
	for _, t := range tables {
		sql := fmt.Sprintf("SELECT type_id, side, %s, %s FROM %s WHERE version > ?", t.first, t.last, t.name)
		err := c.Each(sql, []value.Value{value.Int(since)}, func(row *sqlite.Stmt) error {
			ids := column.Range{First: max(Entity(row.Int(2)), 0), Last: min(Entity(row.Int(3)), value.MaxEntity)}
			if ids.First <= ids.Last {
				touches = append(touches, touch{row.Int(0), side(row.Int(1)), ids})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	w.logEntries.Add(int64(len(touches)))
	return mergeTouches(touches), nil
}

// mergeTouches puts touches in order, and joins those that overlap or adjoin.
func mergeTouches(touches []touch) (merged []touch) {
	slices.SortFunc(touches, func(a, b touch) int {
		return cmp.Or(cmp.Compare(a.typeID, b.typeID), cmp.Compare(a.side, b.side), cmp.Compare(a.First, b.First))
	})
	for _, t := range touches {
		merged = appendTouch(merged, t)
	}
	return merged
}

// appendTouch adds a touch to a list that is in order, as a part of the last one if the two meet.
func appendTouch(touches []touch, t touch) []touch {
	if n := len(touches); n > 0 {
		if last := &touches[n-1]; last.typeID == t.typeID && last.side == t.side && t.First <= last.Last+1 {
			last.Last = max(last.Last, t.Last)
			return touches
		}
	}
	return append(touches, t)
}

var logRanges = newBulkStatement(5, "INSERT OR FAIL INTO ecs_ranges VALUES (", "), (",
	") ON CONFLICT DO UPDATE SET last_id = max(last_id, excluded.last_id)")

// writeLog logs what a commit has written, and folds the log if it may have grown long.
func (c *commit) writeLog() error {
	if !c.toSharedFile {
		return nil
	}
	version, err := c.conn.Int("SELECT version FROM ecs_world")
	if err != nil {
		return err
	}
	entries := rowQueue{bulkStatement: logRanges, conn: c.conn}
	for _, t := range mergeTouches(c.touches) {
		err := entries.push(value.Int(version), value.Int(t.typeID), integer(t.side), integer(t.First), integer(t.Last))
		if err != nil {
			return err
		}
	}
	if err := entries.flush(); err != nil {
		return err
	}
	w := c.tx.world
	if w.logEntries.Add(int64(len(c.touches))) < recentEntries {
		return nil
	}
	w.logEntries.Store(0)
	for _, t := range logTables {
		if err := t.fold(c.conn); err != nil {
			return err
		}
	}
	return nil
}

// fold replaces all but the newest entries of the table by one range for each column.
func (t logTable) fold(conn *sqlite.Conn) error {
	newestOld := fmt.Sprintf("SELECT version FROM %s ORDER BY version DESC LIMIT 1 OFFSET %d", t.name, recentEntries)
	cut, err := conn.Int(newestOld)
	if err != nil || cut == 0 {
		return err
	}
	var folded []value.Value
	summary := fmt.Sprintf("SELECT max(version), type_id, side, min(%s), max(%s) FROM %s WHERE version <= ? GROUP BY 2, 3",
		t.first, t.last, t.name)
	err = conn.Each(summary, []value.Value{value.Int(cut)}, func(row *sqlite.Stmt) error {
		for i := range logRanges.width {
			folded = append(folded, value.Int(row.Int(i)))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := conn.Exec("DELETE FROM "+t.name+" WHERE version <= ?", value.Int(cut)); err != nil {
		return err
	}
	entries := rowQueue{bulkStatement: logRanges, conn: conn, values: folded}
	return entries.flush()
}
