package faulttest_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

func TestABackupUnderAWriterIsWhole(t *testing.T) {
	behind := store.WriteBehind(time.Millisecond)
	for path, mode := range map[string]store.Option{newPath(t): {}, newPath(t): behind, "": {}} {
		w := open(t, path, bank, mode)
		update(t, w, found)
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() {
			var err error
			for err == nil {
				err = w.Update(ctx, pay)
			}
			done <- err
		}()
		for range 3 {
			backup, before := newPath(t), moves(t, w)
			must(t, w.Backup(t.Context(), backup))
			same(t, "the files", len(folder(t, backup)), 1)
			play(t, backup, bank, func(tx *store.Tx) {
				must(t, balance(tx))
				same(t, "it has every move before it", ledger.Get(tx).Moves >= before, true)
			})
		}
		stop()
		wantError(t, <-done, context.Canceled)
	}
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path, forked := newBank(t), newPath(t)
		w := open(t, path, bank, mode)
		must(t, w.Update(t.Context(), pay))
		must(t, w.Backup(t.Context(), forked))
		fork, before := open(t, forked, bank, mode), export(t, w)
		must(t, fork.Update(t.Context(), pay))
		agree(t, fork, forked)
		same(t, "the original", export(t, w), before)
		must(t, w.Update(t.Context(), pay))
		agree(t, w, path)
		same(t, "the two after the same move", export(t, fork), export(t, w))
	})
}

func TestABackupAppearsWholeOrNotAtAll(t *testing.T) {
	w, backup := open(t, newBank(t), bank), newPath(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	untouched(t, backup, func() {
		wantError(t, w.Backup(ended, backup), context.Canceled)
		wantError(t, w.Backup(t.Context(), filepath.Join(backup, "below.db")), fs.ErrNotExist)
		wantError(t, w.Backup(t.Context(), ""), nil, "empty")
	})
	for _, taken := range []string{backup, backup + "-wal"} {
		must(t, os.WriteFile(taken, []byte("precious"), 0o600))
		untouched(t, backup, func() { wantError(t, w.Backup(t.Context(), backup), fs.ErrExist) })
		must(t, os.Remove(taken))
	}
	must(t, w.Close())
	wantError(t, w.Backup(t.Context(), backup), store.ErrClosed)
}

func TestABackupKeepsIDsThatWereImportedAfterACrash(t *testing.T) {
	running := newBank(t)
	open(t, running, bank, store.WriteBehind(time.Hour))
	path, backup := newPath(t), newPath(t)
	shell(t, running, ".backup "+path)
	shell(t, path, "UPDATE ecs_leases SET host = 'gone', renewed = 0")
	w := open(t, path, bank)
	must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		_, err := jsonl.Import(tx, strings.NewReader(`{"entity":5000}`))
		return err
	}))
	must(t, w.Backup(t.Context(), backup))
	agree(t, open(t, backup, bank), backup)
}
