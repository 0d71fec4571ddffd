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

// Create has build make a database beside path, and then moves that to path. It reports whether it did. If path is
// taken, before or meanwhile, it leaves what is there: so nothing is ever deleted that someone else may have opened.
func Create(ctx context.Context, path string, build func(temp string) error) (created bool, err error) {
	info, err := os.Stat(path)
	if free := errors.Is(err, fs.ErrNotExist) || err == nil && isEmpty(info); !free {
		return false, nil
	}
	temp, discard, err := tempBeside(path)
	if err != nil {
		return false, fmt.Errorf("create %s: %w", path, err)
	}
	defer discard()
	if err := build(temp); err != nil {
		return false, err
	}
	if err := finishTemp(ctx, temp); err != nil {
		return false, fmt.Errorf("create %s: %w", path, err)
	}
	return checkVacant(path) == nil && install(temp, path) == nil, nil
}

func isEmpty(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() == 0 }

// finishTemp puts a closed temporary file in WAL mode, and sees that it is whole without a WAL. A close that finds the
// disk full leaves that behind, and reports nothing.
func finishTemp(ctx context.Context, temp string) error {
	c, err := sqlite.Open(ctx, temp, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	err = errors.Join(c.Exec("PRAGMA journal_mode = WAL"), c.Exec("PRAGMA wal_checkpoint(TRUNCATE)"), c.Close())
	if err == nil && hasWAL(temp) {
		err = fault.New(fault.ErrBusy, "another process is reading the unfinished file")
	}
	return err
}

// tempBeside returns a free name for a database in the file system of path. Discard removes it and its side files.
func tempBeside(path string) (temp string, discard func(), err error) {
	folder, err := os.MkdirTemp(filepath.Dir(path), ".sqlecs-")
	if err != nil {
		return "", nil, fmt.Errorf("its folder: %w", errors.Unwrap(err))
	}
	return filepath.Join(folder, "new.db"), func() { _ = os.RemoveAll(folder) }, nil
}

// Remove deletes a database that this process has just made and closed, with its side files. Those go first, since
// they would keep a new database from taking the name.
func Remove(path string) {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		_ = os.Remove(path + suffix) // most of them do not exist
	}
}

// checkVacant says why a new database cannot go at path. An old WAL there would be replayed into it.
func checkVacant(path string) error {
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

// install gives a finished file its name, unless that is taken, and makes the name last.
func install(from, to string) error {
	err := os.Link(from, to)
	if err != nil && !errors.Is(err, fs.ErrExist) { // not every file system has links
		if err = checkVacant(to); err == nil {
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
