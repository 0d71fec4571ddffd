package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// openAt opens a world that is closed as the test ends.
func openAt(t *testing.T, path string, s *schema.Schema, options ...store.Option) *store.World {
	t.Helper()
	w, err := store.Open(t.Context(), path, s, options...)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, w.Close()) })
	return w
}

func tryWrite(t *testing.T, w *store.World, f func(*store.Tx)) error {
	return w.Update(t.Context(), func(tx *store.Tx) error {
		f(tx)
		return nil
	})
}

func mustWrite(t *testing.T, w *store.World, f func(*store.Tx)) {
	t.Helper()
	testkit.Must(t, tryWrite(t, w, f))
}

func tryRead(t *testing.T, v viewer, f func(*store.Tx)) error {
	return v.View(t.Context(), func(tx *store.Tx) error {
		f(tx)
		return nil
	})
}

func mustRead(t *testing.T, v viewer, f func(*store.Tx)) {
	t.Helper()
	testkit.Must(t, tryRead(t, v, f))
}

func takeSnapshot(t *testing.T, w *store.World) *store.Snapshot {
	t.Helper()
	s, err := w.Snapshot(t.Context())
	testkit.Must(t, err)
	return s
}

func loadSnapshot(t *testing.T, w *store.World, name string) *store.Snapshot {
	t.Helper()
	s, err := w.LoadSnapshot(t.Context(), name)
	testkit.Must(t, err)
	return s
}

func snapshotNames(t *testing.T, w *store.World) (names []string) {
	t.Helper()
	mustRead(t, w, func(tx *store.Tx) {
		for _, info := range tx.SavedSnapshots() {
			names = append(names, info.Name)
		}
	})
	return names
}

// awaitSnapshot waits for a snapshot that is not among some known ones, and returns the names of all.
func awaitSnapshot(t *testing.T, w *store.World, known []string) []string {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		names := snapshotNames(t, w)
		if len(names) > 0 && !slices.Contains(known, names[len(names)-1]) {
			return names
		}
	}
	t.Fatalf("no snapshot has followed %q", known)
	return nil
}

func TestHistorySavesWhatChangesAndKeepsTheNewest(t *testing.T) {
	const every, keep = 10 * time.Millisecond, 2
	for mode, option := range map[string]store.Option{
		"memory": {}, "durable": {}, "write-behind": store.WriteBehind(time.Millisecond), "shell": {},
		"shell and write-behind": store.WriteBehind(time.Millisecond),
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := schema.New()
			day := store.DefineResource[struct{ N int }](s, "day")
			path := ""
			if mode != "memory" {
				path = t.TempDir() + "/world.db"
			}
			w := openAt(t, path, s, option, store.History(every, keep))
			time.Sleep(5 * every)
			worldtest.Equal(t, snapshotNames(t, w), nil)
			mustWrite(t, w, func(tx *store.Tx) { tx.SaveSnapshot("named") })

			names := snapshotNames(t, w)
			for n := 1; n <= keep+2; n++ {
				if strings.HasPrefix(mode, "shell") {
					testkit.Shell(t, path, fmt.Sprint("UPDATE day SET n = ", n))
				} else {
					mustWrite(t, w, func(tx *store.Tx) { day.Set(tx, struct{ N int }{n}) })
				}
				names = awaitSnapshot(t, w, names)
			}
			time.Sleep(5 * every)
			worldtest.Equal(t, snapshotNames(t, w), names)
			if len(names) != 1+keep || names[0] != "named" {
				t.Fatalf("the snapshots are %q", names)
			}
			for i, want := range []int{0, keep + 1, keep + 2} {
				mustRead(t, loadSnapshot(t, w, names[i]), func(tx *store.Tx) { worldtest.Equal(t, day.Get(tx).N, want) })
			}
			_, err := time.Parse("auto-"+time.RFC3339, names[1])
			testkit.Must(t, err)
			testkit.Must(t, w.Check(t.Context()))
		})
	}
}

func TestHistoryWaitsOutItsPeriodAcrossRestarts(t *testing.T) {
	w := worldtest.Open(t, nil, store.History(time.Hour, 5))
	for range 3 {
		w.Write(func(tx *store.Tx) { tx.Spawn() })
		w.Write(func(tx *store.Tx) { tx.Spawn() })
		w.Reopen()
	}
	worldtest.Equal(t, len(snapshotNames(t, w.World)), 1)
}

func TestAForkWithHistoryBeginsWithNoSnapshots(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		mustWrite(t, w.World, func(tx *store.Tx) {
			store.DefineIn[int64](tx, "glow", schema.Transient).Set(tx, 1, 1)
		})
		for _, path := range []string{"", t.TempDir() + "/fork.db"} {
			fork, err := takeSnapshot(t, w.World).Fork(t.Context(), path, store.History(time.Hour, 1))
			testkit.Must(t, err)
			worldtest.Equal(t, snapshotNames(t, fork), nil)
			mustWrite(t, fork, func(tx *store.Tx) { tx.Spawn() })
			worldtest.Equal(t, len(snapshotNames(t, fork)), 1)
			testkit.Must(t, fork.Close())
		}
	})
}
