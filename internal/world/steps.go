package world

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/migrations"
)

// A program's numbered migration steps: which of them a file has had, and running the others.

// A Step is one of a program's numbered migrations.
type Step struct {
	Version int64
	Run     func(*Tx) error
}

// checkSteps sorts steps by their numbers, in place, and checks that each is valid.
func checkSteps(steps []Step) error {
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.Version, b.Version) })
	for i, s := range steps {
		switch {
		case s.Version < 1 || s.Run == nil:
			return fault.New(fault.ErrDefinition, "migration %d needs a number from 1 up, and a function", s.Version)
		case i > 0 && steps[i-1].Version == s.Version:
			return fault.New(fault.ErrDefinition, "two migrations have the number %d", s.Version)
		}
	}
	return nil
}

// pendingSteps returns the program's steps that a file has not had, given those that it has.
//
// An imported world knows only the last step of its original, so any step before a file's first counts as done. A
// program with no types and no steps, such as the sqlecs command, opens any world whatever its steps.
func (w *World) pendingSteps(had []int64) ([]Step, error) {
	steps := w.options.Steps
	if len(steps) == 0 && len(w.program.Types()) == 0 {
		return nil, nil
	}
	for _, n := range had {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Version == n }) {
			return nil, fault.New(fault.ErrNewer,
				"the world has had migration %d, which this program does not know; use a newer one", n)
		}
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool {
		return len(had) > 0 && (s.Version < had[0] || slices.Contains(had, s.Version))
	}), nil
}

func (w *World) startAndRunSteps(ctx context.Context) error {
	var pending []Step
	err := w.inWriteTx(ctx, func(found inspection) error {
		pending = found.pending
		return w.start(found.header, found.stored)
	})
	if err != nil {
		return err
	}
	return w.runSteps(ctx, pending)
}

// runSteps runs each step as an Update of its own, which also records the step in the database.
func (w *World) runSteps(ctx context.Context, steps []Step) error {
	for _, s := range steps {
		err := w.updateAndNotify(ctx, func(tx *Tx) error {
			if !tx.openFileTx() {
				return tx.fatal
			}
			tx.fileTx.forced = true
			return migrations.Step(ctx, w.file.Conn(), s.Version, func() error { return tx.outcome(s.Run(tx)) })
		})
		if err != nil {
			return fmt.Errorf("migration %d: %w", s.Version, err)
		}
		w.memoryStep.Store(s.Version)
	}
	return nil
}

// lastStep returns the number of the last migration step that a database has had, or 0.
func lastStep(ctx context.Context, conn *sqlite.Conn) (int64, error) {
	status, err := migrations.Inspect(ctx, conn)
	return slices.Max(append(status.Steps, 0)), err
}

// Version returns the number of the last of the program's migration steps that the world has had, or 0.
func (tx *Tx) Version() int64 {
	if !tx.checkOpen() {
		return 0
	}
	if tx.past != nil {
		return tx.past.snapshot.info.Step
	}
	var step int64
	inspect := func(c *sqlite.Conn) (err error) {
		step, err = lastStep(tx.ctx, c)
		return err
	}
	var err error
	switch {
	case tx.fileTx != nil && !tx.fileTx.stale: // only the fileTx sees a version that this Update has set
		err = inspect(tx.world.file.Conn())
	case tx.readTx != nil:
		err = (*owner)(tx).Read(inspect)
	default:
		step = tx.world.memoryStep.Load()
	}
	if err != nil {
		tx.abort(err)
	}
	return step
}

// SetVersion records that the world's data has had the program's migration steps up to n.
func (tx *Tx) SetVersion(n int64) {
	if !tx.Writable() || !tx.openFileTx() {
		return
	}
	if tx.fileTx.stale {
		tx.abort(errOvertaken)
		return
	}
	tx.fileTx.forced = true
	tx.interruptStreams()
	tx.setSavepoints()
	if tx.fatal != nil {
		return
	}
	if err := migrations.Step(tx.ctx, tx.world.file.Conn(), n, nil); err != nil {
		tx.abort(err)
	}
	tx.OnCommit(func() { tx.world.memoryStep.Store(n) })
}
