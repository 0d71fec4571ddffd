package modeltest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// withColdWorld runs a test on a durable world and on one that writes behind. Each has just been opened, and has n
// entities, with their ids in the field B of their positions.
func withColdWorld(t *testing.T, n int64, test func(t *testing.T, w *store.World, path string)) {
	for name, saving := range map[string]store.Option{"durable": {}, "behind": store.WriteBehind(never)} {
		t.Run(name, func(t *testing.T) {
			path := mode{}.newPath(t)
			w := open(t, path)
			update(t, w, func(tx *store.Tx) {
				for id := range n {
					tx.Spawn(positions.Of(pair{B: id + 1}))
				}
			})
			testkit.Must(t, w.Close())
			test(t, open(t, path, saving), path)
		})
	}
}

func tickAndSave(t *testing.T, w *store.World) {
	t.Helper()
	testkit.Must(t, w.Update(t.Context(), tick))
	testkit.Must(t, w.Sync(t.Context()))
}

// An openView is a View that stays open until end is called, or the test ends.
type openView struct {
	steps chan func(*store.Tx)
	end   func()
}

func beginView(t *testing.T, w *store.World) *openView {
	v := &openView{steps: make(chan func(*store.Tx))}
	var running sync.WaitGroup
	running.Go(func() {
		err := w.View(context.Background(), func(tx *store.Tx) error {
			for step := range v.steps {
				step(tx)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
		for range v.steps {
			t.Error("a step was skipped, because its View could not begin")
		}
	})
	v.end = sync.OnceFunc(func() {
		close(v.steps)
		running.Wait()
	})
	t.Cleanup(v.end)
	v.do(func(*store.Tx) {})
	return v
}

// do runs a step in the View, and waits for it.
func (v *openView) do(step func(*store.Tx)) {
	v.steps <- step
	v.steps <- func(*store.Tx) {}
}

// expectTicks checks by SQL how many ticks a View has seen.
func expectTicks(t *testing.T, tx *store.Tx, want int64) {
	var got int64
	if err := tx.SQL().GetContext(t.Context(), &got, "SELECT min(a) FROM position"); err != nil || got != want {
		t.Errorf("ticks by SQL: got %d and %v, want %d", got, err, want)
	}
}

// descriptorsOn counts this process's descriptors on a world's files.
func descriptorsOn(t *testing.T, path string) (n int) {
	t.Helper()
	const descriptors = "/proc/self/fd"
	entries, err := os.ReadDir(descriptors)
	if err != nil {
		t.Skip("open files are read from /proc")
	}
	path, err = filepath.EvalSymlinks(path)
	testkit.Must(t, err)
	for _, entry := range entries {
		if target, _ := os.Readlink(filepath.Join(descriptors, entry.Name())); strings.HasPrefix(target, path) {
			n++
		}
	}
	return n
}

func TestHundredsOfViewsShareAFewConnections(t *testing.T) {
	const versions, viewsOfEach = 5, 60
	withColdWorld(t, viewsOfEach*100, func(t *testing.T, w *store.World, path string) {
		var views []*openView
		for range versions {
			for range viewsOfEach {
				views = append(views, beginView(t, w))
			}
			tickAndSave(t, w)
		}
		var running sync.WaitGroup
		for i, v := range views {
			version := int64(i / viewsOfEach)
			id := int64(i%viewsOfEach*100 + 1)
			running.Go(func() {
				v.do(func(tx *store.Tx) {
					if p, _ := positions.Get(tx, entity(id)); p != (pair{version, id}) {
						t.Errorf("entity %d is at %v in version %d", id, p, version)
					}
					expectTicks(t, tx, version)
					if n := query.New(query.With(positions, 0)).Using(query.SQL).Count(tx); n != viewsOfEach*100 {
						t.Errorf("the SQL engine counts %d rows", n)
					}
				})
			})
		}
		running.Wait()
		if n := descriptorsOn(t, path); n == 0 || n >= 64 {
			t.Errorf("%d descriptors are open, want 1 to 63", n)
		}
	})
}

func TestAViewSeesOutsideCommitsWhileOlderOnesAreOpen(t *testing.T) {
	withColdWorld(t, 10, func(t *testing.T, w *store.World, path string) {
		testkit.Shell(t, path, "CREATE TABLE notes (n); INSERT INTO notes VALUES (0)")
		for round := range int64(3) {
			for range 20 {
				beginView(t, w)
			}
			testkit.Shell(t, path, "UPDATE notes SET n = n + 1") // which is no change to the world
			view(t, w, func(tx *store.Tx) {
				var n int64
				testkit.Must(t, tx.SQL().GetContext(t.Context(), &n, "SELECT n FROM notes"))
				expect(t, "the user's own table", n, round+1)
			})
			beginView(t, w)
			testkit.Shell(t, path, "UPDATE position SET a = a + 1")
			view(t, w, func(tx *store.Tx) {
				p, _ := positions.Get(tx, 1)
				expect(t, "a position", p.A, round+1)
			})
		}
	})
}

const endlessSQL = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"

// runEndlessSQL has a View run a SELECT until stop is called.
func runEndlessSQL(t *testing.T, v *openView) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	v.do(func(tx *store.Tx) { _ = tx.SQL().GetContext(ctx, new(int), "SELECT 1") }) // so that it has its connection
	v.steps <- func(tx *store.Tx) {
		if err := tx.SQL().GetContext(ctx, new(int), endlessSQL); !errors.Is(err, context.Canceled) {
			t.Errorf("the endless SELECT gave %v", err)
		}
	}
	time.Sleep(5 * time.Millisecond)
	return func() {
		cancel()
		v.do(func(*store.Tx) {})
	}
}

// This test hangs if it fails.
func TestASlowSelectHoldsUpNoOtherView(t *testing.T) {
	for name, c := range map[string]struct {
		ticksBefore, ticksAfter int64
		fold                    bool
	}{
		"the file is unchanged":     {},
		"the version is in the WAL": {ticksBefore: 1, ticksAfter: 1},
		"the WAL has restarted":     {ticksBefore: 1, ticksAfter: 1, fold: true},
		"the WAL was empty":         {ticksAfter: 1},
	} {
		t.Run(name, func(t *testing.T) {
			withColdWorld(t, 3000, func(t *testing.T, w *store.World, path string) {
				for range c.ticksBefore {
					tickAndSave(t, w)
				}
				if c.fold {
					testkit.Shell(t, path, "PRAGMA wal_checkpoint")
					update(t, w, func(*store.Tx) {}) // which moves a world that writes behind out of the WAL
				}
				var views []*openView
				for range 10 {
					views = append(views, beginView(t, w))
				}
				for range c.ticksAfter {
					tickAndSave(t, w)
				}
				defer runEndlessSQL(t, views[0])()
				for i, v := range views[1:] {
					v.do(func(tx *store.Tx) {
						expect(t, "whether an entity is alive", tx.Alive(entity(1+300*i)), true)
						expectTicks(t, tx, c.ticksBefore)
					})
					v.end()
				}
				view(t, w, func(tx *store.Tx) { expectTicks(t, tx, c.ticksBefore+c.ticksAfter) })
			})
		})
	}
}

func TestViewsThatShareAConnectionKeepTheirSQLApart(t *testing.T) {
	const entities, views = 200, 80
	withColdWorld(t, entities, func(t *testing.T, w *store.World, _ string) {
		var begun, running sync.WaitGroup
		begun.Add(views)
		for i := range views {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			arrive := sync.OnceFunc(begun.Done)
			use := func(tx *store.Tx) error {
				rows, err := tx.SQL().QueryContext(ctx, "SELECT b FROM position")
				if err != nil {
					return err
				}
				arrive()
				begun.Wait()
				switch i % 4 {
				case 0: // leaves its rows open
					return nil
				case 1:
					time.AfterFunc(time.Millisecond, cancel)
					return tx.SQL().GetContext(context.Background(), new(int), endlessSQL)
				case 2:
					if err := tx.SQL().GetContext(ctx, new(int), "COMMIT"); !errors.Is(err, store.ErrReadOnly) {
						t.Errorf("COMMIT gave %v", err)
					}
				}
				read := 0
				for rows.Next() {
					read++
				}
				if counted := query.New(query.With(positions, 0)).Using(query.SQL).Count(tx); read != entities || counted != entities {
					t.Errorf("read %d rows and counted %d, want %d", read, counted, entities)
				}
				return rows.Err()
			}
			running.Go(func() {
				defer arrive()
				var want error
				if i%4 == 1 {
					want = context.Canceled
				}
				if err := w.View(ctx, use); !errors.Is(err, want) {
					t.Errorf("View %d gave %v, want %v", i, err, want)
				}
			})
		}
		running.Wait()
	})
}

const bagsInAMiB = 1000

// writeAMiB saves a commit of a little over 1 MiB, and returns the size of the WAL's file.
func writeAMiB(t *testing.T, w *store.World, path string, round int) int64 {
	t.Helper()
	text := strings.Repeat(fmt.Sprintf("%08d", round), 128)
	update(t, w, func(tx *store.Tx) {
		for e := range entity(bagsInAMiB) {
			bags.Set(tx, e+1, bag{A: text})
		}
	})
	testkit.Must(t, w.Sync(t.Context()))
	info, err := os.Stat(path + "-wal")
	testkit.Must(t, err)
	return info.Size()
}

// overlapViews runs short Views until stop is called. Each begins before the last ends.
func overlapViews(t *testing.T, w *store.World) (stop func()) {
	last := beginView(t, w)
	return repeat(t, func() error {
		next := beginView(t, w)
		last.end()
		last = next
		time.Sleep(5 * time.Millisecond)
		return nil
	})
}

func TestTheWALRestartsBesideOverlappingViews(t *testing.T) {
	withColdWorld(t, bagsInAMiB, func(t *testing.T, w *store.World, path string) {
		defer overlapViews(t, w)()
		for round := range 48 {
			if size := writeAMiB(t, w, path, round); size >= 32<<20 {
				t.Fatalf("the WAL has %d bytes after %d commits", size, round+1)
			}
		}
	})
}

func TestALongViewCostsTheWriterOneWait(t *testing.T) {
	withColdWorld(t, bagsInAMiB, func(t *testing.T, w *store.World, path string) {
		var waited atomic.Bool
		sqlite.Intercept.Store(new(func(c *sqlite.Conn, sql string) error {
			if c.Path() == path && strings.Contains(sql, "RESTART") {
				waited.Store(true)
			}
			return nil
		}))
		defer sqlite.Intercept.Store(nil)
		defer overlapViews(t, w)()

		long := beginView(t, w)
		waits := 0
		var size int64
		for round := 0; size < 34<<20; round++ {
			size = writeAMiB(t, w, path, round)
			if waited.Swap(false) {
				waits++
			}
		}
		expect(t, "commits that waited", waits, 1)
		long.do(func(tx *store.Tx) { expect(t, "bags in the long View", query.New(query.With(bags, 0)).Count(tx), 0) })

		long.end()
		for round := range 12 {
			size = writeAMiB(t, w, path, round)
		}
		expect(t, "whether the WAL has shrunk", size < 32<<20, true)
	})
}
