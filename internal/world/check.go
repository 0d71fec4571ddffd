package world

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/verify"
)

// onFile runs f on a connection that has every Update so far, outside any transaction.
func (w *World) onFile(ctx context.Context, f func(*sqlite.Conn) error) error {
	if !w.examined {
		if err := w.Sync(ctx); err != nil {
			return err
		}
	}
	if w.inMemory() {
		return w.withUpdateLock(ctx, func() error {
			err := w.update(ctx, func(tx *Tx) error {
				tx.openFileTx() // so that the Update is written to the database as it ends
				return nil
			})
			if err != nil {
				return err
			}
			return interruptible(ctx, w.file.Conn(), f)
		})
	}
	c, err := w.file.Connect(ctx)
	if err != nil {
		return err
	}
	return errors.Join(interruptible(ctx, c, f), c.Close())
}

// interruptible runs f, again while the file is locked, and stops its statements when ctx ends. It rolls back whatever
// f leaves open.
func interruptible(ctx context.Context, c *sqlite.Conn, f func(*sqlite.Conn) error) error {
	stop := c.Watch(ctx)
	err := sqlite.Retry(ctx, func() error { return f(c) })
	stop()
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return errors.Join(err, c.Rollback())
}

// Problems verifies the file and every rule, and lists what is wrong.
func (w *World) Problems(ctx context.Context) (problems []verify.Problem, err error) {
	err = w.onFile(ctx, func(c *sqlite.Conn) error {
		if err := c.Exec("BEGIN"); err != nil {
			return err
		}
		problems, err = verify.Check(ctx, c)
		return errors.Join(err, c.Rollback())
	})
	return problems, err
}

// Check is Problems as one error. It also finds a value that is sound in the file, but not for its Go type.
func (w *World) Check(ctx context.Context) error {
	problems, err := w.Problems(ctx)
	switch {
	case err != nil:
		return err
	case len(problems) == 0:
		return w.View(ctx, (*Tx).decodeAll)
	}
	var list strings.Builder
	for _, p := range problems {
		fmt.Fprintf(&list, "\n  %v", p)
	}
	return fault.New(fault.ErrCorrupt, "the world breaks its rules; sqlecs check --fix repairs what it can:%s", &list)
}

// decodeAll loads the tables that have a decoder.
func (tx *Tx) decodeAll() error {
	for _, en := range tx.tables {
		if len(en.decoders()) == 0 {
			continue
		}
		for leaf := range en.rows.Leaves(&tx.access, column.AllIDs) {
			if tx.access.Report(en.rowShape, leaf.Damage()) || tx.Err() != nil {
				return nil
			}
		}
	}
	return nil
}

// Fix repairs what it can, and lists what it removed or reset. The world takes that in as an outside edit.
func (w *World) Fix(ctx context.Context) (fixed []verify.Problem, err error) {
	if w.options.ReadOnly || w.inMemory() {
		return nil, fault.New(fault.ErrReadOnly, "only a file that is open for writing can be repaired")
	}
	err = w.onFile(ctx, func(c *sqlite.Conn) error {
		if err := c.Exec("BEGIN IMMEDIATE"); err != nil {
			return err
		}
		if fixed, err = verify.Fix(ctx, c); err != nil {
			return err
		}
		return dbfile.Commit(ctx, c)
	})
	if err != nil {
		return nil, err
	}
	return fixed, nil
}

// Examine calls use on the world at path, even if that is too damaged for [Open], as long as SQLite can read it.
// The world has no state, so it serves only [World.Problems], [World.Fix] and copies. Nothing else changes its file.
func Examine(ctx context.Context, path string, readOnly bool, use func(*World) error) error {
	w, err := newWorld(path, nil, Options{ReadOnly: readOnly, MustExist: true})
	if err != nil {
		return err
	}
	if err := w.file.OpenDamaged(ctx, w.inspector(new(inspection))); err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	w.examined = true
	err = use(w)
	return errors.Join(err, w.file.Close(nil))
}
