package bench

import (
	"runtime"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/testkit"
	"github.com/sqlecs/sqlecs/store"
)

func sumPlain(p plain) (sum Vec) {
	ps, vs := p.positions, p.velocities
	for i := range ps {
		sum.X += ps[i].X + vs[i].X
		sum.Y += ps[i].Y + vs[i].Y
	}
	return sum
}

func sumChunks(tx *store.Tx) (sum Vec) {
	for chunk := range readers.Chunks(tx) {
		ps, vs := chunk.Get()
		for i := range ps {
			sum.X += ps[i].X + vs[i].X
			sum.Y += ps[i].Y + vs[i].Y
		}
	}
	return sum
}

func sumRows(tx *store.Tx) (sum Vec) {
	for _, row := range readers.All(tx) {
		p, v := row.Get()
		sum.X += p.X + v.X
		sum.Y += p.Y + v.Y
	}
	return sum
}

func movePlain(p plain) {
	ps, vs := p.positions, p.velocities
	for i := range ps {
		ps[i].X += vs[i].X
		ps[i].Y += vs[i].Y
	}
}

func moveChunks(tx *store.Tx) {
	for chunk := range movers.Chunks(tx) {
		ps, vs := chunk.Get()
		for i := range ps {
			ps[i].X += vs[i].X
			ps[i].Y += vs[i].Y
		}
	}
}

func moveRows(tx *store.Tx) {
	for _, row := range movers.All(tx) {
		p, v := row.Get()
		p.X += v.X
		p.Y += v.Y
	}
}

type loop struct {
	name                   string
	sum                    func(*store.Tx) Vec
	move                   func(*store.Tx)
	readTarget, tickTarget float64
}

var loops = []loop{{"chunks", sumChunks, moveChunks, 1.5, 4}, {"rows", sumRows, moveRows, 2.5, 5}}

// eachLoop runs on worlds where every entity matches, and where a tenth do not and twice the ratio is allowed.
func eachLoop(b *testing.B, run func(b *testing.B, l loop, w *store.World, p plain, slack float64)) {
	for _, l := range loops {
		for _, kind := range []struct {
			name         string
			share, slack float64
		}{{"all", 0, 1}, {"90%", 0.1, 2}} {
			b.Run(l.name+"/"+kind.name, func(b *testing.B) {
				eachSize(b, func(b *testing.B, n int) {
					w := open(b, newPath(b), store.WriteBehind(time.Hour))
					run(b, l, w, populate(b, w, n, kind.share), kind.slack)
				})
			})
		}
	}
}

func reading(b *testing.B, w *store.World, sum func(*store.Tx) Vec, want Vec) sample {
	return warmed(func() time.Duration { return view(b, w, func(tx *store.Tx) { expect(b, sum(tx), want) }) })
}

func BenchmarkRead(b *testing.B) {
	eachLoop(b, func(b *testing.B, l loop, w *store.World, p plain, slack float64) {
		want := sumPlain(p)
		compare(b, len(p.positions), l.readTarget*slack, reading(b, w, l.sum, want),
			warmed(func() time.Duration { return timed(func() { expect(b, sumPlain(p), want) }) }))
	})
}

// BenchmarkTick times a whole Update under write-behind.
func BenchmarkTick(b *testing.B) {
	eachLoop(b, func(b *testing.B, l loop, w *store.World, p plain, slack float64) {
		compare(b, len(p.positions), l.tickTarget*slack,
			warmed(func() time.Duration { return update(b, w, l.move) }),
			warmed(func() time.Duration { return timed(func() { movePlain(p) }) }))
		view(b, w, func(tx *store.Tx) { expect(b, sumChunks(tx), sumPlain(p)) })
	})
}

// BenchmarkTickWhileFlushing sets the 99th percentile of back-to-back ticks against their median in a world in memory.
func BenchmarkTickWhileFlushing(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		tick := func(w *store.World) (samples []time.Duration) {
			populate(b, w, n, 0)
			for start := time.Now(); time.Since(start) < 5*time.Second; {
				samples = append(samples, update(b, w, moveChunks))
			}
			return samples
		}
		for b.Loop() {
			inMemory := open(b, "")
			median := percentile(tick(inMemory), 50)
			testkit.Must(b, inMemory.Close())
			w := open(b, newPath(b), store.WriteBehind(100*time.Millisecond))
			samples := tick(w)
			if written := w.Stats().RowsWritten; written < int64(5*n) {
				b.Fatalf("the flusher wrote only %d rows", written)
			}
			report(b, "ns", float64(percentile(samples, 99))/float64(n), float64(median)/float64(n), 3)
		}
	})
}

// BenchmarkLoopAllocations sets the allocations of a whole tick against its rows; one for each page would be 0.004.
func BenchmarkLoopAllocations(b *testing.B) {
	eachSize(b, func(b *testing.B, n int) {
		w := open(b, "")
		populate(b, w, n, 0.1)
		var allocations float64
		for b.Loop() {
			allocations = testing.AllocsPerRun(10, func() { update(b, w, moveRows) })
		}
		report(b, "each", allocations, float64(n), 0.004)
	})
}

// BenchmarkAgedRead reads a world whose entities have all been replaced ten times over, at random.
func BenchmarkAgedRead(b *testing.B) {
	for _, l := range loops {
		b.Run(l.name, func(b *testing.B) {
			eachSize(b, func(b *testing.B, n int) {
				fresh, aged := open(b, ""), open(b, "")
				want := sumPlain(populate(b, fresh, n, 0))
				populate(b, aged, n, 0)
				age(b, aged, n)
				runtime.GC()
				compare(b, n, 3, reading(b, aged, l.sum, want), reading(b, fresh, l.sum, want))
			})
		})
	}
}

func age(b *testing.B, w *store.World, n int) {
	rng, living := random(), make([]store.Entity, n)
	for i := range living {
		living[i] = store.Entity(i + 1)
	}
	for range 100 {
		update(b, w, func(tx *store.Tx) {
			for range n / 10 {
				i := rng.IntN(n)
				tx.Despawn(living[i])
				living[i] = tx.Spawn(position.Of(positionOf(i)), velocity.Of(velocityOf(i)))
			}
		})
	}
}
