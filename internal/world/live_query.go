package world

import "slices"

// Live queries.
//
// A program may call Matches once for each of many entities. Freezing the world and planning the query for each call
// would cost far more than the answer. So the transaction keeps the plan, bound to a Frozen that is not really frozen:
// it shares the transaction's own array of tables, and so sees each write.
//
// That holds only until the transaction copies the array, as it does at the first write after a real freeze.
// LiveQuery checks for that before each use, and the query is then bound again.

const mostLiveQueries = 16

// A liveQuery is a query that is bound to the live world.
type liveQuery struct {
	key, query any
	live       *Frozen
	tables     []*Table // that it reads
}

// LiveQuery returns the query that was bound under a key, or nil if there is none or it no longer sees the live world.
func (tx *Tx) LiveQuery(key any) any {
	if tx.err != nil {
		return nil
	}
	for i := range tx.liveQueries {
		q := &tx.liveQueries[i]
		if q.key != key {
			continue
		}
		for _, t := range q.tables {
			if tx.drafted&t.mask != 0 {
				tx.settle()
			}
			if int(t.slot) >= len(tx.tables) || tx.tables[t.slot].Table != t {
				return nil
			}
		}
		if &tx.tables[0] != &q.live.tables[0] {
			return nil
		}
		return q.query
	}
	return nil
}

// BindLiveQuery calls bind with a reader of the live world, and keeps the query that it returns under a key. Bind also
// returns the tables that the query reads. After a failure, the result is nil.
func (tx *Tx) BindLiveQuery(key any, bind func(live *Frozen) (query any, tables []*Table)) any {
	tx.settle()
	if tx.Err() != nil {
		return nil
	}
	q := liveQuery{key: key, live: &Frozen{state: tx.state, tx: tx}}
	q.query, q.tables = bind(q.live)
	if tx.Failed() {
		return nil
	}
	i := slices.IndexFunc(tx.liveQueries, func(old liveQuery) bool { return old.key == key })
	switch {
	case i < 0 && len(tx.liveQueries) < mostLiveQueries:
		tx.liveQueries = append(tx.liveQueries, q)
		return q.query
	case i < 0:
		i = mostLiveQueries - 1
	}
	tx.liveQueries[i].live.grids.release()
	tx.liveQueries[i] = q
	return q.query
}

// Writes returns a number that changes whenever the transaction writes, or undoes a write.
func (tx *Tx) Writes() int64 { return tx.writes }

// Mutable reports whether the live world may change while the transaction runs.
func (tx *Tx) Mutable() bool { return tx.writable }

// releaseSearches lets go of the grids, the results and the live queries that the transaction has kept.
func (tx *Tx) releaseSearches() {
	tx.grids.release()
	for _, f := range tx.frozen {
		f.grids.release()
	}
	for _, q := range tx.liveQueries {
		q.live.grids.release()
	}
	tx.neighbourhoods = nil
	tx.liveQueries = nil
}
