package bench

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func getEach(tx *store.Tx, order []store.Entity) (sum float64) {
	for _, e := range order {
		p, _ := position.Get(tx, e)
		sum += p.X
	}
	return sum
}

func getAndSetEach(tx *store.Tx, order []store.Entity) {
	for _, e := range order {
		p, _ := position.Get(tx, e)
		p.X++
		position.Set(tx, e, p)
	}
}

func editEach(tx *store.Tx, order []store.Entity) {
	for _, e := range order {
		position.Edit(tx, e, func(p *Vec) { p.X++ })
	}
}

// expectPositions compares the world's positions with those in a map.
func expectPositions(b *testing.B, w *store.World, want map[store.Entity]Vec) {
	view(b, w, func(tx *store.Tx) {
		rows := 0
		for e, row := range query.New1(query.Read(position)).All(tx) {
			expect(b, *row.Get(), want[e])
			rows++
		}
		expect(b, rows, len(want))
	})
}

// BenchmarkGet reads every mover's position in random order, against the same in a map.
func BenchmarkGet(b *testing.B) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		positions, _ := s.maps()
		order := shuffled(s.movers)
		var want float64
		for _, p := range s.start.positions {
			want += p.X
		}
		compare(b, n, targets{"fresh": 0.7, "aged": 1.5}[sh.name], warmed(func() time.Duration {
			return view(b, s.world, func(tx *store.Tx) { expect(b, getEach(tx, order), want) })
		}), warmed(func() time.Duration {
			return timed(func() {
				var sum float64
				for _, e := range order {
					sum += positions[e].X
				}
				expect(b, sum, want)
			})
		}))
	})
}

func BenchmarkGetAndSet(b *testing.B) { compareWrites(b, getAndSetEach) }
func BenchmarkEdit(b *testing.B)      { compareWrites(b, editEach) }

// compareWrites times a whole Update that changes every mover's position in random order, against the same in a map.
func compareWrites(b *testing.B, write func(*store.Tx, []store.Entity)) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		positions, _ := s.maps()
		order := shuffled(s.movers)
		compare(b, n, targets{"fresh": 1.3, "aged": 2}[sh.name], warmed(func() time.Duration {
			return update(b, s.world, func(tx *store.Tx) { write(tx, order) })
		}), warmed(func() time.Duration {
			return timed(func() {
				for _, e := range order {
					p := positions[e]
					p.X++
					positions[e] = p
				}
			})
		}))
		expectPositions(b, s.world, positions)
	})
}

// BenchmarkScatteredSet sets an Update that writes a random 1% of the rows, each of which has a tick of its own,
// against a whole tick by rows. That runs in a second world, since it gives all rows the same tick.
func BenchmarkScatteredSet(b *testing.B) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		whole := newScene(b, sh, n)
		rng := random()
		nudge := func(tx *store.Tx, i int) {
			s.start.positions[i].X++
			position.Set(tx, s.movers[i], s.start.positions[i])
		}
		update(b, s.world, func(tx *store.Tx) {
			for _, i := range rng.Perm(n) {
				nudge(tx, i)
				tx.Mark()
			}
		})
		s.save(b)
		compare(b, 1, 1.5, warmed(func() time.Duration {
			return update(b, s.world, func(tx *store.Tx) {
				for range n / 100 {
					nudge(tx, rng.IntN(n))
				}
				tx.Mark()
			})
		}), whole.ticking(b, moveRows))
		s.check(b)
		whole.check(b)
	})
}

// BenchmarkRespawn despawns a random tenth of the movers and spawns as many, against the same in two maps.
// The shape is the one that the world starts in: the work itself ages it.
func BenchmarkRespawn(b *testing.B) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		positions, velocities := s.maps()
		keys := slices.Clone(s.movers)
		lastKey := keys[n-1]
		ours, theirs := random(), random()
		compare(b, n/10, 1.5, func() time.Duration {
			chosen := ours.Perm(n)[:n/10]
			return update(b, s.world, func(tx *store.Tx) {
				for _, i := range chosen {
					tx.Despawn(s.movers[i])
				}
				for _, i := range chosen {
					s.movers[i] = spawnMover(tx, i)
				}
			})
		}, func() time.Duration {
			chosen := theirs.Perm(n)[:n/10]
			return timed(func() {
				for _, i := range chosen {
					delete(positions, keys[i])
					delete(velocities, keys[i])
				}
				for _, i := range chosen {
					lastKey++
					keys[i] = lastKey
					positions[lastKey] = positionOf(i)
					velocities[lastKey] = velocityOf(i)
				}
			})
		})
		s.check(b)
		expect(b, len(velocities), n)
		expectPositions(b, s.world, positions)
	})
}

// BenchmarkDespawnAmongTypes sets a despawn in a world of 300 types against one in a world of 3.
func BenchmarkDespawnAmongTypes(b *testing.B) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		compare(b, n/10, 5, despawning(b, sh, n, 300), despawning(b, sh, n, 3))
	})
}

// despawning times an Update that despawns a random tenth of n entities, and then replaces them. Each entity has
// the first two of the world's types and one of the others, so every type has rows all over the range of ids.
func despawning(b *testing.B, sh shape, n, types int) sample {
	s := schema.New()
	parts := make([]store.Part, types)
	for i := range parts {
		parts[i] = store.Define[Vec](s, fmt.Sprint("type", i)).Of(Vec{1, 2})
	}
	w, err := store.Open(ctx, newPath(b), s, store.WriteBehind(time.Hour))
	testkit.Must(b, err)
	b.Cleanup(func() { testkit.Must(b, w.Close()) })

	rng := random()
	living := make([]store.Entity, n)
	spawn := func(tx *store.Tx, i int) { living[i] = tx.Spawn(parts[0], parts[1], parts[2+i%(types-2)]) }
	update(b, w, func(tx *store.Tx) {
		for i := range living {
			sh.leaveGap(tx, rng, func() { tx.Spawn(parts[0]) })
			spawn(tx, i)
		}
	})
	testkit.Must(b, w.Sync(ctx))
	return func() time.Duration {
		chosen := rng.Perm(n)[:n/10]
		took := update(b, w, func(tx *store.Tx) {
			for _, i := range chosen {
				expect(b, tx.Despawn(living[i]), true)
			}
		})
		update(b, w, func(tx *store.Tx) {
			expect(b, query.New(query.With(tx.Component("type1"), 0)).Count(tx), n-len(chosen))
			for _, i := range chosen {
				spawn(tx, i)
			}
		})
		return took
	}
}

// BenchmarkCallAllocations sets the allocations of an Update against the calls in it, one for each mover in random
// order. The target leaves room for copying the cache's pages, and none for an allocation in each call.
func BenchmarkCallAllocations(b *testing.B) {
	calls := []struct {
		name   string
		run    func(*store.Tx, []store.Entity)
		growth int // the change in the number of movers, for each call
	}{
		{"Get", func(tx *store.Tx, order []store.Entity) { getEach(tx, order) }, 0},
		{"Set", func(tx *store.Tx, order []store.Entity) {
			for _, e := range order {
				position.Set(tx, e, Vec{-1, -1})
			}
		}, 0},
		{"Edit", editEach, 0},
		{"Spawn", func(tx *store.Tx, order []store.Entity) {
			for i := range order {
				spawnMover(tx, i)
			}
		}, 1},
		{"Despawn", func(tx *store.Tx, order []store.Entity) {
			for _, e := range order {
				tx.Despawn(e)
			}
		}, -1},
	}
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		order := shuffled(s.movers)
		for _, call := range calls {
			b.Run(call.name, func(b *testing.B) {
				var count uint64
				for b.Loop() {
					// The Update is rolled back, so that each round starts from the same world.
					err := s.world.Update(ctx, func(tx *store.Tx) error {
						count = allocations(func() { call.run(tx, order) })
						expect(b, readers.Count(tx), n+n*call.growth)
						return worldtest.ErrUndo
					})
					expect(b, errors.Is(err, worldtest.ErrUndo), true)
				}
				report(b, "each", float64(count), float64(n), 0.05)
			})
		}
	})
}

func allocations(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs
}
