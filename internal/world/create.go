package world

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

// UpdateOrCreate runs f as one Update of the world at path, which is created only if f succeeds.
//
// A new world is built beside its path, and then moved there. If that path is taken by then, by a rival's world or
// an empty file, f runs again on what is there. So nothing is ever deleted that someone else may have opened.
func UpdateOrCreate(ctx context.Context, path string, options Options, f func(*Tx) error) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && isEmpty(info) {
		temp, discard, err := tempBeside(path)
		if err != nil {
			return fmt.Errorf("create %s: %w", path, err)
		}
		defer discard()
		tempOptions := options
		tempOptions.temporary = true
		if err := updateOnce(ctx, temp, tempOptions, f); err != nil {
			return err
		}
		if err := finishTemp(ctx, temp); err != nil {
			return fmt.Errorf("create %s: %w", path, err)
		}
		if vacant(path) == nil && install(temp, path) == nil {
			return nil
		}
		discard()
	}
	return updateOnce(ctx, path, options, f)
}

func isEmpty(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() == 0 }

func updateOnce(ctx context.Context, path string, options Options, f func(*Tx) error) error {
	w, err := Open(ctx, path, nil, options)
	if err != nil {
		return err
	}
	return errors.Join(w.Update(ctx, f), w.Close())
}

// finishTemp puts a closed temporary file in WAL mode, and sees that it is whole without a WAL. A close that finds the disk
// full leaves that behind, and reports nothing.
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
	return filepath.Join(folder, "temp.db"), func() { _ = os.RemoveAll(folder) }, nil
}
