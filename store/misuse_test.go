package store_test

import (
	"context"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// callEveryMethod calls each method of v with zero arguments, but for the given ones, and runs any loop that it
// returns. So a method that is added later is covered too.
func callEveryMethod(t *testing.T, v any, given ...any) {
	t.Helper()
	for method, f := range reflect.ValueOf(v).Methods() {
		args := make([]reflect.Value, f.Type().NumIn())
		for i := range args {
			args[i] = reflect.Zero(f.Type().In(i))
			for _, g := range append(given, t.Context()) {
				if reflect.TypeOf(g).AssignableTo(args[i].Type()) {
					args[i] = reflect.ValueOf(g)
				}
			}
		}
		if f.Type().IsVariadic() {
			args[len(args)-1] = reflect.Zero(args[len(args)-1].Type().Elem())
		}
		if recovered := panicOf(func() { drain(f.Call(args)) }); recovered != nil {
			t.Errorf("%T.%s panics: %v", v, method.Name, recovered)
		}
	}
}

func drain(results []reflect.Value) {
	for _, r := range results {
		if r.Kind() == reflect.Func {
			r.Call([]reflect.Value{reflect.MakeFunc(r.Type().In(0), func([]reflect.Value) []reflect.Value {
				return []reflect.Value{reflect.ValueOf(true)}
			})})
		}
	}
}

var (
	soundValues = []any{coins, member, treasury, serves, paid, query.New1(query.Mut(coins)), batch.For(paid).Despawn()}
	zeroValues  = []any{
		(*schema.Schema)(nil), new(schema.Schema), (*schema.Type)(nil), new(schema.Type),
		(*store.World)(nil), new(store.World), store.SQL{},
		store.Component[int]{}, store.Component[store.Record]{}, store.Resource[int]{}, relations.Relation[int]{},
		query.Query{}, query.Query1[int]{}, query.Query2[int, int]{}, query.Query3[int, int, int]{},
		query.Query4[int, int, int, int]{}, query.Arg[int]{}, query.Term{}, query.Terms{}, query.Row{},
		query.Chunk1[int]{}, query.Chunk2[int, int]{}, query.Chunk3[int, int, int]{},
		query.Chunk4[int, int, int, int]{}, batch.Batch{},
	}
)

func TestNoMethodPanics(t *testing.T) {
	w := openGuild(t)
	misuse := func(tx *store.Tx) {
		callEveryMethod(t, tx)
		callEveryMethod(t, tx.SQL())
		for _, v := range append(soundValues, zeroValues...) {
			callEveryMethod(t, v, tx)
		}
		store.DefineIn[int](tx, "late")
		relations.DefineIn[int](tx, "later")
		relations.Lookup(tx, "serves")
	}
	var ended *store.Tx
	w.Write(func(tx *store.Tx) { ended = tx })
	for _, tx := range []*store.Tx{nil, new(store.Tx), ended} {
		misuse(tx)
		wt.Fails(t, tx.Err(), store.ErrTxDone)
	}
	wt.Fails(t, w.Attempt(misuse), nil)
	wt.Fails(t, w.View(t.Context(), func(tx *store.Tx) error { misuse(tx); return nil }), nil)
	w.Verify(isAsOpened(t))
}

func TestAZeroOrForeignHandleFailsTheTransaction(t *testing.T) {
	w := openGuild(t)
	for c, kind := range map[store.Component[int]]error{
		{}:                                       store.ErrDefinition,
		store.Define[int](schema.New(), "coins"): store.ErrUnknownType,
		store.Define[int](nil, "coins"):          store.ErrUnknownType,
	} {
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { c.Get(tx, 1) }), kind)
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { c.Set(tx, 1, 0) }), kind)
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Spawn(c.Of(0)) }), kind)
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { query.New1(query.Read(c)).Count(tx) }), nil)
		wt.Fails(t, w.Attempt(func(tx *store.Tx) { batch.For(paid).Remove(c).Submit(tx) }), nil)
	}
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Spawn(store.Part{}) }), store.ErrDefinition)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Component("serves") }), store.ErrUnknownType, "is a relation")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { coins.Edit(tx, 1, nil) }), store.ErrValue)
	wt.Fails(t, query.New1(query.Read((*store.Component[int])(nil))).Err(), nil, "nil or zero handle")
}

func TestAViewCannotWrite(t *testing.T) {
	w := openGuild(t)
	for name, write := range map[string]func(*store.Tx){
		"Spawn":    func(tx *store.Tx) { tx.Spawn() },
		"Clone":    func(tx *store.Tx) { tx.Clone(1) },
		"Despawn":  func(tx *store.Tx) { tx.Despawn(1) },
		"SetName":  func(tx *store.Tx) { tx.SetName(1, "") },
		"Set":      func(tx *store.Tx) { coins.Set(tx, 1, 10) },
		"Edit":     func(tx *store.Tx) { treasury.Edit(tx, func(*int) {}) },
		"Remove":   func(tx *store.Tx) { serves.Remove(tx, 2, 1) },
		"Cursor":   func(tx *store.Tx) { tx.Cursor("net") },
		"OnCommit": func(tx *store.Tx) { tx.OnCommit(func() {}) },
		"DefineIn": func(tx *store.Tx) { store.DefineIn[int](tx, "new") },
		"Rename":   func(tx *store.Tx) { tx.Rename("coins", "gold") },
		"Drop":     func(tx *store.Tx) { tx.Drop("coins") },
		"a batch":  func(tx *store.Tx) { batch.For(paid).Despawn().Submit(tx) },
		"Mut": func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(coins)).All(tx) {
				*row.Get()++
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			wt.Fails(t, w.View(t.Context(), func(tx *store.Tx) error { write(tx); return nil }), store.ErrReadOnly)
		})
	}
	w.Verify(isAsOpened(t))
}

func TestWaitingForOneselfEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openGuild(t)
		nothing := func(*store.Tx) error { return nil }
		w.Write(func(tx *store.Tx) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			wt.Fails(t, w.Update(ctx, nothing), context.DeadlineExceeded)
			wt.Fails(t, w.Update(t.Context(), nothing), store.ErrBusy, "Try")
			wt.Fails(t, w.Close(), store.ErrBusy)
			treasury.Set(tx, 1)
		})
		w.Verify(func(tx *store.Tx) { wt.Equal(t, treasury.Get(tx), 1) })
	})
}

func TestAClosedWorldSaysSo(t *testing.T) {
	w := openGuild(t)
	w.Reopen()
	w.Read(func(tx *store.Tx) {
		testkit.Must(t, w.Close())
		isAsOpened(t)(tx) // a View may finish
	})
	callEveryMethod(t, w.World)
	wt.Fails(t, w.Attempt(func(*store.Tx) {}), store.ErrClosed)
	wt.Fails(t, w.Sync(t.Context()), store.ErrClosed)
	wt.Fails(t, w.Check(t.Context()), store.ErrClosed)
	wt.Fails(t, w.Backup(t.Context(), w.Path+".copy"), store.ErrClosed)
	w.Reopen()
}

func TestSQLRefusesANilContext(t *testing.T) {
	var none context.Context
	err := openGuild(t).Attempt(func(tx *store.Tx) {
		wt.Fails(t, tx.SQL().GetContext(none, new(int), "SELECT 1"), store.ErrValue, "nil")
	})
	wt.Fails(t, err, store.ErrValue)
}
