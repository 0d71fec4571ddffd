package main

import (
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/store"
)

// A turn is what a system works with. Systems keep nothing outside the world, so a run can stop after any tick.
type turn struct {
	tx   *store.Tx
	now  int
	dice *rand.Rand
}

// tick runs each system once. It is one transaction: the file never has half of it.
func tick(tx *store.Tx) error {
	clock.Edit(tx, func(c *Clock) { c.Tick++ })
	play(tx, grow, walk, forage, court, comeHome, age, takeCensus)
	return nil
}

// play runs systems with the world's own dice, which are saved and rolled back with everything else.
func play(tx *store.Tx, systems ...func(turn)) {
	random.Edit(tx, func(source *rand.PCG) {
		t := turn{tx, clock.Get(tx).Tick, rand.New(source)}
		for _, system := range systems {
			system(t)
		}
	})
}

// between returns a random number from low up to, but not including, high.
func (t turn) between(low, high int) int { return low + t.dice.IntN(high-low) }

// pick returns one of some entities, or 0 if there are none.
func (t turn) pick(among []store.Entity) store.Entity {
	if len(among) == 0 {
		return 0
	}
	return among[t.dice.IntN(len(among))]
}
