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

// Create calls build to make a database beside path, and then moves that database to path. It reports whether it did.
// If there is a file at path, before or afterwards, that file stays, since another program may have opened it.
func Create(ctx context.Context, path string, build func(temp string) error) (created bool, err error) {
	info, err := os.Stat(path)
	free := errors.Is(err, fs.ErrNotExist) || err == nil && isEmpty(info)
	if !free {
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
	if checkVacant(path) != nil {
		return false, nil
	}
	return install(temp, path) == nil, nil
}

func isEmpty(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() == 0 }

// finishTemp puts a closed temporary database in WAL mode, and checks that no data is left in its WAL. The check is
// needed because closing a connection on a full disk leaves the WAL behind, and reports no error.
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

// checkVacant returns an error if a new database cannot go at path. An old WAL or journal there is an error too, since
// SQLite would replay it into the new file.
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

// install moves a finished file to a path, unless that is taken, and syncs the folder.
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

// syncFolder syncs the folder of a new file, so that its name survives a power cut.
func syncFolder(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		_ = folder.Close()
	}
}
