package faulttest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// docs/durability.md and docs/migrations.md quote these examples.

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// firstVersion saves a world as the first version of a game does.
func firstVersion(ctx context.Context) (path string, remove func()) {
	dir, err := os.MkdirTemp("", "game")
	check(err)
	path = filepath.Join(dir, "world.db")

	type Hero struct {
		HP   int32
		Name string
	}
	game := schema.New()
	hero := store.Define[Hero](game, "hero")

	w, err := store.Open(ctx, path, game)
	check(err)
	check(w.Update(ctx, func(tx *store.Tx) error {
		tx.Spawn(hero.Of(Hero{300, "Ada Stone"}))
		return nil
	}))
	check(w.Close())
	return path, func() { check(os.RemoveAll(dir)) }
}

func Example_safeChanges() {
	ctx := context.Background()
	path, remove := firstVersion(ctx)
	defer remove()

	type Character struct {
		Life  float64 `ecs:",was=hp"`
		Name  string  `ecs:",unique"`
		Armor int     `ecs:",default=5"`
	}
	game := schema.New()
	character := store.Define[Character](game, "character", schema.Was("hero"))

	w, err := store.Open(ctx, path, game)
	check(err)
	check(w.View(ctx, func(tx *store.Tx) error {
		fmt.Println(character.Get(tx, 1))
		return nil
	}))
	check(w.Close())
	// Output: {300 Ada Stone 5} true
}

func Example_migration() {
	ctx := context.Background()
	path, remove := firstVersion(ctx)
	defer remove()

	type Hero struct {
		HP          int32
		First, Last string
	}
	game := schema.New()
	hero := store.Define[Hero](game, "hero")

	splitNames := store.Migration(1, func(tx *store.Tx) error {
		tx.Define(schema.Type{Name: "hero", Kind: schema.Component, Fields: []schema.Field{
			{Name: "first", Type: schema.String},
			{Name: "last", Type: schema.String},
		}})
		for _, row := range query.New1(query.Mut(tx.Component("hero"))).All(tx) {
			h := *row.Get()
			h["first"], h["last"], _ = strings.Cut(h["name"].(string), " ")
		}
		tx.Drop("hero.name")
		return nil
	})
	w, err := store.Open(ctx, path, game, splitNames)

	check(err)
	check(w.View(ctx, func(tx *store.Tx) error {
		h, _ := hero.Get(tx, 1)
		fmt.Printf("%+v\n", h)
		return nil
	}))
	check(w.Close())
	// Output: {HP:300 First:Ada Last:Stone}
}

func Example_refusal() {
	ctx := context.Background()
	path, remove := firstVersion(ctx)
	defer remove()

	game := schema.New()
	store.Define[struct{ HP int8 }](game, "hero")
	_, err := store.Open(ctx, path, game)
	if errors.Is(err, store.ErrMigration) {
		fmt.Println(strings.NewReplacer("open "+path+": ", "", "; ", ";\n").Replace(err.Error()))
	}
	// Output:
	// component "hero": field "hp" cannot change from int32 to int8: entity 1: 300 does not fit int8;
	// change the data first, in a Migration step or the shell
}

func Example_writeBehind() {
	ctx := context.Background()
	path, remove := firstVersion(ctx)
	defer remove()
	game := schema.New()
	gold := store.DefineResource[int](game, "gold")
	purchase := func(tx *store.Tx) error {
		gold.Set(tx, 100)
		return nil
	}

	w, err := store.Open(ctx, path, game, store.WriteBehind(time.Second))
	check(err)
	check(w.Update(ctx, purchase)) // memory has it
	check(w.Sync(ctx))             // the file has it
	check(w.Backup(ctx, path+".bak"))
	check(w.Close())

	w, err = store.Open(ctx, path+".bak", game, store.ReadOnly())
	check(err)
	check(w.View(ctx, func(tx *store.Tx) error {
		fmt.Println(gold.Get(tx))
		return nil
	}))
	check(w.Close())
	// Output: 100
}
