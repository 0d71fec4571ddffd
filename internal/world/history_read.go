package world

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// pastEntry is [coldEntry] for a table as the stored snapshot with that id had it. Its trees may load through any
// later version of the file. Loading fails once the snapshot has been dropped.
func pastEntry(t *Table, id int64) entry {
	if t == nil || t.Is(schema.Transient) {
		return coldEntry(t)
	}
	en := entry{Table: t, rows: column.Cold(t.rowShape.AsOf(pastOf(t, bySources, id)))}
	if t.edges {
		en.back = column.Cold(t.backShape.AsOf(pastOf(t, byTargets, id)))
	}
	return en
}

func pastOf(t *Table, s side, id int64) *history.Past {
	return &history.Past{Type: t.Type, ByTargets: s == byTargets, Snapshot: id}
}

// recordedRanges returns rising, disjoint ranges that cover every key of a column that has been written since the
// stored snapshot with that id. It fails if the table cannot be read as of that snapshot.
func recordedRanges(conn *sqlite.Conn, t *Table, s side, id int64) ([]column.Range, error) {
	const smallGap = 16 // comparing this many rows costs less than starting on another range
	if t.Is(schema.Transient) {
		return nil, nil
	}
	reader, err := pastOf(t, s, id).Open(conn)
	if err != nil {
		return nil, err
	}
	var written column.Set
	if err := reader.Recorded(1, value.MaxEntity, func(key int64) { written.Add(Entity(key)) }); err != nil {
		return nil, err
	}
	var ranges []column.Range
	for _, e := range written.Sorted() {
		if n := len(ranges); n > 0 && e-ranges[n-1].Last <= smallGap {
			ranges[n-1].Last = e
		} else {
			ranges = append(ranges, column.Range{First: e, Last: e})
		}
	}
	return ranges, nil
}
