// Package undo saves a snapshot before a change, so that the change can be taken back.
package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/world"
)

// SaveThen saves a snapshot, runs change, and returns the snapshot's name. If change fails, it drops the snapshot again.
// The snapshot takes a transaction of its own, since it is of the world as its Update leaves it.
func SaveThen(ctx context.Context, w *world.World, change func() error) (name string, err error) {
	err = w.Update(ctx, func(tx *world.Tx) error {
		name = unusedName(tx.SavedSnapshots())
		tx.SaveSnapshot(name)
		return nil
	})
	if err != nil {
		return "", err
	}
	err = change()
	if err == nil {
		return name, nil
	}
	dropErr := w.Update(context.WithoutCancel(ctx), func(tx *world.Tx) error {
		tx.DropSnapshot(name)
		return nil
	})
	if dropErr != nil {
		return "", fmt.Errorf("%w\nnothing was reverted, but the snapshot %q is left: %w", err, name, dropErr)
	}
	return "", err
}

func unusedName(saved []history.Info) string {
	base := "undo-" + time.Now().UTC().Format("20060102T150405Z")
	name := base
	for n := 2; slices.ContainsFunc(saved, func(info history.Info) bool { return info.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
