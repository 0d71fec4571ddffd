package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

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

// sparingFormat gives use the path that a command should write to. That is the world's own, but for a dry run on a
// world of an older format. Merely opening that one for writing would upgrade it, so use gets a temporary copy.
func sparingFormat(ctx context.Context, path string, dryRun bool, use func(path string) error) error {
	if !dryRun || !hasOlderFormat(ctx, path) {
		return use(path)
	}
	folder, err := os.MkdirTemp("", "sqlecs-dry-run-")
	if err != nil {
		return err
	}
	copied := filepath.Join(folder, filepath.Base(path))
	err = withWorld(ctx, path, reading, func(w *world.World) error { return w.Backup(ctx, copied) })
	if err == nil {
		err = use(copied)
	}
	return errors.Join(err, os.RemoveAll(folder))
}

// hasOlderFormat is false for a world that cannot be read. The command will meet that failure itself, and report it.
func hasOlderFormat(ctx context.Context, path string) (older bool) {
	_ = view(ctx, path, func(tx *store.Tx) error {
		older = (*world.Tx)(tx).HasOlderFormat()
		return nil
	})
	return older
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
