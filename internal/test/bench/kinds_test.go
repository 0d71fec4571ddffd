package bench

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const kindRows = 60_000

// A counter is a component whose field N a tick raises. What else it holds decides the cost.
type counter[T any] struct {
	N    int64
	Rest T
}

type team struct {
	Team int64 `ecs:",index"`
}

// counting returns a sample that raises N in every row of a new world, in which Rest has a given value.
func counting[T any](b *testing.B, rest T) sample {
	types := schema.New()
	c := store.Define[counter[T]](types, "counter")
	w, err := store.Open(ctx, newPath(b), types, store.WriteBehind(time.Hour))
	testkit.Must(b, err)
	b.Cleanup(func() { testkit.Must(b, w.Close()) })
	update(b, w, func(tx *store.Tx) {
		for range kindRows {
			tx.Spawn(c.Of(counter[T]{Rest: rest}))
		}
	})
	testkit.Must(b, w.Sync(ctx))
	counters := query.New1(query.Mut(c))
	var ticks int64
	return warmed(func() time.Duration {
		ticks++
		took := update(b, w, func(tx *store.Tx) {
			for _, row := range counters.All(tx) {
				row.Get().N++
			}
		})
		view(b, w, func(tx *store.Tx) {
			last, _ := c.Get(tx, kindRows)
			expect(b, last.N, ticks)
		})
		return took
	})
}

// BenchmarkKindsOfField sets a tick of a component that has one more field of some kind, which the tick leaves alone,
// against a tick of one that has a second number.
func BenchmarkKindsOfField(b *testing.B) {
	for _, kind := range []struct {
		name   string
		sample func(*testing.B) sample
	}{
		{"bool", func(b *testing.B) sample { return counting(b, true) }},
		{"entity", func(b *testing.B) sample { return counting(b, store.Entity(1)) }},
		{"indexed", func(b *testing.B) sample { return counting(b, team{1}) }},
		{"string", func(b *testing.B) sample { return counting(b, "goblin archer") }},
		{"time", func(b *testing.B) sample { return counting(b, time.Unix(1, 0)) }},
		{"slice", func(b *testing.B) sample { return counting(b, []int64{1, 2, 3}) }},
	} {
		b.Run(kind.name, func(b *testing.B) { compare(b, kindRows, noTarget, kind.sample(b), counting(b, 1.5)) })
	}
}

// BenchmarkKindsOfLoop sets ticks that take other ways through the loop against the plain tick by rows.
func BenchmarkKindsOfLoop(b *testing.B) {
	pushed := query.New3(query.Mut(position), query.Read(velocity), query.Opt(force))
	for _, kind := range []struct {
		name string
		move func(*store.Tx)
	}{
		{"opt", func(tx *store.Tx) {
			for _, row := range pushed.All(tx) {
				p, v, push := row.Get()
				*p = p.plus(*v)
				if push != nil {
					*p = p.plus(*push)
				}
			}
		}},
		{"despawning", func(tx *store.Tx) {
			for e, row := range movers.All(tx) {
				p, v := row.Get()
				*p = p.plus(*v)
				if e%100 == 0 {
					tx.Despawn(tx.Spawn())
				}
			}
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			s := newScene(b, fresh, kindRows)
			update(b, s.world, func(tx *store.Tx) {
				for _, e := range shuffled(s.movers)[:kindRows/2] {
					force.Set(tx, e, Vec{})
				}
			})
			compare(b, kindRows, noTarget, s.ticking(b, kind.move), s.ticking(b, moveRows))
			s.check(b)
		})
	}
}

// BenchmarkSmallQueries reads the ten children of each parent with a pinned query, against Sources and a Get for each.
func BenchmarkSmallQueries(b *testing.B) {
	const children = 10
	s := newScene(b, fresh, kindRows)
	parents := s.movers[:kindRows/(children+1)]
	update(b, s.world, func(tx *store.Tx) {
		for i, child := range s.movers[len(parents):][:children*len(parents)] {
			childOf.Set(tx, child, parents[i%len(parents)], Tag{})
		}
	})
	var want float64
	byQuery := query.New1(query.Read(position).At(0)).Where(query.Related(childOf, 0, 1))
	compare(b, len(parents), noTarget, func() time.Duration {
		return view(b, s.world, func(tx *store.Tx) {
			var sum float64
			for _, parent := range parents {
				for _, row := range byQuery.Pin(1, parent).All(tx) {
					sum += row.Get().X
				}
			}
			expect(b, sum, want)
		})
	}, func() time.Duration {
		return view(b, s.world, func(tx *store.Tx) {
			want = 0
			for _, parent := range parents {
				for _, child := range childOf.Sources(tx, parent) {
					p, _ := position.Get(tx, child)
					want += p.X
				}
			}
		})
	})
}
