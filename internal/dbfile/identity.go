package dbfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// An identity is a path, and the file that was there when the world was opened. It is checked before each commit,
// because SQLite goes on writing to a file that has been deleted or moved, and reports success.
type identity struct {
	path string
	file fs.FileInfo
}

// ErrDisplaced says that the path of an open file leads to another file, or to none.
var ErrDisplaced = fault.New(fs.ErrNotExist, "was deleted, moved or replaced while the world was open")

// NoteIdentities records the world's file and its WAL, which lasts for as long as a connection that has read it is
// open.
func (f *File) NoteIdentities(ctx context.Context) error {
	if f.InMemory() || f.mode == sqlite.Immutable {
		return nil
	}
	err := sqlite.Retry(ctx, func() error {
		_, err := ReadHeader(f.conn)
		return err
	})
	if err != nil {
		return err
	}
	target, _ := filepath.EvalSymlinks(f.path) // on an error there is no WAL to find
	for _, path := range []string{f.path, target + "-wal"} {
		if file, err := os.Stat(path); err == nil && target != "" {
			f.identities = append(f.identities, identity{path, file})
		}
	}
	return nil
}

// Displaced returns an error that matches [ErrDisplaced] if the database or its WAL has been deleted, moved or
// replaced.
func (f *File) Displaced() error {
	for _, known := range f.identities {
		file, err := os.Stat(known.path)
		replaced := err == nil && !os.SameFile(file, known.file)
		if replaced || errors.Is(err, fs.ErrNotExist) {
			return fault.New(ErrDisplaced, "%s %v", known.path, ErrDisplaced)
		}
	}
	return nil
}
