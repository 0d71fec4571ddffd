package bench

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// spawnRanked spawns n entities whose serial numbers, and first coordinates, are 0 to n-1 in a random order.
func spawnRanked(b *testing.B, w *store.World, n int) {
	update(b, w, func(tx *store.Tx) {
		for _, rank := range random().Perm(n) {
			tx.Spawn(position.Of(Vec{X: float64(rank)}), serial.Of(Serial{int64(rank)}))
		}
	})
	testkit.Must(b, w.Sync(ctx))
}

// BenchmarkSort visits 100,000 rows in the order of a field. Its baseline collects them and calls slices.SortFunc.
func BenchmarkSort(b *testing.B) {
	const n = 100_000
	w := open(b, newPath(b))
	spawnRanked(b, w, n)
	placed := query.New1(query.Read(position))
	type item struct {
		e store.Entity
		p Vec
	}
	for name, term := range map[string]query.Term{
		"plain": query.Ascending(position, 0, "x"), "indexed": query.Ascending(serial, 0, "n"),
	} {
		b.Run(name, func(b *testing.B) {
			compare(b, n, 2, func() time.Duration {
				return view(b, w, func(tx *store.Tx) {
					rank := 0.0
					for _, row := range placed.Where(term).All(tx) {
						expect(b, row.Get().X, rank)
						rank++
					}
					expect(b, rank, n)
				})
			}, func() time.Duration {
				return view(b, w, func(tx *store.Tx) {
					var items []item
					for e, row := range placed.All(tx) {
						items = append(items, item{e, *row.Get()})
					}
					slices.SortFunc(items, func(a, b item) int { return cmp.Compare(a.p.X, b.p.X) })
					for rank, it := range items {
						expect(b, it.p.X, float64(rank))
					}
				})
			})
		})
	}
}

// BenchmarkTopTen opens a world of 1,000,000 and takes the first ten by an indexed field. Its baseline has 100,000.
func BenchmarkTopTen(b *testing.B) {
	paths := map[int]string{}
	for _, n := range sizes {
		paths[n] = newPath(b)
		w := open(b, paths[n])
		spawnRanked(b, w, n)
		testkit.Must(b, w.Close())
	}
	topTen := func(b *testing.B, n int, engine query.Engine) sample {
		return func() time.Duration {
			w := open(b, paths[n], store.ReadOnly())
			defer w.Close()
			return view(b, w, func(tx *store.Tx) {
				want := int64(n)
				for _, row := range query.New1(query.Read(serial)).Where(query.Descending(serial, 0, "n")).Using(engine).All(tx) {
					want--
					expect(b, row.Get().N, want)
					if want == int64(n-10) {
						break
					}
				}
				expect(b, want, int64(n-10))
			})
		}
	}
	for name, engine := range map[string]query.Engine{"cache": query.Cache, "SQL": query.SQL} {
		b.Run(name, func(b *testing.B) { compare(b, 1, 3, topTen(b, sizes[1], engine), topTen(b, sizes[0], engine)) })
	}
}

// BenchmarkBesideAJoin has 100,000 entities in a random tree, of which every other has a velocity. Its baseline is the
// plain join of each with its parent, if that has one.
func BenchmarkBesideAJoin(b *testing.B) {
	const n = 100_000
	w := openBehind(b, newPath(b))
	rng := random()
	movingParents := 0
	update(b, w, func(tx *store.Tx) {
		for i := range n {
			e := tx.Spawn(position.Of(Vec{X: 1}))
			if i%2 == 0 {
				velocity.Set(tx, e, Vec{})
			}
			if i > 0 {
				parent := rng.IntN(i)
				childOf.Set(tx, e, store.Entity(parent+1), Tag{})
				movingParents += 1 - parent%2
			}
		}
	})
	counting := func(b *testing.B, want int, terms ...query.Term) sample {
		q := query.New1(query.Read(position).At(0)).Where(terms...)
		return warmed(func() time.Duration {
			return view(b, w, func(tx *store.Tx) {
				sum := 0.0
				for _, row := range q.All(tx) {
					sum += row.Get().X
				}
				expect(b, int(sum), want)
			})
		})
	}
	join := []query.Term{query.Related(childOf, 0, 1), query.With(velocity, 1)}
	for _, c := range []struct {
		name string
		rows int
		term query.Term
	}{
		{"group", movingParents, query.Exists(join...)},
		{"negated group", n - movingParents, query.NotExists(join...)},
		{"optional edge", n, query.OptionalEdge(childOf, 0, 1)},
		{"nearest", n - 1, query.Path(childOf, 0, 1).Nearest(velocity)},
	} {
		b.Run(c.name, func(b *testing.B) { compare(b, n, 2, counting(b, c.rows, c.term), counting(b, movingParents, join...)) })
	}
}

// BenchmarkShuffled asks a query of three terms about 100,000 entities in a random order. Its baseline is three Gets.
func BenchmarkShuffled(b *testing.B) {
	const n = 100_000
	w := openBehind(b, newPath(b))
	want := len(populate(b, w, n, 0.1).positions)
	var entities []store.Entity
	for _, i := range random().Perm(n) {
		entities = append(entities, store.Entity(i+1))
	}
	counting := func(b *testing.B, count func(*store.Tx) int) sample {
		return warmed(func() time.Duration { return view(b, w, func(tx *store.Tx) { expect(b, count(tx), want) }) })
	}
	gets := func(tx *store.Tx) (count int) {
		for _, e := range entities {
			p, _ := position.Get(tx, e)
			v, _ := velocity.Get(tx, e)
			if _, isFrozen := frozen.Get(tx, e); !isFrozen && p.X*v.X > 0 {
				count++
			}
		}
		return count
	}
	b.Run("In", func(b *testing.B) {
		compare(b, n, 2, counting(b, func(tx *store.Tx) (count int) {
			for _, row := range readers.In(tx, entities) {
				if p, v := row.Get(); p.X*v.X > 0 {
					count++
				}
			}
			return count
		}), counting(b, gets))
	})
	b.Run("Matches", func(b *testing.B) {
		compare(b, n, 2, counting(b, func(tx *store.Tx) (count int) {
			for _, e := range entities {
				if readers.Matches(tx, e) {
					count++
				}
			}
			return count
		}), counting(b, gets))
	})
}
