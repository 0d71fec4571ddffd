package jsonl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type Health struct {
	HP int32 `ecs:"hp,default=100"`
}

var (
	game   = schema.New()
	health = store.Define[Health](game, "health")
)

// play runs f in an Update of a new world in memory.
func play(f func(*store.Tx) error) {
	ctx := context.Background()
	w, err := store.Open(ctx, "", game)
	if err == nil {
		err = errors.Join(w.Update(ctx, f), w.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleImport() {
	play(func(tx *store.Tx) error {
		fixture := strings.NewReader(`{"name":"ada","components":{"health":{}}}`)
		result, err := jsonl.Import(tx, fixture)
		if err != nil {
			return err
		}
		fmt.Println(health.Get(tx, result.Created[0]))
		return nil
	})
	// Output: {100} true
}

func ExampleExport() {
	play(func(tx *store.Tx) error {
		tx.Spawn(store.Named("ada"), health.Of(Health{7}))
		return jsonl.Export(tx, os.Stdout)
	})
	// Output:
	// {"sqlecs":1,"next":2}
	// {"component":"health","fields":[{"name":"hp","type":"int32","default":100}]}
	// {"entity":1,"name":"ada","components":{"health":{"hp":7}}}
}

func ExampleOnly() {
	play(func(tx *store.Tx) error {
		tx.Spawn(health.Of(Health{7}))
		traveller := tx.Spawn(health.Of(Health{9}))
		return jsonl.Export(tx, os.Stdout, jsonl.Only(traveller))
	})
	// Output:
	// {"sqlecs":1,"next":3}
	// {"component":"health","fields":[{"name":"hp","type":"int32","default":100}]}
	// {"entity":2,"components":{"health":{"hp":9}}}
}

func ExampleAppend() {
	const prefab = `
		{"relation":"aboard","tree":true}
		{"entity":1,"components":{"health":{"hp":500}}}
		{"entity":2,"components":{"health":{}},"relations":{"aboard":[{"to":1}]}}`
	play(func(tx *store.Tx) error {
		for range 2 {
			result, err := jsonl.Import(tx, strings.NewReader(prefab), jsonl.Append())
			if err != nil {
				return err
			}
			fmt.Println("ship and sailor:", result.Created)
		}
		return nil
	})
	// Output:
	// ship and sailor: [1 2]
	// ship and sailor: [3 4]
}

func ExampleReplace() {
	const mod = `{"name":"ada","components":{"health":{"hp":250}}}`
	play(func(tx *store.Tx) error {
		ada := tx.Spawn(store.Named("ada"), health.Of(Health{7}))
		_, err := jsonl.Import(tx, strings.NewReader(mod))
		fmt.Println(errors.Is(err, jsonl.ErrConflict))

		_, err = jsonl.Import(tx, strings.NewReader(mod), jsonl.Replace())
		fmt.Println(health.Get(tx, ada))
		return err
	})
	// Output:
	// true
	// {250} true
}

func ExampleKeep() {
	const crew = `
		{"name":"ada","components":{"health":{}}}
		{"name":"bram","components":{"health":{}}}`
	play(func(tx *store.Tx) error {
		tx.Spawn(store.Named("ada"), health.Of(Health{7}))
		result, err := jsonl.Import(tx, strings.NewReader(crew), jsonl.Keep())
		fmt.Println(result.Added, "added,", result.Left, "left")
		return err
	})
	// Output: 1 added, 1 left
}
