package schema_test

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func Example() {
	type Player struct {
		Email  string `ecs:",unique,was=mail"`
		MaxHP  int32  `ecs:",default=100"`
		Home   struct{ X, Y float64 }
		Titles []string
		Socket chan []byte `ecs:"-"`
	}
	player := store.Define[Player](schema.New(), "player")
	for _, f := range player.Type().Fields {
		fmt.Println(f.Name, f.Type)
	}
	// Output:
	// email string
	// max_hp int32
	// home_x float64
	// home_y float64
	// titles json
}

func ExampleField() {
	s := schema.New()
	mana := store.Define[store.Record](s, "mana",
		schema.Field{Name: "points", Type: schema.Int64, Default: 10},
		schema.Field{Name: "source", Type: schema.Entity, Null: true})
	fmt.Println(mana.Default())
	// Output: map[points:10 source:<nil>]
}

func ExampleRule() {
	s := schema.New()
	onClick := store.Define[func()](s, "on_click", schema.Transient)
	update(s, func(tx *store.Tx) {
		button := tx.Spawn(onClick.Of(func() { fmt.Println("click") }))
		if f, ok := onClick.Get(tx, button); ok {
			f()
		}
	})
	// Output: click
}

func ExampleWas() {
	health := store.Define[int32](schema.New(), "health", schema.Was("life"))
	fmt.Println(health.Type(), "takes over", health.Type().Was)
	// Output: component "health" takes over [life]
}

func ExampleSchema_Err() {
	s := schema.New()
	store.Define[struct{ OnHit func() }](s, "trap")
	fmt.Println(s.Err())
	// Output: component "trap": field OnHit: a func() cannot be stored; tag it ecs:"-", or make the type Transient
}

func ExampleSchema_Types() {
	s := schema.New()
	store.Define[int32](s, "health")
	store.DefineResource[uint64](s, "seed")
	update(s, func(tx *store.Tx) {
		fmt.Println(tx.Schema().Types())
		fmt.Println(tx.Schema().Lookup("SEED"))
	})
	// Output:
	// [component "health" resource "seed"]
	// resource "seed" <nil>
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
