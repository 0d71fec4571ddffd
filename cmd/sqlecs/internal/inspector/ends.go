package inspector

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// An endList is the entities on one side of an entity's edges, in the order of their ids.
type endList interface {
	// page returns at most limit of them, after the first skip.
	page(skip, limit int64) ([]world.Entity, error)
	// countBelow returns how many of them have a lesser id.
	countBelow(id world.Entity) (int64, error)
}

func countEnds(list endList) (int64, error) { return list.countBelow(value.MaxEntity + 1) }

// listEnds returns the entities on one side of e. The present is read in SQL, because the cache would load all of an
// entity's edges at once, and there may be a million. A snapshot can only be read through the cache.
func listEnds(tx *world.Tx, past bool, t *world.Table, s side, e world.Entity) endList {
	switch {
	case !past:
		return selectedEnds{tx, selectEnds(names.Quote(t.Name), s, e)}
	case s == roots:
		return loadRoots(tx, t)
	case s == inward:
		return loadedEnds(tx.Sources(t, e, nil))
	}
	return loadedEnds(tx.Targets(t, e, nil))
}

// selectedEnds is an endList in the file.
type selectedEnds struct {
	tx  *world.Tx
	sql string // selects the ids, as a column named _id
}

func selectEnds(table string, s side, e world.Entity) string {
	switch s {
	case outward:
		return fmt.Sprintf("SELECT target AS _id FROM %s WHERE source = %d", table, e)
	case inward:
		return fmt.Sprintf("SELECT source AS _id FROM %s WHERE target = %d", table, e)
	case either:
		return selectEnds(table, inward, e) + " AND source < target UNION ALL " + selectEnds(table, outward, e)
	}
	return fmt.Sprintf("SELECT _id FROM (SELECT DISTINCT target AS _id FROM %[1]s) "+
		"WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE source = _id)", table)
}

func (l selectedEnds) page(skip, limit int64) (ids []world.Entity, err error) {
	sql := fmt.Sprintf("%s ORDER BY 1 LIMIT %d OFFSET %d", l.sql, limit, skip)
	err = eachRow(l.tx, sql, func(row *sqlite.Stmt) { ids = append(ids, world.Entity(row.Int(0))) })
	return ids, err
}

func (l selectedEnds) countBelow(id world.Entity) (n int64, err error) {
	sql := fmt.Sprintf("SELECT count(*) FROM (%s) WHERE _id < %d", l.sql, id)
	err = eachRow(l.tx, sql, func(row *sqlite.Stmt) { n = row.Int(0) })
	return n, err
}

// loadedEnds is an endList in memory. A failure to load it is left in the transaction.
type loadedEnds []world.Entity

func loadRoots(tx *world.Tx, tree *world.Table) (list loadedEnds) {
	state := tx.Freeze()
	if state == nil {
		return nil
	}
	defer state.Release()
	parents := state.ByTargets(tree)
	for e := range parents.Entities() {
		if _, isChild := tx.Parent(tree, e); !isChild {
			list = append(list, e)
		}
	}
	return list
}

func (l loadedEnds) page(skip, limit int64) ([]world.Entity, error) {
	n := int64(len(l))
	return l[min(skip, n):min(skip+limit, n)], nil
}

func (l loadedEnds) countBelow(id world.Entity) (int64, error) {
	n, _ := slices.BinarySearch(l, id)
	return int64(n), nil
}
