package store_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/store"
)

func TestTicks(t *testing.T) {
	w := openGuild(t)
	var mark store.Tick
	w.Write(func(tx *store.Tx) {
		mark = tx.Mark()
		coins.Set(tx, 1, 11)
		coins.Set(tx, 2, 20) // as it was
		serves.Set(tx, 2, 1, 6)
	})
	newer := func(added, changed store.Tick, ok bool) [3]bool { return [3]bool{added > mark, changed > mark, ok} }
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, newer(coins.Ticks(tx, 1)), [3]bool{false, true, true})
		wt.Equal(t, newer(coins.Ticks(tx, 2)), [3]bool{false, false, true})
		wt.Equal(t, newer(coins.Ticks(tx, 3)), [3]bool{})
		wt.Equal(t, newer(serves.Ticks(tx, 2, 1)), [3]bool{false, true, true})
		wt.Equal(t, newer(serves.Ticks(tx, 1, 2)), [3]bool{})
	})
}

func TestSetCursorDecidesWhichRemovalsAreKept(t *testing.T) {
	w := openGuild(t)
	var first, second store.Tick
	w.Write(func(tx *store.Tx) {
		first = tx.Mark()
		coins.Remove(tx, 1)
		second = tx.Mark()
		coins.Remove(tx, 2)
		tx.SetCursor("client", first)
	})
	w.Verify(func(tx *store.Tx) { wt.Entities(t, coins.Removed(tx, first), 1, 2) })
	w.Write(func(tx *store.Tx) { tx.SetCursor("client", second) })
	w.Verify(func(tx *store.Tx) { wt.Entities(t, coins.Removed(tx, second), 2) })

	w.Write(func(tx *store.Tx) { tx.SetCursor("client", first) })
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { coins.Removed(tx, first) }), store.ErrPruned)
	w.Undo(func(tx *store.Tx) { tx.SetCursor("client", second) })
	w.Write(func(tx *store.Tx) { wt.Equal(t, tx.Cursor("client"), first) })
}

func TestSetCursorRefusesBadInput(t *testing.T) {
	w := openGuild(t)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.SetCursor("client", -1) }), store.ErrValue, `"client"`, "-1")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.SetCursor("client", tx.Mark()+100) }), store.ErrValue, `"client"`)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.SetCursor("\xff", 0) }), store.ErrValue, "UTF-8")
	wt.Fails(t, w.View(t.Context(), func(tx *store.Tx) error { tx.SetCursor("client", 0); return nil }), store.ErrReadOnly)
}

func TestOnSavedRunsInOrderAndOnlyForWhatSucceeded(t *testing.T) {
	for name, option := range map[string]store.Option{"durable": {}, "memory": {}, "behind": store.WriteBehind(time.Hour)} {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir() + "/world.db"
			if name == "memory" {
				path = ""
			}
			var calls []string
			note := func(tx *store.Tx, word string) { tx.OnSaved(func() { calls = append(calls, word) }) }
			observer := store.Observe(might.OnAdd(func(tx *store.Tx, _ store.Entity, _ int) { note(tx, "observer") }))
			opened, err := store.Open(t.Context(), path, den, option, observer)
			testkit.Must(t, err)
			for _, f := range []func(*store.Tx){
				func(tx *store.Tx) {
					tx.Spawn(might.Of(1))
					tx.OnSaved(nil)
					note(tx, "write")
					_ = tx.Try(func() error { note(tx, "failed Try"); return wt.ErrUndo })
				},
				func(tx *store.Tx) { note(tx, "nothing") },
				func(tx *store.Tx) { note(tx, "failed Update"); might.Set(tx, 99, 1) },
				func(tx *store.Tx) { note(tx, "transient"); halos.Set(tx, 1, halo{}) },
			} {
				_ = opened.Update(t.Context(), func(tx *store.Tx) error { f(tx); return nil }) // calls shows the outcome
			}
			want := []string{"write", "observer", "nothing", "transient"}
			if name == "behind" {
				wt.Equal(t, calls, nil)
			} else {
				wt.Equal(t, calls, want)
			}
			testkit.Must(t, opened.Close())
			wt.Equal(t, calls, want)
		})
	}
}

func TestOnSavedFindsItsUpdateInTheFile(t *testing.T) {
	w := openGuild(t, store.WriteBehind(time.Millisecond))
	reader, err := store.Open(t.Context(), w.Path, guild, store.ReadOnly())
	testkit.Must(t, err)
	defer reader.Close()
	var called sync.WaitGroup
	last := 0
	for n := 1; n <= 200; n++ {
		called.Add(1)
		w.Write(func(tx *store.Tx) {
			treasury.Set(tx, n)
			if n%50 == 0 {
				tx.SaveSnapshot(string(rune('a' + n/50))) // so that the Update saves itself
			}
			tx.OnSaved(func() {
				defer called.Done()
				wt.Equal(t, n, last+1)
				last = n
				wt.Equal(t, reader.View(t.Context(), func(tx *store.Tx) error {
					wt.Equal(t, treasury.Get(tx) >= n, true)
					return nil
				}), nil)
			})
		})
	}
	called.Wait()
}

func TestOnSavedMayUseTheWorld(t *testing.T) {
	w := openGuild(t, store.WriteBehind(time.Hour))
	testkit.Must(t, w.Sync(t.Context()))
	done := make(chan struct{})
	w.Write(func(tx *store.Tx) { // which changes nothing, so no flush is needed
		tx.OnSaved(func() {
			wt.Equal(t, w.Attempt(func(tx *store.Tx) { treasury.Set(tx, 1) }), nil)
			wt.Equal(t, w.Sync(t.Context()), nil)
			wt.Equal(t, w.Attempt(func(tx *store.Tx) {
				treasury.Set(tx, 2)
				tx.OnSaved(func() { close(done) })
			}), nil)
			wt.Equal(t, w.Close(), nil)
		})
	})
	<-done
	w.Reopen()
	w.Read(func(tx *store.Tx) { wt.Equal(t, treasury.Get(tx), 2) })
}

func TestStatsGiveTheLastFlushAndTheWAL(t *testing.T) {
	w := openGuild(t, store.WriteBehind(time.Hour))
	w.Reopen()
	w.Write(func(tx *store.Tx) { treasury.Set(tx, 1) })
	wt.Equal(t, w.Stats().LastFlush, 0)
	testkit.Must(t, w.Sync(t.Context()))
	wal, err := os.Stat(w.Path + "-wal")
	testkit.Must(t, err)
	stats := w.Stats()
	wt.Equal(t, stats.LastFlush > 0, true)
	wt.Equal(t, stats.WALBytes, wal.Size())
	wt.Equal(t, stats == store.Stats{}, false) // which compiles only while Stats is comparable
}
