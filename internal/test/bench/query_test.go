package bench

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const brood = 100 // children of each parent, rows with each serial number, and rows that have changed

var family = query.New2(query.Read(position).At(0), query.Read(position).At(1)).Where(query.Related(childOf, 0, 1))

// families returns a world whose first n/brood entities are parents of the rest, and a mark before its last changes.
func families(b *testing.B, path string, n int) (w *store.World, mark store.Tick) {
	w, parents := open(b, path), n/brood
	update(b, w, func(tx *store.Tx) {
		for i := range parents {
			tx.Spawn(position.Of(positionOf(i)))
		}
		for i := range n {
			tx.Spawn(position.Of(positionOf(i)), serial.Of(Serial{int64(i % parents)}), childOf.To(store.Entity(i%parents+1), Tag{}))
		}
		mark = tx.Mark()
		for i := range brood {
			position.Set(tx, store.Entity(i*parents+1), Vec{-1, -1})
		}
	})
	return w, mark
}

func sumFamilies(tx *store.Tx, q query.Query2[Vec, Vec]) (rows int, sum float64) {
	for _, row := range q.All(tx) {
		child, parent := row.Get()
		rows, sum = rows+1, sum+child.X+parent.Y
	}
	return rows, sum
}

// BenchmarkGrowth sets a query for 100 rows among a million entities against the same among 100,000.
func BenchmarkGrowth(b *testing.B) {
	const repeats = 200
	small, smallMark := families(b, newPath(b), 100_000)
	large, largeMark := families(b, newPath(b), 1_000_000)
	moved := query.New1(query.Read(position)).Where(query.Changed(position, 0))
	for _, c := range []struct {
		name string
		rows func(tx *store.Tx, mark store.Tick) int
	}{
		{"pinned", func(tx *store.Tx, _ store.Tick) int { rows, _ := sumFamilies(tx, family.Pin(1, 7)); return rows }},
		{"find", func(tx *store.Tx, _ store.Tick) int { return len(serial.Find(tx, "n", 7)) }},
		{"changed", func(tx *store.Tx, mark store.Tick) int { return len(moved.Since(mark).Entities(tx)) }},
	} {
		run := func(b *testing.B, w *store.World, mark store.Tick) sample {
			return func() time.Duration {
				return view(b, w, func(tx *store.Tx) {
					for range repeats {
						expect(b, c.rows(tx, mark), brood)
					}
				})
			}
		}
		b.Run(c.name, func(b *testing.B) { compare(b, repeats, 3, run(b, large, largeMark), run(b, small, smallMark)) })
	}
}

// BenchmarkFilter counts the movers whose field, which has no index, passes a comparison. The baseline is the same over
// a plain slice.
func BenchmarkFilter(b *testing.B) {
	const limit = 500
	west := query.New(query.Compare(position, 0, "x", query.Less, limit), query.With(velocity, 0))
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		var want int
		compare(b, n, noTarget, warmed(func() time.Duration {
			return view(b, s.world, func(tx *store.Tx) { expect(b, west.Count(tx), want) })
		}), warmed(func() time.Duration {
			return timed(func() {
				count := 0
				for _, p := range s.start.positions {
					if p.X < limit {
						count++
					}
				}
				want = count
			})
		}))
	})
}

// BenchmarkJoin reads each child's position with its parent's, against the same in hand-written SQL through sqlx.
func BenchmarkJoin(b *testing.B) {
	const sql = `SELECT c.source, c.target, p.x, p.y, q.x AS px, q.y AS py FROM child_of c
		JOIN position p ON p.entity = c.source JOIN position q ON q.entity = c.target ORDER BY c.source`
	eachSize(b, func(b *testing.B, n int) {
		path := newPath(b)
		w, _ := families(b, path, n)
		db := connect(b, path)
		var want float64
		byHand := func() time.Duration {
			return timed(func() {
				var rows []struct {
					Source, Target int64
					X, Y, PX, PY   float64
				}
				testkit.Must(b, db.Select(&rows, sql))
				want = 0
				for _, r := range rows {
					want = want + r.X + r.PY
				}
			})
		}
		on := func(b *testing.B, engine query.Engine) sample {
			return func() time.Duration {
				return view(b, w, func(tx *store.Tx) {
					_, sum := sumFamilies(tx, family.Using(engine))
					expect(b, sum, want)
				})
			}
		}
		b.Run("cache", func(b *testing.B) { compare(b, n, 0.1, on(b, query.Cache), byHand) })
		b.Run("sql", func(b *testing.B) { compare(b, n, 1.5, on(b, query.SQL), byHand) })
	})
}

// BenchmarkDeepChain sets the cost of a row of a chain 20,000 deep against that of one 2,000 deep.
// Were the walk quadratic, the ratio would be 10.
func BenchmarkDeepChain(b *testing.B) {
	const deep = 20_000
	down := query.New(query.Related(childOf, 0, 1).Down())
	chain := func(b *testing.B, engine query.Engine, depth int) sample {
		w := open(b, newPath(b))
		update(b, w, func(tx *store.Tx) {
			for child, i := tx.Spawn(), 0; i < depth; i++ {
				parent := tx.Spawn()
				childOf.Set(tx, child, parent, Tag{})
				child = parent
			}
		})
		return func() time.Duration {
			return view(b, w, func(tx *store.Tx) {
				for range deep / depth {
					children := down.Using(engine).Entities(tx)
					expect(b, [2]int{len(children), int(children[0])}, [2]int{depth, depth})
				}
			})
		}
	}
	b.Run("cache", func(b *testing.B) { compare(b, deep, 2, chain(b, query.Cache, deep), chain(b, query.Cache, deep/10)) })
	b.Run("sql", func(b *testing.B) { compare(b, deep, 2, chain(b, query.SQL, deep), chain(b, query.SQL, deep/10)) })
}
