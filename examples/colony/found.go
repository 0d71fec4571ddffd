package main

import (
	"math"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/store"
)

const fewestVillagers = 200

// found makes a new colony: one village with the others around it. It leaves a living colony alone.
func found(tx *store.Tx, population int) error {
	if villages.Count(tx) > 0 {
		return nil
	}
	for _, name := range []string{"berries", "honey", "mushrooms", "nuts"} {
		tx.Spawn(store.Named(name), food.Of(tag{}))
	}
	random.Set(tx, *rand.NewPCG(1, 2))
	play(tx, func(t turn) {
		names := []string{"midgarth", "ashby", "birchwick", "cressing", "dunmere", "elmstead", "fernhollow"}
		for i, name := range names {
			var at Position
			if i > 0 {
				at = at.towards((float64(i)+0.3*t.dice.Float64())*math.Pi/3, float64(t.between(300, 380)))
				at.X *= 1.3
			}
			foundVillage(t, name, at, (population+i)/len(names))
		}
	})
	tx.Cursor(censusCursor) // the founders were not born here
	return nil
}

func foundVillage(t turn, name string, at Position, beds int) {
	home := t.tx.Spawn(store.Named(name), position.Of(at), village.Of(Village{Beds: beds}))
	for _, kind := range foods.Entities(t.tx) {
		give(t.tx, home, kind, beds)
	}
	for range grovesPerVillage {
		sprout(t, home)
	}
	for range beds {
		founder := settle(t, home, t.now-t.between(0, shortestLife))
		errand.Edit(t.tx, founder, func(e *Errand) { e.Stay = t.between(1, 150) }) // or all would set out at once
	}
}
