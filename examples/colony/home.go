package main

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const (
	portionLasts = 40  // ticks
	fullBelly    = 800 // ticks
	storePerBed  = 6   // portions of each kind; any more spoils
)

var residents = query.New(query.With(villager, 0), query.Related(belongsTo, 0, 1))

// comeHome has each villager who is done at home unload, eat, perhaps have a child, and set out again.
func comeHome(f frame) {
	for e, row := range finished.All(f.tx) {
		home := row.Entity(1)
		unload(f.tx, e, home)
		eat(f, e, home)

		next := f.pick(grovesOf.Pin(1, home).Entities(f.tx))
		switch {
		case child.Has(f.tx, e) || next == 0:
			next = home
		case single(f.tx, e):
			if f.rand.IntN(2) == 0 {
				next = neighbour(f, home)
			}
		case f.rand.IntN(4) == 0 && canRaiseChild(f.tx, home):
			childOf.Set(f.tx, spawnVillager(f, home, f.now), e, tag{})
		}
		errand.Set(f.tx, e, errandTo(f, next))
	}
}

func unload(tx *store.Tx, e, home store.Entity) {
	v, _ := village.Get(tx, home)
	for _, kind := range holds.Targets(tx, e) {
		stack, _ := holds.Get(tx, home, kind)
		give(tx, home, kind, min(take(tx, e, kind, basket), storePerBed*v.Beds-stack.Amount))
	}
}

// eat fills a villager's belly from a village's store, as far as that goes.
func eat(f frame, e, place store.Entity) {
	belly.Edit(f.tx, e, func(b *Belly) {
		for _, kind := range holds.Targets(f.tx, place) {
			if wanted := (fullBelly - b.Lasts) / portionLasts; wanted > 0 {
				b.Lasts += take(f.tx, place, kind, wanted) * portionLasts
			}
		}
	})
}

// canRaiseChild holds births back in a crowded or a hungry village, which is what keeps the population steady.
func canRaiseChild(tx *store.Tx, home store.Entity) bool {
	v, _ := village.Get(tx, home)
	return stored(tx, stores.Pin(0, home)) > v.Beds && freeBeds(tx, home) > 0
}

func freeBeds(tx *store.Tx, home store.Entity) int {
	v, _ := village.Get(tx, home)
	return v.Beds - residents.Pin(1, home).Count(tx)
}
