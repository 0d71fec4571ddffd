package dbfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/migrations"
)

var (
	errExists     = fault.New(fs.ErrExist, "it already exists")
	errUnreadable = errors.New("SQLite cannot read the file")
)

// Restore puts at path a copy of the file backup, which source makes. A file that is there already is replaced only if
// replace is set, and never if it is another program's database.
func Restore(ctx context.Context, backup, path string, replace bool, source Source) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return source(path, func(copied string) error {
			if _, err := os.Lstat(path); err == nil { // made during the copy, so the side files are someone's
				return errExists
			}
			if err := removeSideFiles(path); err != nil {
				return err
			}
			return install(copied, path)
		})
	case err != nil:
		return errors.Unwrap(err)
	case !old.Mode().IsRegular():
		return errors.New("it is not a file")
	case isPartOf(old, backup):
		return errors.New("that is the backup itself")
	case !replace:
		return errExists
	case !sqlite.Writable(path):
		return fault.New(fault.ErrReadOnly, "the file is write-protected")
	}
	return source(path, func(copied string) error {
		err := overwrite(ctx, copied, path)
		if errors.Is(err, errUnreadable) {
			return replaceDamaged(copied, path, old.Mode())
		}
		return err
	})
}

var sideSuffixes = []string{"-wal", "-shm", "-journal"}

func isPartOf(file fs.FileInfo, database string) bool {
	for _, suffix := range append([]string{""}, sideSuffixes...) {
		if part, err := os.Stat(database + suffix); err == nil && os.SameFile(file, part) {
			return true
		}
	}
	return false
}

// removeSideFiles removes what SQLite would replay into the next database at path.
func removeSideFiles(path string) error {
	for _, suffix := range sideSuffixes {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// overwrite copies a world over the one at path, as one commit. A program that has that file open then finds a new
// lineage in it, and so knows of the restore.
func overwrite(ctx context.Context, copied, path string) (err error) {
	hadWAL := hasWAL(path)
	to, err := sqlite.Open(ctx, path, sqlite.ReadWrite)
	if err != nil {
		return unreadableIfDamaged(err)
	}
	defer func() {
		if err != nil && hadWAL {
			to.LeaveWAL()
		}
		err = errors.Join(err, to.Close())
	}()
	err = sqlite.Retry(ctx, func() error {
		_, err := migrations.Inspect(ctx, to)
		return err
	})
	if err != nil && !errors.Is(err, fault.ErrCorrupt) {
		return err
	}
	from, err := sqlite.Open(ctx, copied, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	// The target keeps its page size, since others may have it open.
	if err := from.MatchPageSize(ctx, to); err != nil {
		return err
	}
	if err := from.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return unreadableIfDamaged(to.Overwrite(ctx, from))
}

func unreadableIfDamaged(err error) error {
	if errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrNotWorld) {
		return errUnreadable
	}
	return err
}

// replaceDamaged puts a world in the place of a file that SQLite cannot read, and so no program can be using.
func replaceDamaged(copied, path string, mode fs.FileMode) error {
	foreign, err := hasForeignHeader(path)
	if err != nil {
		return err
	}
	if foreign {
		return fault.New(fault.ErrNotWorld, "the file is a damaged database that does not have the mark of a "+
			"sqlecs world; move it away first")
	}
	if err := errors.Join(os.Chmod(copied, mode.Perm()), removeSideFiles(path)); err != nil {
		return err
	}
	defer syncFolder(path)
	return os.Rename(copied, path)
}

// hasForeignHeader reports whether a file begins as a database does, without a world's application id.
func hasForeignHeader(path string) (bool, error) {
	const magic, idOffset = "SQLite format 3\x00", 68
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	header, err := io.ReadAll(io.LimitReader(f, idOffset+4))
	return len(header) == idOffset+4 && bytes.HasPrefix(header, []byte(magic)) &&
		binary.BigEndian.Uint32(header[idOffset:]) != catalog.ApplicationID, err
}
