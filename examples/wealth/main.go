// Wealth is the smallest simulation on a sqlecs world. Agents give coins to each other at random, and inequality grows.
// Each run continues the last, and then tries larger gifts in forks of the world.
//
//	go run ./examples/wealth
//	sqlecs history wealth.db --resource census
//
// model.go has the model, and this file runs it. docs/simulations.md explains both.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

func main() {
	path := flag.String("world", "wealth.db", "the `file` to make or continue")
	seed := flag.Uint64("seed", 1, "the seed of a new world")
	steps := flag.Int("steps", 300, "how many steps to run")
	flag.Parse()
	if err := run(context.Background(), *path, *seed, *steps, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, seed uint64, steps int, out io.Writer) (err error) {
	w, err := store.Open(ctx, path, model, store.WriteBehind(time.Second))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	err = w.Update(ctx, func(tx *store.Tx) error {
		populate(tx, seed)
		return nil
	})
	if err != nil {
		return err
	}
	for range steps {
		if err := w.Update(ctx, stepAndRecord); err != nil {
			return err
		}
	}
	return sweep(ctx, w, []int{1, 4, 16}, out)
}

// stepAndRecord is a step that stores a snapshot now and then.
func stepAndRecord(tx *store.Tx) error {
	step(tx)
	if n := census.Get(tx).Step; n%100 == 0 {
		tx.SaveSnapshot(fmt.Sprint("step-", n))
	}
	return nil
}

// sweep runs a trial from the present for each size of gift, all at once.
func sweep(ctx context.Context, w *store.World, gifts []int, out io.Writer) error {
	start, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer start.Close()

	results := make([]Census, len(gifts))
	errs := make([]error, len(gifts))
	var trials sync.WaitGroup
	for i, gift := range gifts {
		trials.Go(func() { results[i], errs[i] = trial(ctx, start, Rules{Gift: gift}) })
	}
	trials.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for i, result := range results {
		fmt.Fprintf(out, "with gifts of %d, the Gini coefficient at step %d is %.2f\n", gifts[i], result.Step, result.Gini)
	}
	return nil
}

// trial runs 50 steps under other rules, in a fork in memory.
func trial(ctx context.Context, start *store.Snapshot, changed Rules) (result Census, err error) {
	fork, err := start.Fork(ctx, "")
	if err != nil {
		return result, err
	}
	defer fork.Close()
	err = fork.Update(ctx, func(tx *store.Tx) error {
		rules.Set(tx, changed)
		for range 50 {
			step(tx)
		}
		result = census.Get(tx)
		return nil
	})
	return result, err
}
