package store_test

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/store"
)

func ExampleObserve() {
	ctx := context.Background()
	w, err := store.Open(ctx, "", game, store.Observe(
		health.OnChange(func(tx *store.Tx, e store.Entity, _, now Health) {
			if now.HP <= 0 {
				tx.Despawn(e)
			}
		}),
		health.OnRemove(func(tx *store.Tx, e store.Entity, _ Health) {
			tx.OnCommit(func() { fmt.Println(e, "has died") })
		}),
	))
	check(err)
	defer w.Close()

	var orc store.Entity
	check(w.Update(ctx, func(tx *store.Tx) error {
		orc = tx.Spawn(health.Of(Health{10}))
		return nil
	}))
	check(w.Update(ctx, func(tx *store.Tx) error {
		health.Set(tx, orc, Health{0})
		return nil
	}))
	// Output: 1 has died
}
