package dbfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Backup writes a consistent copy of the world to a new file, which appears whole or not at all.
func (w *World) Backup(ctx context.Context, path string) error {
	err := vacant(path)
	if err == nil {
		err = w.withCopy(ctx, path, func(copied string) error { return install(copied, path) })
	}
	if err != nil {
		return fmt.Errorf("back up to %s: %w", path, err)
	}
	return nil
}

// vacant says why a new database cannot go at path. An old WAL there would be replayed into it.
func vacant(path string) error {
	if path == "" {
		return errors.New("the path is empty")
	}
	for _, name := range []string{path, path + "-wal", path + "-journal"} {
		if _, err := os.Lstat(name); err == nil {
			return fault.New(fs.ErrExist, "%s already exists; choose another name", filepath.Base(name))
		}
	}
	return nil
}

// CopyMode returns the permissions, before the umask, for a new file that holds the data of the world at path.
// They let in no one whom the world keeps out. The copy's owner may always write it.
func CopyMode(path string) fs.FileMode {
	const owner, ordinary = 0o600, 0o666
	if path == "" {
		return 0o644 // a world in memory has no mode, so its copy gets SQLite's usual one
	}
	info, err := os.Stat(path)
	if err != nil {
		return owner
	}
	return info.Mode()&ordinary | owner
}

// withCopy calls use on a temporary copy of the world that lies beside near.
func (w *World) withCopy(ctx context.Context, near string, use func(copied string) error) error {
	copied, discard, err := tempBeside(near)
	if err != nil {
		return err
	}
	defer discard()
	// SQLite keeps the mode of an empty file that it fills.
	if err := os.WriteFile(copied, nil, CopyMode(w.path)); err != nil {
		return err
	}
	if err := w.onFile(ctx, func(c *sqlite.Conn) error { return c.CopyTo(ctx, copied) }); err != nil {
		return err
	}
	c, err := sqlite.Open(ctx, copied, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	// The copy is a world of its own, in which no running program has reserved anything.
	_, err = c.DB.ExecContext(ctx, `
		UPDATE sqlite_sequence SET seq = max(first_id - 1, (SELECT ifnull(max(id), 0) FROM entities))
			FROM ecs_leases WHERE name = 'entities' AND seq = last_id;
		DELETE FROM ecs_leases;
		UPDATE ecs_world SET lineage = random()`)
	if err := errors.Join(err, c.Close()); err != nil {
		return err
	}
	if err := finishTemp(ctx, copied); err != nil {
		return err
	}
	return use(copied)
}

// install gives a finished file its name, unless that is taken, and makes the name last.
func install(from, to string) error {
	err := os.Link(from, to)
	if err != nil && !errors.Is(err, fs.ErrExist) { // not every file system has links
		if err = vacant(to); err == nil {
			err = os.Rename(from, to)
		}
	}
	if err != nil {
		return err
	}
	syncFolder(to)
	return nil
}

// syncFolder makes the name of a new file last.
func syncFolder(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		_ = folder.Close()
	}
}
