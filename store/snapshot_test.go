package store_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type brick struct {
	Height int64 `ecs:",index"`
}

// A town is a world of houses with the ids 1 to houses, each as high as its id. House 2 is a part of house 1.
type town struct {
	*store.World
	t      *testing.T
	path   string
	bricks store.Component[brick]
	paint  store.Component[int64]
	partOf relations.Relation[struct{}]
	day    store.Resource[int64]
}

const houses = 2000

// inEachMode runs a test on a town in each way that a world can be opened. One with a file has nothing loaded yet.
func inEachMode(t *testing.T, test func(*testing.T, *town)) {
	modes := map[string][]store.Option{
		"memory":       nil,
		"durable":      nil,
		"write-behind": {store.WriteBehind(time.Hour)},
		"limited":      {store.CacheLimit(32 << 10)},
	}
	for mode, options := range modes {
		t.Run(mode, func(t *testing.T) {
			s := schema.New()
			w := &town{
				t:      t,
				bricks: store.Define[brick](s, "brick"),
				paint:  store.Define[int64](s, "paint"),
				partOf: relations.Define[struct{}](s, "part_of", schema.Tree, schema.Cascade),
				day:    store.DefineResource[int64](s, "day"),
			}
			if mode != "memory" {
				w.path = filepath.Join(t.TempDir(), "town.db")
			}
			var err error
			w.World, err = store.Open(t.Context(), w.path, s)
			testkit.Must(t, err)
			w.write(func(tx *store.Tx) {
				for i := range int64(houses) {
					tx.Spawn(w.bricks.Of(brick{i + 1}), w.paint.Of(7))
				}
				w.partOf.Set(tx, 2, 1, struct{}{})
				tx.SetName(1, "hall")
			})
			if w.path != "" {
				testkit.Must(t, w.Close())
				w.World, err = store.Open(t.Context(), w.path, s, options...)
				testkit.Must(t, err)
			}
			defer func() { testkit.Must(t, w.Close()) }()
			test(t, w)
			testkit.Must(t, w.Check(t.Context()))
		})
	}
}

func (w *town) attempt(f func(*store.Tx)) error {
	return w.Update(w.t.Context(), func(tx *store.Tx) error {
		f(tx)
		return nil
	})
}

func (w *town) write(f func(*store.Tx)) {
	w.t.Helper()
	testkit.Must(w.t, w.attempt(f))
}

// wreck changes the town from the program and, if it has a file, from the shell.
func (w *town) wreck() {
	w.write(func(tx *store.Tx) {
		tx.Despawn(1)
		w.bricks.Set(tx, 600, brick{-1})
		w.bricks.Set(tx, 601, brick{-1})
		w.bricks.Set(tx, 601, brick{601})
		w.day.Set(tx, 3)
		tx.Spawn(w.paint.Of(1))
	})
	if w.path == "" {
		w.write(func(tx *store.Tx) { w.bricks.Set(tx, 1500, brick{-2}) })
	} else {
		testkit.Shell(w.t, w.path, "UPDATE brick SET height = -2 WHERE entity = 1500")
	}
}

// bothKinds returns a snapshot in memory and a stored one.
func (w *town) bothKinds() []*store.Snapshot {
	inMemory, err := w.Snapshot(w.t.Context())
	testkit.Must(w.t, err)
	w.write(func(tx *store.Tx) { tx.SaveSnapshot("before") })
	stored, err := w.LoadSnapshot(w.t.Context(), "before")
	testkit.Must(w.t, err)
	return []*store.Snapshot{inMemory, stored}
}

type viewer interface {
	View(ctx context.Context, f func(*store.Tx) error) error
}

// rowsOf returns an export without its first line, which has the next id.
func rowsOf(t *testing.T, v viewer) string {
	t.Helper()
	var out strings.Builder
	testkit.Must(t, v.View(t.Context(), func(tx *store.Tx) error { return jsonl.Export(tx, &out) }))
	_, rows, _ := strings.Cut(out.String(), "\n")
	return rows
}

func TestASnapshotStaysAsItWas(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		snapshots := w.bothKinds()
		w.wreck()
		for _, s := range snapshots {
			testkit.Must(t, s.View(t.Context(), func(tx *store.Tx) error {
				worldtest.Equal(t, worldtest.Value(tx.Lookup("hall")), 1)
				worldtest.Entities(t, w.bricks.Find(tx, "height", 1500), 1500)
				worldtest.Entities(t, w.bricks.Find(tx, "height", -1))
				worldtest.Equal(t, w.day.Get(tx), 0)
				var sum int64
				testkit.Must(t, tx.SQL().GetContext(t.Context(), &sum, "SELECT sum(height) FROM brick"))
				worldtest.Equal(t, sum, houses*(houses+1)/2)
				return nil
			}))
		}
	})
}

func TestChangesEnteredAndLeftGiveTheNetDifference(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		snapshots := w.bothKinds()
		w.wreck()
		ruins := query.New(query.Compare(w.bricks, 0, "height", query.Less, 2))
		for _, s := range snapshots {
			w.write(func(tx *store.Tx) {
				var got []string
				for e, c := range w.bricks.Changes(tx, s) {
					got = append(got, fmt.Sprint(e, c.Old, c.New))
				}
				for edge, c := range w.partOf.Changes(tx, s) {
					got = append(got, fmt.Sprint(edge, c.Old, c.New))
				}
				worldtest.Equal(t, got, []string{
					"1 &{1} <nil>", "2 &{2} <nil>", "600 &{600} &{-1}", "1500 &{1500} &{-2}", "{2 1} &{} <nil>",
				})
				worldtest.Entities(t, ruins.Entered(tx, s), 600, 1500)
				worldtest.Entities(t, ruins.Left(tx, s), 1)
			})
		}
	})
}

func TestRevertCanBeUndone(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		for _, s := range w.bothKinds() {
			w.wreck()
			wrecked, err := w.Snapshot(t.Context())
			testkit.Must(t, err)
			wreckedRows := rowsOf(t, w)
			for _, to := range []*store.Snapshot{s, wrecked, s} {
				w.write(func(tx *store.Tx) { tx.Revert(to) })
				if rows := rowsOf(t, w); rows != rowsOf(t, to) || (rows == wreckedRows) != (to == wrecked) {
					t.Fatal("the world is not as the snapshot has it")
				}
			}
		}
	})
}

func TestRevertEntitiesLeavesTheRestAlone(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		for _, s := range w.bothKinds() {
			w.wreck()
			w.write(func(tx *store.Tx) {
				born := tx.Spawn()
				tx.RevertEntities(s, 2, 1500, born)
				worldtest.Equal(t, []bool{tx.Alive(1), tx.Alive(2), tx.Alive(born)}, []bool{false, true, false})
				worldtest.Equal(t, worldtest.Value(w.bricks.Get(tx, 1500)), brick{1500})
				worldtest.Equal(t, worldtest.Value(w.bricks.Get(tx, 600)), brick{-1})
				tx.RevertEntities(s, 1)
				worldtest.Entities(t, w.partOf.Children(tx, 1), 2)
			})
			err := w.attempt(func(tx *store.Tx) {
				tx.SetName(1, "")
				tx.SetName(3, "hall")
				tx.RevertEntities(s, 1)
			})
			worldtest.Fails(t, err, store.ErrUnique, "hall")
		}
	})
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		snapshots := w.bothKinds()
		w.wreck()
		for _, s := range snapshots {
			taken := filepath.Join(t.TempDir(), "fork.db")
			for _, path := range []string{"", taken} {
				fork, err := s.Fork(t.Context(), path)
				testkit.Must(t, err)
				if rowsOf(t, fork) != rowsOf(t, s) {
					t.Errorf("the fork at %q differs from its snapshot", path)
				}
				testkit.Must(t, fork.Update(t.Context(), func(tx *store.Tx) error {
					worldtest.Equal(t, tx.Spawn(w.paint.Of(2)), houses+1)
					worldtest.Equal(t, len(tx.SavedSnapshots()), 0)
					worldtest.Entities(t, w.bricks.Find(tx, "height", 600), 600)
					tx.Despawn(1)
					worldtest.Equal(t, tx.Alive(2), false)
					return nil
				}))
				testkit.Must(t, fork.Check(t.Context()))
				testkit.Must(t, fork.Close())
			}
			_, err := s.Fork(t.Context(), taken)
			worldtest.Fails(t, err, os.ErrExist)
		}
	})
}

func TestAForkRunsTheStepsThatItsSnapshotHadNotHad(t *testing.T) {
	addDays := func(n int) store.Option {
		return store.Migration(n, func(tx *store.Tx) error {
			clock.Edit(tx, func(c *Clock) { c.Day += n })
			return nil
		})
	}
	w := worldtest.Open(t, game, addDays(1))
	w.Write(func(tx *store.Tx) { tx.SaveSnapshot("old") })
	testkit.Must(t, w.Close())

	newer, err := store.Open(t.Context(), w.Path, game, addDays(1), addDays(20), addDays(300))
	testkit.Must(t, err)
	w.World = newer
	old, err := newer.LoadSnapshot(t.Context(), "old")
	testkit.Must(t, err)
	for _, path := range []string{"", filepath.Join(t.TempDir(), "fork.db")} {
		fork, err := old.Fork(t.Context(), path)
		testkit.Must(t, err)
		testkit.Must(t, fork.View(t.Context(), func(tx *store.Tx) error {
			worldtest.Equal(t, clock.Get(tx).Day, 320)
			return nil
		}))
		testkit.Must(t, fork.Close())
	}
}

func TestSnapshotsRefuseMisuse(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		snapshots := w.bothKinds()
		_, err := w.LoadSnapshot(t.Context(), "befor")
		worldtest.Fails(t, err, store.ErrValue, `did you mean "before"`)
		worldtest.Fails(t, w.attempt(func(tx *store.Tx) { tx.SaveSnapshot("before") }), store.ErrUnique)
		for _, name := range []string{"", " ", "a\x00b", "auto-1", "10m", "2026-01-02T03:04:05Z", "\xff"} {
			worldtest.Fails(t, w.attempt(func(tx *store.Tx) { tx.SaveSnapshot(name) }), store.ErrValue)
		}

		other, err := snapshots[0].Fork(t.Context(), "")
		testkit.Must(t, err)
		foreign, err := other.Snapshot(t.Context())
		testkit.Must(t, err)
		testkit.Must(t, snapshots[0].Close())
		w.write(func(tx *store.Tx) { worldtest.Equal(t, tx.DropSnapshot("before"), true) })
		for word, s := range map[string]*store.Snapshot{
			"closed": snapshots[0], "dropped": snapshots[1], "another world": foreign, "nil": nil,
		} {
			if err := w.attempt(func(tx *store.Tx) { tx.Revert(s) }); err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("got %v, want %q", err, word)
			}
		}
		testkit.Must(t, other.Close())
		worldtest.Fails(t, foreign.View(t.Context(), func(*store.Tx) error { return nil }), store.ErrClosed)
	})
}
