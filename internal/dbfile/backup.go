package dbfile

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A Source makes a temporary copy of a world beside the path near, and calls use on it. See [WithCopy].
type Source func(near string, use func(copied string) error) error

// Backup puts a copy from source at path, which must be free. The file appears whole or not at all.
func Backup(path string, source Source) error {
	if err := checkVacant(path); err != nil {
		return err
	}
	return source(path, func(copied string) error { return install(copied, path) })
}

// CopyMode returns the permissions, before the umask, for a new file that holds the data of the world at path. Group
// and others get no permission that they lack on the world. The owner may always read and write the copy.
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

// WithCopy has fill copy a world into an empty temporary file beside near, makes that a world of its own, and calls
// use on it. The file is removed afterwards, unless use has moved it.
func WithCopy(ctx context.Context, near string, mode fs.FileMode, fill, use func(copied string) error) error {
	copied, discard, err := tempBeside(near)
	if err != nil {
		return err
	}
	defer discard()
	// SQLite keeps the mode of an empty file that it fills.
	if err := os.WriteFile(copied, nil, mode); err != nil {
		return err
	}
	if err := fill(copied); err != nil {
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
