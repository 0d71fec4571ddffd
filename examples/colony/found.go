package main

import (
	"math"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/store"
)

const fewestVillagers = 200

// foundColony makes a new colony: one village with the others around it. It leaves a living colony alone.
func foundColony(tx *store.Tx, population int) error {
	if villages.Count(tx) > 0 {
		return nil
	}
	for _, name := range []string{"berries", "honey", "mushrooms", "nuts"} {
		tx.Spawn(store.Named(name), food.Of(tag{}))
	}
	random.Set(tx, *rand.NewPCG(1, 2))
	runSystems(tx, func(f frame) {
		names := []string{"midgarth", "ashby", "birchwick", "cressing", "dunmere", "elmstead", "fernhollow"}
		for i, name := range names {
			var at Position
			if i > 0 {
				at = at.towards((float64(i)+0.3*f.rand.Float64())*math.Pi/3, float64(f.between(300, 380)))
				at.X *= 1.3
			}
			foundVillage(f, name, at, (population+i)/len(names))
		}
	})
	tx.Cursor(censusCursor) // the founders were not born here
	return nil
}

func foundVillage(f frame, name string, at Position, beds int) {
	home := f.tx.Spawn(store.Named(name), position.Of(at), village.Of(Village{Beds: beds}))
	for _, kind := range foods.Entities(f.tx) {
		give(f.tx, home, kind, beds)
	}
	for range grovesPerVillage {
		spawnGrove(f, home)
	}
	for range beds {
		founder := spawnVillager(f, home, f.now-f.between(0, shortestLife))
		errand.Edit(f.tx, founder, func(e *Errand) { e.Stay = f.between(1, 150) }) // or all would set out at once
	}
}
