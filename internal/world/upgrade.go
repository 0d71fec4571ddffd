package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/migrations"
)

// A Step is one of a program's numbered migrations.
type Step struct {
	Version int64
	Run     func(*Tx) error
}

// checkSteps puts steps in order.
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

// An inspection is what a file holds, and what opening it will take.
type inspection struct {
	migrations.Status
	header  dbfile.Header
	stored  catalog.Catalog
	pending []Step
}

// inspector returns a function that inspects the file as it is being opened, and leaves the result in found.
func (w *World) inspector(found *inspection) dbfile.Inspector {
	return func(ctx context.Context) (empty bool, err error) {
		err = w.withInspection(ctx, func(result inspection) error {
			*found = result
			return nil
		})
		return found.Empty, err
	}
}

func (w *World) inspectInTx(ctx context.Context) (found inspection, err error) {
	if found.Status, err = migrations.Inspect(ctx, w.file.Conn()); err != nil || found.Empty {
		return found, err
	}
	if found.pending, err = w.pendingSteps(found.Steps); err != nil {
		return found, err
	}
	if found.header, err = dbfile.ReadHeader(w.file.Conn()); err != nil {
		return found, err
	}
	found.stored, err = catalog.Read(ctx, w.file.Conn())
	return found, err
}

// pendingSteps returns the steps that a file has not had. One that was imported knows only its last step,
// so whatever comes before a file's first counts as done. A tool with no types and no steps opens any world.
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

// upgrade brings the file in line with the program: its format, then the numbered steps, then the safe changes.
// Each part looks again once it has the lock, since another process may be doing the same.
func (w *World) upgrade(ctx context.Context, found inspection) (err error) {
	if w.options.ReadOnly && !w.inMemory() {
		return w.openAsItIs(ctx, found)
	}
	if found.Empty {
		if err := w.file.UseWAL(ctx); err != nil {
			return err
		}
	}
	if len(found.pending) > 0 || found.Empty {
		if err := w.startAndRunSteps(ctx); err != nil {
			return err
		}
	}
	w.declared = w.program.Types()
	upToDate := false
	if !found.Empty && !found.Outdated && len(found.pending) == 0 {
		if upToDate, err = w.startIfUpToDate(ctx); err != nil {
			return err
		}
	}
	if !upToDate {
		if err := w.transact(ctx, func(found inspection) error { return w.reconcile(ctx, found) }); err != nil {
			return err
		}
	}
	return w.file.UseWAL(ctx)
}

// startIfUpToDate starts the world on the file as it is, if that needs no change.
func (w *World) startIfUpToDate(ctx context.Context) (ok bool, err error) {
	err = w.withInspection(ctx, func(found inspection) error {
		want, err := migrations.Reconcile(ctx, w.file.Conn(), found.stored, w.declared)
		if err != nil || !slices.Equal(want, found.stored) {
			return err
		}
		if err := w.start(found.header, found.stored); err != nil {
			return err
		}
		untried, err := w.untriedDecoders()
		ok = len(untried) == 0
		return err
	})
	return ok, err
}

func (w *World) openAsItIs(ctx context.Context, found inspection) error {
	if len(found.pending) > 0 {
		return fault.New(fault.ErrMigration,
			"the world needs migration %d; open it once for writing", found.pending[0].Version)
	}
	w.declared = w.program.Types()
	return w.withInspection(ctx, func(found inspection) error {
		for _, def := range w.declared {
			t := found.stored.ByName(def.Name)
			for _, former := range def.Was {
				t = cmp.Or(t, found.stored.ByName(former))
			}
			if t == nil {
				continue
			}
			if table, err := bestTable(0, t, def); err != nil || table.declared == nil {
				return fault.New(fault.ErrMigration,
					"%v is stored in another form; open the world once for writing", def)
			}
		}
		return w.start(found.header, found.stored)
	})
}

// withInspection runs f in a read transaction.
func (w *World) withInspection(ctx context.Context, f func(inspection) error) error {
	return sqlite.Retry(ctx, func() error {
		if err := w.file.Conn().Exec("BEGIN"); err != nil {
			return err
		}
		found, err := w.inspectInTx(ctx)
		if err == nil {
			err = f(found)
		}
		return errors.Join(asDamage(err), w.file.Conn().Rollback())
	})
}

// asDamage explains a statement on the library's own tables that SQLite has refused.
func asDamage(err error) error {
	if sqlite.Refused(err) && !errors.Is(err, fault.ErrCorrupt) {
		return fault.New(fault.ErrCorrupt, "the world's own tables are damaged (%w); run sqlecs check --fix", err)
	}
	return err
}

// transact runs f in a write transaction, on a file whose format is current. A new world has had every step.
func (w *World) transact(ctx context.Context, f func(inspection) error) (err error) {
	if err := w.file.Conn().Begin(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.file.Conn().Rollback()) }()
	found, err := w.inspectInTx(ctx)
	if err == nil && (found.Empty || found.Outdated) {
		found, err = w.format(ctx, found)
	}
	if err == nil {
		err = f(found)
	}
	if err != nil {
		return err
	}
	return dbfile.Commit(ctx, w.file.Conn())
}

// upgradeFormat brings the file, which stands at h, to the current format within the open write transaction.
// A program that is running on an older format fails from then on, so that is refused while one may have Updates
// that it has yet to save.
func (w *World) upgradeFormat(ctx context.Context, h dbfile.Header) error {
	if h.Format < catalog.Format && h.Leases > 0 {
		running, err := w.file.RunningLeases(w.file.Conn(), h.Format, dbfile.Lease{})
		if err != nil {
			return err
		}
		if len(running) > 0 {
			l := running[0]
			return fault.New(fault.ErrBusy, "the world must be upgraded from format %d, and process %d on %s is "+
				"writing behind it; stop that program first, or open the world read-only", h.Format, l.PID, l.Host)
		}
		if err := w.file.Conn().Exec("DELETE FROM ecs_leases"); err != nil {
			return err
		}
	}
	return migrations.Format(ctx, w.file.Conn())
}

// lockUpgraded locks the file for a durable Update. If a backup of an older format has been restored under the world,
// it first upgrades the file, as Open would.
func (w *World) lockUpgraded(ctx context.Context) (dbfile.Header, error) {
	for {
		h, err := w.file.Lock(ctx, true)
		if err != nil || h.Format == catalog.Format {
			return h, err
		}
		err = w.upgradeFormat(ctx, h)
		if err == nil {
			err = dbfile.Commit(ctx, w.file.Conn())
		}
		w.file.Unlock()
		if err != nil {
			return dbfile.Header{}, fmt.Errorf("upgrade the restored world: %w", err)
		}
	}
}

func (w *World) format(ctx context.Context, found inspection) (inspection, error) {
	if err := w.upgradeFormat(ctx, found.header); err != nil {
		return inspection{}, err
	}
	if !found.Empty {
		return w.inspectInTx(ctx)
	}
	for _, s := range w.options.Steps {
		if err := migrations.Step(ctx, w.file.Conn(), s.Version, nil); err != nil {
			return inspection{}, err
		}
		w.memoryVersion.Store(s.Version)
	}
	// With its types, or a rival process could find the steps done and the types that they made missing.
	want, err := migrations.Reconcile(ctx, w.file.Conn(), nil, w.program.Types())
	if err == nil {
		err = migrations.Apply(ctx, w.file.Conn(), nil, want)
	}
	if err != nil {
		return inspection{}, err
	}
	return w.inspectInTx(ctx)
}

func (w *World) startAndRunSteps(ctx context.Context) error {
	var pending []Step
	err := w.transact(ctx, func(found inspection) error {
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
		w.memoryVersion.Store(s.Version)
	}
	return nil
}

// lastStep returns the number of the last migration step that a database has had, or 0.
func lastStep(ctx context.Context, conn *sqlite.Conn) (int64, error) {
	status, err := migrations.Inspect(ctx, conn)
	return slices.Max(append(status.Steps, 0)), err
}

func (w *World) reconcile(ctx context.Context, found inspection) error {
	want, err := migrations.Reconcile(ctx, w.file.Conn(), found.stored, w.declared)
	if err != nil {
		return err
	}
	if !slices.Equal(want, found.stored) {
		if err := migrations.Apply(ctx, w.file.Conn(), found.stored, want); err != nil {
			return err
		}
		if found, err = w.inspectInTx(ctx); err != nil {
			return err
		}
	}
	if err := w.start(found.header, found.stored); err != nil {
		return err
	}
	return asDamage(w.tryDecoders(ctx))
}

// start makes the file, as the world's connection has it, the current state.
func (w *World) start(h dbfile.Header, types catalog.Catalog) error {
	s, err := w.stateOf(w.file.Conn(), h, types)
	if err == nil {
		w.current = s
		w.saved = s
		w.fileVersion = h.Version
	}
	return asDamage(err)
}
