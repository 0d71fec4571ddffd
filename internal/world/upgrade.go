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

// What Open does to a file before the program gets the world: it upgrades the format, runs the migration steps
// (steps.go), and changes the tables to match the program's types.

// HasOlderFormat reports whether opening the transaction's file for writing would upgrade it.
func (tx *Tx) HasOlderFormat() bool { return tx.readTx.header.Format < catalog.Format }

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
		if err := w.inWriteTx(ctx, func(found inspection) error { return w.reconcile(ctx, found) }); err != nil {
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

// openAsItIs starts a read-only world on the file. It fails if the file needs a step, or stores a type in a form that
// does not fit the program's.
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

// inWriteTx inspects the file in a write transaction, upgrades its format if need be, runs f, and commits.
func (w *World) inWriteTx(ctx context.Context, f func(inspection) error) (err error) {
	if err := w.file.Conn().Begin(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.file.Conn().Rollback()) }()
	found, err := w.inspectInTx(ctx)
	if err == nil && (found.Empty || found.Outdated) {
		found, err = w.formatFile(ctx, found)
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

// formatFile upgrades the file to the current format, and inspects it again. An empty file also gets the program's
// types, and has every step recorded as done.
func (w *World) formatFile(ctx context.Context, found inspection) (inspection, error) {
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
		w.memoryStep.Store(s.Version)
	}
	// The types go in the same transaction. Otherwise another process could find the steps done and their types missing.
	want, err := migrations.Reconcile(ctx, w.file.Conn(), nil, w.program.Types())
	if err == nil {
		err = migrations.Apply(ctx, w.file.Conn(), nil, want)
	}
	if err != nil {
		return inspection{}, err
	}
	return w.inspectInTx(ctx)
}

// reconcile changes the file's tables to match the program's types, and starts the world on the result.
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
