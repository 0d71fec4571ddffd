package store_test

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func isBadDefinition[T any](t *testing.T, words ...string) {
	t.Helper()
	s := schema.New()
	path := filepath.Join(t.TempDir(), "world.db")
	c := store.Define[T](s, "thing")
	c.Of(c.Default())
	_, err := store.Open(t.Context(), path, s)
	wt.Fails(t, err, store.ErrDefinition, append(words, `component "thing"`)...)
	_, err = os.Stat(path)
	wt.Fails(t, err, os.ErrNotExist)
}

func TestABadDefinitionComesBackFromOpen(t *testing.T) {
	isBadDefinition[struct{ OnHit func() }](t, "OnHit", `ecs:"-"`, "Transient")
	isBadDefinition[struct{ In struct{ Wake chan int } }](t, "In.Wake")
	isBadDefinition[struct{ Out io.Writer }](t, "Out")
	isBadDefinition[struct{ Any any }](t, "Any")
	isBadDefinition[struct{ Lock sync.Mutex }](t, "Lock", "unexported")
	isBadDefinition[struct{ n int }](t, "unexported")
	isBadDefinition[struct{ Hooks []struct{ F func() } }](t, "Hooks")
	isBadDefinition[struct{ Grid map[point]int }](t, "Grid", "keys")
	isBadDefinition[struct{ Z complex128 }](t, "Z")
	isBadDefinition[struct{ Entity store.Entity }](t, `"entity"`, "tag")
	isBadDefinition[struct {
		point
		X int
	}](t, `two fields are called "x"`)
	isBadDefinition[struct {
		HP int8 `ecs:",default=300"`
	}](t, `"hp"`, "300")
	isBadDefinition[struct {
		Suit suit `ecs:",default=cups"`
	}](t, `"suit"`, "cups")
	isBadDefinition[struct {
		HP int `ecs:",indexed"`
	}](t, "HP", "indexed")
	isBadDefinition[struct {
		HP int `ecs:"hit points"`
	}](t, "hit points")
}

func TestTypesDefinedAtRunTime(t *testing.T) {
	w := wt.Open(t, nil)
	var home, goal store.Component[point]
	w.Undo(func(tx *store.Tx) {
		home = store.DefineIn[point](tx, "home")
		tx.Spawn(home.Of(point{9, 9}))
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { home.Has(tx, 1) }), store.ErrUnknownType, `"home"`)
	w.Write(func(tx *store.Tx) {
		goal = store.DefineIn[point](tx, "goal")
		store.DefineIn[point](tx, "home")
		tx.Spawn(home.Of(point{1, 2}), goal.Of(point{3, 4}))
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(tx.Component("goal").Get(tx, 1)), store.Record{"x": 3.0, "y": 4.0})
		wt.Equal(t, wt.Value(home.Get(tx, 1)), point{1, 2})
		wt.Equal(t, wt.Value(store.DefineIn[point](tx, "GOAL").Get(tx, 1)), point{3, 4})
		wt.Equal(t, len(tx.Components(1)), 2)
	})
	w.Undo(func(tx *store.Tx) { home.Set(tx, 1, point{}) })
	w.Write(func(tx *store.Tx) {
		tx.DefineComponent("home", schema.Field{Name: "z", Type: schema.Bool, Default: true},
			schema.Field{Name: "x", Type: schema.Float64}, schema.Field{Name: "y", Type: schema.Float64})
		for _, row := range query.New2(query.Mut(home), query.Read(goal)).All(tx) {
			h, g := row.Get()
			h.X += g.X
		}
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(tx.Component("home").Get(tx, 1)), store.Record{"x": 4.0, "y": 2.0, "z": true})
	})
	for name, contradict := range map[string]func(*store.Tx){
		"another field type": func(tx *store.Tx) { store.DefineIn[struct{ X, Y int }](tx, "goal") },
		"other fields":       func(tx *store.Tx) { store.DefineIn[account](tx, "goal") },
		"other rules":        func(tx *store.Tx) { store.DefineIn[point](tx, "goal", schema.Transient) },
		"another kind":       func(tx *store.Tx) { tx.Define(schema.Type{Name: "goal", Kind: schema.Relation}) },
		"a bad type":         func(tx *store.Tx) { store.DefineIn[func()](tx, "goal") },
	} {
		t.Run(name, func(t *testing.T) { wt.Fails(t, w.Attempt(contradict), store.ErrDefinition, `"goal"`) })
	}
}

func TestOneSchemaServesManyWorlds(t *testing.T) {
	full := openGuild(t)
	empty := wt.Open(t, guild)
	empty.Write(func(tx *store.Tx) {
		tx.Spawn(coins.Of(1))
		full.Read(isAsOpened(t))
		wt.Equal(t, wt.Value(coins.Get(tx, 1)), 1)
	})
}

func TestANameThatMeansSomethingInSQLIsOnlyAName(t *testing.T) {
	for _, name := range []string{"excluded", "new", "old", "main", "temp", "rowid", "order", "json_each"} {
		s := schema.New()
		c := store.Define[store.Record](s, name, schema.Field{Name: name, Type: schema.Int64})
		w := wt.Open(t, s)
		w.Write(func(tx *store.Tx) { tx.Spawn(c.Of(store.Record{name: 1})) })
		w.Write(func(tx *store.Tx) { c.Set(tx, 1, store.Record{name: 2}) })
		w.Verify(func(tx *store.Tx) { wt.Equal(t, wt.Value(c.Get(tx, 1)), store.Record{name: int64(2)}) })
	}
}

func TestAnEnumMayTakeOverAStringFieldAtRunTime(t *testing.T) {
	wt.Open(t, nil).Write(func(tx *store.Tx) {
		cards := tx.DefineComponent("card", schema.Field{Name: "value", Type: schema.String})
		e := tx.Spawn(cards.Of(store.Record{"value": "hearts"}))
		wt.Equal(t, wt.Value(store.DefineIn[suit](tx, "card").Get(tx, e)), 1)
	})
}

func openWithBag[T any](t *testing.T, path string, options ...store.Option) (*store.World, store.Component[[]T], error) {
	t.Helper()
	s := schema.New()
	bag := store.Define[[]T](s, "bag")
	w, err := store.Open(t.Context(), path, s, options...)
	return w, bag, err
}

func TestAChangeWithinJSONMustFitTheData(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	w, bag, err := openWithBag[boxed[int]](t, path)
	testkit.Must(t, err)
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		tx.Spawn(bag.Of([]boxed[int]{{1}}))
		tx.Spawn(bag.Of([]boxed[int]{{300}}))
		return nil
	}))
	testkit.Must(t, w.Close())

	before := testkit.Shell(t, path, ".dump")
	_, _, err = openWithBag[boxed[int8]](t, path)
	wt.Fails(t, err, store.ErrMigration, `component "bag" of entity 2`, `field "value"`)
	wt.Equal(t, testkit.Shell(t, path, ".dump"), before)

	w, _, err = openWithBag[boxed[float64]](t, path)
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
	w, _, err = openWithBag[boxed[int8]](t, path, store.Migration(1, func(tx *store.Tx) error {
		tx.Component("bag").Set(tx, 2, store.Record{"value": []boxed[int]{{127}}})
		return nil
	}))
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
}
