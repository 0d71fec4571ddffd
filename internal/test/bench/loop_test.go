package bench

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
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

// A loop is one way to visit the movers. Its targets are by the name of a shape.
type loop struct {
	name                     string
	sum                      func(*store.Tx) Vec
	move                     func(*store.Tx)
	readTargets, tickTargets targets
}

var loops = []loop{
	{
		name: "chunks", sum: sumChunks, move: moveChunks,
		readTargets: targets{"fresh": 1.5, "excluded": 3},
		tickTargets: targets{"fresh": 2.5, "mixed": 15, "excluded": 8},
	},
	{
		name: "rows", sum: sumRows, move: moveRows,
		readTargets: targets{"fresh": 2.5, "excluded": 5},
		tickTargets: targets{"fresh": 4, "mixed": 13, "excluded": 10},
	},
}

var loopShapes = []shape{fresh, aged, mixed, excluded, resting}

func eachLoop(b *testing.B, run func(b *testing.B, l loop)) {
	for _, l := range loops {
		b.Run(l.name, func(b *testing.B) { run(b, l) })
	}
}

// reading times a loop in a View.
func (s *scene) reading(b *testing.B, sum func(*store.Tx) Vec) sample {
	want := sumPlain(s.expected())
	return warmed(func() time.Duration {
		return view(b, s.world, func(tx *store.Tx) { expect(b, sum(tx), want) })
	})
}

// ticking times a whole Update that moves each mover once. Call check afterwards.
func (s *scene) ticking(b *testing.B, move func(*store.Tx)) sample {
	return warmed(func() time.Duration { return s.tick(b, move) })
}

// compareReads sets the reads of an aged scene against those of a fresh one.
func compareReads(b *testing.B, s, baseline *scene) {
	eachLoop(b, func(b *testing.B, l loop) {
		compare(b, len(s.movers), agedTarget, s.reading(b, l.sum), baseline.reading(b, l.sum))
	})
}

// compareTicks sets the ticks of an aged scene against those of a fresh one.
func compareTicks(b *testing.B, s, baseline *scene) {
	eachLoop(b, func(b *testing.B, l loop) {
		compare(b, len(s.movers), agedTarget, s.ticking(b, l.move), baseline.ticking(b, l.move))
		s.check(b)
		baseline.check(b)
	})
}

// BenchmarkRead sets a loop in a View against plain slices, or in an aged world against a fresh one.
func BenchmarkRead(b *testing.B) {
	eachShape(b, loopShapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		if sh.name == aged.name {
			compareReads(b, s, newScene(b, fresh, n))
			return
		}
		p := s.expected()
		want := sumPlain(p)
		eachLoop(b, func(b *testing.B, l loop) {
			compare(b, len(s.movers), l.readTargets[sh.name], s.reading(b, l.sum), warmed(func() time.Duration {
				return timed(func() { expect(b, sumPlain(p), want) })
			}))
		})
	})
}

// BenchmarkTick sets a whole Update against plain slices, or in an aged world against a fresh one.
func BenchmarkTick(b *testing.B) {
	eachShape(b, loopShapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		if sh.name == aged.name {
			compareTicks(b, s, newScene(b, fresh, n))
			return
		}
		eachLoop(b, func(b *testing.B, l loop) {
			p := s.expected()
			compare(b, len(s.movers), l.tickTargets[sh.name], s.ticking(b, l.move), warmed(func() time.Duration {
				return timed(func() { movePlain(p) })
			}))
			s.check(b)
			expect(b, sumPlain(p), sumPlain(s.expected()))
		})
	})
}

// BenchmarkRecordTick sets a tick over Records, the slowest way to loop, against the typed tick by rows.
func BenchmarkRecordTick(b *testing.B) {
	moveRecords := func(tx *store.Tx) {
		records := query.New2(query.Mut(tx.Component("position")), query.Read(tx.Component("velocity")))
		for _, row := range records.Where(query.Without(frozen, 0)).All(tx) {
			p, v := row.Get()
			(*p)["x"] = (*p)["x"].(float64) + (*v)["x"].(float64)
			(*p)["y"] = (*p)["y"].(float64) + (*v)["y"].(float64)
		}
	}
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		compare(b, n, noTarget, s.ticking(b, moveRecords), s.ticking(b, moveRows))
		s.check(b)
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
