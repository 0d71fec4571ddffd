package bench

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// movingFields returns the arguments of a tick over two components of the fields x and y.
func movingFields(tx *store.Tx, position, velocity string) (x, y, dx, dy query.Arg[float64]) {
	p := tx.Component(position)
	v := tx.Component(velocity)
	return query.Mut(query.Field[float64](p, "x")), query.Mut(query.Field[float64](p, "y")),
		query.Read(query.Field[float64](v, "x")), query.Read(query.Field[float64](v, "y"))
}

// fieldLoops are the ways to tick over fields.
var fieldLoops = []struct {
	name string
	move func(tx *store.Tx, x, y, dx, dy query.Arg[float64])
}{
	{"rows", func(tx *store.Tx, x, y, dx, dy query.Arg[float64]) {
		for _, row := range query.New4(x, y, dx, dy).All(tx) {
			x, y, dx, dy := row.Get()
			*x += *dx
			*y += *dy
		}
	}},
	{"chunks", func(tx *store.Tx, x, y, dx, dy query.Arg[float64]) {
		for chunk := range query.New4(x, y, dx, dy).Chunks(tx) {
			xs, ys, dxs, dys := chunk.Get()
			for i := range xs {
				xs[i] += dxs[i]
				ys[i] += dys[i]
			}
		}
	}},
	{"list", func(tx *store.Tx, x, y, dx, dy query.Arg[float64]) {
		for _, row := range query.NewList(x, y, dx, dy).All(tx) {
			*row.Get(0) += *row.Get(2)
			*row.Get(1) += *row.Get(3)
		}
	}},
}

// BenchmarkFieldTick sets a tick over the fields of two components that were defined at run time, with no Go type,
// against the typed tick by rows over the same entities.
func BenchmarkFieldTick(b *testing.B) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		update(b, s.world, func(tx *store.Tx) {
			copyAsRecords(tx, position, "place")
			copyAsRecords(tx, velocity, "speed")
		})
		s.save(b)
		for _, l := range fieldLoops {
			b.Run(l.name, func(b *testing.B) {
				compare(b, n, 4, warmed(func() time.Duration {
					return update(b, s.world, func(tx *store.Tx) {
						x, y, dx, dy := movingFields(tx, "place", "speed")
						l.move(tx, x, y, dx, dy)
					})
				}), s.ticking(b, moveRows))
				s.check(b)
				want := s.expected()
				view(b, s.world, func(tx *store.Tx) {
					place := tx.Component("place")
					for i, e := range s.movers {
						got, _ := place.Get(tx, e)
						expect(b, Vec{got["x"].(float64), got["y"].(float64)}, want.positions[i])
					}
				})
			})
		}
	})
}

// copyAsRecords defines a component with no Go type, and gives it the rows of another.
func copyAsRecords(tx *store.Tx, from store.Component[Vec], name string) {
	to := tx.DefineComponent(name, schema.Field{Name: "x", Type: schema.Float64}, schema.Field{Name: "y", Type: schema.Float64})
	for e, row := range query.New1(query.Read(from)).All(tx) {
		to.Set(tx, e, store.Record{"x": row.Get().X, "y": row.Get().Y})
	}
}

// steer is a body meant to take some 50 ns a row. The time of its baseline shows what it takes on the machine at hand.
func steer(ps, vs []Vec) {
	for i := range ps {
		sin, cos := math.Sincos(math.Atan2(ps[i].Y+vs[i].Y, ps[i].X+vs[i].X))
		ps[i].X += cos
		ps[i].Y += sin
	}
}

// BenchmarkParallel sets a tick by Parallel, on two cores, against the same by Chunks.
func BenchmarkParallel(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("it needs two cores")
	}
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
		s := newScene(b, sh, n)
		ticks := 0
		ticking := func(move func(*store.Tx)) sample {
			return func() time.Duration {
				ticks++
				return update(b, s.world, move)
			}
		}
		compare(b, n, 0.6, ticking(func(tx *store.Tx) {
			movers.Parallel(tx, func(_ *store.Tx, chunk query.Chunk2[Vec, Vec]) { steer(chunk.Get()) })
		}), ticking(func(tx *store.Tx) {
			for chunk := range movers.Chunks(tx) {
				steer(chunk.Get())
			}
		}))
		for range ticks {
			steer(s.start.positions, s.start.velocities)
		}
		s.check(b)
	})
}
