//go:build unix

package faulttest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sqlecs/sqlecs/store"
)

func init() { roles["visit"] = visit }

// visit uses a bank that it may read but not write. Permissions do not bind root, so it stops being that.
func visit(ctx context.Context, path string) error {
	const nobody = 65534
	if os.Getuid() == 0 {
		if err := errors.Join(syscall.Setgid(nobody), syscall.Setuid(nobody)); err != nil {
			return err
		}
	}
	if err := openAndClose(ctx, path, bank); !errors.Is(err, store.ErrReadOnly) {
		return fmt.Errorf("opening it for writing gave: %w", err)
	}
	w, err := store.Open(ctx, path, bank, store.ReadOnly())
	if err != nil {
		return err
	}
	if err := w.Update(ctx, pay); !errors.Is(err, store.ErrReadOnly) {
		return fmt.Errorf("an Update gave: %w", err)
	}
	backup := filepath.Join(path, "..", "..", "backup.db")
	return errors.Join(w.View(ctx, balance), w.Check(ctx), w.Backup(ctx, backup), w.Close())
}

func TestAWorldThatCannotBeWrittenIsRead(t *testing.T) {
	const rename = "UPDATE entities SET name = 'rich' WHERE id = 1;"
	for _, c := range []struct {
		name         string
		folder, file os.FileMode
		sides        []string
	}{
		{"folder", 0o555, 0o666, nil},
		{"file", 0o777, 0o444, nil},
		{"both", 0o555, 0o444, nil},
		{"after a crash", 0o555, 0o444, []string{"-wal", "-shm"}},
		{"with only its WAL", 0o555, 0o444, []string{"-wal"}},
		{"folder, with only its WAL", 0o555, 0o666, []string{"-wal"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			top, err := os.MkdirTemp("", "sqlecs") //nolint:usetesting // TempDir is closed to other users
			must(t, err)
			shelf := filepath.Join(top, "shelf")
			must(t, errors.Join(os.Chmod(top, 0o777), os.Mkdir(shelf, 0o755)))
			t.Cleanup(func() { must(t, errors.Join(os.Chmod(shelf, 0o755), os.RemoveAll(top))) })
			original, path := crashed(t, newBank(t), rename, c.sides...), filepath.Join(shelf, "world.db")
			for name, content := range folder(t, original) {
				name = filepath.Join(shelf, name)
				must(t, errors.Join(os.WriteFile(name, []byte(content), c.file), os.Chmod(name, c.file)))
			}
			must(t, os.Chmod(shelf, c.folder))
			untouched(t, path, func() { race(t, path, "visit") })
			same(t, "the backup", stored(t, filepath.Join(top, "backup.db")), stored(t, original))
		})
	}
}
