package main

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// monsterSpeed is the longest step of a monster, along each axis.
const monsterSpeed = 2

var monsters = query.New(query.With(health, 0))

// openPrefabs makes a world in memory with one monster of each kind. It is a world of its own, so the game's queries
// never meet a prefab. It could as well be a file that was imported from sheets.
func openPrefabs(ctx context.Context) (*store.World, error) {
	w, err := store.Open(ctx, "", types)
	if err != nil {
		return nil, err
	}
	err = w.Update(ctx, func(tx *store.Tx) error {
		equip := func(carrier store.Entity, kind string, worth int) store.Entity {
			return tx.Spawn(item.Of(Item{kind, worth}), carriedBy.To(carrier, tag{}))
		}
		goblin := tx.Spawn(store.Named("goblin"), health.Of(Health{Points: 5}))
		equip(goblin, "dagger", 2)

		orc := tx.Spawn(store.Named("orc"), health.Of(Health{Points: 10}))
		equip(orc, "axe", 5)
		equip(orc, "shield", 4)

		troll := tx.Spawn(store.Named("troll"), health.Of(Health{Points: 20}))
		club := equip(troll, "club", 8)
		equip(club, "ruby", 30)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// spawnMonsters copies random prefabs, with all that they carry, until the arena has its population.
func spawnMonsters(tx, prefabs *store.Tx, population int) {
	kinds := monsters.Entities(prefabs)
	random.Edit(tx, func(source *rand.PCG) {
		r := rand.New(source)
		for range population - monsters.Count(tx) {
			kind := kinds[r.IntN(len(kinds))]
			at := Vec{}.scatter(r, wall)
			step := Vec{}.scatter(r, monsterSpeed)
			tx.Copy(prefabs, kind, body.Of(Body{at, monsterLook}), velocity.Of(step))
		}
	})
}
