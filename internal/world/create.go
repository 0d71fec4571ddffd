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
// A new world is built beside its place, and then moved there. If that place is taken by then, by a rival's world or
// an empty file, f runs again on what is there. So nothing is ever deleted that someone else may have opened.
func UpdateOrCreate(ctx context.Context, path string, options Options, f func(*Tx) error) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && isEmpty(info) {
		draft, discard, err := draftBeside(path)
		if err != nil {
			return fmt.Errorf("create %s: %w", path, err)
		}
		defer discard()
		drafting := options
		drafting.draft = true
		if err := updateOnce(ctx, draft, drafting, f); err != nil {
			return err
		}
		if err := finishDraft(ctx, draft); err != nil {
			return fmt.Errorf("create %s: %w", path, err)
		}
		if vacant(path) == nil && install(draft, path) == nil {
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

// finishDraft puts a closed draft in WAL mode, and sees that it is whole without a WAL. A close that finds the disk
// full leaves that behind, and reports nothing.
func finishDraft(ctx context.Context, draft string) error {
	c, err := sqlite.Open(ctx, draft, sqlite.ReadWrite)
	if err != nil {
		return err
	}
	err = errors.Join(c.Exec("PRAGMA journal_mode = WAL"), c.Exec("PRAGMA wal_checkpoint(TRUNCATE)"), c.Close())
	if err == nil && hasWAL(draft) {
		err = fault.New(fault.ErrBusy, "another process is reading the unfinished file")
	}
	return err
}

// draftBeside returns a free name for a database in the file system of path. Discard removes it and its side files.
func draftBeside(path string) (draft string, discard func(), err error) {
	folder, err := os.MkdirTemp(filepath.Dir(path), ".sqlecs-")
	if err != nil {
		return "", nil, fmt.Errorf("its folder: %w", errors.Unwrap(err))
	}
	return filepath.Join(folder, "draft.db"), func() { _ = os.RemoveAll(folder) }, nil
}
