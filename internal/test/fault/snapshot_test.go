package faulttest_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/store"
)

// payAndSave makes a move and stores a snapshot that is named after it. Of three snapshots it drops the middle one.
func payAndSave(tx *store.Tx) error {
	move(tx)
	tx.SaveSnapshot(fmt.Sprint("move ", ledger.Get(tx).Moves))
	if list := tx.SavedSnapshots(); len(list) == 3 {
		tx.DropSnapshot(list[1].Name)
	}
	return nil
}

func saveForever(ctx context.Context, path string) error {
	w, err := store.Open(ctx, path, bank, store.WriteBehind(time.Millisecond))
	for err == nil {
		if err = w.Update(ctx, payAndSave); err == nil {
			_, err = fmt.Println("saved")
		}
	}
	return err
}

// checkSavedMoves checks the snapshots of a bank that has had only payAndSave since its first move.
func checkSavedMoves(t *testing.T, w *store.World) {
	t.Helper()
	last := moves(t, w)
	var list []store.SnapshotInfo
	view(t, w, func(tx *store.Tx) { list = tx.SavedSnapshots() })
	same(t, "the number of snapshots", len(list), min(last-1, 2))
	for i, info := range list {
		s, err := w.LoadSnapshot(t.Context(), info.Name)
		must(t, err)
		must(t, s.View(t.Context(), func(tx *store.Tx) error {
			same(t, "the move of "+info.Name, ledger.Get(tx).Moves, []int64{2, last}[i])
			return balance(tx)
		}))
		must(t, s.Close())
	}
}

func TestAKillLeavesEverySnapshotWhole(t *testing.T) {
	path := newBank(t)
	random := rand.New(rand.NewPCG(4, 4))
	for range rounds(3) {
		c := newChild(t, "save", path)
		must(t, c.start.Close())
		c.out.Scan()
		c.killAfter(t, time.Duration(random.IntN(40_000))*time.Microsecond)
		w := open(t, path, bank)
		checkSavedMoves(t, w)
		agree(t, w, path)
		must(t, w.Close())
	}
}

func TestSavingAndDroppingAreAllOrNothingAtEachStatement(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		t.Parallel()
		path := newBank(t)
		w := open(t, path, bank, mode)
		for _, step := range []int64{stride(), stride(), 1} { // the first save, a second, and one with a drop
			for k, ok := int64(1), false; !ok; k += step {
				_, ok = mishaps[k%3].at(t, path, k, func(ctx context.Context) error { return w.Update(ctx, payAndSave) })
				checkSavedMoves(t, w)
			}
		}
		agree(t, w, path)
	})
}

func upgradeAndSave(ctx context.Context, path string) error {
	w, err := store.Open(ctx, path, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	return w.Update(ctx, func(tx *store.Tx) error {
		tx.DropSnapshot("upgraded")
		tx.SaveSnapshot("upgraded")
		return nil
	})
}

func TestAnUpgradeAndASaveCanBeRepeated(t *testing.T) {
	want := rows(stored(t, copyOf(t, format1)))
	repeat := func(path string) {
		same(t, "the world", rows(stored(t, path)), want)
		must(t, upgradeAndSave(t.Context(), path))
		w := open(t, path, nil)
		update(t, w, func(tx *store.Tx) { tx.SetName(1, "later") })
		s, err := w.LoadSnapshot(t.Context(), "upgraded")
		must(t, err)
		var text strings.Builder
		must(t, s.View(t.Context(), func(tx *store.Tx) error { return jsonl.Export(tx, &text) }))
		same(t, "the snapshot", rows(text.String()), want)
		must(t, w.Check(t.Context()))
		must(t, w.Close())
	}
	for k, struck := int64(1), true; struck; k += 2*stride() - 1 {
		path := copyOf(t, format1)
		struck, _ = mishaps[k%2].at(t, path, k, func(ctx context.Context) error { return upgradeAndSave(ctx, path) })
		repeat(path)
	}
	random := rand.New(rand.NewPCG(5, 5))
	took := race(t, copyOf(t, format1), "upgrade and save")
	for range rounds(2) {
		path := copyOf(t, format1)
		c := newChild(t, "upgrade and save", path)
		must(t, c.start.Close())
		c.killAfter(t, time.Duration(random.Int64N(int64(took))))
		repeat(path)
	}
}
