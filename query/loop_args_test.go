package query_test

import (
	"math"
	"testing"

	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

var (
	arena   = schema.New()
	stamina = store.Define[int](arena, "stamina")
	reach   = store.Define[float64](arena, "reach")
	badge   = store.Define[string](arena, "badge")
	arsenal = store.Define[[]int](arena, "arsenal")
	strikes = relations.Define[int](arena, "strikes")
	obeys   = relations.Define[int](arena, "obeys", schema.Tree)
	spars   = relations.Define[int](arena, "spars", schema.Symmetric)
)

// inArena runs a test on each engine. Each entity has 1 stamina, obeys the next, and strikes and spars with the first.
func inArena(t *testing.T, test func(*testing.T, *wt.World, query.Engine), options ...store.Option) {
	for name, engine := range engines {
		t.Run(name, func(t *testing.T) {
			w := wt.Open(t, arena, options...)
			w.Write(func(tx *store.Tx) {
				for range troops {
					e := tx.Spawn(stamina.Of(1), reach.Of(math.Copysign(0, -1)), badge.Of("b"), arsenal.Of([]int{1}))
					if e > 1 {
						obeys.Set(tx, e-1, e, 0)
						strikes.Set(tx, e, 1, 2)
						spars.Set(tx, e, 1, 0)
					}
				}
			})
			test(t, w, engine)
		})
	}
}

func TestLoopAttackersAllWoundOneTarget(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		w.Write(func(tx *store.Tx) {
			q := query.New3(query.Read(stamina), query.Mut(strikes), query.Mut(stamina))
			for _, row := range q.Using(engine).All(tx) {
				own, damage, victim := row.Get()
				*victim -= *own * *damage
				*damage = int(row.Entity(0))
			}
		})
		w.Verify(func(tx *store.Tx) {
			wt.Equal(t, wt.Value(stamina.Get(tx, 1)), 1-2*(troops-1))
			wt.Equal(t, wt.Value(strikes.Get(tx, 300, 1)), 300)
		})
	})
}

func TestLoopDownSeesEachParentAsJustWritten(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		down := query.New2(query.Mut(stamina).At(0), query.Read(stamina).At(1)).Where(query.Related(obeys, 0, 1).Down())
		w.Write(func(tx *store.Tx) {
			for _, row := range down.Using(engine).All(tx) {
				own, parents := row.Get()
				*own += *parents
			}
			wt.Equal(t, wt.Value(stamina.Get(tx, 1)), troops)
		})
	})
}

func TestLoopMeetsASymmetricEdgeLiveFromBothEnds(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		w.Write(func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(spars)).Using(engine).All(tx) {
				*row.Get()++
			}
			wt.Equal(t, wt.Value(spars.Get(tx, 1, 300)), 2)
		})
	})
}

func TestLoopWithOneRowInTwoArgumentsConflicts(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		wt.Fails(t, w.Attempt(func(tx *store.Tx) {
			for _, row := range query.New2(query.Mut(stamina).At(0), query.Mut(stamina).At(1)).Using(engine).All(tx) {
				a, b := row.Get()
				*a, *b = *a+1, *b+1
			}
		}), store.ErrConflict, "entity 1")
	})
}

func TestLoopHandsOutEachOfFourArguments(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		q := query.New4(query.Mut(stamina), query.Mut(reach), query.Mut(badge), query.Read(arsenal)).Using(engine)
		w.Write(func(tx *store.Tx) {
			for e, row := range q.All(tx) {
				s, r, b, a := row.Get()
				*s, *r, *b = *s+(*a)[0], float64(e), *b+"r"
			}
			for chunk := range q.Chunks(tx) {
				s, r, b, a := chunk.Get()
				for i := range chunk.Len() {
					s[i], r[i], b[i] = s[i]+a[i][0], r[i]*2, b[i]+"c"
				}
			}
			badge.Remove(tx, 2)
		})
		w.Verify(func(tx *store.Tx) {
			q := query.New3(query.Opt(badge), query.Read(stamina), query.Read(reach))
			for e, row := range q.Using(engine).All(tx) {
				b, s, r := row.Get()
				wt.Equal(t, []any{b == nil, e == 2 || *b == "brc", *s, *r}, []any{e == 2, true, 3, 2 * float64(e)})
			}
		})
		wt.Fails(t, w.Attempt(func(tx *store.Tx) {
			for chunk := range query.New1(query.Mut(badge)).Using(engine).Chunks(tx) {
				chunk.Get()[1] = "\xff"
			}
		}), store.ErrValue, `"badge" of entity 3`)
	})
}

func TestLoopCheckedCatchesAWriteToWhatIsRead(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		for _, rows := range []looper[[]int]{
			rowsOf(query.New1(query.Read(arsenal)).Using(engine), false),
			rowsOf(query.New1(query.Read(arsenal)).Using(engine), true),
			rowsOf(query.New1(query.Opt(arsenal)).Using(engine), false),
		} {
			wt.Fails(t, w.View(t.Context(), func(tx *store.Tx) error {
				for e, list := range rows(tx) {
					if e == 300 {
						(*list)[0]++
					}
				}
				return nil
			}), store.ErrReadOnly, `"arsenal" of entity 300`, "Mut")
		}
		w.Read(func(tx *store.Tx) {
			wt.Equal(t, wt.Value(arsenal.Get(tx, 300)), []int{1})
			for _, row := range query.New1(query.Read(tx.Component("reach"))).Using(engine).All(tx) {
				wt.Equal(t, *row.Get(), store.Record{"value": 0.0}) // the row has -0, and this is no write
			}
		})
	}, store.Checked())
}

func TestLoopDynamicRows(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		q := query.New(query.With(stamina, 0), query.Optional(badge, 0)).Using(engine)
		w.Write(func(tx *store.Tx) {
			badge.Remove(tx, 2)
			for e, row := range q.All(tx) {
				tx.Despawn(3)
				row.Set(0, store.Record{"value": e})
				row.Set(1, store.Record{"value": "new"})
				wt.Equal(t, []any{row.Record(0), row.Record(1) == nil}, []any{store.Record{"value": int64(1)}, e == 2})
			}
			wt.Equal(t, []any{wt.Value(stamina.Get(tx, 300)), wt.Value(badge.Get(tx, 2))}, []any{300, "new"})
			wt.Equal(t, badge.Has(tx, 3), false)
		})
		for words, misuse := range map[string]func(row, earlier query.Row){
			"no value 2":   func(row, _ query.Row) { row.Record(2) },
			"no value -1":  func(row, _ query.Row) { row.Set(-1, nil) },
			"no target 1":  func(row, _ query.Row) { row.Entity(1) },
			"has no field": func(row, _ query.Row) { row.Set(0, store.Record{"n": 1}) },
			"expired":      func(_, earlier query.Row) { earlier.Set(0, nil) },
		} {
			wt.Fails(t, w.Attempt(func(tx *store.Tx) {
				var earlier query.Row
				for _, row := range q.All(tx) {
					misuse(row, earlier)
					earlier = row
				}
			}), nil, words)
		}
	})
}

func TestLoopRowsAndChunksExpire(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		q := query.New1(query.Mut(stamina)).Using(engine)
		var row query.Row1[int]
		var chunk query.Chunk1[int]
		wt.Fails(t, w.Attempt(func(tx *store.Tx) {
			for chunk = range q.Chunks(tx) {
				break
			}
			for _, row = range q.All(tx) {
				break
			}
			row.Entity(0)
		}), nil, "expired")
		wt.Equal(t, []int{chunk.Len(), len(chunk.Get()), len(chunk.Entities()), len(row.Record(0))}, []int{0, 0, 0, 0})
		wt.Equal(t, row.Get(), nil)
	})
}

func TestLoopMistakesComeFromErrAndFromTheTransaction(t *testing.T) {
	w := wt.Open(t, arena)
	for words, q := range map[string]query.Query2[int, int]{
		"named twice":        query.New2(query.Mut(stamina), query.Read(stamina)),
		"zero Arg":           query.New2(query.Mut(stamina), query.Arg[int]{}),
		"At takes 2":         query.New2(query.Mut(stamina), query.Read(strikes).At(0)),
		"its target with At": query.New2(query.Read(stamina), query.Read(stamina)).Where(query.Related(obeys, 0, 1)),
		"no target 1":        query.New2(query.Read(stamina), query.Read(stamina)).Pin(1, 1),
	} {
		wt.Fails(t, q.Err(), nil, words)
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { firstOf(q)(tx)(nil) }), nil, words)
	}
	for _, q := range []query.Query1[int]{query.New1(query.Opt(stamina)), query.New1(query.Read(strikes))} {
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { q.Chunks(tx)(nil) }), nil, "use All")
	}
}

func TestChunksKeepTheOrderOfATree(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		edge := query.Related(obeys, 0, query.Any)
		for _, order := range []query.Term{edge.Down(), edge.Up()} {
			q := query.New1(query.Mut(stamina).At(0)).Where(order).Using(engine)
			w.Write(func(tx *store.Tx) {
				var seen []store.Entity
				for chunk := range q.Chunks(tx) {
					for i, e := range chunk.Entities() {
						seen = append(seen, e)
						chunk.Get()[i] = len(seen)
					}
				}
				wt.Entities(t, seen, q.Entities(tx)...)
				wt.Equal(t, len(seen), troops-1)
				for i, e := range seen {
					wt.Equal(t, wt.Value(stamina.Get(tx, e)), i+1)
				}
			})
		}
	})
}

func TestLoopAllocatesNothingForEachRow(t *testing.T) {
	const n = 20_000
	w := wt.Open(t, arena)
	w.Undo(func(tx *store.Tx) {
		for range n {
			tx.Spawn(stamina.Of(1), reach.Of(1), strikes.To(1, 1))
		}
		for name, rows := range map[string]looper[int]{
			"read":     firstOf(query.New2(query.Read(stamina), query.Read(reach))),
			"write":    firstOf(query.New2(query.Mut(stamina), query.Read(reach))),
			"optional": firstOf(query.New2(query.Mut(stamina), query.Opt(badge))),
			"join":     firstOf(query.New2(query.Mut(stamina), query.Read(strikes))),
			"chunks":   rowsOf(query.New1(query.Mut(stamina)), true),
		} {
			met := 0
			allocations := testing.AllocsPerRun(2, func() {
				for _, s := range rows(tx) {
					if met++; name != "read" {
						*s++
					}
				}
			})
			if met != 3*n || allocations > n/32 { // a page that is written is copied
				t.Errorf("%s: %v allocations a run, for %d rows in three", name, allocations, met)
			}
		}
	})
}
