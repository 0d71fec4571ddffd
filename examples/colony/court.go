package main

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var singles = query.New(query.With(villager, 0), query.Without(child, 0), query.Unrelated(married, 0, query.Any),
	query.Related(belongsTo, 0, 1))

// court ends each visit to another village, now and then with a wedding. The couple live where there is more room.
func court(t turn) {
	for visitor, row := range finished.All(t.tx) {
		place := row.Get().Place
		home := row.Entity(1)
		if place == home {
			continue
		}
		if single(t.tx, visitor) && t.dice.IntN(2) == 0 {
			if match := t.pick(singles.Pin(1, place).Entities(t.tx)); match != 0 {
				if freeBeds(t.tx, place) > freeBeds(t.tx, home) {
					home = place
				}
				married.Set(t.tx, visitor, match, tag{})
				belongsTo.Set(t.tx, visitor, home, tag{}) // in a tree, a new parent replaces the old
				belongsTo.Set(t.tx, match, home, tag{})
			}
		}
		eat(t, visitor, place)
		errand.Set(t.tx, visitor, errandTo(t, home))
	}
}

func single(tx *store.Tx, e store.Entity) bool { return len(married.Targets(tx, e)) == 0 }

// neighbour returns a random village within a day's walk of home, which may be home itself.
func neighbour(t turn, home store.Entity) store.Entity {
	const daysWalk = 520
	place := t.pick(villages.Entities(t.tx))
	from, _ := position.Get(t.tx, home)
	if to, _ := position.Get(t.tx, place); from.distance(to) > daysWalk {
		return home
	}
	return place
}
