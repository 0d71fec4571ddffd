package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saves")
	check(err)
	defer os.RemoveAll(dir)

	for range 2 { // two runs of a program
		w, err := store.Open(ctx, filepath.Join(dir, "world.db"), game)
		check(err)
		check(w.Update(ctx, func(tx *store.Tx) error {
			clock.Edit(tx, func(c *Clock) { c.Day++ })
			return nil
		}))
		check(w.View(ctx, func(tx *store.Tx) error {
			fmt.Println("day", clock.Get(tx).Day)
			return nil
		}))
		check(w.Close())
	}
	// Output:
	// day 1
	// day 2
}

func ExampleWriteBehind() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saves")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "world.db")

	w, err := store.Open(ctx, path, game, store.WriteBehind(time.Second), store.CacheLimit(256<<20))
	check(err)
	defer w.Close()
	for day := range 100 {
		check(w.Update(ctx, func(tx *store.Tx) error {
			clock.Set(tx, Clock{day})
			return nil
		}))
	}
	check(w.Sync(ctx))
	fmt.Println("unsaved:", w.Stats().Unsaved)
	// Output: unsaved: 0
}

func ExampleWorld_Backup() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saves")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "copy.db")

	w, err := store.Open(ctx, "", game)
	check(err)
	defer w.Close()
	check(w.Backup(ctx, path))

	saved, err := store.Open(ctx, path, game, store.ReadOnly())
	check(err)
	defer saved.Close()
	fmt.Println("problems:", saved.Check(ctx))
	// Output: problems: <nil>
}

func ExampleMigration() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saves")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "world.db")

	old, err := store.Open(ctx, path, nil)
	check(err)
	check(old.Update(ctx, func(tx *store.Tx) error {
		tx.Spawn(store.DefineIn[int32](tx, "life").Of(7))
		return nil
	}))
	check(old.Close())

	w, err := store.Open(ctx, path, game, store.Migration(1, func(tx *store.Tx) error {
		tx.Rename("life.value", "hp")
		tx.Rename("life", "health")
		return nil
	}))
	check(err)
	defer w.Close()
	check(w.View(ctx, func(tx *store.Tx) error {
		fmt.Println(health.Get(tx, 1))
		return nil
	}))
	// Output: {7} true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
