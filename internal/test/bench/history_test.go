package bench

import (
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// pastName is the name of the stored snapshot that a benchmark reads.
const pastName = "past"

func takeSnapshot(b *testing.B, w *store.World) *store.Snapshot {
	s, err := w.Snapshot(ctx)
	testkit.Must(b, err)
	return s
}

func loadSnapshot(b *testing.B, w *store.World, name string) *store.Snapshot {
	s, err := w.LoadSnapshot(ctx, name)
	testkit.Must(b, err)
	return s
}

func saveSnapshot(b *testing.B, w *store.World, name string) time.Duration {
	return update(b, w, func(tx *store.Tx) { tx.SaveSnapshot(name) })
}

func dropSnapshot(b *testing.B, w *store.World, name string) {
	update(b, w, func(tx *store.Tx) { expect(b, tx.DropSnapshot(name), true) })
}

// viewPast returns how long f took.
func viewPast(b *testing.B, s *store.Snapshot, f func(*store.Tx)) (took time.Duration) {
	testkit.Must(b, s.View(ctx, func(tx *store.Tx) error {
		took = timed(func() { f(tx) })
		return nil
	}))
	return took
}

// expectUnmoved checks that the mover with an index is where populate put it.
func expectUnmoved(b *testing.B, tx *store.Tx, i int) {
	p, _ := position.Get(tx, store.Entity(i+1))
	expect(b, p, positionOf(i))
}

// A pastWorld is a durable world of n movers.
type pastWorld struct {
	*store.World
	path string
	n    int
}

func newPastWorld(b *testing.B, n int) pastWorld {
	path := newPath(b)
	w := open(b, path)
	populate(b, w, n, 0)
	return pastWorld{w, path, n}
}

// nudge changes count positions, evenly spread from the mover with the index first.
func (w pastWorld) nudge(b *testing.B, first, count int) {
	update(b, w.World, func(tx *store.Tx) {
		for i := first; i < w.n; i += w.n / count {
			position.Edit(tx, store.Entity(i+1), func(p *Vec) { p.X++ })
		}
	})
}

// cold runs work on a second opening of the file, which has nothing in its cache.
func (w pastWorld) cold(b *testing.B, work func(*store.World) time.Duration) sample {
	return func() time.Duration {
		cold, err := store.Open(ctx, w.path, game, store.ReadOnly())
		testkit.Must(b, err)
		defer cold.Close()
		return work(cold)
	}
}

func (w pastWorld) taking(b *testing.B) sample {
	return func() time.Duration {
		var s *store.Snapshot
		took := timed(func() { s = takeSnapshot(b, w.World) })
		viewPast(b, s, func(tx *store.Tx) { expectUnmoved(b, tx, 1) })
		testkit.Must(b, s.Close())
		return took
	}
}

func (w pastWorld) saving(b *testing.B) sample {
	return func() time.Duration {
		defer dropSnapshot(b, w.World, "another")
		return saveSnapshot(b, w.World, "another")
	}
}

func (w pastWorld) loadingOneRow(b *testing.B) sample {
	return w.cold(b, func(cold *store.World) time.Duration {
		return timed(func() {
			viewPast(b, loadSnapshot(b, cold, pastName), func(tx *store.Tx) { expectUnmoved(b, tx, w.n/2) })
		})
	})
}

// BenchmarkSnapshot sets taking a snapshot, saving one, and loading one for a first Get against the same in a world of
// 10,000 entities. Each world has a stored snapshot, after which 1% of its rows have changed, the row of the Get too.
func BenchmarkSnapshot(b *testing.B) {
	prepare := func(b *testing.B, n int) pastWorld {
		w := newPastWorld(b, n)
		saveSnapshot(b, w.World, pastName)
		w.nudge(b, 0, n/100)
		return w
	}
	eachSize(b, func(b *testing.B, n int) {
		large := prepare(b, n)
		small := prepare(b, 10_000)
		b.Run("take", func(b *testing.B) { compare(b, 1, 2, large.taking(b), small.taking(b)) })
		b.Run("save", func(b *testing.B) { compare(b, 1, 2, large.saving(b), small.saving(b)) })
		b.Run("load", func(b *testing.B) { compare(b, 1, 2, large.loadingOneRow(b), small.loadingOneRow(b)) })
	})
}

// fewChanges is how many rows differ in BenchmarkFewChanges.
const fewChanges = 100

func countChanges[K, T any](changes iter.Seq2[K, store.Change[T]]) (n int) {
	for range changes {
		n++
	}
	return n
}

// countAllChanges compares the entities and every type, as the command's diff does.
func countAllChanges(tx *store.Tx, since *store.Snapshot) int {
	living := query.New(query.Entity(0))
	return len(living.Entered(tx, since)) + len(living.Left(tx, since)) +
		countChanges(position.Changes(tx, since)) + countChanges(velocity.Changes(tx, since)) +
		countChanges(force.Changes(tx, since)) + countChanges(frozen.Changes(tx, since)) +
		countChanges(serial.Changes(tx, since)) + countChanges(childOf.Changes(tx, since))
}

// A pastSource gives one sample the snapshot that it compares with, and a function to call when it is done.
type pastSource func(*testing.B) (since *store.Snapshot, done func())

func (w pastWorld) listingChanges(b *testing.B, past pastSource) sample {
	return func() time.Duration {
		since, done := past(b)
		defer done()
		return view(b, w.World, func(tx *store.Tx) { expect(b, countChanges(position.Changes(tx, since)), fewChanges) })
	}
}

// reverting times Revert without its commit, which would hide it. It then changes the same rows again.
func (w pastWorld) reverting(b *testing.B, past pastSource) sample {
	return func() (took time.Duration) {
		since, done := past(b)
		defer done()
		update(b, w.World, func(tx *store.Tx) {
			took = timed(func() { tx.Revert(since) })
			expectUnmoved(b, tx, w.n/2)
		})
		w.nudge(b, 0, fewChanges)
		return took
	}
}

func (w pastWorld) diffing(b *testing.B) sample {
	return w.cold(b, func(cold *store.World) time.Duration {
		since := loadSnapshot(b, cold, pastName)
		return view(b, cold, func(tx *store.Tx) { expect(b, countAllChanges(tx, since), fewChanges) })
	})
}

// pastsOfFewChanges takes a snapshot and stores one, and then changes a few rows. Its sources give the one in memory,
// and the stored one loaded afresh.
func (w pastWorld) pastsOfFewChanges(b *testing.B) map[string]pastSource {
	saveSnapshot(b, w.World, pastName)
	held := takeSnapshot(b, w.World)
	w.nudge(b, 0, fewChanges)
	return map[string]pastSource{
		"memory": func(*testing.B) (*store.Snapshot, func()) { return held, func() {} },
		"stored": func(b *testing.B) (*store.Snapshot, func()) {
			s := loadSnapshot(b, w.World, pastName)
			return s, func() { testkit.Must(b, s.Close()) }
		},
	}
}

// BenchmarkFewChanges sets Changes, Revert and a diff for 100 changed rows among a million against the same among
// 100,000. The diff starts with an empty cache, as the command does.
func BenchmarkFewChanges(b *testing.B) {
	large := newPastWorld(b, 1_000_000)
	small := newPastWorld(b, 100_000)
	largePasts := large.pastsOfFewChanges(b)
	smallPasts := small.pastsOfFewChanges(b)
	for _, kind := range []string{"memory", "stored"} {
		b.Run("changes/"+kind, func(b *testing.B) {
			compare(b, 1, 3, large.listingChanges(b, largePasts[kind]), small.listingChanges(b, smallPasts[kind]))
		})
		b.Run("revert/"+kind, func(b *testing.B) {
			compare(b, 1, 3, large.reverting(b, largePasts[kind]), small.reverting(b, smallPasts[kind]))
		})
	}
	b.Run("diff", func(b *testing.B) { compare(b, 1, 3, large.diffing(b), small.diffing(b)) })
}

// BenchmarkTickWithSnapshots sets a tick of every row, in a world that keeps a snapshot of each of its last 30 ticks,
// against the tick of a world with none. Taking the new snapshot and closing the oldest count as part of the tick.
func BenchmarkTickWithSnapshots(b *testing.B) {
	const kept = 30
	eachSize(b, func(b *testing.B, n int) {
		with := newScene(b, fresh, n)
		without := newScene(b, fresh, n)
		var held []*store.Snapshot
		tickAndKeep := func(b *testing.B, move func(*store.Tx)) time.Duration {
			return timed(func() {
				with.tick(b, move)
				held = append(held, takeSnapshot(b, with.world))
				if len(held) > kept {
					testkit.Must(b, held[0].Close())
					held = held[1:]
				}
			})
		}
		for range kept {
			tickAndKeep(b, moveChunks)
		}
		eachLoop(b, func(b *testing.B, l loop) {
			compare(b, n, 1.5, warmed(func() time.Duration { return tickAndKeep(b, l.move) }), without.ticking(b, l.move))
			with.check(b)
			without.check(b)
		})
	})
}

// BenchmarkRevertEveryRow sets an Update that reverts a tick against a tick by rows, in a world with no snapshot.
// Neither waits for the file.
func BenchmarkRevertEveryRow(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		s := newScene(b, fresh, n)
		baseline := newScene(b, fresh, n)
		before := takeSnapshot(b, s.world)
		compare(b, n, 3, func() time.Duration {
			update(b, s.world, moveRows)
			return update(b, s.world, func(tx *store.Tx) { tx.Revert(before) })
		}, baseline.ticking(b, moveRows))
		s.check(b) // every tick has been reverted, and the scene has counted none
		baseline.check(b)
	})
}

// BenchmarkCommitWithHistory sets the first commit of every row after a stored snapshot, and a later one, against the
// same commit in a world with no history. The file keeps every snapshot, so each first commit makes it grow.
func BenchmarkCommitWithHistory(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		with := newPastWorld(b, n).World
		without := newPastWorld(b, n).World
		committing := func(b *testing.B, w *store.World) sample {
			return func() time.Duration { return update(b, w, moveChunks) }
		}
		saveSnapshot(b, with, pastName)
		update(b, with, moveChunks)
		b.Run("later", func(b *testing.B) { compare(b, n, 1.15, committing(b, with), committing(b, without)) })
		saved := 0
		b.Run("first", func(b *testing.B) {
			compare(b, n, 3, func() time.Duration {
				saved++
				saveSnapshot(b, with, fmt.Sprint("save-", saved))
				return update(b, with, moveChunks)
			}, committing(b, without))
		})
		viewPast(b, loadSnapshot(b, with, pastName), func(tx *store.Tx) { expectUnmoved(b, tx, n/2) })
	})
}

// BenchmarkLoadThePast sets loading a column as of the oldest of 50 stored snapshots against loading it as it is now.
// After each snapshot, a different 1% of the rows changed.
func BenchmarkLoadThePast(b *testing.B) {
	const snapshots = 50
	sumOfX := func(tx *store.Tx) (sum float64) {
		for chunk := range query.New1(query.Read(position)).Chunks(tx) {
			for _, p := range chunk.Get() {
				sum += p.X
			}
		}
		return sum
	}
	eachSize(b, func(b *testing.B, n int) {
		w := newPastWorld(b, n)
		var then float64
		view(b, w.World, func(tx *store.Tx) { then = sumOfX(tx) })
		for i := range snapshots {
			saveSnapshot(b, w.World, fmt.Sprint("save-", i))
			w.nudge(b, i, n/100)
		}
		now := then + float64(snapshots*n/100)
		compare(b, n, 4, w.cold(b, func(cold *store.World) time.Duration {
			return viewPast(b, loadSnapshot(b, cold, "save-0"), func(tx *store.Tx) { expect(b, sumOfX(tx), then) })
		}), w.cold(b, func(cold *store.World) time.Duration {
			return view(b, cold, func(tx *store.Tx) { expect(b, sumOfX(tx), now) })
		}))
	})
}
