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

// An identity is a path, and the file that it led to when the world was opened. SQLite goes on writing to a file that has
// lost its name, and reports success.
type identity struct {
	path string
	file fs.FileInfo
}

var errDisplaced = fault.New(fs.ErrNotExist, "was deleted, moved or replaced while the world was open")

// noteIdentities records the world's file and its WAL, which lasts for as long as a connection that has read it is open.
func (w *World) noteIdentities(ctx context.Context) error {
	if w.inMemory() || w.mode == sqlite.Immutable {
		return nil
	}
	err := sqlite.Retry(ctx, func() error {
		_, err := readHead(w.conn)
		return err
	})
	if err != nil {
		return err
	}
	target, _ := filepath.EvalSymlinks(w.path) // on an error there is no WAL to find
	for _, path := range []string{w.path, target + "-wal"} {
		if file, err := os.Stat(path); err == nil && target != "" {
			w.identities = append(w.identities, identity{path, file})
		}
	}
	return nil
}

// displaced says which of the world's files is no longer where the next program will look for it, or returns nil.
func (w *World) displaced() error {
	for _, p := range w.identities {
		if file, err := os.Stat(p.path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(file, p.file) {
			return fault.New(errDisplaced, "%s %v", p.path, errDisplaced)
		}
	}
	return nil
}

// dial opens a further connection to the world's file.
func (w *World) dial(ctx context.Context) (*sqlite.Conn, error) {
	if err := w.displaced(); err != nil {
		return nil, err
	}
	return sqlite.Open(ctx, w.path, w.mode)
}
