package main

import (
	"context"
	"errors"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// cacheLimit lets a world that is larger than memory stream through it.
const cacheLimit = 256 << 20

// The ways to open a world that exists.
var (
	reading = world.Options{CacheLimit: cacheLimit, ReadOnly: true}
	writing = world.Options{CacheLimit: cacheLimit, MustExist: true}
)

// errDryRun is returned from an update to roll it back without making the command fail.
var errDryRun = errors.New("dry run")

// withWorld keeps a world open while use runs.
func withWorld(ctx context.Context, path string, how world.Options, use func(*world.World) error) error {
	w, err := world.Open(ctx, path, nil, how)
	if err != nil {
		return err
	}
	return errors.Join(use(w), w.Close())
}

// view runs f on a snapshot of a world.
func view(ctx context.Context, path string, f func(*store.Tx) error) error {
	return withWorld(ctx, path, reading, func(w *world.World) error { return w.View(ctx, withPublicTx(f)) })
}

// update runs f as one transaction on a world that exists.
func update(ctx context.Context, path string, f func(*store.Tx) error) error {
	return withWorld(ctx, path, writing, func(w *world.World) error { return ignoreDryRun(w.Update(ctx, withPublicTx(f))) })
}

// updateOrCreate is update for a world that may be missing, and then appears only if f succeeds.
// It may run f twice: see [world.UpdateOrCreate].
func updateOrCreate(ctx context.Context, path string, f func(*store.Tx) error) error {
	return ignoreDryRun(world.UpdateOrCreate(ctx, path, world.Options{CacheLimit: cacheLimit}, withPublicTx(f)))
}

// withPublicTx adapts a function of the public transaction type to the internal one.
func withPublicTx(f func(*store.Tx) error) func(*world.Tx) error {
	return func(tx *world.Tx) error { return f((*store.Tx)(tx)) }
}

// ignoreDryRun returns nil for errDryRun, and any other error as it is.
func ignoreDryRun(err error) error {
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}
