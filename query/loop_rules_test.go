package query_test

import (
	"context"
	"iter"
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

func TestLoopRowsAndReadValuesAreFixed(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		a.Write(func(tx *store.Tx) {
			var met []store.Entity
			for e, n := range a.read(tx) {
				if met = append(met, e); e == 1 {
					tx.Despawn(3)
					a.vigor.Remove(tx, 300)
					tx.Component("asleep").Set(tx, 400, nil)
					batch.For(a.query).OnAdd(batch.Replace).Add(a.vigor.Of(vigor{-1})).Submit(tx)
					wt.Equal(t, a.of(tx, 2), -1)
					wt.Equal(t, a.query.Count(tx), len(a.matching)-3)
				}
				wt.Equal(t, *n, int(e))
				tx.Spawn(a.vigor.Of(vigor{}))
			}
			wt.Equal(t, met, a.matching)
		})
	})
}

func TestLoopStoresWhatDiffersAsItMovesOnOrBreaks(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		for _, last := range []store.Entity{1, 255, 256, 400, troops} {
			a.Write(func(tx *store.Tx) {
				mark, edited := tx.Mark(), []store.Entity(nil)
				for e, n := range a.edit(tx) {
					if e%3 != 0 || e == last {
						*n, edited = *n+1000, append(edited, e)
					}
					if e == last {
						break
					}
				}
				wt.Equal(t, query.New(query.Changed(a.vigor, 0)).Since(mark).Entities(tx), edited)
				for _, e := range edited {
					a.vigor.Edit(tx, e, func(v *vigor) { v.N -= 999 })
				}
				for _, e := range edited[:len(edited)-1] {
					a.vigor.Edit(tx, e, func(v *vigor) { v.N-- })
				}
			})
		}
		a.expect(t, func(id int) int {
			if slices.Contains([]int{1, 255, 256, 400, troops}, id) {
				return id + 1
			}
			return id
		})
	})
}

func TestLoopMutIsLive(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		ahead := map[bool]store.Entity{false: 101, true: 302}[a.byChunks] // a chunk holds all its rows at once
		a.Write(func(tx *store.Tx) {
			for e, n := range a.edit(tx) {
				switch *n++; e {
				case 100:
					a.vigor.Set(tx, ahead, vigor{5000})
					wt.Equal(t, a.of(tx, e), 100) // it is a copy
				case 400:
					wt.Equal(t, a.of(tx, 255), 256)
					wt.Equal(t, a.byChunks || a.of(tx, 399) == 400, true)
				}
			}
		})
		a.expect(t, func(id int) int {
			if id == int(ahead) {
				return 5001
			}
			return id + 1
		})
	})
}

func TestLoopShowsAGoneRowAndDropsItsEdit(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		gone := []store.Entity{1, 10, 11, 301, 599}
		a.Write(func(tx *store.Tx) {
			for e, n := range a.edit(tx) {
				wt.Equal(t, *n, int(e))
				if *n++; e == 10 {
					for _, e := range gone[:3] {
						tx.Despawn(e)
					}
					a.vigor.Remove(tx, 301)
					tx.Despawn(599)
				}
			}
		})
		a.expect(t, func(id int) int {
			if slices.Contains(gone, store.Entity(id)) {
				return 0
			}
			return id + 1
		})
	})
}

func TestLoopNeverLosesAnUpdate(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		for _, write := range []func(*store.Tx){
			func(tx *store.Tx) { a.vigor.Set(tx, 301, vigor{}) },
			func(tx *store.Tx) {
				batch.For(a.query.Pin(0, 301)).OnAdd(batch.Replace).Add(a.vigor.Of(vigor{})).Submit(tx)
			},
			func(tx *store.Tx) {
				for _, n := range a.edit(tx) {
					*n = 0
				}
			},
		} {
			wt.Fails(t, a.Attempt(func(tx *store.Tx) {
				for e, n := range a.edit(tx) {
					if e == 301 {
						write(tx)
						*n++
					}
				}
			}), store.ErrConflict, `"vigor" of entity 301`)
		}
		a.Write(func(tx *store.Tx) { // a row that is not edited may be written
			for e := range a.edit(tx) {
				a.vigor.Set(tx, e, vigor{-int(e)})
			}
		})
		a.expect(t, func(id int) int { return -id })
	})
}

func TestLoopEndsAtAFailure(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		end := map[bool]store.Entity{false: 10, true: 255}[a.byChunks]
		for _, loop := range []looper[int]{a.read, a.edit} {
			var last store.Entity
			wt.Fails(t, a.Attempt(func(tx *store.Tx) {
				for last = range loop(tx) {
					if last == 10 {
						a.wounded.Set(tx, 0, struct{}{})
					}
				}
				loop(tx)(func(store.Entity, *int) bool { panic("a loop begins after the failure") })
			}), store.ErrNoEntity)
			wt.Equal(t, last, end)

			ctx, cancel := context.WithCancel(t.Context())
			wt.Fails(t, a.Update(ctx, func(tx *store.Tx) error {
				for last = range loop(tx) {
					cancel()
				}
				return nil
			}), context.Canceled)
			wt.Equal(t, last <= 255, true)
			cancel()
		}
	})
}

func TestLoopSurvivesTryAndPanics(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		spoil := func(tx *store.Tx, how func()) {
			defer func() { _ = recover() }()
			_ = tx.Try(func() error {
				for e, n := range a.edit(tx) {
					if *n = -1; e == 400 {
						how()
					}
				}
				return nil
			})
		}
		a.Write(func(tx *store.Tx) {
			spoil(tx, func() { panic("boom") })
			for e, n := range a.edit(tx) {
				switch *n++; e {
				case 100:
					spoil(tx, func() { panic("boom") })
				case 301:
					spoil(tx, func() { a.wounded.Set(tx, 0, struct{}{}) })
				case 550:
					testkit.Must(t, tx.Try(func() error { a.wounded.Set(tx, e, struct{}{}); return nil }))
				}
			}
		})
		a.expect(t, func(id int) int { return id + 1 })
	})
}

func TestLoopsMayBePulled(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		var late func() (store.Entity, *int, bool)
		var stopLate func()
		a.Write(func(tx *store.Tx) {
			edit, stopEdit := iter.Pull2(a.edit(tx))
			read, stopRead := iter.Pull2(a.read(tx))
			defer stopEdit()
			defer stopRead()
			_, _, _ = read()
			for _, want := range a.matching[1:] {
				_, n, _ := edit()
				*n++
				e, old, _ := read()
				wt.Equal(t, []int{int(e), *old}, []int{int(want), int(want)})
			}
			stopEdit()
			late, stopLate = iter.Pull2(a.edit(tx))
			late()
		})
		defer stopLate()
		for _, n, ok := late(); ok; _, n, ok = late() { // its transaction has ended
			*n = -1
		}
		a.expect(t, func(id int) int { return min(id+1, troops) })
	})
}

func TestLoopOutlivesATryThatIsKept(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		a.Write(func(tx *store.Tx) {
			next, stop := iter.Pull2(a.read(tx))
			defer stop()
			testkit.Must(t, tx.Try(func() error { next(); return nil }))
			wt.Fails(t, tx.Try(func() error { tx.Clone(0); return nil }), store.ErrNoEntity)
			e, _, _ := next()
			wt.Equal(t, e, 2)
		})
	})
}

func TestLoopEndsWithTheTryThatUndoesIt(t *testing.T) {
	eachArmy(t, func(t *testing.T, a *army) {
		a.Write(func(tx *store.Tx) {
			next, stop := iter.Pull2(a.edit(tx))
			defer stop()
			var n *int
			_ = tx.Try(func() error { _, n, _ = next(); *n = -1; return wt.ErrUndo })
			for e, _, ok := next(); ok; e, _, ok = next() {
				if !a.byChunks || e > 255 {
					t.Fatalf("the loop went on to entity %d", e)
				}
			}
		})
		a.expect(t, func(id int) int { return id })
	})
}
