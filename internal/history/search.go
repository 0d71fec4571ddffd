package history

import (
	"errors"

	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A search finds the first record of each key in a range of ids, from a snapshot on.
//
// It goes through the snapshots from that one to the newest. A row that changes all the time has a record in each of
// them, and only the first counts. Two things keep the others cheap:
//
//   - SQLite passes over the keys that have been seen, without reading the rest of the record.
//   - A component's row belongs to an entity. So once each entity that may have been alive in the range has a record,
//     nothing more can turn up, in a later snapshot or in the live table. Where every entity moves, the search ends
//     with the first snapshot.
//
// The second takes a query of its own. So it is tried only when a number of records have been passed over, and again
// each time that number has grown fourfold.
type search struct {
	Reader
	first, last int64
	seen        keySet

	untilCheck, betweenChecks int // in records that are passed over
}

var errStop = errors.New("the search has its answer")

// firstRecords visits the first record of each key in a range, in no order, until visit returns an error.
// It reports whether those keys are known to be all that the snapshot had, so that the live table can add nothing.
func (r Reader) firstRecords(first, last int64, visit func(ddl.Key, *sqlite.Stmt) error) (complete bool, err error) {
	const firstCheck = 16
	s := search{Reader: r, first: first, last: last, untilCheck: firstCheck, betweenChecks: firstCheck}
	s.seen = newKeySet(first, last, r.sql.edges)
	err = r.conn.EachWanted(r.sql.records, r.args(first, last), s.wanted, func(row *sqlite.Stmt) (err error) {
		if key := r.keyOf(row); !s.seen.has(key) {
			s.seen.add(key)
			complete = !r.sql.edges && s.seen.len > last-max(first, 1)
			err = visit(key, row)
		} else {
			complete, err = s.hasSeenEveryEntity()
		}
		if complete && err == nil {
			return errStop
		}
		return err
	})
	if complete && errors.Is(err, errStop) {
		return true, nil
	}
	return false, err
}

// wanted lets through the records of new keys. It also lets through another when it is time for a check.
func (s *search) wanted(a, b int64) bool {
	if !s.seen.has(ddl.Key{a, b}) {
		return true
	}
	s.untilCheck--
	if s.untilCheck != 0 || !s.byEntity {
		return false
	}
	s.betweenChecks *= 4
	s.untilCheck = s.betweenChecks
	return true
}

func (s *search) hasSeenEveryEntity() (bool, error) {
	unseen := func(id, _ int64) bool { return !s.seen.has(ddl.Key{id}) }
	err := s.conn.EachWanted(entitiesSQL, s.args(s.first, s.last), unseen, func(*sqlite.Stmt) error { return errStop })
	if errors.Is(err, errStop) {
		return false, nil
	}
	return err == nil, err
}

// entitiesSQL selects the wanted ones among the entities in a range that have been alive since a snapshot.
var entitiesSQL = `SELECT 1 FROM entities WHERE id BETWEEN ?1 AND ?2 AND ` + sqlite.Wanted + `(id, 0)
	UNION ALL
	SELECT 1 FROM ecs_snapshots AS _snapshot CROSS JOIN ` + ddl.EntityHistory().Name + ` AS _row
	WHERE _snapshot.id >= ?3 AND _row.snapshot = _snapshot.id AND _row.id BETWEEN ?1 AND ?2
		AND present AND ` + sqlite.Wanted + `(_row.id, 0)`

// A keySet is a set of the keys in a range of ids. For a component's keys in a narrow range it needs no hashing.
type keySet struct {
	len    int64
	first  int64
	narrow []bool // by the distance from first
	wide   map[ddl.Key]struct{}
}

func newKeySet(first, last int64, edges bool) keySet {
	const widestNarrow = 1 << 14
	if edges || last-first >= widestNarrow {
		return keySet{wide: map[ddl.Key]struct{}{}}
	}
	return keySet{first: first, narrow: make([]bool, max(0, last-first+1))}
}

func (s *keySet) has(k ddl.Key) bool {
	if s.wide != nil {
		_, found := s.wide[k]
		return found
	}
	at := uint64(k[0] - s.first)
	return at < uint64(len(s.narrow)) && s.narrow[at]
}

// add puts in a key that the set lacks.
func (s *keySet) add(k ddl.Key) {
	s.len++
	if s.wide != nil {
		s.wide[k] = struct{}{}
	} else if at := uint64(k[0] - s.first); at < uint64(len(s.narrow)) { // a damaged file's key may be anything
		s.narrow[at] = true
	}
}
