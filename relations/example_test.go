package relations_test

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	Tag   struct{}
	Trust struct{ Level int }
)

var (
	game = schema.New()

	likes    = relations.Define[Trust](game, "likes", schema.Tracked)
	borders  = relations.Define[Tag](game, "borders", schema.Symmetric)
	childOf  = relations.Define[Tag](game, "child_of", schema.Tree, schema.Cascade)
	dockedAt = relations.Define[Tag](game, "docked_at", schema.Restrict)
)

func Example() {
	update(game, func(tx *store.Tx) {
		ann, bob := tx.Spawn(), tx.Spawn()
		likes.Set(tx, ann, bob, Trust{3})
		likes.Edit(tx, ann, bob, func(t *Trust) { t.Level++ })
		fmt.Println(likes.Get(tx, ann, bob))
		fmt.Println(likes.Has(tx, bob, ann))
		fmt.Println(likes.Targets(tx, ann), likes.Sources(tx, bob))
	})
	// Output:
	// {4} true
	// false
	// [2] [1]
}

func Example_tree() {
	update(game, func(tx *store.Tx) {
		ship := tx.Spawn()
		turret := tx.Spawn(childOf.To(ship, Tag{}))
		barrel := tx.Spawn(childOf.To(turret, Tag{}))
		fmt.Println(childOf.Parent(tx, turret))
		fmt.Println(childOf.Children(tx, ship), childOf.Ancestors(tx, barrel))

		tx.Despawn(ship) // and, by Cascade, all that lies under it
		fmt.Println(tx.Alive(barrel))
	})
	// Output:
	// 1 true
	// [2] [2 1]
	// false
}

func Example_symmetric() {
	update(game, func(tx *store.Tx) {
		north, south := tx.Spawn(), tx.Spawn()
		borders.Set(tx, north, south, Tag{})
		fmt.Println(borders.Has(tx, south, north))
	})
	// Output: true
}

func Example_restrict() {
	update(game, func(tx *store.Tx) {
		port := tx.Spawn()
		tx.Spawn(dockedAt.To(port, Tag{}))
		tx.Despawn(port)
	})
	// Output:
	// despawn entity 1: entity 2 points to it through relation "docked_at", which restricts; remove that edge first
}

func ExampleRelation_Reachable() {
	update(game, func(tx *store.Tx) {
		ann := tx.Spawn()
		bob := tx.Spawn(likes.To(ann, Trust{}))
		cy := tx.Spawn(likes.To(bob, Trust{}))
		fmt.Println(likes.Reachable(tx, cy))
	})
	// Output: [1 2]
}

func ExampleRelation_Removed() {
	update(game, func(tx *store.Tx) {
		ann := tx.Spawn()
		bob := tx.Spawn(likes.To(ann, Trust{}))
		mark := tx.Mark()
		likes.Remove(tx, bob, ann)
		fmt.Printf("%+v\n", likes.Removed(tx, mark))
	})
	// Output: [{From:2 To:1}]
}

func ExampleDefineIn() {
	update(nil, func(tx *store.Tx) {
		fears := relations.DefineIn[Trust](tx, "fears")
		fears.Set(tx, tx.Spawn(), tx.Spawn(), Trust{-5})
		fmt.Println(relations.Lookup(tx, "fears").Get(tx, 1, 2))
	})
	// Output: map[level:-5] true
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
