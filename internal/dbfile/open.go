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

// An Inspector reads a file through [File.Conn] as it is being opened. It returns an error if the file is not a world
// that the program can use, and reports whether it is an empty database. It may be called more than once.
type Inspector func(context.Context) (empty bool, err error)

// Open connects to the file, if it is one that this program may use. It changes nothing in the file.
func (f *File) Open(ctx context.Context, inspect Inspector) error {
	mode, err := f.firstMode()
	if err != nil {
		return err
	}
	if err := f.checkBeforeRecovery(ctx, inspect); err != nil {
		return err
	}
	err = f.attach(ctx, mode, inspect)
	// SQLite cannot read a WAL database without making files beside it, unless it is told that no one will write.
	refused := errors.Is(err, sqlite.ErrCannotOpen) || errors.Is(err, fault.ErrReadOnly)
	if refused && (!hasWAL(f.path) || sideFileSize(f.path, "-shm") < 0) {
		if !f.options.ReadOnly {
			return fmt.Errorf("%w (%w)", errUnwritable, err)
		}
		mode = sqlite.Immutable
		if hasWAL(f.path) {
			mode = sqlite.Unlocked
		}
		err = f.attach(ctx, mode, inspect)
	}
	if mode != sqlite.Create {
		f.mode = mode
	}
	return err
}

// OpenDamaged is Open for a file that is to be checked or repaired. It accepts damage as long as SQLite can connect,
// and [File.Close] will leave a WAL that was there as it is.
func (f *File) OpenDamaged(ctx context.Context, inspect Inspector) error {
	hadWAL := hasWAL(f.path)
	err := f.Open(ctx, inspect)
	if errors.Is(err, fault.ErrCorrupt) {
		if conn, again := sqlite.Open(ctx, f.path, f.mode); again == nil {
			f.conn = conn
			err = nil
		}
	}
	if err == nil && hadWAL {
		f.conn.LeaveWAL()
	}
	return err
}

// sideFileSize returns the size of one of SQLite's files beside a database, or -1 if there is none.
func sideFileSize(path, suffix string) int64 {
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

func hasWAL(path string) bool { return sideFileSize(path, "-wal") > 0 }

// firstMode chooses how to connect from what the file system says, before SQLite has touched the file.
func (f *File) firstMode() (sqlite.Mode, error) {
	if f.InMemory() {
		return sqlite.Create, nil
	}
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) && !f.options.ReadOnly && !f.options.MustExist {
		if _, err = os.Stat(filepath.Dir(f.path)); err == nil {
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
	case sqlite.Writable(f.path):
		return sqlite.ReadWrite, nil
	case !f.options.ReadOnly:
		return "", errUnwritable
	case sideFileSize(f.path, "-wal") < 0: // side files made now could not be removed, and would lock the file's owner out
		return sqlite.Immutable, nil
	}
	return sqlite.ReadWrite, nil
}

// checkBeforeRecovery looks at a file that a crash has left with a journal or a WAL, without changing it. It returns an
// error if the file is not a world, or is too new. An ordinary connection would recover the file first, and so change
// another program's database. Any other failure is left for that connection to find.
func (f *File) checkBeforeRecovery(ctx context.Context, inspect Inspector) error {
	var mode sqlite.Mode
	switch {
	case sideFileSize(f.path, "-journal") > 0:
		mode = sqlite.Immutable
	case hasWAL(f.path) && sideFileSize(f.path, "-shm") < 0:
		mode = sqlite.Exclusive
	default:
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // a file that stays locked is in use, and needs no recovery
	defer cancel()
	err := f.attach(ctx, mode, inspect)
	switch {
	case err == nil:
		f.conn.LeaveWAL()
		return f.conn.Close()
	case errors.Is(err, fault.ErrNotWorld), errors.Is(err, fault.ErrNewer):
		return err
	}
	return nil
}

// attach opens the connection that writes, and inspects the file. After an error the connection is closed.
func (f *File) attach(ctx context.Context, mode sqlite.Mode, inspect Inspector) (err error) {
	hadWAL := hasWAL(f.path)
	if f.conn, err = sqlite.Open(ctx, f.path, mode); err == nil {
		err = checkEncoding(ctx, f.conn)
	}
	empty := false
	if err == nil {
		empty, err = inspect(ctx)
	}
	if err == nil && empty && !f.InMemory() && (f.options.ReadOnly || f.options.MustExist) {
		err = fault.New(fault.ErrNotWorld, "the file is empty, and not a sqlecs world")
	}
	if err != nil && f.conn != nil {
		if hadWAL {
			f.conn.LeaveWAL() // closing would fold it into a file that is not ours to change
		}
		_ = f.conn.Close() // it has written nothing
	}
	return explain(err)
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
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch {
	case e.Code == lib.SQLITE_NOTADB:
		return fault.New(fault.ErrNotWorld, "the file is not a sqlecs world, nor any SQLite database")
	case e.Code == lib.SQLITE_CORRUPT && strings.Contains(e.Message, "unsafe use of"):
		return fault.New(fault.ErrCorrupt, "an index or a column in the file calls one of the program's SQL functions, "+
			"which is not allowed; drop it in the sqlite3 shell (%s)", e.Message)
	case e.Code == lib.SQLITE_CORRUPT:
		return fmt.Errorf("%w; restore a backup", err)
	}
	return err
}

// Configure sets up the connection that writes. Automatic checkpoints are off, since [File.Checkpoint] runs them.
func (f *File) Configure() error {
	pragmas := []string{"synchronous = NORMAL", "journal_size_limit = 31457280", "wal_autocheckpoint = 0", "cache_size = -8192"}
	if f.options.FullSync {
		pragmas = append(pragmas, "synchronous = FULL", "fullfsync = ON")
	}
	for _, pragma := range pragmas {
		if err := f.conn.Exec("PRAGMA " + pragma); err != nil {
			return err
		}
	}
	return nil
}

// UseWAL switches to WAL mode, which a world restored from a dump has lost.
func (f *File) UseWAL(ctx context.Context) error {
	if f.InMemory() || f.options.Temporary {
		return nil
	}
	return sqlite.Retry(ctx, func() error {
		return f.conn.Each("PRAGMA journal_mode = WAL", nil, func(row *sqlite.Stmt) error {
			if mode := row.Column(0).Text(); mode != "wal" {
				return fmt.Errorf("SQLite cannot use WAL mode here, only %q", mode)
			}
			return nil
		})
	})
}
