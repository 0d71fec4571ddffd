package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// A moment chooses a stored snapshot: by its name, or as the newest that is at least as old as a duration or an
// RFC 3339 time says. No snapshot's name reads as either. The empty moment is the present.
type moment string

// presentName is what history calls the present.
const presentName = "now"

// momentVar adds a flag that takes a moment, with its completion.
func momentVar(cmd *cobra.Command, m *moment, name, usage string) {
	cmd.Flags().Var(m, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, completeSnapshot) // the flag is known, and has no completion yet
}

// atVar adds --at.
func atVar(cmd *cobra.Command, m *moment) {
	momentVar(cmd, m, "at", "read the snapshot `NAME`, or the newest as old as a duration (10m) or an RFC 3339 time")
}

func (m *moment) String() string { return string(*m) }
func (m *moment) Type() string   { return "NAME" }

// Set refuses empty text, so that a script's unset variable does not mean the present.
func (m *moment) Set(text string) error {
	if text == "" {
		return errors.New("give a snapshot's name, a duration or a time")
	}
	if age, err := time.ParseDuration(text); err == nil && age < 0 {
		return errors.New("a duration says how long ago, and cannot be negative")
	}
	*m = moment(text)
	return nil
}

// snapshotName returns the name that a moment stands for. A name is returned as it is, known or not.
func snapshotName(ctx context.Context, w *world.World, m moment) (string, error) {
	latest, err := time.Parse(time.RFC3339, string(m))
	if err != nil {
		age, err := time.ParseDuration(string(m))
		if err != nil {
			return string(m), nil //nolint:nilerr // what is neither a time nor a duration is a name
		}
		latest = time.Now().Add(-age)
	}
	list, err := listSnapshots(ctx, w)
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", errors.New("the world has no snapshots")
	}
	for _, info := range slices.Backward(list) {
		if !info.Time.After(latest) {
			return info.Name, nil
		}
	}
	return "", fmt.Errorf("no snapshot is as old as %s; the oldest is %q, of %s",
		m, list[0].Name, list[0].Time.Format(time.RFC3339Nano))
}

func listSnapshots(ctx context.Context, w *world.World) (list []history.Info, err error) {
	err = w.View(ctx, func(tx *world.Tx) error {
		list = tx.SavedSnapshots()
		return nil
	})
	return list, err
}

// withSnapshot keeps the snapshot of a moment loaded while use runs.
func withSnapshot(ctx context.Context, w *world.World, m moment, use func(*world.Snapshot) error) error {
	name, err := snapshotName(ctx, w, m)
	if err != nil {
		return err
	}
	s, err := w.LoadSnapshot(ctx, name)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}

// viewMoment runs f on an open world as it was at a moment.
func viewMoment(ctx context.Context, w *world.World, m moment, f func(*world.Tx) error) error {
	if m == "" {
		return w.View(ctx, f)
	}
	return withSnapshot(ctx, w, m, func(s *world.Snapshot) error { return s.View(ctx, f) })
}

// viewAt is view for a world as it was at a moment.
func viewAt(ctx context.Context, path string, m moment, f func(*store.Tx) error) error {
	return withWorld(ctx, path, reading, func(w *world.World) error { return viewMoment(ctx, w, m, withPublicTx(f)) })
}
