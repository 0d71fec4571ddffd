package query_test

import (
	"iter"
	"testing"

	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// troops fill part of one page, all of the next, and part of a third.
const troops = 600

type vigor struct{ N int }

// An army is a world in which each entity's vigor is its id, and a way to loop over the vigor of some of them.
type army struct {
	*wt.World
	vigor    store.Component[vigor]
	wounded  store.Component[struct{}]
	matching []store.Entity
	// edit and read yield a pointer to each row's number, with Mut and with Read.
	edit, read func(*store.Tx) iter.Seq2[store.Entity, *int]
	byChunks   bool
	query      query.Query
}

// A formation is one of the ways in which a loop can come by its values.
type formation string

var formations = []formation{"rows", "chunks", "records", "chunks of records", "optional", "joined", "tail", "checked"}

// eachArmy runs a test on both engines, and in each formation.
func eachArmy(t *testing.T, test func(*testing.T, *army)) {
	for name, engine := range engines {
		for _, f := range formations {
			t.Run(name+"/"+string(f), func(t *testing.T) { test(t, newArmy(t, engine, f)) })
		}
	}
}

func newArmy(t *testing.T, engine query.Engine, f formation) *army {
	s := schema.New()
	a := &army{vigor: store.Define[vigor](s, "vigor"), wounded: store.Define[struct{}](s, "wounded")}
	asleep, follows := store.Define[struct{}](s, "asleep"), relations.Define[struct{}](s, "follows")
	var options []store.Option
	if f == "checked" {
		options = append(options, store.Checked())
	}
	a.World = wt.Open(t, s, options...)
	var records store.Component[store.Record]
	a.Write(func(tx *store.Tx) {
		for n := 1; n <= troops; n++ {
			e := tx.Spawn(a.vigor.Of(vigor{n}), follows.To(1, struct{}{}))
			if n%7 == 6 && n/256 != 1 { // the middle page matches whole, and the others in part
				asleep.Set(tx, e, struct{}{})
			} else {
				a.matching = append(a.matching, e)
			}
		}
		if f == "tail" {
			more := []schema.Field{{Name: "more", Type: schema.String}}
			tx.Define(schema.Type{Name: "vigor", Kind: schema.Component, Fields: more})
		}
		records = tx.Component("vigor")
	})
	where := query.Terms{query.Without(asleep, 0)}
	if f == "joined" {
		where = append(where, query.Related(follows, 0, 1))
	}
	a.byChunks = f == "chunks" || f == "chunks of records"
	a.query = query.New(query.With(a.vigor, 0)).Where(where...).Using(engine)
	if f == "records" || f == "chunks of records" {
		a.edit = viaRecords(rowsOf(query.New1(query.Mut(records)).Where(where...).Using(engine), a.byChunks), true)
		a.read = viaRecords(rowsOf(query.New1(query.Read(records)).Where(where...).Using(engine), a.byChunks), false)
		return a
	}
	typed := func(arg query.Arg[vigor]) func(*store.Tx) iter.Seq2[store.Entity, *int] {
		rows := rowsOf(query.New1(arg.At(0)).Where(where...).Using(engine), a.byChunks)
		if f == "optional" {
			rows = firstOf(query.New2(arg, query.Opt(a.wounded)).Where(where...).Using(engine))
		}
		return func(tx *store.Tx) iter.Seq2[store.Entity, *int] {
			return func(yield func(store.Entity, *int) bool) {
				rows(tx)(func(e store.Entity, v *vigor) bool { return yield(e, &v.N) })
			}
		}
	}
	a.edit, a.read = typed(query.Mut(a.vigor)), typed(query.Read(a.vigor))
	return a
}

type looper[T any] = func(*store.Tx) iter.Seq2[store.Entity, *T]

func rowsOf[T any](q query.Query1[T], byChunks bool) looper[T] {
	return func(tx *store.Tx) iter.Seq2[store.Entity, *T] {
		return func(yield func(store.Entity, *T) bool) {
			if !byChunks {
				q.All(tx)(func(e store.Entity, row query.Row1[T]) bool { return yield(e, row.Get()) })
				return
			}
			for chunk := range q.Chunks(tx) {
				for i, e := range chunk.Entities() {
					if !yield(e, &chunk.Get()[i]) {
						return
					}
				}
			}
		}
	}
}

func firstOf[A, B any](q query.Query2[A, B]) looper[A] {
	return func(tx *store.Tx) iter.Seq2[store.Entity, *A] {
		return func(yield func(store.Entity, *A) bool) {
			q.All(tx)(func(e store.Entity, row query.Row2[A, B]) bool { a, _ := row.Get(); return yield(e, a) })
		}
	}
}

func viaRecords(rows looper[store.Record], write bool) looper[int] {
	return func(tx *store.Tx) iter.Seq2[store.Entity, *int] {
		return func(yield func(store.Entity, *int) bool) {
			rows(tx)(func(e store.Entity, r *store.Record) bool {
				n := int((*r)["n"].(int64))
				more := yield(e, &n)
				if write {
					(*r)["n"] = n
				}
				return more
			})
		}
	}
}

func (a *army) of(tx *store.Tx, e store.Entity) int { return wt.Value(a.vigor.Get(tx, e)).N }

// expect checks each vigor, in memory and in the file: want for those that match, and the id for the rest.
func (a *army) expect(t *testing.T, want func(id int) int) {
	t.Helper()
	wanted := make([]int, troops+1)
	for id := range wanted {
		wanted[id] = id
	}
	for _, e := range a.matching {
		wanted[e] = want(int(e))
	}
	a.Read(func(tx *store.Tx) {
		var rows []struct{ Entity, N int }
		wt.Equal(t, tx.SQL().SelectContext(t.Context(), &rows, "SELECT entity, n FROM vigor"), nil)
		filed := make([]int, troops+1)
		for _, row := range rows {
			filed[row.Entity] = row.N
		}
		for id, n := range wanted {
			if got := a.of(tx, store.Entity(id)); got != n || filed[id] != n {
				t.Fatalf("entity %d has %d in memory and %d in the file, want %d", id, got, filed[id], n)
			}
		}
	})
}
