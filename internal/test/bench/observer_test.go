package bench

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const observedRows = 100_000

// observedTicks is a world of movers in memory, and what has been done to it.
type observedTicks struct {
	world    *store.World
	turnover int // how many movers each tick despawns, and how many it spawns
	living   []store.Entity
	ticks    int
}

func newObservedTicks(b *testing.B, turnover int, observers ...store.Observer) *observedTicks {
	o := &observedTicks{world: open(b, "", store.Observe(observers...)), turnover: turnover}
	populate(b, o.world, observedRows, 0)
	view(b, o.world, func(tx *store.Tx) { o.living = readers.Entities(tx) })
	return o
}

// ticking times a whole Update that replaces a few movers, chosen at random, and moves them all.
func (o *observedTicks) ticking(b *testing.B, move func(*store.Tx)) sample {
	rng := random()
	return warmed(func() time.Duration {
		o.ticks++
		return update(b, o.world, func(tx *store.Tx) {
			move(tx)
			for n := range o.turnover {
				share := len(o.living) / o.turnover // one from each share, so that none is chosen twice
				i := n*share + rng.IntN(share)
				tx.Despawn(o.living[i])
				o.living[i] = tx.Spawn(position.Of(positionOf(i)), velocity.Of(velocityOf(i)))
			}
		})
	})
}

func eachTurnover(b *testing.B, run func(b *testing.B, turnover int)) {
	b.Run("steady", func(b *testing.B) { run(b, 0) })
	b.Run("turnover", func(b *testing.B) { run(b, 10) })
}

// BenchmarkOnAddAndOnRemove sets a tick with both observers on the type that it writes against a tick with none.
func BenchmarkOnAddAndOnRemove(b *testing.B) {
	eachTurnover(b, func(b *testing.B, turnover int) {
		eachLoop(b, func(b *testing.B, l loop) {
			var added, removed int
			o := newObservedTicks(b, turnover,
				position.OnAdd(func(*store.Tx, store.Entity, Vec) { added++ }),
				position.OnRemove(func(*store.Tx, store.Entity, Vec) { removed++ }))
			compare(b, observedRows, 1.1, o.ticking(b, l.move), newObservedTicks(b, turnover).ticking(b, l.move))
			expect(b, removed, o.ticks*turnover)
			expect(b, added, observedRows+removed)
		})
	})
}

// BenchmarkOnChange sets a tick by rows, with an observer that only counts them, against a tick with none.
func BenchmarkOnChange(b *testing.B) {
	eachTurnover(b, func(b *testing.B, turnover int) {
		changed := 0
		o := newObservedTicks(b, turnover, position.OnChange(func(*store.Tx, store.Entity, Vec, Vec) { changed++ }))
		compare(b, observedRows, 3, o.ticking(b, moveRows), newObservedTicks(b, turnover).ticking(b, moveRows))
		expect(b, changed, o.ticks*(observedRows-turnover))
	})
}

// BenchmarkOnEnter sets a tick by rows, with an observer of a query, against a tick with none.
// A query that compares the field which the tick writes must look at every row again.
func BenchmarkOnEnter(b *testing.B) {
	for _, c := range []struct {
		name  string
		query query.Query
	}{
		{"presence", query.New(query.With(position, 0), query.Without(frozen, 0))},
		{"comparison", query.New(query.Compare(position, 0, "x", query.Greater, 0))},
	} {
		b.Run(c.name, func(b *testing.B) {
			eachTurnover(b, func(b *testing.B, turnover int) {
				entered := 0
				o := newObservedTicks(b, turnover, c.query.OnEnter(func(*store.Tx, store.Entity) { entered++ }))
				compare(b, observedRows, noTarget, o.ticking(b, moveRows), newObservedTicks(b, turnover).ticking(b, moveRows))
				expect(b, entered, observedRows+o.ticks*turnover)
			})
		})
	}
}
