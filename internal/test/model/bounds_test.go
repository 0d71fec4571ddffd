package modeltest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// These tests bound memory, disk and descriptors. Those are the whole process's, so none runs in parallel.

// inFileModes runs a test on a durable world, and on one that writes behind and flushes only when it is told to.
func inFileModes(t *testing.T, test func(t *testing.T, saving store.Option)) {
	t.Run("durable", func(t *testing.T) { test(t, store.Option{}) })
	t.Run("unflushed", func(t *testing.T) { test(t, store.WriteBehind(never)) })
}

// closedWorld returns the path of a world that has had one Update.
func closedWorld(t *testing.T, fill func(*store.Tx)) string {
	t.Helper()
	path := mode{}.newPath(t)
	w := open(t, path)
	update(t, w, fill)
	testkit.Must(t, w.Close())
	return path
}

// numbered spawns n entities, each with its id in the field B of its position.
func numbered(n int64) func(*store.Tx) {
	return func(tx *store.Tx) {
		for id := range n {
			tx.Spawn(positions.Of(pair{B: id + 1}))
		}
	}
}

// liveHeap is the heap without what is waiting in a sync.Pool, which takes two collections to go.
func liveHeap() int64 {
	runtime.GC()
	return heap()
}

func atMost(t *testing.T, what string, got, most int64) {
	t.Helper()
	if got > most {
		t.Errorf("%s: got %d, want at most %d", what, got, most)
	}
}

// openLimited opens a world under a CacheLimit. The function that it returns checks that the cache, both as the world
// reports it and as the heap has grown, is within twice the limit.
func openLimited(t *testing.T, path string, limit int64, saving store.Option) (*store.World, func(when string)) {
	w := open(t, path, saving, store.CacheLimit(limit))
	view(t, w, func(tx *store.Tx) { clock.Get(tx) }) // so that a reader's connection is not counted
	before := liveHeap()
	return w, func(when string) {
		t.Helper()
		atMost(t, "CacheBytes "+when, w.Stats().CacheBytes, 2*limit)
		atMost(t, "the heap's growth "+when, liveHeap()-before, 2*limit)
	}
}

func TestOneRowTransactionsKeepToTheLimit(t *testing.T) {
	const entities, limit = 60_000, 256 << 10
	path := closedWorld(t, numbered(entities))
	inFileModes(t, func(t *testing.T, saving store.Option) {
		for name, transact := range map[string]func(*testing.T, *store.World, func(*store.Tx)){"Views": view, "Updates": update} {
			w, check := openLimited(t, path, limit, saving)
			for e := entity(1); e <= entities; e += 250 {
				transact(t, w, func(tx *store.Tx) {
					p, _ := positions.Get(tx, e)
					expect(t, "a position", p.B, e)
				})
			}
			check("after " + name)
			testkit.Must(t, w.Close())
		}
	})
}

func TestAGetAmongLargeValuesKeepsToTheLimit(t *testing.T) {
	const entities, size, limit = 24, 512 << 10, 2 << 20
	path := closedWorld(t, func(tx *store.Tx) {
		for range entities {
			tx.Spawn(bags.Of(bag{A: strings.Repeat("x", size)}))
		}
	})
	inFileModes(t, func(t *testing.T, saving store.Option) {
		w, check := openLimited(t, path, limit, saving)
		for _, e := range []entity{entities / 2, 1, entities} {
			view(t, w, func(tx *store.Tx) {
				b, _ := bags.Get(tx, e)
				expect(t, "the length of a value", len(b.A), size)
				check("in a View")
			})
		}
		check("after the Views")
	})
}

// skipIDs uses up n ids, as spawning and despawning as many entities would.
func skipIDs(tx *store.Tx, n entity) {
	inner := (*world.Tx)(tx)
	inner.SkipTo(inner.NextID() + n)
}

func TestIDsFarApartKeepToTheLimit(t *testing.T) {
	const entities, limit = 20_000, 256 << 10
	var ids []entity
	path := closedWorld(t, func(tx *store.Tx) {
		for range entities {
			skipIDs(tx, 1<<53/(entities+1))
			ids = append(ids, tx.Spawn(positions.Of(pair{})))
		}
	})
	inFileModes(t, func(t *testing.T, saving store.Option) {
		w, check := openLimited(t, path, limit, saving)
		view(t, w, func(tx *store.Tx) {
			expect(t, "the rows", readPositions.Count(tx), entities)
			for i := 0; i < entities; i += 50 {
				expect(t, "whether an entity is alive", tx.Alive(ids[i]), true)
			}
			check("in a View")
		})
		testkit.Must(t, w.Update(t.Context(), tick))
		check("after a tick")
	})
	expect(t, "the saved ticks", testkit.Shell(t, path, "SELECT sum(a) FROM position"), 2*entities)
}

func TestALargeShellEditIsNeitherHeldNorWrittenAgain(t *testing.T) {
	const entities, limit = 20_000, 256 << 10
	path := closedWorld(t, numbered(entities))
	w, check := openLimited(t, path, limit, store.WriteBehind(never))
	update(t, w, func(tx *store.Tx) { positions.Set(tx, 7, pair{A: 5, B: 7}) })
	testkit.Shell(t, path, "UPDATE position SET b = -b")
	written := w.Stats().RowsWritten

	update(t, w, func(tx *store.Tx) {
		for e, want := range map[entity]pair{7: {5, -7}, 8: {0, -8}, entities: {0, -entities}} {
			got, _ := positions.Get(tx, e)
			expect(t, "a position", got, want)
		}
	})
	check("once the edit is taken in")
	testkit.Must(t, w.Sync(t.Context()))
	check("after the flush")
	const restamped = 256 // the first rows of any outside edit
	atMost(t, "rows written for one that conflicts", w.Stats().RowsWritten-written, restamped+1)
	expect(t, "the file", testkit.Shell(t, path, "SELECT sum(a), sum(b = -entity) FROM position"), fmt.Sprint("5|", entities))
}

func TestSurvivorsTakeWhatAReopenWouldLoad(t *testing.T) {
	const entities, oneIn = 50_000, 125
	const buffers = 256 << 10 // what a world that has written may keep, whatever its size
	inFileModes(t, func(t *testing.T, saving store.Option) {
		path := mode{}.newPath(t)
		// measure opens the world, gives it a history, and returns what it then takes with every survivor loaded.
		measure := func(history func(*store.World)) (cache, grown int64) {
			w := open(t, path, saving)
			before := liveHeap()
			history(w)
			for range 3 {
				testkit.Must(t, w.Update(t.Context(), tick))
				testkit.Must(t, w.Sync(t.Context()))
			}
			view(t, w, func(tx *store.Tx) {
				expect(t, "the survivors", query.New(query.Entity(0)).Count(tx), entities/oneIn)
			})
			cache = w.Stats().CacheBytes
			grown = liveHeap() - before
			testkit.Must(t, w.Close())
			return cache, grown
		}
		cache, grown := measure(func(w *store.World) {
			update(t, w, numbered(entities))
			testkit.Must(t, w.Update(t.Context(), tick))
			update(t, w, func(tx *store.Tx) {
				for e := entity(1); e <= entities; e++ {
					if e%oneIn != 0 {
						tx.Despawn(e)
					}
				}
			})
		})
		reopenedCache, reopenedGrown := measure(func(*store.World) {})
		atMost(t, "CacheBytes", cache, 2*reopenedCache)
		atMost(t, "the heap's growth", grown, 2*reopenedGrown+buffers)
	})
}

// openFiles returns the size of each file in a folder that this process has open, once for each descriptor.
// That includes files that have been unlinked. The test is skipped on a system that does not show them.
func openFiles(t *testing.T, folder string) (sizes []int64) {
	t.Helper()
	const descriptors = "/proc/self/fd"
	entries, err := os.ReadDir(descriptors)
	if err != nil {
		t.Skip("open files are read from /proc")
	}
	folder, err = filepath.EvalSymlinks(folder)
	testkit.Must(t, err)
	for _, entry := range entries {
		link := filepath.Join(descriptors, entry.Name())
		target, err := os.Readlink(link)
		if err != nil || filepath.Dir(target) != folder {
			continue
		}
		if info, err := os.Stat(link); err == nil {
			sizes = append(sizes, info.Size())
		}
	}
	return sizes
}

func fileSize(t *testing.T, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	testkit.Must(t, err)
	return info.Size()
}

func TestSpillFilesAreGivenBack(t *testing.T) {
	const entities, ticks, limit = 30_000, 80, 384 << 10 // the positions alone take 469 KiB

	// The collector gives the pieces of a spill file back, so the bound is for its default pace.
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	runtime.GC()
	path := closedWorld(t, numbered(entities))
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	w := open(t, path, store.WriteBehind(never), store.CacheLimit(limit))

	var most int64
	for range ticks {
		update(t, w, func(tx *store.Tx) {
			testkit.Must(t, tick(tx))
			for range 50 {
				tx.Spawn(bags.Of(bag{A: "never read"}))
			}
		})
		var spilled int64
		for _, size := range openFiles(t, temporary) {
			spilled += size
		}
		most = max(most, spilled)
	}
	testkit.Must(t, w.Close())

	expect(t, "whether anything was spilled", most > 0, true)
	atMost(t, "bytes in spill files", most, 10*fileSize(t, path))
	expect(t, "spill files that are open after Close", len(openFiles(t, temporary)), 0)
	left, err := os.ReadDir(temporary)
	testkit.Must(t, err)
	expect(t, "spill files that are left after Close", len(left), 0)
	expect(t, "the file", testkit.Shell(t, path, "SELECT min(a), max(a), (SELECT count(*) FROM bag) FROM position"),
		fmt.Sprintf("%d|%d|%d", ticks, ticks, 50*ticks))
}

// The time that this takes is left to a benchmark.
func TestCommittingOneEdgeOfManyCopiesAndWritesLittle(t *testing.T) {
	const edges, commits = 15_000, 10
	w := open(t, mode{}.newPath(t))
	update(t, w, func(tx *store.Tx) {
		source := tx.Spawn()
		for range edges {
			likes.Set(tx, source, tx.Spawn(), pair{})
		}
	})
	stats := w.Stats()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range entity(commits) {
		update(t, w, func(tx *store.Tx) { likes.Set(tx, 1, 2+i*(edges/commits), pair{A: 1}) })
	}
	runtime.ReadMemStats(&after)
	expect(t, "rows written", w.Stats().RowsWritten-stats.RowsWritten, commits)
	atMost(t, "bytes allocated for a commit", int64(after.TotalAlloc-before.TotalAlloc)/commits, 128<<10)
}

// bookkeepingRows counts the rows in all of the library's own tables.
func bookkeepingRows(t *testing.T, path string) int64 {
	t.Helper()
	counts := testkit.Shell(t, path, `SELECT group_concat(format('(SELECT count(*) FROM "%w")', name), ' + ')
		FROM sqlite_schema WHERE type = 'table' AND name GLOB 'ecs_*'`)
	rows, err := strconv.ParseInt(testkit.Shell(t, path, "SELECT "+counts), 10, 64)
	testkit.Must(t, err)
	return rows
}

func TestTheLogOfChangesDoesNotOutgrowTheWorld(t *testing.T) {
	const entities, gap = 3000, 300
	// The entities have only a tag, which is not tracked, so no removal has to be remembered.
	found := func(tx *store.Tx) {
		for range entities {
			tx.Spawn(tags.Of(struct{}{}))
		}
	}
	t.Run("the program churns", func(t *testing.T) {
		inFileModes(t, func(t *testing.T, saving store.Option) {
			path := closedWorld(t, found)
			w := open(t, path, saving)
			for range 40 {
				update(t, w, func(tx *store.Tx) {
					for _, oldest := range query.New(query.With(tags, 0)).Entities(tx)[:100] {
						tx.Despawn(oldest)
						skipIDs(tx, gap)
						tx.Spawn(tags.Of(struct{}{}))
					}
				})
				testkit.Must(t, w.Sync(t.Context()))
			}
			atMost(t, "rows in the library's tables", bookkeepingRows(t, path), entities)
		})
	})
	t.Run("the shell churns", func(t *testing.T) {
		inFileModes(t, func(t *testing.T, saving store.Option) {
			path := closedWorld(t, found)
			testkit.Shell(t, path, fmt.Sprintf(`
				INSERT INTO entities (id) SELECT %[1]d + value * %[2]d FROM generate_series(1, 2 * %[1]d);
				DELETE FROM entities WHERE id > %[1]d`, entities, gap))
			w := open(t, path, saving)
			update(t, w, func(tx *store.Tx) { tx.Spawn() })
			testkit.Must(t, w.Close())
			atMost(t, "rows in the library's tables", bookkeepingRows(t, path), entities)
		})
	})
}

// Where ids lie close together, leaves are marked out without counting their rows. A gap among them must do no harm.
func TestADenseColumnWithGapsLoadsWhole(t *testing.T) {
	const entities = 12_000
	path := closedWorld(t, numbered(entities))
	testkit.Shell(t, path, "DELETE FROM position WHERE entity BETWEEN 4150 AND 4420 OR entity % 7 = 0")
	want := testkit.Shell(t, path, "SELECT count(*), sum(entity) FROM position")
	update(t, open(t, path), func(tx *store.Tx) {
		var count, sum int64
		for e := range readPositions.All(tx) {
			count++
			sum += int64(e)
		}
		expect(t, "the rows", fmt.Sprintf("%d|%d", count, sum), want)
	})
}
