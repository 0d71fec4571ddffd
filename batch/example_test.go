package batch_test

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	Tag    struct{}
	Health struct{ HP int }
)

var (
	game = schema.New()

	health  = store.Define[Health](game, "health")
	burning = store.Define[Tag](game, "burning")
	wet     = store.Define[Tag](game, "wet")
	hunts   = relations.Define[Tag](game, "hunts")
)

func Example() {
	dryFires := query.New(query.With(burning, 0), query.Without(wet, 0))
	rain := batch.For(dryFires).Remove(burning).Add(wet.Of(Tag{}))

	update(game, func(tx *store.Tx) {
		tx.Spawn(burning.Of(Tag{}))
		tx.Spawn(burning.Of(Tag{}))
		fmt.Println(rain.Submit(tx), "put out")
	})
	// Output: 2 put out
}

func ExampleBatch_OnAdd() {
	heal := batch.For(query.New()).Add(health.Of(Health{100}))
	update(game, func(tx *store.Tx) {
		e := tx.Spawn(health.Of(Health{5}))
		heal.OnAdd(batch.Preserve).Submit(tx)
		fmt.Println(health.Get(tx, e))
		heal.OnAdd(batch.Replace).Submit(tx)
		fmt.Println(health.Get(tx, e))
		heal.Submit(tx)
	})
	// Output:
	// {5} true
	// {100} true
	// add "health": the query does not exclude it; add !health, or use preserve or replace
}

func ExampleBatch_OnRemove() {
	update(game, func(tx *store.Tx) {
		e := tx.Spawn(wet.Of(Tag{}))
		batch.For(query.New()).OnRemove(batch.Allow).Remove(wet, burning).Submit(tx)
		fmt.Println(wet.Has(tx, e))
	})
	// Output: false
}

func ExampleBatch_Unrelate() {
	update(game, func(tx *store.Tx) {
		decoy, player := tx.Spawn(), tx.Spawn()
		wolf := tx.Spawn(hunts.To(player, Tag{}))

		pursuers := query.New(query.Related(hunts, 0, player), query.Unrelated(hunts, 0, decoy))
		batch.For(pursuers).Unrelate(hunts, player).Add(hunts.To(decoy, Tag{})).Submit(tx)
		fmt.Println(hunts.Targets(tx, wolf))

		batch.For(query.New(query.Related(hunts, 0, query.Any))).UnrelateAll(hunts).Submit(tx)
		fmt.Println(hunts.Targets(tx, wolf))
	})
	// Output:
	// [1]
	// []
}

func ExampleBatch_Target() {
	update(game, func(tx *store.Tx) {
		hare := tx.Spawn()
		fox := tx.Spawn(hunts.To(hare, Tag{}))
		batch.For(query.New(query.Related(hunts, 0, 1))).Target(1).Despawn().Submit(tx)
		fmt.Println(tx.Alive(fox), tx.Alive(hare))
	})
	// Output: true false
}

func ExampleBatch_Despawn() {
	dead := query.New(query.Compare(health, 0, "hp", query.Less, 1))
	update(game, func(tx *store.Tx) {
		tx.Spawn(health.Of(Health{0}))
		tx.Spawn(health.Of(Health{9}))
		batch.For(dead).Despawn().Submit(tx)
		fmt.Println(query.New().Entities(tx))
	})
	// Output: [2]
}

// update runs f in a new world in memory, and prints its failure, if any.
func update(s *schema.Schema, f func(*store.Tx)) {
	w, err := store.Open(context.Background(), "", s)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer w.Close()
	if err := w.Update(context.Background(), func(tx *store.Tx) error { f(tx); return nil }); err != nil {
		fmt.Println(err)
	}
}
