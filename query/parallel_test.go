package query_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func ExampleQuery2_Parallel() {
	movers := query.New2(query.Mut(position), query.Read(velocity))
	inFleet(func(tx *store.Tx) {
		movers.Parallel(tx, func(view *store.Tx, chunk query.Chunk2[Vec, Vec]) {
			ps, vs := chunk.Get()
			for i, e := range chunk.Entities() {
				if !frozen.Has(view, e) {
					ps[i].X += vs[i].X
				}
			}
		})
		for e, row := range movers.All(tx) {
			p, _ := row.Get()
			fmt.Println(tx.Name(e), *p)
		}
	})
	// Output:
	// ship {11 0}
	// comet {0 0}
}

const swarmSize = 3000 // enough for several chunks on each goroutine

var (
	swarm   = schema.New()
	nectar  = store.Define[int](swarm, "nectar")
	pollen  = store.Define[int](swarm, "pollen")
	wax     = store.Define[int](swarm, "wax")
	dances  = store.Define[[]int](swarm, "dances")
	song    = store.Define[string](swarm, "song")
	trailOf = relations.Define[int](swarm, "trail_of")

	gatherers = query.New1(query.Mut(nectar))
)

type nectarChunk = query.Chunk1[int]

// useCores sets GOMAXPROCS until the test ends. That is the whole process's, so these tests do not run in parallel.
func useCores(t *testing.T, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// newSwarm returns a world with nothing loaded. Each entity has its id as nectar, and two in three have the rest.
func newSwarm(t *testing.T, options ...store.Option) *wt.World {
	w := wt.Open(t, swarm, options...)
	w.Write(func(tx *store.Tx) {
		for id := 1; id <= swarmSize; id++ {
			if id%3 == 0 {
				tx.Spawn(nectar.Of(id))
			} else {
				tx.Spawn(nectar.Of(id), pollen.Of(2), wax.Of(3), dances.Of([]int{4}), song.Of("hum"))
			}
		}
	})
	w.Reopen()
	return w
}

// onAnyCores runs a test on a new swarm with one core, and with several.
func onAnyCores(t *testing.T, test func(*testing.T, *wt.World), options ...store.Option) {
	for _, cores := range []int{1, 4} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			useCores(t, cores)
			test(t, newSwarm(t, options...))
		})
	}
}

// expectNectar checks each entity's nectar, in memory and in the file.
func expectNectar(t *testing.T, w *wt.World, want func(id int) int) {
	t.Helper()
	w.Verify(func(tx *store.Tx) {
		for id := 1; id <= swarmSize; id++ {
			if got := wt.Value(nectar.Get(tx, store.Entity(id))); got != want(id) {
				t.Fatalf("entity %d has %d nectar, want %d", id, got, want(id))
			}
		}
	})
}

func unchangedNectar(id int) int { return id }

func TestParallelVisitsEachRowOnceAtEachArity(t *testing.T) {
	test := func(t *testing.T, w *wt.World) {
		n, p, x, d := query.Mut(nectar), query.Read(pollen), query.Read(wax), query.Mut(dances)
		w.Write(func(tx *store.Tx) {
			query.New1(n).Parallel(tx, func(_ *store.Tx, chunk nectarChunk) {
				wt.Equal(t, chunk.Len() > 0 && chunk.Len() <= 256 && slices.IsSorted(chunk.Entities()), true)
				for i, e := range chunk.Entities() {
					chunk.Get()[i] += int(e)
				}
			})
			query.New2(n, p).Parallel(tx, func(_ *store.Tx, chunk query.Chunk2[int, int]) {
				ns, ps := chunk.Get()
				for i := range ns {
					ns[i] += ps[i]
				}
			})
			query.New3(n, p, x).Parallel(tx, func(_ *store.Tx, chunk query.Chunk3[int, int, int]) {
				ns, ps, xs := chunk.Get()
				for i := range ns {
					ns[i] += ps[i] * xs[i]
				}
			})
			query.New4(n, p, x, d).Parallel(tx, func(_ *store.Tx, chunk query.Chunk4[int, int, int, []int]) {
				ns, ps, xs, ds := chunk.Get()
				for i := range ns {
					ns[i] += ps[i] * xs[i] * ds[i][0]
					ds[i][0]++
				}
			})
		})
		w.Read(func(tx *store.Tx) { wt.Equal(t, wt.Value(dances.Get(tx, swarmSize-1)), []int{5}) })
		expectNectar(t, w, func(id int) int {
			if id%3 == 0 {
				return 2 * id
			}
			return 2*id + 2 + 2*3 + 2*3*4
		})
	}
	for name, options := range map[string][]store.Option{
		"durable":         nil,
		"checked":         {store.Checked()},
		"behind, limited": {store.WriteBehind(time.Hour), store.CacheLimit(16 << 10)},
	} {
		t.Run(name, func(t *testing.T) { onAnyCores(t, test, options...) })
	}
}

func TestParallelRunsBodiesAtOnceEachWithItsOwnView(t *testing.T) {
	const cores = 3
	useCores(t, cores)
	w := newSwarm(t)
	patience, cancel := context.WithTimeout(t.Context(), 10*time.Second) // so that a serial loop fails, and does not hang
	defer cancel()
	var mu sync.Mutex
	running := map[*store.Tx]bool{}
	most := 0
	full, fill := context.WithCancel(patience)
	defer fill()
	w.Write(func(tx *store.Tx) {
		gatherers.Parallel(tx, func(view *store.Tx, _ nectarChunk) {
			mu.Lock()
			wt.Equal(t, view == tx || running[view], false)
			running[view] = true
			most = max(most, len(running))
			if most == cores {
				fill()
			}
			mu.Unlock()

			<-full.Done()
			mu.Lock()
			delete(running, view)
			mu.Unlock()
		})
		wt.Equal(t, len(running), 0)
	})
	wt.Equal(t, most, cores)
}

func TestParallelViewsShowTheWorldAsTheLoopBegan(t *testing.T) {
	opposite := func(id int) int { return swarmSize + 1 - id }
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		w.Write(func(tx *store.Tx) {
			nectar.Set(tx, 1, -1)
			gatherers.Parallel(tx, func(view *store.Tx, chunk nectarChunk) {
				for i, e := range chunk.Entities() {
					chunk.Get()[i] = wt.Value(nectar.Get(view, store.Entity(opposite(int(e)))))
				}
				// SQL is an error in a body, so this passes only if the query runs on the cache engine.
				negative := query.New(query.Compare(nectar, 0, "value", query.Less, 0))
				wt.Entities(t, negative.Using(query.SQL).Entities(view), 1)
			})
		})
		expectNectar(t, w, func(id int) int {
			if id == swarmSize {
				return -1
			}
			return opposite(id)
		})
	})
}

func TestParallelCountsOnlyWhatDiffersAsChanged(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		var mark store.Tick
		w.Write(func(tx *store.Tx) {
			mark = tx.Mark()
			gatherers.Parallel(tx, func(_ *store.Tx, chunk nectarChunk) {
				for i, e := range chunk.Entities() {
					if e%1000 == 7 {
						chunk.Get()[i] = 0
					}
				}
			})
		})
		w.Verify(func(tx *store.Tx) {
			wt.Entities(t, query.New(query.Changed(nectar, 0)).Since(mark).Entities(tx), 7, 1007, 2007)
		})
	})
}

func TestParallelReadsInAView(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		var sum atomic.Int64
		add := func(_ *store.Tx, chunk nectarChunk) {
			for _, n := range chunk.Get() {
				sum.Add(int64(n))
			}
		}
		w.Read(func(tx *store.Tx) {
			query.New1(query.Read(nectar)).Parallel(tx, add)
			query.New1(query.Read(nectar)).Where(query.With(pollen, 0), query.Without(wax, 0)).Parallel(tx, add)
		})
		wt.Equal(t, sum.Load(), swarmSize*(swarmSize+1)/2)
		wt.Fails(t, w.View(t.Context(), func(tx *store.Tx) error {
			gatherers.Parallel(tx, func(_ *store.Tx, chunk nectarChunk) { clear(chunk.Get()) })
			return nil
		}), store.ErrReadOnly)
	})
}

// spoilNectar runs a loop that clears all nectar, and calls mishap in the body that has the middle entity.
func spoilNectar(tx *store.Tx, mishap func(view *store.Tx)) {
	gatherers.Parallel(tx, func(view *store.Tx, chunk nectarChunk) {
		clear(chunk.Get())
		if slices.Contains(chunk.Entities(), swarmSize/2) {
			mishap(view)
		}
	})
}

func TestParallelPassesABodysFailureToItsCaller(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		askSQL := func(tx *store.Tx) {
			var n int
			wt.Fails(t, tx.SQL().GetContext(t.Context(), &n, "SELECT 1"), nil)
		}
		for name, c := range map[string]struct {
			mishap func(outer, view *store.Tx)
			kind   error
			word   string
		}{
			"an unknown type":  {func(_, view *store.Tx) { view.Component("honey") }, store.ErrUnknownType, "honey"},
			"Set in the view":  {func(_, view *store.Tx) { wax.Set(view, 1, 0) }, store.ErrReadOnly, ""},
			"a spawn":          {func(_, view *store.Tx) { view.Spawn() }, store.ErrReadOnly, ""},
			"SQL in the view":  {func(_, view *store.Tx) { askSQL(view) }, nil, "Parallel"},
			"Get in the outer": {func(outer, _ *store.Tx) { wax.Get(outer, 1) }, nil, "Parallel"},
			"Set in the outer": {func(outer, _ *store.Tx) { wax.Set(outer, 1, 0) }, nil, "Parallel"},
			"SQL in the outer": {func(outer, _ *store.Tx) { askSQL(outer) }, nil, "Parallel"},
			"an outer loop":    {func(outer, _ *store.Tx) { gatherers.Count(outer) }, nil, "Parallel"},
		} {
			t.Run(name, func(t *testing.T) {
				wt.Fails(t, w.Attempt(func(tx *store.Tx) {
					spoilNectar(tx, func(view *store.Tx) { c.mishap(tx, view) })
					wt.Fails(t, tx.Err(), c.kind, c.word)
				}), c.kind, c.word)
			})
		}

		// A Try contains the failure, and the Update goes on.
		w.Write(func(tx *store.Tx) {
			wt.Fails(t, tx.Try(func() error {
				spoilNectar(tx, func(view *store.Tx) { view.Component("honey") })
				return nil
			}), store.ErrUnknownType)
			nectar.Edit(tx, 1, func(n *int) { wt.Equal(t, *n, 1) })
		})
		expectNectar(t, w, unchangedNectar)
	})
}

func TestParallelEndsAtAFailure(t *testing.T) {
	const cores = 2
	useCores(t, cores)
	var bodies atomic.Int64
	wt.Fails(t, newSwarm(t).Attempt(func(tx *store.Tx) {
		gatherers.Parallel(tx, func(view *store.Tx, _ nectarChunk) {
			bodies.Add(1)
			view.Component("honey")
		})
		gatherers.Parallel(tx, func(*store.Tx, nectarChunk) { t.Error("a loop begins after the failure") })
	}), store.ErrUnknownType)
	wt.Equal(t, bodies.Load() <= cores, true)
}

func TestParallelPassesAPanicToItsCaller(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		func() {
			defer func() { wt.Equal(t, recover(), any("boom")) }()
			w.Write(func(tx *store.Tx) { spoilNectar(tx, func(*store.Tx) { panic("boom") }) })
		}()
		w.Write(func(tx *store.Tx) { wax.Set(tx, 1, 0) })
		expectNectar(t, w, unchangedNectar)
	})
}

func TestParallelEndsWithItsContext(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		wt.Fails(t, w.Update(ctx, func(tx *store.Tx) error {
			spoilNectar(tx, func(*store.Tx) { cancel() })
			return nil
		}), context.Canceled)
		expectNectar(t, w, unchangedNectar)
	})
}

func TestParallelRefusesWhatChunksRefuses(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		never := func(*store.Tx, nectarChunk) { t.Error("the body ran") }
		for _, q := range []query.Query1[int]{query.New1(query.Opt(nectar)), query.New1(query.Read(trailOf))} {
			wt.Fails(t, w.Attempt(func(tx *store.Tx) { q.Parallel(tx, never) }), nil, "use All")
		}
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { query.New1(query.Arg[int]{}).Parallel(tx, never) }), nil, "zero Arg")
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { gatherers.Parallel(tx, nil) }), nil, "nil")
		gatherers.Parallel(nil, never)

		wt.Fails(t, w.Attempt(func(tx *store.Tx) {
			query.New1(query.Mut(song)).Parallel(tx, func(_ *store.Tx, chunk query.Chunk1[string]) {
				if i := slices.Index(chunk.Entities(), 2000); i >= 0 {
					chunk.Get()[i] = "\xff"
				}
			})
		}), store.ErrValue, `"song"`, "entity 2000")

		wt.Fails(t, w.Attempt(func(tx *store.Tx) {
			query.New1(query.Read(nectar)).Parallel(tx, func(_ *store.Tx, chunk nectarChunk) { chunk.Get()[0]++ })
		}), store.ErrReadOnly, `"nectar"`, "Mut")
		expectNectar(t, w, unchangedNectar)
	}, store.Checked())
}

func TestParallelViewsEndWithTheLoop(t *testing.T) {
	onAnyCores(t, func(t *testing.T, w *wt.World) {
		w.Write(func(tx *store.Tx) {
			var kept atomic.Pointer[store.Tx]
			gatherers.Parallel(tx, func(view *store.Tx, _ nectarChunk) { kept.Store(view) })
			wt.Equal(t, nectar.Has(kept.Load(), 1), false)
			wt.Fails(t, kept.Load().Err(), store.ErrTxDone)
			testkit.Must(t, tx.Err())
		})
	})
}
