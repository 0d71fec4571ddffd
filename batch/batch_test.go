package batch_test

import (
	"testing"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	tag   struct{}
	fruit struct {
		Ripe int `ecs:",index"`
		Note string
	}
	stake struct {
		Number int `ecs:",unique"`
	}
)

var (
	orchard = schema.New()
	age     = store.Define[int](orchard, "age", schema.Tracked)
	water   = store.Define[int](orchard, "water", schema.Tracked)
	bears   = store.Define[fruit](orchard, "bears")
	staked  = store.Define[stake](orchard, "staked")
	season  = store.DefineResource[int](orchard, "season")
	shades  = relations.Define[int](orchard, "shades", schema.Tracked)
	touches = relations.Define[tag](orchard, "touches", schema.Symmetric)
	graftOf = relations.Define[tag](orchard, "graft_of", schema.Tree, schema.Cascade)
	leansOn = relations.Define[tag](orchard, "leans_on", schema.Restrict)
)

// trees fill part of one page, all of the next, and part of a third.
const trees = 600

// plant returns a world whose entities have their id as their age, and the even ones 1 water. The first is "elder".
func plant(t *testing.T) *wt.World {
	w := wt.Open(t, orchard)
	w.Write(func(tx *store.Tx) {
		for n := 1; n <= trees; n++ {
			if e := tx.Spawn(age.Of(n)); n%2 == 0 {
				water.Set(tx, e, 1)
			}
		}
		tx.SetName(1, "elder")
	})
	return w
}

func parse(t *testing.T, s *schema.Schema, text string) query.Query {
	t.Helper()
	terms, err := query.Parse(s, text)
	testkit.Must(t, err)
	return query.New(terms...)
}

func over(t *testing.T, s *schema.Schema, text string) batch.Batch {
	t.Helper()
	return batch.For(parse(t, s, text))
}

func submit(w *wt.World, b batch.Batch) error { return w.Attempt(func(tx *store.Tx) { b.Submit(tx) }) }

// counts checks how many rows each query has, in memory and in the file.
func counts(t *testing.T, w *wt.World, since store.Tick, want map[string]int) {
	t.Helper()
	w.Verify(func(tx *store.Tx) {
		for text, n := range want {
			if got := parse(t, orchard, text).Since(since).Count(tx); got != n {
				t.Errorf("%s has %d rows, want %d", text, got, n)
			}
		}
	})
}

func TestModesAreCheckedAgainstTheTermsAlone(t *testing.T) {
	w := wt.Open(t, orchard)
	w.Write(func(tx *store.Tx) { tx.Spawn(store.Named("elder")); tx.Spawn() })
	for _, c := range []struct {
		change         func(batch.Batch) batch.Batch
		legal, illegal []string
		kind           error
		advice         string
	}{{
		func(b batch.Batch) batch.Batch { return b.Add(water.Of(1)) },
		[]string{"age, !water"}, []string{"age", "water", "?water", "!water | age", "age(0), !water(1)"},
		batch.ErrAddConflict, `add "water": the query does not exclude it; add !water, or use preserve or replace`,
	}, {
		func(b batch.Batch) batch.Batch { return b.Remove(water) },
		[]string{"water", "water | age", "water.value > 1", "changed water"},
		[]string{"age", "!water", "?water", "!water | age", "age(0), water(1)"},
		batch.ErrRemoveConflict, "add water, or use allow",
	}, {
		func(b batch.Batch) batch.Batch { return b.Target(1).Remove(water) },
		[]string{"age(0), water(1)"}, []string{"water(0), age(1)"}, batch.ErrRemoveConflict, "add water(1)",
	}, {
		func(b batch.Batch) batch.Batch { return b.Add(shades.To(1, 0)) },
		[]string{"age, !shades(0, #1)", "age, !shades(0, @elder)", "age, !shades(0, *)", "age, !shades+(0, #1)"},
		[]string{"!shades(0, #2)", "!shades(#1, 0)", "!shades(0, 1)"}, batch.ErrAddConflict, "add !shades(0, #1)",
	}, {
		func(b batch.Batch) batch.Batch { return b.Unrelate(touches, 1) },
		[]string{"touches(0, #1)", "touches(@elder, 0)"},
		[]string{"touches(0, *)", "touches(0, #2)", "touches+(0, #1)"},
		batch.ErrRemoveConflict, "add touches(0, #1)",
	}, {
		func(b batch.Batch) batch.Batch { return b.UnrelateAll(shades) },
		[]string{"shades(0, *)", "shades(0, 1)", "shades(0, #2)"}, []string{"age", "shades(*, 0)"},
		batch.ErrRemoveConflict, "add shades(0, *)",
	}} {
		for _, text := range c.legal {
			wt.Equal(t, submit(w, c.change(over(t, orchard, text))), nil)
		}
		for _, text := range c.illegal {
			b := c.change(over(t, orchard, text))
			wt.Fails(t, submit(w, b), c.kind, c.advice)
			w.Undo(func(tx *store.Tx) { b.OnAdd(batch.Preserve).OnRemove(batch.Allow).Submit(tx) })
		}
	}
}

func TestAMistakeShowsEvenIfNothingMatches(t *testing.T) {
	w, b := wt.Open(t, orchard), over(t, orchard, "age").OnAdd(batch.Replace).OnRemove(batch.Allow)
	for words, bad := range map[string]batch.Batch{
		"no query":           {},
		"only once":          b.Add(water.Of(1)).Remove(water),
		"already has":        b.Add(shades.To(1, 0)).UnrelateAll(shades),
		"two batches":        b.Despawn().Remove(age),
		"SetName":            b.Add(store.Named("twin")),
		"add: the handle":    b.Add(store.Part{}),
		"remove: the handle": b.Remove(nil),
		"is a relation":      b.Remove(shades),
		"is a resource":      b.Remove(season),
		"is a component":     b.UnrelateAll(age),
		"no target 1":        b.Target(1),
		"no target -1":       b.Target(-1),
		"OnAdd takes":        b.OnAdd(batch.Allow),
		"OnRemove takes":     b.OnRemove(batch.Replace),
	} {
		wt.Fails(t, submit(w, bad), batch.ErrInvalid, words)
	}
	wt.Fails(t, submit(w, b.Add(bears.Of(fruit{Note: "\xff"}))), store.ErrValue, `"bears"`, `"note"`)
	wt.Fails(t, submit(w, b.Add(shades.To(9, 0))), store.ErrNoEntity, "entity 9")
}

func TestOnlyWhatDiffersIsAChange(t *testing.T) {
	for mode, want := range map[batch.Mode]map[string]int{
		batch.Preserve: {"water.value = 1": 299, "water.value = 5": 301, "added water": 300, "changed water": 300},
		batch.Replace:  {"water.value = 1": 0, "water.value = 5": 600, "added water": 300, "changed water": 599},
	} {
		w := plant(t)
		var mark store.Tick
		w.Write(func(tx *store.Tx) {
			water.Set(tx, 300, 5)
			mark = tx.Mark()
			wt.Equal(t, over(t, orchard, "age").OnAdd(mode).Add(water.Of(5)).Submit(tx), trees)
		})
		counts(t, w, mark, want)
	}
}

func TestTheMatchIsTakenOnceAndABatchIsAValue(t *testing.T) {
	w := plant(t)
	dry := over(t, orchard, "water, !bears").Remove(water)
	pick, _ := dry.Add(bears.Of(fruit{Ripe: 7})), dry.Add(bears.Of(fruit{Ripe: 8}))
	w.Write(func(tx *store.Tx) {
		wt.Equal(t, []int{pick.Submit(tx), pick.Submit(tx)}, []int{300, 0})
		wt.Equal(t, len(bears.Find(tx, "ripe", 7)), 300)
		wt.Equal(t, water.Removed(tx, 0), bears.Find(tx, "ripe", 7))

		note := tx.Component("bears").Of(store.Record{"note": "sweet"}) // the other field stays, or takes its default
		over(t, orchard, "age").OnAdd(batch.Replace).Add(note).Submit(tx)
	})
	counts(t, w, 0, map[string]int{
		"water": 0, "bears.ripe = 7": 300, "bears.ripe = 0": 300, `bears.note = "sweet"`: 600,
	})
}

func TestEdges(t *testing.T) {
	w, all := plant(t), over(t, orchard, "age")
	w.Write(func(tx *store.Tx) {
		shades.Set(tx, 2, 1, 9)
		all.OnAdd(batch.Preserve).Add(shades.To(1, 1), shades.To(2, 1), touches.To(300, tag{})).Submit(tx)
		wt.Equal(t, wt.Value(shades.Get(tx, 2, 1)), 9)
		all.OnAdd(batch.Replace).Add(shades.To(1, 3)).Submit(tx)
		over(t, orchard, "water").OnRemove(batch.Allow).Unrelate(shades, 2).UnrelateAll(touches).Submit(tx)
		wt.Equal(t, len(shades.Removed(tx, 0)), 300)
		wt.Equal(t, over(t, orchard, "shades(0, 1)").Target(1).Despawn().Submit(tx), 2)
		wt.Equal(t, len(shades.Removed(tx, 0)), 2*trees)
	})
	counts(t, w, 0, map[string]int{"age": trees - 2, "shades": 0, "touches": 0})
}

func TestTrees(t *testing.T) {
	w, young := plant(t), over(t, orchard, "age.value > 2")
	w.Write(func(tx *store.Tx) {
		graftOf.Set(tx, 300, 2, tag{})
		young.OnAdd(batch.Preserve).Add(graftOf.To(1, tag{})).Submit(tx)
		wt.Entities(t, graftOf.Children(tx, 2), 300)
		young.OnAdd(batch.Replace).Add(graftOf.To(2, tag{})).Submit(tx)
		wt.Entities(t, graftOf.Children(tx, 1))
		young.OnAdd(batch.Preserve).OnRemove(batch.Allow).Add(graftOf.To(1, tag{})).Unrelate(graftOf, 2).Submit(tx)
	})
	cycle := over(t, orchard, "age.value < 3").OnAdd(batch.Replace).Add(graftOf.To(300, tag{}))
	wt.Fails(t, submit(w, cycle), store.ErrCycle, `"graft_of"`)
	counts(t, w, 0, map[string]int{"graft_of": trees - 2, "graft_of(0, #1)": trees - 2})

	testkit.Must(t, submit(w, over(t, orchard, "age.value = 1").Despawn()))
	w.Verify(func(tx *store.Tx) {
		wt.Entities(t, query.New().Entities(tx), 2)
		wt.Equal(t, len(age.Removed(tx, 0)), trees-1)
	})
}

func TestAllOfItHappensOrNone(t *testing.T) {
	w, wet := plant(t), over(t, orchard, "water, !staked")
	w.Write(func(tx *store.Tx) {
		leansOn.Set(tx, 599, 600, tag{})
		for kind, b := range map[error]batch.Batch{
			store.ErrRestricted: wet.Despawn(),
			store.ErrUnique:     wet.Remove(water).Add(staked.Of(stake{1})),
		} {
			wt.Fails(t, tx.Try(func() error { b.Submit(tx); return nil }), kind)
		}
		wt.Entities(t, water.Removed(tx, 0))
		wt.Equal(t, over(t, orchard, "age.value > 598").Despawn().Submit(tx), 2) // no survivor leans on them
	})
	counts(t, w, 0, map[string]int{"water": 299, "staked": 0})
}

func TestInsideALoopItActsAtOnce(t *testing.T) {
	w := plant(t)
	w.Write(func(tx *store.Tx) {
		rows := query.New2(query.Mut(age), query.Read(water))
		want, met := rows.Entities(tx), []store.Entity(nil)
		for e, row := range rows.All(tx) {
			years, wet := row.Get()
			if *years = -*wet; e == 300 {
				wt.Equal(t, over(t, orchard, "age.value < 0, water").Remove(water).Submit(tx), 149)
				wt.Equal(t, over(t, orchard, "age.value > 500").Despawn().Submit(tx), 100)
				wt.Equal(t, tx.Alive(600), false)
			}
			met = append(met, e)
		}
		wt.Equal(t, met, want)
	})
	counts(t, w, 0, map[string]int{"age": 500, "age.value = -1": 250, "water": 101})
}
