package bench

import (
	"runtime"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

func BenchmarkSpawn(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		compare(b, n, 1, func() time.Duration {
			w := open(b, "")
			defer w.Close()
			took := update(b, w, func(tx *store.Tx) {
				for i := range n {
					tx.Spawn(position.Of(positionOf(i)), velocity.Of(velocityOf(i)))
				}
			})
			view(b, w, func(tx *store.Tx) { expect(b, readers.Count(tx), n) })
			return took
		}, func() time.Duration {
			return timed(func() {
				positions, velocities := map[store.Entity]Vec{}, map[store.Entity]Vec{}
				for i := range n {
					positions[store.Entity(i+1)], velocities[store.Entity(i+1)] = positionOf(i), velocityOf(i)
				}
				expect(b, len(positions)+len(velocities), 2*n)
			})
		})
	})
}

var (
	unforced = query.New(query.With(position, 0), query.Without(force, 0))
	forced   = query.New(query.With(force, 0))
	push     = force.Of(Vec{0.5, 1.5})
)

func addAndRemoveEach(b *testing.B, w *store.World, n int) sample {
	return func() time.Duration {
		return update(b, w, func(tx *store.Tx) {
			for i := range n {
				force.Set(tx, store.Entity(i+1), Vec{0.5, 1.5})
			}
		}) + update(b, w, func(tx *store.Tx) {
			for i := range n {
				expect(b, force.Remove(tx, store.Entity(i+1)), true)
			}
		})
	}
}

func BenchmarkAddAndRemove(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		w, forces := open(b, ""), map[store.Entity]Vec{}
		populate(b, w, n, 0)
		compare(b, n, 1, addAndRemoveEach(b, w, n), func() time.Duration {
			return timed(func() {
				for i := range n {
					forces[store.Entity(i+1)] = Vec{0.5, 1.5}
				}
				expect(b, len(forces), n)
				for i := range n {
					delete(forces, store.Entity(i+1))
				}
			})
		})
	})
}

func submit(b *testing.B, w *store.World, changes batch.Batch, n int) time.Duration {
	return update(b, w, func(tx *store.Tx) { expect(b, changes.Submit(tx), n) })
}

// BenchmarkBatchInMemory has for its baseline the same changes, one entity at a time.
func BenchmarkBatchInMemory(b *testing.B) {
	const n = 1_000_000
	w := open(b, "")
	populate(b, w, n, 0)
	compare(b, n, 0.25, func() time.Duration {
		return submit(b, w, batch.For(unforced).Add(push), n) + submit(b, w, batch.For(forced).Remove(force), n)
	}, addAndRemoveEach(b, w, n))
}

// BenchmarkBatch times a batch with its commit, against set-based SQL on plain tables.
func BenchmarkBatch(b *testing.B) {
	const (
		n         = 1_000_000
		addSQL    = "INSERT OR IGNORE INTO force SELECT entity, 0.5, 1.5, 2, 2 FROM position"
		removeSQL = "DELETE FROM force WHERE entity IN (SELECT entity FROM position)"
	)
	add := batch.For(unforced).Add(push)
	remove := batch.For(forced.Where(query.With(position, 0))).Remove(force)
	for _, change := range []string{"add", "remove", "despawn"} {
		b.Run(change, func(b *testing.B) {
			w, db := open(b, newPath(b)), plainTables(b, n)
			populate(b, w, n, 0)
			run := func(sql string) time.Duration {
				return timed(func() {
					rows, err := db.MustExec(sql).RowsAffected()
					testkit.Must(b, err)
					expect(b, rows, n)
				})
			}
			compare(b, n, 1.5, func() time.Duration {
				if change == "despawn" {
					defer populate(b, w, n, 0)
					return submit(b, w, batch.For(movers).Despawn(), n)
				}
				return map[string]time.Duration{"add": submit(b, w, add, n), "remove": submit(b, w, remove, n)}[change]
			}, func() time.Duration {
				if change == "despawn" {
					defer fillPlainTables(db, n)
					return run(`BEGIN; CREATE TEMP TABLE doomed (id INTEGER PRIMARY KEY);
						INSERT INTO doomed SELECT entity FROM position JOIN velocity USING (entity);
						DELETE FROM position WHERE entity IN doomed; DELETE FROM velocity WHERE entity IN doomed;
						DELETE FROM entities WHERE id IN doomed; DROP TABLE doomed; COMMIT`)
				}
				return map[string]time.Duration{"add": run(addSQL), "remove": run(removeSQL)}[change]
			})
		})
	}
}

// BenchmarkRowMemory sets the heap that a cached row takes against its 16 bytes of fields. Every row has
// ticks of its own, which is the worst case.
func BenchmarkRowMemory(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	eachSize(b, func(b *testing.B, n int) {
		path := newPath(b)
		w := open(b, path)
		update(b, w, func(tx *store.Tx) {
			for i := range n {
				tx.Spawn(position.Of(positionOf(i)))
				tx.Mark()
			}
		})
		testkit.Must(b, w.Close())
		var bytes float64
		for b.Loop() {
			w := open(b, path)
			before := heap()
			view(b, w, func(tx *store.Tx) { expect(b, query.New1(query.Read(position)).Count(tx), n) })
			bytes = (heap() - before) / float64(n)
			testkit.Must(b, w.Close())
		}
		report(b, "B", bytes, 16, 2.5)
	})
}
