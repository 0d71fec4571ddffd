package query_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	marker  struct{}
	counted struct {
		N int `ecs:"n,index"`
	}
	table = [][]store.Entity
	pins  = map[int]store.Entity
)

var (
	solar   = schema.New()
	weight  = store.Define[counted](solar, "weight")
	ringed  = store.Define[marker](solar, "ringed")
	_       = store.Define[marker](solar, "nothing")
	circles = relations.Define[marker](solar, "circles", schema.Tree)
	pulls   = relations.Define[counted](solar, "pulls")
	faces   = relations.Define[marker](solar, "faces", schema.Symmetric)
)

// askAll puts questions to both engines and to the shell, about a world of n entities that fill goes on to build.
func askAll(t *testing.T, s *schema.Schema, n int, fill func(*store.Tx), questions ...question) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "world.db")
	w := openWorld(t, path, s)
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		for range n {
			tx.Spawn()
		}
		fill(tx)
		return nil
	}))
	testkit.Must(t, w.View(t.Context(), func(tx *store.Tx) error {
		for _, q := range questions {
			q.ask(t, tx)
		}
		askShell(t, tx, path, questions...)
		return nil
	}))
}

// fillSolar makes 5 the sun, 2 and 4 its planets, and 1 a moon of 4. The comet 3 circles nothing.
func fillSolar(tx *store.Tx) {
	tx.SetName(5, "sol")
	for e, n := range map[store.Entity]int{1: 1, 2: 30, 4: 90, 5: 900} {
		weight.Set(tx, e, counted{n})
	}
	ringed.Set(tx, 4, marker{})
	for child, parent := range map[store.Entity]store.Entity{1: 4, 2: 5, 4: 5} {
		circles.Set(tx, child, parent, marker{})
	}
	pulls.Set(tx, 2, 3, counted{1})
	pulls.Set(tx, 3, 2, counted{2})
	pulls.Set(tx, 5, 3, counted{3})
	faces.Set(tx, 4, 1, marker{})
	faces.Set(tx, 3, 3, marker{})
}

func TestEachTermMatches(t *testing.T) {
	askAll(t, solar, 5, fillSolar, []question{
		{Query: "", Rows: table{{1}, {2}, {3}, {4}, {5}}},
		{Query: "", Pins: pins{0: 6}},
		{Query: "?ringed", Pins: pins{0: -1}},
		{Query: "weight, !ringed", Rows: table{{1}, {2}, {5}}},
		{Query: "weight.n > 29.5, weight.n != 90", Rows: table{{2}, {5}}},
		{Query: "ringed | !weight | circles(*, 0)", Rows: table{{3}, {4}, {5}}},
		{Query: "ringed, circles, weight", Rows: table{{4, 5}}},
		{Query: "circles down", Rows: table{{2, 5}, {4, 5}, {1, 4}}},
		{Query: "circles(1, 0) up", Rows: table{{4, 1}, {5, 2}, {5, 4}}},
		{Query: "circles(0, *) down", Rows: table{{2}, {4}, {1}}},
		{Query: "circles(1, 2) down, faces(0, #1) | pulls(0, #2)", Rows: table{
			{3, 2, 5}, {3, 4, 5}, {4, 2, 5}, {4, 4, 5}, {3, 1, 4}, {4, 1, 4},
		}},
		{Query: "!circles(0, *)", Rows: table{{3}, {5}}},
		{Query: "circles+(0, @sol)", Rows: table{{1}, {2}, {4}}},
		{Query: "circles(0, 2), circles(1, 2)", Pins: pins{0: 2}, Rows: table{{2, 2, 5}, {2, 4, 5}}},
		{Query: "pulls+", Rows: table{{2, 2}, {2, 3}, {3, 2}, {3, 3}, {5, 2}, {5, 3}}},
		{Query: "pulls.n >= 2, !pulls(1, 0)", Rows: table{{5, 3}}},
		{Query: "pulls(0, #99)"},
		{Query: "faces", Rows: table{{1, 4}, {3, 3}, {4, 1}}},
		{Query: "faces once", Rows: table{{1, 4}, {3, 3}}},
		{Query: "faces+(0, 0)", Rows: table{{1}, {3}, {4}}},
		{Query: "ringed(0), weight(1).n < 50, !circles+(1, 0)", Rows: table{{4, 2}}},
	}...)
}

func TestEnginesAgreeWithPeers(t *testing.T) {
	s := schema.New()
	integer, parent := store.Define[int64](s, "integer"), store.Define[struct{ ID store.Entity }](s, "parent")
	kinds := map[string]relations.Relation[marker]{
		"plain": relations.Define[marker](s, "plain"),
		"sym":   relations.Define[marker](s, "sym", schema.Symmetric),
		"tree":  relations.Define[marker](s, "tree", schema.Tree),
	}
	lines := sharedCases[struct {
		Entity     store.Entity
		Components struct {
			Integer *struct{ Value int64 }
			Parent  *struct{ ID store.Entity }
		}
		Relations map[string][]struct{ To store.Entity }
	}](t, "filter-world.jsonl")
	askAll(t, s, int(lines[len(lines)-1].Entity), func(tx *store.Tx) {
		for _, line := range lines {
			if c := line.Components.Integer; c != nil {
				integer.Set(tx, line.Entity, c.Value)
			}
			if c := line.Components.Parent; c != nil {
				parent.Set(tx, line.Entity, *c)
			}
			for name, edges := range line.Relations {
				for _, edge := range edges {
					kinds[name].Set(tx, line.Entity, edge.To, marker{})
				}
			}
		}
	}, sharedCases[question](t, "filter.jsonl")...)
}

// list repeats a format for each number below n, which it may use as $i, and the next as $j.
func list(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("$i", fmt.Sprint(i), "$j", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, separator)
}

// fillChain hangs each of n entities under the one before it.
func fillChain(n store.Entity) func(*store.Tx) {
	return func(tx *store.Tx) {
		for e := n; e > 0; e-- {
			if weight.Set(tx, e, counted{int(e)}); e > 1 {
				circles.Set(tx, e, e-1, marker{})
				faces.Set(tx, e, e-1, marker{})
			}
		}
	}
}

func TestQueriesAtTheLimits(t *testing.T) {
	falling := table{{16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}}
	askAll(t, solar, 16, fillChain(16), []question{
		{Query: list(15, "circles($i, $j) down", ","), Rows: falling},
		{Query: list(15, "faces($j, $i) once, faces($i, $j), circles+($i, $j)", ","), Rows: falling},
		{Query: list(15, strings.Repeat("weight($i).n > 0, ", 15)+"?ringed($j), circles($i, $j)", ","), Rows: falling},
		{Query: list(256, "changed weight.n != 1$i", ","), Rows: table{{1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}, {9}}},
		{Query: "ringed(1) |" + list(254, "weight(0).n = 16", "|") + ", circles", Rows: table{{16, 15}}},
		{Query: list(16, "weight($i).n = 16, faces($i, *)", ","), Rows: table{slices.Repeat([]store.Entity{16}, 16)}},
	}...)
}

// Each of these would run for hours if its cost followed the product of its targets.
func TestCostFollowsTheAnswer(t *testing.T) {
	const n = 20_000
	many := list(15, "Entity($i)", ",")
	ones := func(last store.Entity) []store.Entity { return append(slices.Repeat([]store.Entity{1}, 15), last) }
	askAll(t, solar, n, fillChain(n), []question{
		{Query: many + ", weight(15)", Rows: table{ones(1), ones(2)}, partial: true},
		{Query: many + ", weight(15).n = 7", Rows: table{ones(7)}, partial: true},
		{Query: many + ", nothing(15)"},
		{Query: many + ", weight(15), !weight(15)"},
		{Query: "circles(0, 1), circles(1, 2), weight(2).n = 7, weight(3), weight(4)",
			Rows: table{{9, 8, 7, 1, 1}}, partial: true},
		{Query: "circles(0, 3), weight(1), weight(2)", Rows: table{{2, 1, 1, 1}, {2, 1, 2, 1}}, partial: true},
		{Query: "faces(0, 3), faces(1, 3), faces(2, 3)", Pins: pins{3: n}, Rows: table{{n - 1, n - 1, n - 1, n}}},
		{Query: "circles up, circles(1, 2) down", Rows: table{{n, n - 1, n - 2}}, partial: true},
		{Query: "circles+(0, #1), circles(0, *) up", Rows: table{{n}, {n - 1}}, partial: true},
		{Query: "!circles+(0, #1)", Rows: table{{1}}},
		{Query: "circles+(0, 1), !circles(1, *)", Rows: table{{2, 1}, {3, 1}}, partial: true},
		{Query: "circles+(0, 1), !circles(1, *), !circles(*, 0)", Rows: table{{n, 1}}},
		{Query: "circles+(0, 1), weight(1).n = 19999", Rows: table{{n, n - 1}}},
	}...)
}

func TestTheCacheEngineSkipsWorkThatCannotChangeTheAnswer(t *testing.T) {
	const n = 40_000
	w := openWorld(t, "", solar)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // any of these would take longer by pairs
	defer cancel()
	testkit.Must(t, w.Update(ctx, func(tx *store.Tx) error {
		for range n {
			tx.Spawn()
		}
		fillChain(n)(tx)
		for text, want := range map[string][]int{ // how many entities each target has
			"weight(0), weight(1), circles(2, 3)":               {n, n, n - 1, n - 1},
			"circles+(0, 1), weight(1).n < 3":                   {n - 1, 2},
			"weight(0), weight(1).n = 100, !circles+(0, 1)":     {100, 1},
			"circles+(1, 0), weight(1).n > 39998":               {n - 1, 2},
			"weight(0), weight(1), weight(2), !circles(0, 2)":   {n},
			"faces+(0, 1), weight(1).n = 5, circles(2, 3) down": {n, 1, n - 1},
		} {
			q, _ := question{Query: text}.build(t, tx)
			for target, count := range want {
				if got := len(q.EntitiesAt(tx, target)); got != count {
					t.Errorf("%s: target %d has %d entities, want %d", text, target, got, count)
				}
			}
		}
		return nil
	}))
}

func TestAFruitlessSearchEndsWithItsContext(t *testing.T) {
	w := openWorld(t, "", solar)
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		for range 1000 {
			tx.Spawn()
		}
		return nil
	}))
	terms, err := query.Parse(solar, list(8, "Entity($i)", ",")+", ringed(0) | ringed(7)")
	testkit.Must(t, err)
	for name, engine := range engines {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		err := w.View(ctx, func(tx *store.Tx) error { query.New(terms...).Using(engine).Count(tx); return nil })
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s engine: %v", name, err)
		}
	}
}

func TestTermsAreCheckedAgainstTheWorld(t *testing.T) {
	other := schema.New()
	store.Define[struct{ N, M string }](other, "weight")
	relations.Define[marker](other, "pulls", schema.Tree)
	relations.Define[marker](other, "ringed")
	store.Define[marker](other, "absent")
	w := openWorld(t, "", solar)
	for text, want := range map[string]string{
		`weight.n = "1"`:     "use a number",
		`weight.m = "1"`:     `no field "m"`,
		"pulls down":         "is not a tree",
		"ringed":             "not a relation",
		"absent":             "unknown type",
		"pulls(0, @nowhere)": `no entity is named "nowhere"`,
	} {
		terms, err := query.Parse(other, text)
		testkit.Must(t, err)
		err = w.View(t.Context(), func(tx *store.Tx) error { query.New(terms...).Count(tx); return nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestALoopKeepsItsRowsWhileItsIndexChanges(t *testing.T) {
	light := query.New(query.Compare(weight, 0, "n", query.LessOrEqual, 3), query.Related(faces, 0, 1))
	for name, engine := range engines {
		w := openWorld(t, filepath.Join(t.TempDir(), "world.db"), solar)
		testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
			for range 5 {
				tx.Spawn()
			}
			fillChain(5)(tx)
			var seen []int
			for e := range light.Using(engine).All(tx) {
				weight.Set(tx, e+1, counted{50})
				seen = append(seen, int(e), light.Using(query.SQL).Count(tx))
			}
			if want := []int{1, 3, 2, 1, 2, 1, 3, 1, 3, 1}; !slices.Equal(seen, want) {
				t.Errorf("%s engine: got %v, want %v", name, seen, want)
			}
			return nil
		}))
	}
}

func TestSQLUsesTheIndex(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	testkit.Must(t, openWorld(t, path, solar).View(t.Context(), func(tx *store.Tx) error {
		for _, text := range []string{"ringed, weight.n < 3", "weight, circles, weight.n = 3", "pulls.n >= 3"} {
			built, _ := question{Query: text}.build(t, tx)
			if plan := testkit.Shell(t, path, "EXPLAIN QUERY PLAN "+built.SQL(tx)); strings.Contains(plan, "SCAN") {
				t.Errorf("%s scans:\n%s", text, plan)
			}
		}
		return nil
	}))
}

func TestACycleInADamagedTreeEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.db")
	w := openWorld(t, path, solar)
	testkit.Shell(t, path, `INSERT INTO entities (id) VALUES (1), (2), (3), (4), (4503599627370496);
.dbconfig enable_trigger off
INSERT INTO circles (source, target) VALUES (1, 2), (2, 1), (3, 1), (4, 4503599627370496);`)
	testkit.Must(t, w.Close())
	testkit.Must(t, openWorld(t, path, solar).View(t.Context(), func(tx *store.Tx) error {
		question{Query: "circles+(0, #2)", Rows: table{{1}, {2}, {3}}}.ask(t, tx)
		for name, engine := range engines {
			if got := query.New(query.Related(circles, 0, 1).Down()).Using(engine).Entities(tx); !slices.Contains(got, 4) {
				t.Errorf("%s engine lost the sound edge: %v", name, got)
			}
		}
		return nil
	}))
}
