package main

import (
	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// In ticks.
const (
	childhood    = 300
	shortestLife = 2400
	longestLife  = 3600
)

var (
	villagers = query.New(query.With(villager, 0))
	bellies   = query.New1(query.Mut(belly))
)

// age makes everyone hungrier, children grow up, and the old and the starved die. Their edges go with them.
func age(f frame) {
	for chunk := range bellies.Chunks(f.tx) {
		all := chunk.Get()
		for i := range all {
			all[i].Lasts--
		}
	}

	grown := query.New(query.With(child, 0), query.Compare(villager, 0, "born", query.LessOrEqual, f.now-childhood))
	batch.For(grown).Remove(child).Submit(f.tx)

	dying := query.New(query.AnyOf(
		query.Compare(villager, 0, "dies", query.LessOrEqual, f.now),
		query.Compare(belly, 0, "lasts", query.LessOrEqual, 0),
	))
	batch.For(dying).Despawn().Submit(f.tx)
}

// spawnVillager makes a villager, who starts as a child, at home.
func spawnVillager(f frame, home store.Entity, born int) store.Entity {
	first := errandTo(f, home)
	return f.tx.Spawn(
		villager.Of(Villager{Born: born, Dies: born + f.between(shortestLife, longestLife)}),
		child.Of(tag{}),
		belly.Of(Belly{fullBelly}),
		position.Of(first.At),
		errand.Of(first),
		belongsTo.To(home, tag{}),
	)
}
