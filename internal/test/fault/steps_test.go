package faulttest_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func step(n int, f func(*store.Tx)) store.Option {
	return store.Migration(n, func(tx *store.Tx) error { f(tx); return nil })
}

func TestStepsRunInOrderAndOnce(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		var ran []int
		options := func(numbers ...int) []store.Option {
			options := []store.Option{mode}
			for _, n := range numbers {
				options = append(options, step(n, func(tx *store.Tx) {
					move(tx)
					tx.OnCommit(func() { ran = append(ran, n) })
				}))
			}
			return options
		}
		for _, numbers := range [][]int{{20, 3, 10}, {3, 10, 20}, {3, 10, 20, 20310102}} {
			must(t, openAndClose(t.Context(), path, bank, options(numbers...)...))
		}
		same(t, "the steps", ran, []int{3, 10, 20, 20310102})
		wantError(t, refused(t, path, bank, options(3, 10, 20)...), store.ErrNewer, "migration 20310102")
		wantError(t, refused(t, path, bank), store.ErrNewer, "migration 3")
		wantError(t, refused(t, path, bank, store.ReadOnly()), store.ErrNewer)
		same(t, "a tool with no types sees the ledger", strings.Contains(stored(t, path), `"moves":5`), true)

		// A new world has had them all.
		for _, path := range []string{newPath(t), ""} {
			must(t, openAndClose(t.Context(), path, bank, options(1, 2)...))
			must(t, openAndClose(t.Context(), path, bank, options(1, 2)...))
		}
		same(t, "the steps that ran", len(ran), 4)
	})
}

func TestAStepThatFailsLeavesThoseBeforeIt(t *testing.T) {
	errOwn := errors.New("not today")
	path, first := newBank(t), store.Migration(1, pay)
	second := func(end func(*store.Tx) error) store.Option {
		return store.Migration(2, func(tx *store.Tx) error {
			move(tx)
			tx.Rename("receipt", "bill")
			tx.Drop("paid_by")
			return end(tx)
		})
	}
	fails := second(func(*store.Tx) error { return errOwn })
	wantError(t, openAndClose(t.Context(), path, bank, first, fails), errOwn, "migration 2")
	wantError(t, refused(t, path, bank, first, fails, store.WriteBehind(time.Hour)), errOwn)
	wantError(t, refused(t, path, bank, first, fails, store.ReadOnly()), store.ErrMigration,
		"needs migration 2", "for writing")
	wantError(t, refused(t, path, bank, first, second(func(tx *store.Tx) error {
		purse.Set(tx, 9999, Purse{})
		return nil
	})), store.ErrNoEntity, "migration 2")
	wantError(t, refused(t, path, bank, first, second(func(tx *store.Tx) error {
		tx.SetName(1, "receipt 3")
		return nil
	})), store.ErrUnique, "migration 2")
	untouched(t, path, func() {
		defer func() { same(t, "the panic", recover(), "boom") }()
		must(t, openAndClose(t.Context(), path, bank, first, second(func(*store.Tx) error { panic("boom") })))
	})
	same(t, "the moves", moves(t, open(t, path, bank, first, store.Migration(2, pay))), 3)
}

func TestMistakesInStepsComeBeforeTheFile(t *testing.T) {
	for _, steps := range [][]store.Option{
		{store.Migration(0, pay)}, {store.Migration(-1, pay)}, {store.Migration(1, nil)},
		{store.Migration(1, pay), store.Migration(1, pay)},
	} {
		wantError(t, refused(t, newPath(t), bank, steps...), store.ErrDefinition, "migration")
	}
}

func TestWhatAStepMayDoToTypes(t *testing.T) {
	text := func(name string) schema.Field { return schema.Field{Name: name, Type: schema.String, Default: "-"} }
	original := newArmy(t)
	for name, c := range map[string]struct {
		change      func(*store.Tx)
		query, want string
	}{
		"retype a field": {func(tx *store.Tx) {
			tx.Rename("unit.hp", "old")
			unit := tx.DefineComponent("unit", append(tx.Component("unit").Type().Fields, text("hp"))...)
			unit.Edit(tx, 2, func(u *store.Record) { (*u)["hp"] = strings.Repeat("+", int((*u)["old"].(int32)/100)) })
			tx.Drop("unit.old")
		}, "SELECT hp FROM unit", "- +++ -"},
		"swap two fields": {func(tx *store.Tx) {
			tx.Rename("unit.hp", "spare")
			tx.Rename("unit.name", "hp")
			tx.Rename("unit.spare", "name")
		}, "SELECT hp, name FROM unit", "ann|10 bo|300 cy|10"},
		"drop a field and use its name": {func(tx *store.Tx) {
			tx.Drop("unit.luck")
			tx.Define(schema.Type{Name: "unit", Kind: schema.Component, Fields: []schema.Field{text("luck")}})
		}, "SELECT luck FROM unit", "- - -"},
		"drop a type and use its name": {func(tx *store.Tx) {
			tx.Component("unit").Set(tx, 1, store.Record{"hp": 1})
			tx.Drop("unit")
			relations.DefineIn[int](tx, "unit").Set(tx, 3, 1, 5)
		}, "SELECT source, target, value FROM unit", "3|1|5"},
		"rename a type and use its name": {func(tx *store.Tx) {
			tx.Rename("unit", "veteran")
			store.DefineIn[Purse](tx, "unit").Set(tx, 3, Purse{4})
			tx.Despawn(1)
		}, "SELECT name, gold FROM veteran LEFT JOIN unit USING (entity)", "bo| cy|4"},
		"define, rename and drop": {func(tx *store.Tx) {
			tx.DefineComponent("a", text("x"), text("y")).Set(tx, 2, store.Record{"x": "kept"})
			tx.DefineComponent("b").Set(tx, 1, nil)
			tx.Drop("b")
			tx.Rename("a", "b")
			tx.Drop("b.y")
		}, "SELECT entity, x FROM b", "2|kept"},
		"change a relation": {func(tx *store.Tx) {
			relations.Lookup(tx, "follows").Remove(tx, 3, 1)
			tx.Define(schema.Type{Name: "follows", Kind: schema.Relation, Fields: []schema.Field{text("why")}})
			tx.Rename("follows", "obeys")
			relations.Lookup(tx, "obeys").Set(tx, 1, 3, store.Record{"why": "love"})
		}, "SELECT source, target, why FROM obeys", "1|3|love 2|1|- 3|2|-"},
		"think better of it": {func(tx *store.Tx) {
			unique := schema.Field{Name: "hp", Type: schema.Int32, Unique: true}
			wantError(t, tx.Try(func() error {
				tx.Drop("follows")
				tx.Define(schema.Type{Name: "unit", Kind: schema.Component, Fields: []schema.Field{unique}})
				return nil
			}), nil, "unique")
			tx.Rename("unit.name", "title")
		}, "SELECT title FROM unit JOIN follows ON source = entity ORDER BY 1", "bo cy cy"},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(t *testing.T, path string) {
				same(t, c.query, strings.Fields(shell(t, path, c.query)), strings.Fields(c.want))
			}
			path := copyOf(t, original)
			play(t, path, nil, func(*store.Tx) {}, step(1, c.change))
			check(t, path)
			inEachMode(t, func(t *testing.T, mode store.Option) { // so may any Update
				path := copyOf(t, original)
				play(t, path, nil, c.change, mode)
				check(t, path)
			})
		})
	}
}

func TestAStepComesBeforeTheSafeChanges(t *testing.T) {
	path, v := newArmy(t), with[struct {
		Life int8 `ecs:",was=hp"`
	}]("soldier", schema.Was("unit"))
	clamp := step(1, func(tx *store.Tx) { tx.Component("unit").Set(tx, 2, store.Record{"hp": 127}) })
	play(t, path, v.Schema, func(tx *store.Tx) { same(t, "the soldier", v.show(tx), "{127}") }, clamp)
}
