package main

import (
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/store"
)

// A frame is what a system works with during one tick. Systems keep nothing outside the world, so a run can stop after
// any tick.
type frame struct {
	tx   *store.Tx
	now  int
	rand *rand.Rand
}

// tick runs each system once. It is one transaction: the file never has half of it.
func tick(tx *store.Tx) error {
	clock.Edit(tx, func(c *Clock) { c.Tick++ })
	runSystems(tx, grow, walk, forage, court, comeHome, age, takeCensus)
	return nil
}

// runSystems runs systems in order. Their random numbers come from a resource, which is saved and rolled back with
// everything else.
func runSystems(tx *store.Tx, systems ...func(frame)) {
	random.Edit(tx, func(source *rand.PCG) {
		f := frame{tx, clock.Get(tx).Tick, rand.New(source)}
		for _, system := range systems {
			system(f)
		}
	})
}

// between returns a random number from low up to, but not including, high.
func (f frame) between(low, high int) int { return low + f.rand.IntN(high-low) }

// pick returns one of some entities, or 0 if there are none.
func (f frame) pick(among []store.Entity) store.Entity {
	if len(among) == 0 {
		return 0
	}
	return among[f.rand.IntN(len(among))]
}
