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

// An identity is a path, and the file that it led to when the world was opened. SQLite goes on writing to a file that
// has lost its name, and reports success.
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

// Displaced says which of the world's files is no longer where the next program will look for it, or returns nil.
func (f *File) Displaced() error {
	for _, known := range f.identities {
		if file, err := os.Stat(known.path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(file, known.file) {
			return fault.New(ErrDisplaced, "%s %v", known.path, ErrDisplaced)
		}
	}
	return nil
}
