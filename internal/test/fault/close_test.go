package faulttest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

// countPurses reads through SQL, for which a View may need another connection, a flush or a copy of the world.
func countPurses(tx *store.Tx) error {
	var n int
	return tx.SQL().QueryRowxContext(context.Background(), "SELECT count(*) FROM purse").Scan(&n)
}

// usesOf returns each way of using a world, of which Close may come in the middle.
func usesOf(t *testing.T, w *store.World) map[string]func() error {
	ctx := t.Context()
	update(t, w, func(tx *store.Tx) { tx.SaveSnapshot("old") })
	held := snapshotOf(t, w)
	copies := t.TempDir()
	exportAll := func(tx *store.Tx) error { return jsonl.Export(tx, io.Discard) }
	return map[string]func() error{
		"View":   func() error { return w.View(ctx, balance) },
		"SQL":    func() error { return w.View(ctx, countPurses) },
		"Update": func() error { return w.Update(ctx, pay) },
		"Sync":   func() error { return w.Sync(ctx) },
		"Check":  func() error { return w.Check(ctx) },
		"Stats": func() error {
			w.Stats()
			return w.View(ctx, func(*store.Tx) error { return nil })
		},
		"Backup": func() error {
			defer os.Remove(filepath.Join(copies, "copy.db"))
			return w.Backup(ctx, filepath.Join(copies, "copy.db"))
		},
		"Snapshot": func() error {
			s, err := w.Snapshot(ctx)
			return errors.Join(err, s.Close())
		},
		"a snapshot's View": func() error { return held.View(ctx, exportAll) },
		"LoadSnapshot": func() error {
			s, err := w.LoadSnapshot(ctx, "old")
			if err != nil {
				return err
			}
			return errors.Join(s.View(ctx, exportAll), s.Close())
		},
	}
}

// Whatever meets Close either finishes or is an ErrClosed, and the file is left whole.
func TestCloseInTheMiddleOfEveryUse(t *testing.T) {
	rounds := 3
	if os.Getenv("SQLECS_LONG") != "" {
		rounds = 200
	}
	modes := map[string]store.Option{"durable": {}, "behind": store.WriteBehind(time.Millisecond), "memory": {}}
	for mode, option := range modes {
		for round := range rounds {
			t.Run(fmt.Sprint(mode, "/", round), func(t *testing.T) {
				path := newPath(t)
				if mode == "memory" {
					path = ""
				}
				w := open(t, path, bank, option, store.CacheLimit(16<<10), store.History(time.Millisecond, 2))
				update(t, w, found)
				var running sync.WaitGroup
				for name, use := range usesOf(t, w) {
					running.Go(func() {
						err := use()
						for err == nil {
							err = use()
						}
						if !errors.Is(err, store.ErrClosed) || errors.Is(err, sqlite.ErrConnClosed) {
							t.Errorf("%s: %v", name, err)
						}
					})
				}
				time.Sleep(time.Duration(round%20) * time.Millisecond)
				must(t, w.Close())
				running.Wait()
				if path != "" {
					moves(t, open(t, path, bank))
				}
			})
		}
	}
}

// A View that has begun may finish, even if it first needs the file after Close.
func TestAViewOutlivesClose(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		must(t, w.Update(t.Context(), pay))
		must(t, w.View(t.Context(), func(tx *store.Tx) error {
			must(t, w.Close())
			return errors.Join(balance(tx), countPurses(tx))
		}))
		same(t, "the files", filesIn(t, filepath.Dir(path)), "[world.db]")
	})
}

// Close waits for a world's callbacks even when a callback of another world is its caller.
func TestACallbackThatClosesAnotherWorldWaits(t *testing.T) {
	first := open(t, newBank(t), bank, store.WriteBehind(time.Hour))
	second := open(t, newBank(t), bank, store.WriteBehind(time.Hour))
	finished := make(chan struct{})
	update(t, second, func(tx *store.Tx) {
		move(tx)
		tx.OnSaved(func() {
			time.Sleep(50 * time.Millisecond)
			close(finished)
		})
	})
	update(t, first, func(tx *store.Tx) {
		tx.OnSaved(func() {
			err := second.Close()
			select {
			case <-finished:
			default:
				t.Errorf("Close returned %v before the callback had ended", err)
			}
		})
	})
	must(t, first.Close())
}
