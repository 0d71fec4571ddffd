package faulttest_test

import (
	"errors"
	"math"
	"testing"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// These are faults that have hurt the users of other entity systems.

func TestAReopenChangesNoOutcome(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		run := func(spells ...int) string {
			path := newBank(t)
			for _, ticks := range spells {
				w := open(t, path, bank, mode)
				for range ticks {
					must(t, w.Update(t.Context(), pay))
				}
				must(t, w.Close())
			}
			return stored(t, path)
		}
		same(t, "the export", run(100, 100), run(200))
	})
}

func TestADespawnRollsBack(t *testing.T) {
	errUndo := errors.New("undo")
	path := copyOf(t, format1)
	w := open(t, path, nil)
	before := export(t, w)
	wantError(t, w.Update(t.Context(), func(tx *store.Tx) error {
		same(t, "the cascade", []bool{tx.Despawn(1), tx.Alive(3)}, "[true false]")
		return errUndo
	}), errUndo)
	same(t, "the world", export(t, w), before)
	agree(t, w, path)
}

func TestNoEdgeOutlivesItsEnds(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newPath(t)
		play(t, path, everything, func(tx *store.Tx) {
			last := tx.Spawn()
			for range 3000 { // deeper than SQLite's own cascades go
				last = tx.Spawn(childOf.To(last, Tag{}), friend.To(last, 1))
			}
			a, b := tx.Spawn(marked.Of(Tag{})), tx.Spawn(marked.Of(Tag{}))
			owes.Set(tx, a, b, Purse{})
			owes.Set(tx, b, a, Purse{})
			friend.Set(tx, 1, 1, 1)
			friend.Set(tx, a, 1, 1)
			wantError(t, tx.Try(func() error { childOf.Set(tx, 2, last, Tag{}); return nil }), store.ErrCycle)
			same(t, "the old parent", childOf.Targets(tx, 2), []store.Entity{1})
		}, mode)
		play(t, path, everything, func(tx *store.Tx) {
			batch.For(query.New(query.With(marked, 0))).Despawn().Submit(tx)
			tx.Despawn(1)
		}, mode)
		same(t, "what is left", shell(t, path,
			"SELECT id FROM entities UNION SELECT source FROM owes UNION SELECT source FROM friend"), "")
	})
}

func TestBothEnginesCompareExtremesAfterAReopen(t *testing.T) {
	view(t, open(t, copyOf(t, format1), everything, store.Migration(7, pay)), func(tx *store.Tx) {
		for _, engine := range []query.Engine{query.Cache, query.SQL} {
			match := func(field string, op query.Op, operand any) []store.Entity {
				return query.New(query.Compare(sample, 0, field, op, operand)).Using(engine).Entities(tx)
			}
			same(t, "a large uint64", match("u64", query.Greater, uint64(math.MaxInt64)), []store.Entity{1})
			same(t, "not NaN", match("f64", query.Less, math.Inf(1)), []store.Entity{2, 3})
			same(t, "infinity", match("maybe_f64", query.Less, 0), []store.Entity{1})
		}
	})
}

func TestUniqueValuesSwapButDoNotRepeat(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := copyOf(t, format1)
		play(t, path, everything, func(tx *store.Tx) {
			wantError(t, tx.Try(func() error { account.Set(tx, 3, Account{"a@b"}); return nil }), store.ErrUnique)
			account.Set(tx, 1, Account{"c@d"})
			account.Set(tx, 2, Account{"a@b"})
		}, mode, store.Migration(7, pay))
		same(t, "the mails", shell(t, path, "SELECT mail FROM account ORDER BY entity"), "c@d\na@b")
	})
}

func TestASlowConsumerMissesNothing(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path, changed := newBank(t), query.New(query.Changed(purse, 0))
		for _, want := range []int{accounts, 10, 10} {
			w := open(t, path, bank, mode)
			update(t, w, func(tx *store.Tx) {
				same(t, "the changes", changed.Since(tx.Cursor("slow")).Count(tx), want)
			})
			for e := range store.Entity(10) {
				update(t, w, func(tx *store.Tx) { purse.Edit(tx, e+1, func(p *Purse) { p.Gold++ }) })
			}
			must(t, w.Close())
		}
	})
}

func TestAnAdminsFixIsNotWrittenOver(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		update(t, w, func(tx *store.Tx) { purse.Set(tx, 1, Purse{-1}) })
		shell(t, path, "UPDATE purse SET gold = 5 WHERE entity = 1")
		update(t, w, func(tx *store.Tx) { purse.Edit(tx, 1, func(p *Purse) { p.Gold *= 2 }) })
		must(t, w.Close())
		same(t, "the gold", shell(t, path, "SELECT gold FROM purse WHERE entity = 1"), 10)
	})
}

func TestAFieldThatIsNotStoredLastsUntilTheReopen(t *testing.T) {
	type Sprite struct {
		Frame int
		Cache string `ecs:"-"`
	}
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path, s := newPath(t), schema.New()
		sprite := store.Define[Sprite](s, "sprite")
		w := open(t, path, s, mode, store.CacheLimit(1))
		expect := func(want Sprite) {
			t.Helper()
			view(t, w, func(tx *store.Tx) {
				got, _ := sprite.Get(tx, 1)
				same(t, "the sprite", got, want)
			})
		}
		update(t, w, func(tx *store.Tx) { tx.Clone(tx.Spawn(sprite.Of(Sprite{1, "warm"}))) })
		agree(t, w, path)
		shell(t, path, "UPDATE sprite SET frame = 2")
		expect(Sprite{2, "warm"})
		must(t, w.Close())
		w = open(t, path, s, mode)
		expect(Sprite{2, ""})
	})
}
