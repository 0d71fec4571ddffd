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
func age(t turn) {
	for chunk := range bellies.Chunks(t.tx) {
		all := chunk.Get()
		for i := range all {
			all[i].Lasts--
		}
	}

	grown := query.New(query.With(child, 0), query.Compare(villager, 0, "born", query.LessOrEqual, t.now-childhood))
	batch.For(grown).Remove(child).Submit(t.tx)

	dying := query.New(query.AnyOf(
		query.Compare(villager, 0, "dies", query.LessOrEqual, t.now),
		query.Compare(belly, 0, "lasts", query.LessOrEqual, 0),
	))
	batch.For(dying).Despawn().Submit(t.tx)
}

// settle makes a villager, who starts as a child, at home.
func settle(t turn, home store.Entity, born int) store.Entity {
	first := errandTo(t, home)
	return t.tx.Spawn(
		villager.Of(Villager{Born: born, Dies: born + t.between(shortestLife, longestLife)}),
		child.Of(tag{}),
		belly.Of(Belly{fullBelly}),
		position.Of(first.At),
		errand.Of(first),
		belongsTo.To(home, tag{}),
	)
}
