package store_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type account struct {
	Login string `ecs:",unique"`
	Level int    `ecs:",index"`
}

var (
	guild    = schema.New()
	coins    = store.Define[int](guild, "coins", schema.Tracked)
	member   = store.Define[account](guild, "member")
	treasury = store.DefineResource[int](guild, "treasury")
	serves   = relations.Define[int](guild, "serves", schema.Tree, schema.Cascade)
)

// openGuild returns a world in which entity 2, bob, serves entity 1, ann.
func openGuild(t *testing.T, options ...store.Option) *wt.World {
	t.Helper()
	w := wt.Open(t, guild, options...)
	w.Write(func(tx *store.Tx) {
		ann := tx.Spawn(store.Named("ann"), coins.Of(10), member.Of(account{"a", 1}))
		tx.Spawn(store.Named("bob"), coins.Of(20), member.Of(account{"b", 1}), serves.To(ann, 5))
	})
	return w
}

// upheave changes a guild in every way, and has the file take part.
func upheave(tx *store.Tx) {
	coins.Set(tx, 1, 11)
	treasury.Set(tx, 1)
	tx.Despawn(2)
	tx.SetName(1, "queen")
	tx.Spawn(member.Of(account{"b", 2}), tx.DefineComponent("extra").Of(nil))
	tx.Cursor("seen")
	tx.OnCommit(func() { panic("nothing was committed") })
	query.New().Using(query.SQL).Count(tx)
}

func isAsOpened(t *testing.T) func(*store.Tx) {
	return func(tx *store.Tx) {
		t.Helper()
		wt.Entities(t, query.New().Entities(tx), 1, 2)
		wt.Entities(t, query.New().Using(query.SQL).Entities(tx), 1, 2)
		wt.Entities(t, member.Find(tx, "login", "b"), 2)
		wt.Entities(t, serves.Children(tx, 1), 2)
		wt.Entities(t, coins.Removed(tx, 0))
		wt.Equal(t, []any{wt.Value(coins.Get(tx, 1)), treasury.Get(tx), tx.Name(1)}, []any{10, 0, "ann"})
		wt.Equal(t, len(tx.Schema().Types()), len(guild.Types()))
	}
}

func panicOf(f func()) (recovered any) {
	defer func() { recovered = recover() }()
	f()
	return nil
}

func TestAnUpdateIsAllOrNothing(t *testing.T) {
	w := openGuild(t)
	w.Undo(upheave)
	w.Read(isAsOpened(t))
	wt.Equal(t, panicOf(func() { w.Write(func(tx *store.Tx) { upheave(tx); panic("boom") }) }), "boom")
	w.Read(isAsOpened(t))
	ctx, cancel := context.WithCancel(t.Context())
	wt.Fails(t, w.Update(ctx, func(tx *store.Tx) error { upheave(tx); cancel(); return nil }), context.Canceled)
	w.Verify(isAsOpened(t))
	w.Write(func(tx *store.Tx) { wt.Equal(t, tx.DropCursor("seen"), false) })
}

func TestUpdatesTakeTurnsAndAreInTheFileWhenTheyReturn(t *testing.T) {
	w := openGuild(t)
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			wt.Equal(t, w.Attempt(func(tx *store.Tx) { coins.Edit(tx, 1, func(n *int) { *n++ }) }), nil)
		})
	}
	writers.Wait()
	wt.Equal(t, testkit.Shell(t, w.Path, "SELECT value FROM coins WHERE entity = 1"), "30")
}

func TestAViewIsASnapshotAndBlocksNoOne(t *testing.T) {
	w := openGuild(t)
	w.Reopen() // so that the snapshot has yet to load anything
	w.Read(func(before *store.Tx) {
		w.Write(func(tx *store.Tx) {
			tx.Despawn(1)
			w.Read(isAsOpened(t))
		})
		w.Read(func(after *store.Tx) { wt.Entities(t, query.New().Entities(after)) })
		isAsOpened(t)(before)
	})
}

func TestTheFirstFailureIsKept(t *testing.T) {
	w := openGuild(t)
	err := w.Update(t.Context(), func(tx *store.Tx) error {
		coins.Set(tx, 99, 1)
		serves.Set(tx, 1, 2, 0)
		coins.Set(tx, 1, 11)
		wt.Equal(t, []any{tx.Spawn(), tx.Despawn(1), wt.Value(coins.Get(tx, 1))}, []any{store.Entity(0), false, 10})
		wt.Fails(t, tx.Try(func() error { panic("a Try cannot clear it") }), store.ErrNoEntity)
		return wt.ErrUndo
	})
	wt.Fails(t, err, store.ErrNoEntity, `"coins"`, "entity 99")
	wt.Equal(t, []bool{errors.Is(err, store.ErrCycle), errors.Is(err, wt.ErrUndo)}, []bool{false, true})
}

func TestWhatIsAbsentIsNoFailure(t *testing.T) {
	openGuild(t).Write(func(tx *store.Tx) {
		for _, e := range []store.Entity{tx.Spawn(), 0, -1, 257, 1 << 53, 1<<63 - 1, -1<<63 + 1} {
			had := coins.Has(tx, e) || coins.Remove(tx, e) || coins.Edit(tx, e, func(*int) {}) || tx.Name(e) != "" ||
				serves.Remove(tx, e, 1) || serves.Remove(tx, 2, e) ||
				tx.Components(e) != nil || serves.Ancestors(tx, e) != nil
			wt.Equal(t, had, false)
			wt.Equal(t, tx.Despawn(e), e == 3)
			wt.Equal(t, tx.Alive(e), false)
		}
	})
}

func TestUniqueValuesAreCheckedAtTheEnd(t *testing.T) {
	w := openGuild(t)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Clone(1) }), store.ErrUnique, `"member"`, `"login"`, "1 and 3")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.SetName(2, "ann") }), store.ErrUnique, `"ann"`)
	w.Write(func(tx *store.Tx) {
		wt.Fails(t, tx.Try(func() error { member.Set(tx, 1, account{"b", 1}); return nil }), store.ErrUnique)
		member.Set(tx, 1, account{"b", 1})
		tx.SetName(1, "bob")
		wt.Equal(t, query.New().Using(query.SQL).Count(tx), 2) // the file sees the swap half done
		member.Set(tx, 2, account{"a", 1})
		tx.SetName(2, "ann")
	})
	w.Verify(func(tx *store.Tx) {
		wt.Entities(t, member.Find(tx, "login", "a"), 2)
		wt.Equal(t, wt.Value(tx.Lookup("bob")), 1)
	})
}

func TestTryConfinesAFailure(t *testing.T) {
	w := openGuild(t)
	w.Write(func(tx *store.Tx) {
		wt.Equal(t, tx.Try(func() error {
			testkit.Must(t, tx.Try(func() error { upheave(tx); return nil }))
			return wt.ErrUndo
		}), wt.ErrUndo)
		wt.Equal(t, panicOf(func() { _ = tx.Try(func() error { upheave(tx); panic("boom") }) }), "boom")
		isAsOpened(t)(tx)
		testkit.Must(t, tx.Try(func() error {
			coins.Set(tx, 2, 21)
			err := tx.Try(func() error { coins.Set(tx, 2, 22); serves.Set(tx, 1, 2, 0); return nil })
			wt.Fails(t, err, store.ErrCycle)
			return nil
		}))
	})
	w.Verify(isAsOpened(t))
	w.Read(func(tx *store.Tx) { wt.Equal(t, wt.Value(coins.Get(tx, 2)), 21) })

	ctx, cancel := context.WithCancel(t.Context())
	wt.Fails(t, w.Update(ctx, func(tx *store.Tx) error {
		wt.Fails(t, tx.Try(func() error { cancel(); return nil }), context.Canceled)
		return nil
	}), context.Canceled)
}

func TestSQLOnlyReadsAndSeesOwnWrites(t *testing.T) {
	w := openGuild(t)
	w.Undo(func(tx *store.Tx) {
		coins.Set(tx, 1, 11)
		var got []int
		testkit.Must(t, tx.SQL().SelectContext(t.Context(), &got, "SELECT value FROM coins WHERE entity < ?", 9))
		wt.Equal(t, got, []int{11, 20})
		for _, write := range []string{"DELETE FROM coins", "SELECT 1; DROP TABLE coins", "COMMIT"} {
			wt.Fails(t, tx.SQL().SelectContext(t.Context(), &got, write), store.ErrReadOnly)
		}
	})
	w.Verify(isAsOpened(t))
}

func TestOnCommitRunsInOrderAndMayUpdate(t *testing.T) {
	w := openGuild(t)
	var calls []int
	w.Write(func(tx *store.Tx) {
		tx.OnCommit(func() { w.Write(func(tx *store.Tx) { calls = append(calls, treasury.Get(tx)) }) })
		tx.OnCommit(nil)
		tx.OnCommit(func() { calls = append(calls, 2) })
		treasury.Set(tx, 1)
	})
	wt.Equal(t, calls, []int{1, 2})
}

func TestCloneCopiesComponentsAndOutgoingEdges(t *testing.T) {
	w := openGuild(t)
	w.Write(func(tx *store.Tx) {
		tx.Clone(2, member.Of(account{"c", 1}))
		tx.Clone(1, store.Named("dee"), tx.Component("member").Of(store.Record{"login": "d"}), serves.To(3, 0))
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, []any{tx.Name(3), tx.Name(4), wt.Value(coins.Get(tx, 3))}, []any{"", "dee", 20})
		wt.Equal(t, wt.Value(serves.Get(tx, 3, 1)), 5)
		wt.Entities(t, serves.Ancestors(tx, 4), 3, 1)
		wt.Entities(t, serves.Children(tx, 4))
		wt.Entities(t, member.Find(tx, "level", 1), 1, 2, 3, 4)
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Clone(9) }), store.ErrNoEntity, "9")
}

func TestIdsAreNotUsedAgain(t *testing.T) {
	w := openGuild(t)
	w.Write(func(tx *store.Tx) { tx.Despawn(tx.Spawn()) })
	w.Reopen()
	w.Write(func(tx *store.Tx) { wt.Equal(t, tx.Spawn(), 4) })
}

func TestEditAndSetTogetherConflict(t *testing.T) {
	wt.Fails(t, openGuild(t).Attempt(func(tx *store.Tx) {
		coins.Edit(tx, 1, func(n *int) { *n++; coins.Set(tx, 1, 0) })
	}), store.ErrConflict, `"coins" of entity 1`)
}

func TestFindFollowsEveryWrite(t *testing.T) {
	w := openGuild(t)
	w.Reopen()
	w.Write(func(tx *store.Tx) {
		member.Edit(tx, 1, func(a *account) { a.Level = 2 })
		tx.Spawn(member.Of(account{"c", 1}))
		wt.Entities(t, member.Find(tx, "Level", 1.0), 2, 3)
		tx.Despawn(2)
		wt.Entities(t, member.Find(tx, "level", uint8(1)), 3)
		wt.Equal(t, w.Stats().RowsWritten, 0)
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { coins.Find(tx, "value", 1) }), store.ErrDefinition, "no index")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { member.Find(tx, "levl", 1) }), store.ErrUnknownType, `"level"`)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { member.Find(tx, "level", "1") }), store.ErrValue, `"level"`)
}

// A commit lets SQLite number the rows that extend a table. Each must still land under its own entity.
func TestManyNewRowsKeepTheirEntities(t *testing.T) {
	for _, mode := range []store.Option{{}, store.WriteBehind(time.Hour)} {
		s := schema.New()
		own := store.Define[store.Entity](s, "own")
		w := wt.Open(t, s, mode)
		var want []store.Entity
		give := func(tx *store.Tx, first, last store.Entity) {
			for e := first; e <= last; e++ {
				own.Set(tx, e, e)
				want = append(want, e)
			}
		}
		w.Write(func(tx *store.Tx) {
			for range 5000 {
				tx.Spawn()
			}
			tx.SetName(900, "named")
			tx.Despawn(4000)
			tx.Despawn(5000)
			give(tx, 1500, 1500)
		})
		testkit.Must(t, w.Sync(t.Context()))
		w.Write(func(tx *store.Tx) {
			give(tx, 200, 1100) // below the table's end
			give(tx, 2048, 3999)
			give(tx, 4001, 4999)
		})
		slices.Sort(want)
		w.Verify(func(tx *store.Tx) {
			wt.Equal(t, query.New().Count(tx), 4998)
			wt.Entities(t, query.New(query.With(own, 0)).Entities(tx), want...)
			for e, row := range query.New1(query.Read(own)).All(tx) {
				wt.Equal(t, *row.Get(), e)
			}
		})
		w.Write(func(tx *store.Tx) { wt.Equal(t, tx.Spawn() > 5000, true) })
	}
}
