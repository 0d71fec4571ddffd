package main

import "github.com/sqlecs/sqlecs/query"

const censusCursor = "census"

var (
	newborn   = query.New(query.Added(villager, 0))
	newlyweds = query.New(query.Related(married, 0, 1).Added().Once())
)

// takeCensus counts what has changed since it last ran. No other system tells it anything, so it also counts a
// villager whom someone deletes in the sqlite3 shell. The cursor is saved with the tick: a restart misses nothing.
func takeCensus(f frame) {
	since := f.tx.Cursor(censusCursor)
	census.Edit(f.tx, func(c *Census) {
		c.Births += newborn.Since(since).Count(f.tx)
		c.Weddings += newlyweds.Since(since).Count(f.tx)
		c.Deaths += len(villager.Removed(f.tx, since))
	})
}
