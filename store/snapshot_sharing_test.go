package store_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// inEachFileMode is inEachMode without the world in memory.
func inEachFileMode(t *testing.T, test func(*testing.T, *town)) {
	inEachMode(t, func(t *testing.T, w *town) {
		if w.path != "" {
			test(t, w)
		}
	})
}

// raise makes every house one higher.
func (w *town) raise(tx *store.Tx) {
	for _, row := range query.New1(query.Mut(w.bricks)).All(tx) {
		row.Get().Height++
	}
}

func TestASnapshotTakenInAnUpdateLacksItsWrites(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		var s *store.Snapshot
		w.write(func(tx *store.Tx) {
			w.bricks.Set(tx, 5, brick{-1})
			tx.Drop("paint") // which writes to the file
			s = takeSnapshot(t, w.World)
			w.raise(tx)
			tx.RevertEntities(s, 5)
			worldtest.Equal(t, worldtest.Value(w.bricks.Get(tx, 5)), brick{5})
		})
		mustRead(t, s, func(tx *store.Tx) {
			worldtest.Entities(t, w.bricks.Find(tx, "height", 1500), 1500)
			worldtest.Equal(t, worldtest.Value(w.paint.Get(tx, 1500)), 7)
		})
	})
}

func TestSnapshotsServeManyGoroutinesBesideAWriter(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		const rounds = 3
		// raisedBy returns how much the houses have been raised, which must be the same for all.
		raisedBy := func(tx *store.Tx) (n int64) {
			n = worldtest.Value(w.bricks.Get(tx, 1)).Height - 1
			for e, row := range query.New1(query.Read(w.bricks)).All(tx) {
				if row.Get().Height != int64(e)+n {
					t.Errorf("house %d is %d high, though the first is raised by %d", e, row.Get().Height, n)
					break
				}
			}
			return n
		}
		var readers sync.WaitGroup
		defer readers.Wait()
		shared := w.bothKinds()
		for i := range 4 {
			readers.Go(func() {
				old := shared[i%2]
				for range rounds {
					worldtest.Equal(t, tryRead(t, old, func(tx *store.Tx) { worldtest.Equal(t, raisedBy(tx), 0) }), nil)
					own, err := w.Snapshot(t.Context())
					worldtest.Equal(t, err, nil)
					worldtest.Equal(t, nil, tryRead(t, own, func(tx *store.Tx) {
						changes := 0
						for range w.bricks.Changes(tx, old) {
							changes++
						}
						worldtest.Equal(t, changes, houses*int(min(raisedBy(tx), 1)))
					}))
					worldtest.Equal(t, own.Close(), nil)
				}
			})
		}
		for range rounds {
			w.write(w.raise)
			testkit.Must(t, w.Sync(t.Context()))
			if w.path != "" {
				testkit.Shell(t, w.path, "UPDATE brick SET height = height + 1")
			}
		}
	})
}

func TestAReaderKeepsItsSnapshotsBesideAWriter(t *testing.T) {
	inEachFileMode(t, func(t *testing.T, w *town) {
		want := rowsOf(t, w)
		reader := openAt(t, w.path, nil, store.ReadOnly())
		snapshots := []*store.Snapshot{takeSnapshot(t, reader)}
		w.write(func(tx *store.Tx) { tx.SaveSnapshot("first") })
		snapshots = append(snapshots, loadSnapshot(t, reader, "first"))
		testkit.Shell(t, w.path, "VACUUM")
		snapshots = append(snapshots, takeSnapshot(t, reader))
		w.wreck()
		testkit.Must(t, w.Sync(t.Context()))
		testkit.Shell(t, w.path, "VACUUM")
		for i, s := range snapshots {
			if rowsOf(t, s) != want {
				t.Errorf("snapshot %d has changed", i)
			}
		}
	})
}

func TestARestoreEndsTheSnapshotsInMemory(t *testing.T) {
	w := worldtest.Open(t, nil)
	w.Write(func(tx *store.Tx) { tx.SaveSnapshot("kept") })
	backup := t.TempDir() + "/backup.db"
	testkit.Must(t, w.Backup(t.Context(), backup))
	w.Write(func(tx *store.Tx) {
		tx.Spawn()
		tx.SaveSnapshot("lost")
	})
	inMemory := takeSnapshot(t, w.World)
	kept := loadSnapshot(t, w.World, "kept")
	lost := loadSnapshot(t, w.World, "lost")
	testkit.Shell(t, w.Path, ".restore '"+backup+"'")
	w.Write(func(tx *store.Tx) { tx.SaveSnapshot("lost") })

	worldtest.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Revert(inMemory) }), store.ErrSchemaChanged, "restored")
	worldtest.Fails(t, tryRead(t, lost, func(*store.Tx) {}), nil, `"lost"`)
	worldtest.Equal(t, rowsOf(t, kept), "")
}

func TestARevertReachesAProgramThatWritesBehind(t *testing.T) {
	inEachFileMode(t, func(t *testing.T, w *town) {
		var newest store.Entity
		w.write(func(tx *store.Tx) {
			newest = tx.Spawn(w.paint.Of(9))
			tx.SaveSnapshot("before")
		})
		want := rowsOf(t, w)
		w.wreck()
		w.write(func(tx *store.Tx) { tx.Despawn(newest) })
		testkit.Must(t, w.Sync(t.Context()))
		wrecked := takeSnapshot(t, w.World)
		wreckedRows := rowsOf(t, w)
		w.write(func(tx *store.Tx) { w.paint.Set(tx, 600, 8) })

		second := openAt(t, w.path, nil)
		mustWrite(t, second, func(tx *store.Tx) { tx.Revert(loadSnapshot(t, second, "before")) })
		w.write(func(tx *store.Tx) { w.paint.Set(tx, 600, 7) })
		testkit.Must(t, w.Sync(t.Context()))
		if rowsOf(t, w) != want || rowsOf(t, second) != want || rowsOf(t, wrecked) != wreckedRows {
			t.Error("the revert has not reached both worlds, or has reached a snapshot")
		}
	})
}

func TestTheWALStaysBoundedWhileASnapshotIsHeld(t *testing.T) {
	const writes, size = 40, 1 << 20
	for _, writer := range []string{"the world", "another connection"} {
		t.Run(writer, func(t *testing.T) {
			t.Parallel()
			w := worldtest.Open(t, nil)
			var text store.Component[struct{ Body string }]
			w.Write(func(tx *store.Tx) {
				text = store.DefineIn[struct{ Body string }](tx, "text")
				tx.Spawn(text.Of(struct{ Body string }{"first"}))
			})
			w.Reopen()
			s := takeSnapshot(t, w.World)
			db := sqlx.MustOpen("sqlite", w.Path+"?_pragma=busy_timeout(5000)&_pragma=synchronous(off)")
			defer db.Close()
			var largest int64
			for n := range writes {
				body := strings.Repeat(fmt.Sprintf("%08d", n), size/8)
				if writer == "the world" {
					w.Write(func(tx *store.Tx) { text.Set(tx, 1, struct{ Body string }{body}) })
				} else {
					db.MustExecContext(t.Context(), "UPDATE text SET body = ?", body)
					time.Sleep(80 * time.Millisecond) // an idle world looks at its file only now and then
				}
				info, err := os.Stat(w.Path + "-wal")
				testkit.Must(t, err)
				largest = max(largest, info.Size())
			}
			if largest > writes*size*2/3 {
				t.Errorf("the WAL has grown to %d bytes", largest)
			}
			mustRead(t, s, func(tx *store.Tx) { worldtest.Equal(t, worldtest.Value(text.Get(tx, 1)).Body, "first") })
		})
	}
}

// The flusher runs empty Updates of its own. A snapshot must not depend on whether it meets one.
func TestASnapshotHasTheOutsideEditsThatCameBeforeIt(t *testing.T) {
	s := schema.New()
	day := store.DefineResource[int](s, "day")
	w := worldtest.Open(t, s, store.WriteBehind(time.Microsecond))
	other, err := store.Open(t.Context(), w.Path, s)
	testkit.Must(t, err)
	defer other.Close()
	for today := range 1000 {
		testkit.Must(t, other.Update(t.Context(), func(tx *store.Tx) error {
			day.Set(tx, today)
			return nil
		}))
		snapshot, err := w.Snapshot(t.Context())
		testkit.Must(t, err)
		testkit.Must(t, snapshot.View(t.Context(), func(tx *store.Tx) error {
			worldtest.Equal(t, day.Get(tx), today)
			return nil
		}))
		testkit.Must(t, snapshot.Close())
	}
}
