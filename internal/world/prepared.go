package world

import "slices"

// A query that is asked about one entity at a time cannot afford to freeze the world and look up its types for each.
// So it is prepared once, on a Frozen that is not frozen at all but shares the transaction's list of tables. It sees
// every write for as long as that list stays the transaction's own, and is prepared anew after that.

const mostPrepared = 16

type prepared struct {
	key, query any
	live       *Frozen
	tables     []*Table // that it reads
}

// Prepared returns the query that was prepared under a key, or nil if there is none or it no longer sees the live world.
func (tx *Tx) Prepared(key any) any {
	if tx.err != nil {
		return nil
	}
	for i := range tx.prepared {
		p := &tx.prepared[i]
		if p.key != key {
			continue
		}
		for _, t := range p.tables {
			if tx.held&t.mask != 0 {
				tx.settle()
			}
			if int(t.slot) >= len(tx.tables) || tx.tables[t.slot].Table != t {
				return nil
			}
		}
		if &tx.tables[0] != &p.live.tables[0] {
			return nil
		}
		return p.query
	}
	return nil
}

// Prepare calls bind with a reader of the live world, and keeps the query that it returns under a key. Bind also returns
// the tables that the query reads. After a failure, the result is nil.
func (tx *Tx) Prepare(key any, bind func(live *Frozen) (query any, tables []*Table)) any {
	tx.settle()
	if tx.Err() != nil {
		return nil
	}
	p := prepared{key: key, live: &Frozen{state: tx.state, tx: tx}}
	p.query, p.tables = bind(p.live)
	if tx.Failed() {
		return nil
	}
	i := slices.IndexFunc(tx.prepared, func(old prepared) bool { return old.key == key })
	switch {
	case i < 0 && len(tx.prepared) < mostPrepared:
		tx.prepared = append(tx.prepared, p)
		return p.query
	case i < 0:
		i = mostPrepared - 1
	}
	tx.prepared[i].live.grids.release()
	tx.prepared[i] = p
	return p.query
}

// Writes returns a number that changes whenever the transaction writes, or undoes a write.
func (tx *Tx) Writes() int64 { return tx.writes }

// Mutable reports whether the live world may change while the transaction runs.
func (tx *Tx) Mutable() bool { return tx.writable }

// releaseSearches lets go of the grids, the results and the prepared queries that the transaction has kept.
func (tx *Tx) releaseSearches() {
	tx.grids.release()
	for _, s := range tx.frozen {
		s.grids.release()
	}
	for _, p := range tx.prepared {
		p.live.grids.release()
	}
	tx.neighbourhoods = nil
	tx.prepared = nil
}
