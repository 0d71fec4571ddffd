package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Reader reads a [Past] on one connection. Its methods take a range of ids, with both ends included. A row's id is
// the first column of its key.
type Reader struct {
	conn     *sqlite.Conn
	sql      *queries
	snapshot int64
	lastID   int64 // the snapshot has no row beyond it
	byEntity bool  // the table has at most one row for each living entity, and the history of entities is whole
}

// queries is the SQL of a Reader. In each query, ?1 and ?2 are the range and ?3 is the snapshot.
type queries struct {
	catalogNumber int64 // ecs_world.catalog in the file whose names the queries use
	edges         bool
	width         int // of a row

	liveIDs  string // the id of every live row
	recorded string // the id of every record
	bounds   string // the least and the greatest of all those
	live     string // the live rows, in order
	records  string // the wanted records, oldest first: each is a row, and then whether it was present
}

func newQueries(t *catalog.Type, byTargets bool) *queries {
	h := ddl.HistoryOf(t)
	keys := h.Keys
	values := h.Values
	liveValues := h.LiveValues
	index := ""
	if byTargets {
		keys = []string{"target", "source"}
		index = " INDEXED BY " + h.TargetIndex()
	}
	if byTargets || t.ID == catalog.EntitiesID && len(t.Fields) == 0 {
		values = nil
		liveValues = nil
	}
	filter := "1" // which rows belong to the table
	switch {
	case t.Kind == schema.Relation: // only a writer with triggers off can leave another end
		filter = fmt.Sprintf("+%s BETWEEN 1 AND %d", keys[1], int64(value.MaxEntity))
	case t.ID == catalog.EntitiesID && len(t.Fields) > 0:
		filter = "_row.name IS NOT NULL"
	}

	id := "_row." + keys[0]
	inRange := id + " BETWEEN max(?1, 1) AND ?2"
	fromLive := fmt.Sprintf("FROM %s AS _row WHERE %s", names.Quote(h.Live), inRange)
	// The snapshot comes first in a record's key, so a range takes one search for each snapshot.
	records := h.Name + " AS _row" + index
	ofSnapshot := "_row.snapshot = _snapshot.id AND " + inRange
	fromRecords := fmt.Sprintf("FROM ecs_snapshots AS _snapshot CROSS JOIN %s WHERE _snapshot.id >= ?3 AND %s",
		records, ofSnapshot)
	bound := func(function string) string {
		return fmt.Sprintf("(SELECT %[1]s(n) FROM (SELECT %[1]s(%[2]s) AS n %[3]s UNION ALL "+
			"SELECT (SELECT %[1]s(%[2]s) FROM %[4]s WHERE %[5]s) FROM ecs_snapshots AS _snapshot WHERE _snapshot.id >= ?3))",
			function, id, fromLive, records, ofSnapshot)
	}
	wanted := fmt.Sprintf("%s(%s, 0)", sqlite.Wanted, id)
	if len(keys) == 2 {
		wanted = fmt.Sprintf("%s(%s)", sqlite.Wanted, ddl.OfRow(keys))
	}
	return &queries{
		edges:    len(keys) == 2,
		width:    len(keys) + len(values),
		liveIDs:  fmt.Sprintf("SELECT %s %s", id, fromLive),
		bounds:   "SELECT " + bound("min") + ", " + bound("max"),
		recorded: fmt.Sprintf("SELECT %s %s", id, fromRecords),
		live: fmt.Sprintf("SELECT %s %s AND %s ORDER BY %s",
			ddl.OfRow(slices.Concat(keys, liveValues)), fromLive, filter, strings.Join(keys, ", ")),
		records: fmt.Sprintf("SELECT %s, present AND %s %s AND %s ORDER BY _snapshot.id",
			ddl.OfRow(slices.Concat(keys, values)), filter, fromRecords, wanted),
	}
}

func (r Reader) args(first, last int64) []value.Value {
	return []value.Value{value.Int(first), value.Int(last), value.Int(r.snapshot)}
}

// Bounds returns two ids in a range between which all its [Reader.Candidates] lie. It must have some.
func (r Reader) Bounds(first, last int64) (least, greatest int64, err error) {
	err = r.conn.Each(r.sql.bounds, r.args(first, min(last, r.lastID)), func(row *sqlite.Stmt) error {
		least = row.Int(0)
		greatest = row.Int(1)
		return nil
	})
	return least, greatest, err
}

// ErrTooMany says that a range has more candidates than were asked for.
var ErrTooMany = errors.New("too many rows")

// Candidates visits the id of each row in a range that the snapshot may have had, in no order, and some twice. They are
// the live rows, and those whose first record says that they were present. If there are more than most of either, it
// returns [ErrTooMany].
func (r Reader) Candidates(first, last int64, most int, visit func(id int64)) error {
	last = min(last, r.lastID)
	// Counting off is much quicker than reading.
	surplus, err := r.conn.Int(r.sql.liveIDs+" LIMIT 1 OFFSET ?3", value.Int(first), value.Int(last), value.Int(int64(most)))
	if err != nil {
		return err
	}
	if surplus != 0 {
		return ErrTooMany
	}
	found := 0
	complete, err := r.firstRecords(first, last, func(key ddl.Key, row *sqlite.Stmt) error {
		if row.Int(r.sql.width) == 0 {
			return nil
		}
		found++
		if found > most {
			return ErrTooMany
		}
		visit(key[0])
		return nil
	})
	if complete || err != nil {
		return err
	}
	return r.eachID(r.sql.liveIDs, r.args(first, last)[:2], visit)
}

// Recorded visits the id of each row in a range that has been written since the snapshot, in no order, and some more
// than once.
func (r Reader) Recorded(first, last int64, visit func(id int64)) error {
	return r.eachID(r.sql.recorded, r.args(first, last), visit)
}

func (r Reader) eachID(query string, args []value.Value, visit func(id int64)) error {
	return r.conn.Each(query, args, func(row *sqlite.Stmt) error {
		visit(row.Int(0))
		return nil
	})
}

// A Row has the columns of a live table: the key, the fields and the ticks.
type Row interface {
	Int(i int) int64
	Column(i int) value.Value
}

// A record is a copy of one row of history.
type record struct {
	key     ddl.Key
	columns []value.Value // nil if there was no such row
}

func (r *record) Int(i int) int64          { return r.columns[i].Int() }
func (r *record) Column(i int) value.Value { return r.columns[i] }

func compareKeys(a, b ddl.Key) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }

func (r Reader) keyOf(row *sqlite.Stmt) ddl.Key {
	if r.sql.edges {
		return ddl.Key{row.Int(0), row.Int(1)}
	}
	return ddl.Key{row.Int(0)}
}

// Rows visits the rows that the snapshot had in a range, in the order of their keys, until visit returns an error.
// It holds the range's records in memory, and merges them with the live rows.
func (r Reader) Rows(first, last int64, visit func(Row) error) error {
	last = min(last, r.lastID)
	records, complete, err := r.copyFirstRecords(first, last)
	if err != nil {
		return err
	}
	visitNextRecord := func() error {
		next := &records[0]
		records = records[1:]
		if next.columns == nil {
			return nil
		}
		return visit(next)
	}
	visitLive := func(live *sqlite.Stmt) error {
		key := r.keyOf(live)
		for len(records) > 0 && compareKeys(records[0].key, key) < 0 { // rows that have gone since
			if err := visitNextRecord(); err != nil {
				return err
			}
		}
		if len(records) > 0 && records[0].key == key {
			return visitNextRecord()
		}
		return visit(live)
	}
	if !complete {
		err = r.conn.Each(r.sql.live, r.args(first, last)[:2], visitLive)
	}
	for err == nil && len(records) > 0 {
		err = visitNextRecord()
	}
	return err
}

// copyFirstRecords returns what [Reader.firstRecords] finds, in the order of keys.
func (r Reader) copyFirstRecords(first, last int64) (records []record, complete bool, err error) {
	const rowsInABatch = 64
	var batch []value.Value
	width := r.sql.width
	complete, err = r.firstRecords(first, last, func(key ddl.Key, row *sqlite.Stmt) error {
		next := record{key: key}
		if present := row.Int(width) != 0; present {
			if len(batch) == 0 {
				batch = make([]value.Value, rowsInABatch*width)
			}
			next.columns = batch[:width]
			batch = batch[width:]
			for i := range next.columns {
				next.columns[i] = row.Column(i)
			}
		}
		records = append(records, next)
		return nil
	})
	slices.SortFunc(records, func(a, b record) int { return compareKeys(a.key, b.key) })
	return records, complete, err
}
