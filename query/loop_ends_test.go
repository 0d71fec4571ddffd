package query_test

import (
	"iter"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// lastEdited is the entity at which the loops below are abandoned.
const lastEdited = 400

// abandonments are the ways to leave a loop without telling it. Each negates the rows up to lastEdited.
var abandonments = map[string]func(t *testing.T, rows iter.Seq2[store.Entity, *int]){
	"a recovered panic": func(t *testing.T, rows iter.Seq2[store.Entity, *int]) {
		defer func() { wt.Equal(t, recover(), any("boom")) }()
		for e, n := range rows {
			*n = -*n
			if e == lastEdited {
				panic("boom")
			}
		}
	},
	"a Pull that is not stopped": func(t *testing.T, rows iter.Seq2[store.Entity, *int]) {
		next, stop := iter.Pull2(rows)
		t.Cleanup(stop) // long after the transaction has ended
		for e, n, ok := next(); ok; e, n, ok = next() {
			*n = -*n
			if e == lastEdited {
				return
			}
		}
	},
}

func negatedUpToLastEdited(id int) int {
	if id <= lastEdited {
		return -id
	}
	return id
}

// eachAbandonment runs a test for each way to abandon a loop, in each formation that hands out the loop's own pointers.
func eachAbandonment(t *testing.T, test func(t *testing.T, a *army, abandon func(*store.Tx))) {
	for name, abandon := range abandonments {
		for _, f := range []formation{"rows", "chunks", "optional", "joined", "tail", "checked"} {
			t.Run(name+"/"+string(f), func(t *testing.T) {
				a := newArmy(t, query.Cache, f)
				test(t, a, func(tx *store.Tx) { abandon(t, a.edit(tx)) })
			})
		}
	}
}

func TestAnAbandonedLoopStoresItsEditAsTheUpdateEnds(t *testing.T) {
	eachAbandonment(t, func(t *testing.T, a *army, abandon func(*store.Tx)) {
		a.Write(abandon)
		a.expect(t, negatedUpToLastEdited)
	})
}

func TestAnAbandonedLoopStoresItsEditAsTheTryEnds(t *testing.T) {
	eachAbandonment(t, func(t *testing.T, a *army, abandon func(*store.Tx)) {
		a.Write(func(tx *store.Tx) {
			wt.Equal(t, tx.Try(func() error {
				abandon(tx)
				return wt.ErrUndo
			}), wt.ErrUndo)
			wt.Equal(t, a.of(tx, lastEdited), lastEdited)

			testkit.Must(t, tx.Try(func() error {
				abandon(tx)
				return nil
			}))
			wt.Equal(t, a.of(tx, lastEdited), -lastEdited)
		})
		a.expect(t, negatedUpToLastEdited)
	})
}

func TestAnAbandonedLoopStoresItsRecord(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		w.Write(func(tx *store.Tx) {
			next, stop := iter.Pull2(query.New1(query.Mut(tx.Component("stamina"))).Using(engine).All(tx))
			t.Cleanup(stop)
			_, row, _ := next()
			(*row.Get())["value"] = 9
		})
		w.Verify(func(tx *store.Tx) { wt.Equal(t, wt.Value(stamina.Get(tx, 1)), 9) })
	})
}

func TestAnAbandonedLoopsEditKeepsToTheRules(t *testing.T) {
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		editFirst := func(tx *store.Tx, text string) {
			next, stop := iter.Pull2(query.New1(query.Mut(badge)).Using(engine).All(tx))
			t.Cleanup(stop)
			_, row, _ := next()
			*row.Get() = text
		}
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { editFirst(tx, "\xff") }), store.ErrValue, `"badge"`)
		wt.Fails(t, w.Attempt(func(tx *store.Tx) {
			editFirst(tx, "by the loop")
			badge.Set(tx, 1, "by Set")
		}), store.ErrConflict, `"badge"`)
		w.Verify(func(tx *store.Tx) { wt.Equal(t, wt.Value(badge.Get(tx, 1)), "b") })
	})
}

func TestCheckedCatchesAWriteThroughAnExpiredPointer(t *testing.T) {
	const afterTheLoop = 0
	inArena(t, func(t *testing.T, w *wt.World, engine query.Engine) {
		for name, c := range map[string]struct {
			byChunks     bool
			keep, misuse store.Entity
		}{
			"in the next row":       {false, 1, 2},
			"many rows later":       {false, 1, 500},
			"after the rows":        {false, 1, afterTheLoop},
			"the last row, after":   {false, troops, afterTheLoop},
			"in a later chunk":      {true, 1, 500},
			"the last chunk, after": {true, troops, afterTheLoop},
		} {
			t.Run(name, func(t *testing.T) {
				rows := rowsOf(query.New1(query.Mut(stamina)).Using(engine), c.byChunks)
				wt.Fails(t, w.Attempt(func(tx *store.Tx) {
					var kept *int
					for e, n := range rows(tx) {
						switch e {
						case c.keep:
							kept = n
						case c.misuse:
							*kept = 99
						}
					}
					if c.misuse == afterTheLoop {
						*kept = 99
					}
				}), nil, `"stamina"`)
			})
		}
		w.Verify(func(tx *store.Tx) {
			for _, row := range query.New1(query.Read(stamina)).All(tx) {
				wt.Equal(t, *row.Get(), 1)
			}
		})
	}, store.Checked())
}

func TestAViewsLoopKeepsItsLayoutWhenItsTypeIsGivenAGoType(t *testing.T) {
	type (
		forward  struct{ A, B int64 }
		backward struct{ B, A int64 }
		other    struct{ N int64 }
	)
	const entities = 3000 // so that the loop has rows left to load
	w := wt.Open(t, nil)
	w.Write(func(tx *store.Tx) {
		store.DefineIn[other](tx, "other")
		pairs := store.DefineIn[forward](tx, "pair")
		for id := range int64(entities) {
			tx.Spawn(pairs.Of(forward{id + 1, -id - 1}))
		}
	})
	w.Reopen() // which forgets the Go types
	w.Read(func(tx *store.Tx) {
		store.DefineIn[other](tx, "other")
		rows := 0
		for e, row := range query.New1(query.Read(tx.Component("pair"))).All(tx) {
			if got := *row.Get(); got["a"] != int64(e) || got["b"] != -int64(e) {
				t.Fatalf("entity %d has %+v", e, got)
			}
			if e == 1 {
				swapped := store.DefineIn[backward](tx, "pair")
				wt.Equal(t, wt.Value(swapped.Get(tx, entities)), backward{A: entities, B: -entities})
			}
			rows++
		}
		wt.Equal(t, rows, entities)
	})
}

func TestZeroRowsAndChunksAreEmpty(t *testing.T) {
	defer func() { wt.Equal(t, recover(), nil) }()
	list := func(values ...any) []any { return values }
	var noValue *int
	wt.Equal(t, query.Row1[int]{}.Get(), noValue)
	wt.Equal(t, list(query.Row2[int, int]{}.Get()), list(noValue, noValue))
	wt.Equal(t, list(query.Row3[int, int, int]{}.Get()), list(noValue, noValue, noValue))
	wt.Equal(t, list(query.Row4[int, int, int, int]{}.Get()), list(noValue, noValue, noValue, noValue))

	var row query.Row1[int]
	row.Set(0, store.Record{})
	wt.Equal(t, list(row.Len(), row.Entity(0), row.Record(0)), list(0, store.Entity(0), store.Record(nil)))

	var noValues []int
	wt.Equal(t, query.Chunk1[int]{}.Get(), noValues)
	wt.Equal(t, list(query.Chunk2[int, int]{}.Get()), list(noValues, noValues))
	wt.Equal(t, list(query.Chunk3[int, int, int]{}.Get()), list(noValues, noValues, noValues))
	wt.Equal(t, list(query.Chunk4[int, int, int, int]{}.Get()), list(noValues, noValues, noValues, noValues))
	wt.Equal(t, query.Chunk{}.Len(), 0)
	wt.Entities(t, query.Chunk{}.Entities())
}
