package store_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	Position struct{ X, Y float64 }
	Health   struct {
		HP int32 `ecs:"hp,default=100,index"`
	}
	Clock struct{ Day int }
)

var (
	game = schema.New()

	position = store.Define[Position](game, "position")
	health   = store.Define[Health](game, "health", schema.Tracked)
	clock    = store.DefineResource[Clock](game, "clock")
)

func ExampleComponent() {
	update(game, func(tx *store.Tx) {
		e := tx.Spawn()
		health.Set(tx, e, health.Default())
		health.Edit(tx, e, func(h *Health) { h.HP -= 30 })
		fmt.Println(health.Get(tx, e))
		fmt.Println(health.Remove(tx, e), health.Has(tx, e))
	})
	// Output:
	// {70} true
	// true false
}

func ExampleComponent_Find() {
	update(game, func(tx *store.Tx) {
		for _, hp := range []int32{0, 50, 0} {
			tx.Spawn(health.Of(Health{hp}))
		}
		fmt.Println(health.Find(tx, "hp", 0))
	})
	// Output: [1 3]
}

func ExampleComponent_Removed() {
	update(game, func(tx *store.Tx) {
		e := tx.Spawn(health.Of(Health{}))
		mark := tx.Mark()
		tx.Despawn(e)
		fmt.Println(health.Removed(tx, mark))
	})
	// Output: [1]
}

func ExampleResource() {
	update(game, func(tx *store.Tx) {
		clock.Edit(tx, func(c *Clock) { c.Day++ })
		fmt.Println("day", clock.Get(tx).Day)
	})
	// Output: day 1
}

func ExampleTx_Spawn() {
	update(game, func(tx *store.Tx) {
		ship := tx.Spawn(store.Named("ship"), position.Of(Position{1, 2}))
		fmt.Println(tx.Lookup("ship"))
		tx.Despawn(ship)
		fmt.Println(tx.Alive(ship))
	})
	// Output:
	// 1 true
	// false
}

func ExampleTx_Clone() {
	update(game, func(tx *store.Tx) {
		prefab := tx.Spawn(position.Of(Position{}), health.Of(Health{12}))
		goblin := tx.Clone(prefab, position.Of(Position{5, 5}))
		for _, c := range tx.Components(goblin) {
			record, _ := c.Get(tx, goblin)
			fmt.Println(c.Type().Name, record)
		}
	})
	// Output:
	// health map[hp:12]
	// position map[x:5 y:5]
}

func ExampleTx_Try() {
	update(game, func(tx *store.Tx) {
		err := tx.Try(func() error {
			clock.Set(tx, Clock{Day: 9})
			health.Set(tx, 42, Health{})
			return nil
		})
		fmt.Println(err)
		fmt.Println(errors.Is(err, store.ErrNoEntity), clock.Get(tx).Day)
	})
	// Output:
	// set component "health" of entity 42: there is no entity 42
	// true 0
}

func ExampleTx_OnCommit() {
	update(game, func(tx *store.Tx) {
		tx.OnCommit(func() { fmt.Println("saved") })
		fmt.Println("not yet")
	})
	// Output:
	// not yet
	// saved
}

func ExampleTx_Cursor() {
	moved := query.New(query.Changed(position, 0))
	update(game, func(tx *store.Tx) {
		tx.Spawn(position.Of(Position{}))
		tx.Spawn(position.Of(Position{}))
		fmt.Println(moved.Since(tx.Cursor("network")).Entities(tx))

		position.Set(tx, 2, Position{X: 1})
		fmt.Println(moved.Since(tx.Cursor("network")).Entities(tx))
	})
	// Output:
	// [1 2]
	// [2]
}

func ExampleTx_SQL() {
	update(game, func(tx *store.Tx) {
		tx.Spawn(health.Of(Health{10}))
		tx.Spawn(health.Of(Health{20}))
		var mean float64
		err := tx.SQL().GetContext(context.Background(), &mean, "SELECT avg(hp) FROM health")
		fmt.Println(mean, err)
	})
	// Output: 15 <nil>
}

func ExampleTx_DefineComponent() {
	update(nil, func(tx *store.Tx) {
		mana := tx.DefineComponent("mana",
			schema.Field{Name: "points", Type: schema.Int64},
			schema.Field{Name: "school", Type: schema.String, Default: "fire"})
		wizard := tx.Spawn(mana.Of(store.Record{"points": 5}))
		fmt.Println(mana.Get(tx, wizard))
	})
	// Output: map[points:5 school:fire] true
}

func ExampleDefineIn() {
	update(nil, func(tx *store.Tx) {
		e := tx.Spawn()
		for i, name := range []string{"home", "goal"} {
			store.DefineIn[Position](tx, name).Set(tx, e, Position{X: float64(i)})
		}
		fmt.Println(tx.Component("goal").Get(tx, e))
	})
	// Output: map[x:1 y:0] true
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
