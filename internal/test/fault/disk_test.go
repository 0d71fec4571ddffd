package faulttest_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// fill keeps a file from growing, from its next write transaction on and while the result is true.
func fill(t *testing.T, path string) *atomic.Bool {
	full := new(atomic.Bool)
	full.Store(true)
	intercept(t, path, func(c *sqlite.Conn, sql string) error {
		switch {
		case sql != "BEGIN IMMEDIATE":
			return nil
		case full.Load():
			return c.Exec("PRAGMA max_page_count = 1") // which SQLite raises to the present size
		}
		return c.Exec("PRAGMA max_page_count = 1000000")
	})
	return full
}

func payAtLength(tx *store.Tx) error {
	receipt.Edit(tx, move(tx), func(r *Receipt) { r.Note = strings.Repeat("thanks ", 50_000) })
	return nil
}

func TestAFullDiskFailsTheUpdateAndNothingElse(t *testing.T) {
	ask := func(tx *store.Tx) error { return tx.SQL().GetContext(t.Context(), new(int), count) }
	for name, f := range map[string]func(*store.Tx) error{
		"at the commit": func(tx *store.Tx) error {
			tx.DefineComponent("loan") // so that it is saved at once in either mode
			return payAtLength(tx)
		},
		"under SQL": func(tx *store.Tx) error {
			_, _ = payAtLength(tx), ask(tx)
			return pay(tx)
		},
		"inside Try": func(tx *store.Tx) error {
			move(tx)
			_ = tx.Try(func() error { return errors.Join(ask(tx), payAtLength(tx), ask(tx)) })
			return pay(tx)
		},
		"in a change of types": func(tx *store.Tx) error {
			_ = tx.Try(func() error { tx.Drop("purse.gold"); return nil })
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, mode store.Option) {
				path := newBank(t)
				w := open(t, path, bank, mode)
				must(t, w.Update(t.Context(), pay))
				before, full := rows(export(t, w)), fill(t, path)
				wantError(t, w.Update(t.Context(), f), nil, "full")
				same(t, "memory", rows(export(t, w)), before)
				full.Store(false)
				agree(t, w, path)
				must(t, w.Update(t.Context(), f))
				agree(t, w, path)
			})
		})
	}
}

func TestAFullDiskIsReportedAndTheFlushRetried(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank, store.WriteBehind(time.Millisecond))
	full := fill(t, path)
	must(t, w.Update(t.Context(), payAtLength))
	var err error
	for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
		err = w.Update(t.Context(), balance)
	}
	wantError(t, err, nil, "full")
	wantError(t, w.Sync(t.Context()), nil, "full")
	wantError(t, w.Close(), nil, "full")
	same(t, "the moves in memory", moves(t, w), 2)
	same(t, "the moves in the file", shell(t, path, "SELECT moves FROM ledger"), 1)
	full.Store(false)
	must(t, w.Close())
	same(t, "the moves", moves(t, open(t, path, bank)), 2)
}

func TestAFullDiskStopsAMigration(t *testing.T) {
	path := newBank(t)
	full := fill(t, path)
	wantError(t, refused(t, path, bank2), nil, "full")
	wantError(t, refused(t, path, bank2, bank2Steps...), nil, "full", "migration 1")
	full.Store(false)
	want := stages(t, path)
	same(t, "the migrated world", export(t, open(t, path, bank2, bank2Steps...)), want[len(want)-1])
}

func TestFullSyncReachesTheWriter(t *testing.T) {
	const normal, full = 1, 2
	for want, option := range map[int64]store.Option{normal: {}, full: store.FullSync()} {
		inEachMode(t, func(t *testing.T, mode store.Option) {
			path, commits := newPath(t), 0
			intercept(t, path, func(c *sqlite.Conn, sql string) error {
				if sql != "COMMIT" {
					return nil
				}
				commits++
				level, err := c.Int("PRAGMA synchronous")
				same(t, "synchronous", level, want)
				limit, _ := c.Int("PRAGMA journal_size_limit")
				same(t, "the WAL is limited", limit > 0, true)
				return err
			})
			play(t, path, bank, found, option, mode)
			same(t, "there were commits", commits > 1, true)
		})
	}
}

// A close that finds the disk full would leave a WAL behind, as this one is told to.
func TestANewWorldIsWholeAndInWALMode(t *testing.T) {
	path := newPath(t)
	must(t, world.UpdateOrCreate(t.Context(), path, world.Options{}, func(tx *world.Tx) error {
		tx.SetName(tx.Spawn(), "first")
		tx.Conn().LeaveWAL()
		return nil
	}))
	same(t, "the names", shell(t, path, "SELECT name FROM entities"), "first")
	same(t, "the mode", shell(t, path, "PRAGMA journal_mode"), "wal")
}
