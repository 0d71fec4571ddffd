package query_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type point struct{ X, Y float64 }

var (
	plains   = schema.New()
	spots    = store.Define[point](plains, "spot")
	crowding = store.Define[counted](plains, "crowding")
	plane    = query.NewSpace(spots)
)

func neighbours(tx *store.Tx, center point, radius float64) (found []store.Entity) {
	for e := range plane.Within(tx, center, radius) {
		found = append(found, e)
	}
	return found
}

// wantRightNeighbours searches often enough for a grid to be made, and compares with a loop over every row.
func wantRightNeighbours(t *testing.T, tx *store.Tx, centers ...point) {
	t.Helper()
	for _, center := range append(centers, point{}, point{5, 5}, point{20, 7}, point{9, 30}, point{31, 31}) {
		var want []store.Entity
		for e, row := range query.New1(query.Read(spots)).All(tx) {
			if dx, dy := row.Get().X-center.X, row.Get().Y-center.Y; dx*dx+dy*dy <= 9 {
				want = append(want, e)
			}
		}
		if got := neighbours(tx, center, 3); !slices.Equal(got, want) {
			t.Errorf("near %v are %v, want %v: %v", center, got, want, tx.Err())
			return
		}
	}
}

// openPlains returns a world with an entity at each whole point of a square, row by row.
func openPlains(t *testing.T, options ...store.Option) *worldtest.World {
	w := worldtest.Open(t, plains, options...)
	w.Write(func(tx *store.Tx) {
		for i := range 40 * 40 {
			tx.Spawn(spots.Of(point{float64(i % 40), float64(i / 40)}))
		}
	})
	return w
}

func TestAGridFollowsEveryKindOfWrite(t *testing.T) {
	for name, options := range map[string][]store.Option{
		"durable": nil, "behind": {store.WriteBehind(time.Hour)}, "limited": {store.CacheLimit(32 << 10)},
	} {
		t.Run(name, func(t *testing.T) {
			w := openPlains(t, options...)
			start, err := w.Snapshot(t.Context())
			testkit.Must(t, err)
			nudge := func(every store.Entity) func(*store.Tx) {
				return func(tx *store.Tx) {
					for e, row := range query.New1(query.Mut(spots)).All(tx) {
						if e%every == 0 && e < 300 {
							*row.Get() = point{float64(e % 7), 5}
						}
					}
				}
			}
			some := query.New(query.CompareTargets(0, query.Greater, store.Entity(1550)))
			for _, write := range []func(*store.Tx){
				func(tx *store.Tx) { spots.Set(tx, 900, point{1, 1}) },
				func(tx *store.Tx) { spots.Edit(tx, 900, func(p *point) { p.X = 19 }) },
				func(tx *store.Tx) { spots.Set(tx, 2, point{math.NaN(), 0}) },
				func(tx *store.Tx) { tx.Despawn(206) },
				func(tx *store.Tx) { tx.Spawn(spots.Of(point{5, 5})) },
				nudge(50), nudge(3),
				func(tx *store.Tx) { batch.For(some).OnAdd(batch.Replace).Add(spots.Of(point{9, 29})).Submit(tx) },
				func(tx *store.Tx) { batch.For(some).Despawn().Submit(tx) },
				func(tx *store.Tx) { tx.Revert(start) },
			} {
				checked := func(tx *store.Tx) {
					wantRightNeighbours(t, tx)
					write(tx)
					wantRightNeighbours(t, tx)
				}
				w.Undo(checked)
				w.Write(func(tx *store.Tx) {
					worldtest.Equal(t, tx.Try(func() error { checked(tx); return worldtest.ErrUndo }), worldtest.ErrUndo)
					checked(tx)
				})
				w.Read(func(tx *store.Tx) { wantRightNeighbours(t, tx) })
				testkit.Must(t, start.View(t.Context(), func(tx *store.Tx) error { wantRightNeighbours(t, tx); return nil }))
			}
			testkit.Must(t, w.Sync(t.Context()))
			testkit.Shell(t, w.Path, "UPDATE spot SET x = 500, y = 500 WHERE entity = 1")
			w.Write(func(tx *store.Tx) {
				wantRightNeighbours(t, tx)
				worldtest.Entities(t, neighbours(tx, point{500, 501}, 3), 1)
			})
		})
	}
}

func TestWithinFixesItsRowsAndValues(t *testing.T) {
	w := openPlains(t)
	w.Write(func(tx *store.Tx) {
		var got []point
		for range plane.Within(tx, point{}, 1) {
			tx.Spawn(spots.Of(point{}))
			spots.Set(tx, 2, point{-1, 0})
			break
		}
		for e, p := range plane.Within(tx, point{}, 1) {
			tx.Despawn(41)
			spots.Set(tx, 2, point{7, 7})
			worldtest.Equal(t, len(neighbours(tx, point{30, 30}, 1)), 5)
			got = append(got, point{float64(e), p.X})
		}
		worldtest.Equal(t, got, []point{{1, 0}, {2, -1}, {41, 0}, {1601, 0}})
	})
}

func TestSearchesBesideAWriterAndInParallel(t *testing.T) {
	w := openPlains(t, store.WriteBehind(time.Millisecond))
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for range 60 {
				w.Read(func(tx *store.Tx) { wantRightNeighbours(t, tx) })
			}
		})
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		w.Write(func(tx *store.Tx) {
			spots.Set(tx, store.Entity(1+r.IntN(1600)), point{r.Float64() * 8, 5})
			wantRightNeighbours(t, tx)
		})
	}
	readers.Wait()

	w.Write(func(tx *store.Tx) {
		batch.For(query.New()).OnAdd(batch.Replace).Add(crowding.Of(counted{})).Submit(tx)
		query.New2(query.Mut(crowding), query.Read(spots)).Parallel(tx, func(view *store.Tx, c query.Chunk2[counted, point]) {
			counts, points := c.Get()
			for i := range counts {
				counts[i].N = len(neighbours(view, points[i], 3))
			}
		})
		total := 0
		for _, row := range query.New1(query.Read(crowding)).All(tx) {
			total += row.Get().N
		}
		worldtest.Equal(t, query.New1(query.Read(spots)).Where(plane.Near(0, 1, 3)).Count(tx), total)
	})
}

// The radius takes in most of the world, so the engine turns to the few that can match.
func TestAWideDistanceToARareTarget(t *testing.T) {
	openPlains(t).Write(func(tx *store.Tx) {
		crowding.Set(tx, 1, counted{})
		crowding.Set(tx, 2, counted{})
		first, second := neighbours(tx, point{0, 0}, 30), neighbours(tx, point{1, 0}, 30)
		terms := []query.Term{query.With(crowding, 1), plane.Near(0, 1, 30)}
		worldtest.Equal(t, query.New(terms...).Count(tx), len(first)+len(second))
		worldtest.Equal(t, query.New(query.Exists(terms...)).Entities(tx), slices.Compact(slices.Sorted(slices.Values(append(first, second...)))))
	})
}

func TestWithinOnRecordsAndInThreeDimensions(t *testing.T) {
	s := schema.New()
	cells := store.Define[store.Record](s, "cell", schema.Field{Name: "x", Type: schema.Int32},
		schema.Field{Name: "y", Type: schema.Uint8}, schema.Field{Name: "z", Type: schema.Float32, Null: true})
	worldtest.Open(t, s).Write(func(tx *store.Tx) {
		for _, z := range []any{0, nil, 9.5, 3} {
			tx.Spawn(cells.Of(store.Record{"x": 1, "y": 1, "z": z}))
		}
		var got []any
		for _, cell := range query.NewSpace(cells).Wrap(10, 10, 10).Within(tx, store.Record{"z": 0}, 2) {
			got = append(got, (*cell)["z"])
		}
		worldtest.Equal(t, got, []any{float32(0), float32(9.5)})
	})
}

func TestMistakesInWithin(t *testing.T) {
	w := openPlains(t, store.Checked())
	search := func(space query.Space[point], radius float64) error {
		return w.Attempt(func(tx *store.Tx) {
			for _, p := range space.Within(tx, point{}, radius) {
				p.X++
			}
		})
	}
	worldtest.Fails(t, search(plane, -1), store.ErrValue, "radius is -1")
	worldtest.Fails(t, search(plane, math.NaN()), store.ErrValue, "radius is NaN")
	worldtest.Fails(t, search(plane.Wrap(1), 1), store.ErrValue, "1 size(s)")
	worldtest.Fails(t, search(plane.Fields("x"), 1), store.ErrDefinition, "two or three")
	worldtest.Fails(t, search(plane, 1), store.ErrReadOnly, "only reads")
	if search(query.Space[point]{}, 1) == nil {
		t.Error("the zero Space can be searched")
	}
}
