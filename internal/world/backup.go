package world

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Backup writes a consistent copy of the world to a new file, which appears whole or not at all.
func (w *World) Backup(ctx context.Context, path string) error {
	if err := dbfile.Backup(path, w.copySource(ctx)); err != nil {
		return fmt.Errorf("back up to %s: %w", path, err)
	}
	return nil
}

// Restore puts a copy of a backup at path, whole or not at all, and leaves the backup as it is. A file that is
// there already is [fs.ErrExist] unless replace is set, and another program's database is never replaced.
func Restore(ctx context.Context, backup, path string, replace bool) error {
	if err := dbfile.Restore(ctx, backup, path, replace, checkedSource(ctx, backup)); err != nil {
		return fmt.Errorf("restore to %s: %w", path, err)
	}
	return nil
}

// checkedSource returns a source that copies the world in a backup. It fails if that world has any problem.
func checkedSource(ctx context.Context, backup string) dbfile.Source {
	return func(near string, use func(copied string) error) error {
		return Examine(ctx, backup, true, func(w *World) error {
			problems, err := w.Problems(ctx)
			if err != nil {
				return fmt.Errorf("check %s: %w", backup, err)
			}
			if len(problems) > 0 {
				return fault.New(fault.ErrCorrupt, "%s is not a whole world (%v); use another backup, "+
					"or repair a copy of this one with sqlecs check --fix", backup, problems[0])
			}
			return w.copySource(ctx)(near, use)
		})
	}
}

// copySource returns a source that copies the world, with every Update so far.
func (w *World) copySource(ctx context.Context) dbfile.Source {
	fill := func(copied string) error {
		return w.onFile(ctx, func(c *sqlite.Conn) error {
			if err := c.CopyTo(ctx, copied); err != nil {
				return err
			}
			if w.inMemory() {
				return w.addHistoryTo(ctx, copied)
			}
			return nil
		})
	}
	return func(near string, use func(copied string) error) error {
		return dbfile.WithCopy(ctx, near, dbfile.CopyMode(w.path), fill, use)
	}
}
