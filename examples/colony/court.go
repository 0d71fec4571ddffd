package main

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var singles = query.New(query.With(villager, 0), query.Without(child, 0), query.Unrelated(married, 0, query.Any),
	query.Related(belongsTo, 0, 1))

// court ends each visit to another village, now and then with a wedding. The couple live where there is more room.
func court(f frame) {
	for visitor, row := range finished.All(f.tx) {
		place := row.Get().Place
		home := row.Entity(1)
		if place == home {
			continue
		}
		if single(f.tx, visitor) && f.rand.IntN(2) == 0 {
			if match := f.pick(singles.Pin(1, place).Entities(f.tx)); match != 0 {
				if freeBeds(f.tx, place) > freeBeds(f.tx, home) {
					home = place
				}
				married.Set(f.tx, visitor, match, tag{})
				belongsTo.Set(f.tx, visitor, home, tag{}) // in a tree, a new parent replaces the old
				belongsTo.Set(f.tx, match, home, tag{})
			}
		}
		eat(f, visitor, place)
		errand.Set(f.tx, visitor, errandTo(f, home))
	}
}

func single(tx *store.Tx, e store.Entity) bool { return len(married.Targets(tx, e)) == 0 }

// neighbour returns a random village within a day's walk of home, which may be home itself.
func neighbour(f frame, home store.Entity) store.Entity {
	const daysWalk = 520
	place := f.pick(villages.Entities(f.tx))
	from, _ := position.Get(f.tx, home)
	if to, _ := position.Get(f.tx, place); from.distance(to) > daysWalk {
		return home
	}
	return place
}
