package query_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	Vec    struct{ X, Y float64 }
	Health struct{ HP int }
	Tag    struct{}
)

var (
	game = schema.New()

	position = store.Define[Vec](game, "position")
	velocity = store.Define[Vec](game, "velocity")
	health   = store.Define[Health](game, "health")
	frozen   = store.Define[Tag](game, "frozen")
	childOf  = relations.Define[Tag](game, "child_of", schema.Tree)
	attacks  = relations.Define[int](game, "attacks")
)

func Example() {
	movers := query.New2(query.Mut(position), query.Read(velocity)).Where(query.Without(frozen, 0))
	inFleet(func(tx *store.Tx) {
		for e, row := range movers.All(tx) {
			p, v := row.Get()
			p.X, p.Y = p.X+v.X, p.Y+v.Y
			fmt.Println(tx.Name(e), *p)
		}
	})
	// Output: ship {11 2}
}

func ExampleQuery2_Chunks() {
	movers := query.New2(query.Mut(position), query.Read(velocity))
	inFleet(func(tx *store.Tx) {
		for chunk := range movers.Chunks(tx) {
			ps, vs := chunk.Get()
			for i := range ps {
				ps[i].X += vs[i].X
			}
			fmt.Println(chunk.Entities(), ps)
		}
	})
	// Output: [1 4] [{11 0} {5 0}]
}

func ExampleOpt() {
	inFleet(func(tx *store.Tx) {
		for e, row := range query.New2(query.Read(velocity), query.Opt(health)).All(tx) {
			_, h := row.Get()
			fmt.Println(tx.Name(e), h)
		}
	})
	// Output:
	// ship &{30}
	// comet <nil>
}

func ExampleCompare() {
	weak := query.New(query.Compare(health, 0, "hp", query.Less, 10))
	inFleet(func(tx *store.Tx) { fmt.Println(weak.Count(tx), weak.Entities(tx)) })
	// Output: 1 [2]
}

func ExampleSpace_Within() {
	space := query.NewSpace(position)
	inFleet(func(tx *store.Tx) {
		for e, p := range space.Within(tx, Vec{10, 3}, 5) {
			fmt.Println(tx.Name(e), *p)
		}
	})
	// Output: ship {10 0}
}

func ExampleSpace_Near() {
	pairs := query.New(query.NewSpace(position).Near(0, 1, 1), query.CompareTargets(0, query.Less, 1))
	inFleet(func(tx *store.Tx) {
		for e, row := range pairs.All(tx) {
			fmt.Println(tx.Name(e), tx.Name(row.Entity(1)))
		}
	})
	// Output:
	// turret barrel
	// barrel comet
}

func ExampleTerm_Nearest() {
	// Each part of the ship takes its velocity from the nearest ancestor that has one.
	carried := query.New1(query.Read(velocity).At(1)).Where(query.Path(childOf, 0, 1).Nearest(velocity))
	inFleet(func(tx *store.Tx) {
		for e, row := range carried.All(tx) {
			fmt.Println(tx.Name(e), *row.Get())
		}
	})
	// Output:
	// turret {1 2}
	// barrel {1 2}
}

func ExampleNotExists() {
	// Who has health, and no child that is nearly dead?
	sound := query.New(query.With(health, 0),
		query.NotExists(query.Related(childOf, 1, 0), query.Compare(health, 1, "hp", query.Less, 10)))
	inFleet(func(tx *store.Tx) { fmt.Println(sound.Entities(tx)) })
	// Output: [2]
}

func ExampleAnyOf() {
	q := query.New(query.AnyOf(query.With(frozen, 0), query.With(health, 0)))
	inFleet(func(tx *store.Tx) { fmt.Println(q.Entities(tx)) })
	// Output: [1 2 4]
}

func ExampleRelated() {
	wounds := query.New2(query.Read(attacks).At(0, 1), query.Mut(health).At(1))
	inFleet(func(tx *store.Tx) {
		for attacker, row := range wounds.All(tx) {
			damage, victim := row.Get()
			victim.HP -= *damage
			fmt.Println(tx.Name(attacker), "leaves", tx.Name(row.Entity(1)), "with", victim.HP)
		}
		fmt.Println("peaceful:", query.New(query.Unrelated(attacks, 0, query.Any)).Entities(tx))
	})
	// Output:
	// comet leaves ship with 23
	// peaceful: [1 2 3]
}

func ExampleTerm_Down() {
	place := query.New2(query.Mut(position).At(0), query.Read(position).At(1)).
		Where(query.Related(childOf, 0, 1).Down())
	inFleet(func(tx *store.Tx) {
		for e, row := range place.All(tx) {
			own, parent := row.Get()
			own.X += parent.X
			fmt.Println(tx.Name(e), own.X)
		}
	})
	// Output:
	// turret 12
	// barrel 13
}

func ExamplePath() {
	aboard := query.New(query.Path(childOf, 0, query.Named("ship")))
	inFleet(func(tx *store.Tx) { fmt.Println(aboard.Entities(tx)) })
	// Output: [2 3]
}

func ExampleQuery_Pin() {
	children := query.New(query.Related(childOf, 0, 1))
	inFleet(func(tx *store.Tx) {
		ship, _ := tx.Lookup("ship")
		fmt.Println(children.Pin(1, ship).Entities(tx))
	})
	// Output: [2]
}

func ExampleChanged() {
	hurt := query.New(query.Changed(health, 0))
	inFleet(func(tx *store.Tx) {
		mark := tx.Mark()
		health.Set(tx, 1, Health{30}) // as it was
		health.Set(tx, 2, Health{1})
		fmt.Println(hurt.Since(mark).Entities(tx))
	})
	// Output: [2]
}

func ExampleParse() {
	inFleet(func(tx *store.Tx) {
		terms, err := query.Parse(tx.Schema(), "health.hp < 10, position")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(terms)
		for e, row := range query.New(terms...).All(tx) {
			fmt.Println(tx.Name(e), row.Record(0), row.Record(1))
			row.Set(0, store.Record{"hp": 10})
		}
	})
	// Output:
	// health(0).hp < 10, position(0)
	// turret map[hp:5] map[x:2 y:0]
}

func ExampleEngine() {
	roots := query.New(query.Unrelated(childOf, 0, query.Any))
	inFleet(func(tx *store.Tx) {
		fmt.Println(roots.Using(query.Cache).Entities(tx), roots.Using(query.SQL).Entities(tx))

		var ids []store.Entity
		err := tx.SQL().SelectContext(context.Background(), &ids, roots.SQL(tx))
		fmt.Println(ids, err)
	})
	// Output:
	// [1 4] [1 4]
	// [1 4] <nil>
}

// inFleet runs f in a new world in memory, which has a ship with a turret and its barrel, and a comet.
func inFleet(f func(*store.Tx)) {
	w, err := store.Open(context.Background(), "", game)
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	err = w.Update(context.Background(), func(tx *store.Tx) error {
		ship := tx.Spawn(store.Named("ship"), position.Of(Vec{X: 10}), velocity.Of(Vec{1, 2}), health.Of(Health{30}))
		turret := tx.Spawn(store.Named("turret"), position.Of(Vec{X: 2}), health.Of(Health{5}), childOf.To(ship, Tag{}))
		tx.Spawn(store.Named("barrel"), position.Of(Vec{X: 1}), childOf.To(turret, Tag{}))
		tx.Spawn(store.Named("comet"), position.Of(Vec{}), velocity.Of(Vec{X: 5}), frozen.Of(Tag{}),
			attacks.To(ship, 7))
		f(tx)
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
}
