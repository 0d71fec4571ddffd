package dbfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

var errUnwritable = fault.New(fault.ErrReadOnly, "the file or its folder cannot be written; open it read-only")

// admit opens the world's own connection, if the file is one that this program may use. It changes nothing.
func (w *World) admit(ctx context.Context) (found inspection, err error) {
	mode, err := w.firstMode()
	if err != nil {
		return found, err
	}
	if err := w.peek(ctx); err != nil {
		return found, err
	}
	found, err = w.attach(ctx, mode)
	// SQLite cannot read a WAL database without making files beside it, unless it is told that no one will write.
	shut := errors.Is(err, sqlite.ErrCannotOpen) || errors.Is(err, fault.ErrReadOnly)
	if shut && (!hasWAL(w.path) || sideFile(w.path, "-shm") < 0) {
		if !w.options.ReadOnly {
			return found, fmt.Errorf("%w (%w)", errUnwritable, err)
		}
		mode = sqlite.Immutable
		if hasWAL(w.path) {
			mode = sqlite.Unlocked
		}
		found, err = w.attach(ctx, mode)
	}
	if mode != sqlite.Create {
		w.mode = mode
	}
	return found, err
}

// sideFile returns the size of one of SQLite's files beside a database, or -1 if there is none.
func sideFile(path, suffix string) int64 {
	if path == "" {
		return -1
	}
	path, err := filepath.EvalSymlinks(path) // as SQLite does
	if err != nil {
		return -1
	}
	info, err := os.Stat(path + suffix)
	if err != nil {
		return -1
	}
	return info.Size()
}

func hasWAL(path string) bool { return sideFile(path, "-wal") > 0 }

func (w *World) firstMode() (sqlite.Mode, error) {
	if w.inMemory() {
		return sqlite.Create, nil
	}
	info, err := os.Stat(w.path)
	if errors.Is(err, fs.ErrNotExist) && !w.options.ReadOnly && !w.options.MustExist {
		if _, err = os.Stat(filepath.Dir(w.path)); err == nil {
			return sqlite.Create, nil
		}
		return "", fmt.Errorf("its folder: %w", errors.Unwrap(err))
	}
	switch {
	case err != nil:
		return "", errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return "", fault.New(fault.ErrNotWorld, "it is not a file, so it is not a sqlecs world")
	case info.Size() == 1: // SQLite would take it for an empty database
		return "", fault.New(fault.ErrNotWorld, "the file is not a sqlecs world")
	case sqlite.Writable(w.path):
		return sqlite.ReadWrite, nil
	case !w.options.ReadOnly:
		return "", errUnwritable
	case sideFile(w.path, "-wal") < 0: // side files made now could not be removed, and would lock the file's owner out
		return sqlite.Immutable, nil
	}
	return sqlite.ReadWrite, nil
}

// peek refuses a file that a crash has left unfinished, before an ordinary connection would begin to recover it.
// Whatever else goes wrong here is left for that connection to find.
func (w *World) peek(ctx context.Context) error {
	var mode sqlite.Mode
	switch {
	case sideFile(w.path, "-journal") > 0:
		mode = sqlite.Immutable
	case hasWAL(w.path) && sideFile(w.path, "-shm") < 0:
		mode = sqlite.Exclusive
	default:
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // a file that stays locked is in use, and needs no recovery
	defer cancel()
	_, err := w.attach(ctx, mode)
	switch {
	case err == nil:
		w.conn.LeaveWAL()
		return w.conn.Close()
	case errors.Is(err, fault.ErrNotWorld), errors.Is(err, fault.ErrNewer):
		return err
	}
	return nil
}

// attach connects the world and surveys its file. After an error it is not connected.
func (w *World) attach(ctx context.Context, mode sqlite.Mode) (found inspection, err error) {
	hadWAL := hasWAL(w.path)
	if w.conn, err = sqlite.Open(ctx, w.path, mode); err == nil {
		err = checkEncoding(ctx, w.conn)
	}
	if err == nil {
		found, err = w.inspect(ctx)
	}
	if err == nil && found.Empty && !w.inMemory() && (w.options.ReadOnly || w.options.MustExist) {
		err = fault.New(fault.ErrNotWorld, "the file is empty, and not a sqlecs world")
	}
	if err != nil && w.conn != nil {
		if hadWAL {
			w.conn.LeaveWAL() // closing would fold it into a file that is not ours to change
		}
		_ = w.conn.Close() // it has written nothing
	}
	return found, explain(err)
}

// checkEncoding refuses a database in UTF-16. The library reads text as the bytes that are stored, and relies on
// SQLite to sort it as Go does.
func checkEncoding(ctx context.Context, conn *sqlite.Conn) error {
	var encoding string
	err := sqlite.Retry(ctx, func() error { return conn.DB.GetContext(ctx, &encoding, "PRAGMA encoding") })
	if err != nil || encoding == "UTF-8" {
		return err
	}
	return fault.New(fault.ErrNotWorld, "the database is in %s, and a sqlecs world must be in UTF-8; "+
		"to convert one, run sqlite3 OLD .dump | sqlite3 NEW", encoding)
}

// explain puts SQLite's own refusal of a file in a user's words.
func explain(err error) error {
	switch e, ok := errors.AsType[*sqlite.Error](err); {
	case ok && e.Code == lib.SQLITE_NOTADB:
		return fault.New(fault.ErrNotWorld, "the file is not a sqlecs world, nor any SQLite database")
	case ok && e.Code == lib.SQLITE_CORRUPT && strings.Contains(e.Message, "unsafe use of"):
		return fault.New(fault.ErrCorrupt, "an index or a column in the file calls one of the program's SQL functions, "+
			"which is not allowed; drop it in the sqlite3 shell (%s)", e.Message)
	case ok && e.Code == lib.SQLITE_CORRUPT:
		return fmt.Errorf("%w; restore a backup", err)
	}
	return err
}
