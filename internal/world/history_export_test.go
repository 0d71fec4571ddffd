package world

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// coldAsOf returns a table with nothing loaded, as of a stored snapshot or, for 0, as the file has it now.
func coldAsOf(t *Table, id int64) entry {
	if id == 0 {
		return coldEntry(t)
	}
	return pastEntry(t, id)
}

// ColumnsAsOf returns the records of every column, each under its name and its key.
func ColumnsAsOf(tx *Tx, id int64) map[string]map[Key]string {
	columns := map[string]map[Key]string{}
	for slot, live := range tx.tables {
		en := coldAsOf(live.Table, id)
		for s, tree := range []column.Tree{bySources: en.rows, byTargets: en.back} {
			records := map[Key]string{}
			for leaf := range tree.Leaves(&tx.access, column.AllIDs) {
				for r := range tree.Shape.Records(leaf, leaf.Rows) {
					records[Key{r.From, r.To}] = fmt.Sprint(tree.Shape.AppendColumns(nil, &r))
				}
			}
			columns[fmt.Sprint(slot, "/", s)] = records
		}
	}
	return columns
}

// RecordedRanges returns the recorded ranges of every column, under the names that ColumnsAsOf gives.
func RecordedRanges(tx *Tx, id int64) (map[string][]column.Range, error) {
	ranges := map[string][]column.Range{}
	return ranges, tx.access.Owner.Read(func(conn *sqlite.Conn) (err error) {
		for slot, en := range tx.tables {
			for _, s := range []side{bySources, byTargets} {
				if err == nil && (s == bySources || en.edges) {
					ranges[fmt.Sprint(slot, "/", int(s))], err = recordedRanges(conn, en.Table, s, id)
				}
			}
		}
		return err
	})
}

// HasAsOf reads one row of the first type, and reports whether there is one.
func HasAsOf(tx *Tx, id int64, e Entity) bool {
	en := coldAsOf(tx.tables[firstTypeSlot].Table, id)
	return !en.rows.Row(&tx.access, e, 0).IsNil()
}
