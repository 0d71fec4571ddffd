package query_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/batch"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func TestTermsBeyondOneRowMatch(t *testing.T) {
	askAll(t, solar, 5, fillSolar, []question{
		{Query: "circles(0, 2), circles(1, 2), 0 < 1", Rows: table{{2, 4, 5}}},
		{Query: "weight, 0 = #2 | 0 = @sol", Rows: table{{2}, {5}}},
		{Query: "0 = #99"},
		{Query: "?circles(0, 1), ?circles(1, 2)", Rows: table{{1, 4, 5}, {2, 5, 0}, {3, 0, 0}, {4, 5, 0}, {5, 0, 0}}},
		{Query: "?circles(1, 0)", Pins: pins{0: 3}, Rows: table{{3, 0}}},
		{Query: "?circles(0, 1), ?circles(1, 2)", Pins: pins{2: 5}, Rows: table{{1, 4, 5}}},
		{Query: "ringed(0), ?faces(0, 1), weight(1).n < 50", Rows: table{{4, 1}, {4, 2}}},
		{Query: "circles*(0, #4)", Rows: table{{1}, {4}}},
		{Query: "circles*(0, #99)"},
		{Query: "circles+ nearest ringed", Rows: table{{1, 4}}},
		{Query: "circles* nearest weight up", Rows: table{{1, 1}, {2, 2}, {4, 4}, {5, 5}}},
		{Query: "circles+ nearest weight down", Rows: table{{2, 5}, {4, 5}, {1, 4}}},
		{Query: "!circles*(0, *) nearest ringed", Rows: table{{2}, {3}, {5}}},
		{Query: "(circles(1, 0))", Rows: table{{4}, {5}}},
		{Query: "weight, !(circles(1, 0), !ringed(1))", Rows: table{{1}, {2}}},
		{Query: "ringed, (nothing(1))"},
		{Query: "ringed, !(nothing(1)), (weight(1), ringed(2))", Rows: table{{4}}},
		{Query: "(pulls(0, 1), (weight(1))) | (faces(0, 1), 0 < 1)", Rows: table{{1}, {3}}},
		{Query: "weight.n desc", Rows: table{{5}, {4}, {2}, {1}}},
		{Query: "circles down, weight(0).n desc", Rows: table{{4, 5}, {2, 5}, {1, 4}}},
		{Query: "pulls.n desc", Rows: table{{5, 3}, {3, 2}, {2, 3}}},
	}...)
}

func TestGroupsNestToTheLimit(t *testing.T) {
	// Each group asks for a parent of the one before, which only a chain of 15 edges has.
	var text strings.Builder
	for i := range 15 {
		fmt.Fprintf(&text, "nothing(0) | (circles(%d, %d), ", i, i+1)
	}
	text.WriteString("!(circles*(15, *) nearest nothing)" + strings.Repeat(")", 15))
	askAll(t, solar, 17, fillChain(17), question{Query: text.String(), Rows: table{{16}, {17}}})
}

func TestGroupsWithNothingInCommonAreNotMultiplied(t *testing.T) {
	askAll(t, solar, 300, func(*store.Tx) {},
		question{Query: "(" + list(14, "Entity($j)", ", ") + ", nothing(15))"})
}

func TestNearestOnALongChain(t *testing.T) {
	const n = 400
	var want table
	for e := store.Entity(n); e >= 3; e-- {
		want = append(want, []store.Entity{e, 2})
	}
	askAll(t, solar, n, func(tx *store.Tx) {
		for e := store.Entity(2); e <= n; e++ {
			circles.Set(tx, e, e-1, marker{})
		}
		ringed.Set(tx, 2, marker{})
	}, question{Query: "circles+ nearest ringed up", Rows: want})
}

func TestKeptRowsFollowWhatNearestStopsAt(t *testing.T) {
	w := worldtest.Open(t, solar)
	q := query.New(query.Path(circles, 0, 1).Nearest(ringed).Down(), query.OptionalEdge(pulls, 1, 2))
	w.Write(func(tx *store.Tx) {
		for range 5 {
			tx.Spawn()
		}
		fillSolar(tx)
		worldtest.Entities(t, q.Entities(tx), 1)
		ringed.Set(tx, 5, marker{})
		worldtest.Entities(t, q.Entities(tx), 2, 4, 1)
		worldtest.Entities(t, q.EntitiesAt(tx, 2), 3)
		pulls.Set(tx, 4, 1, counted{})
		worldtest.Entities(t, q.EntitiesAt(tx, 2), 3, 1)
	})
}

func openSolar(t *testing.T, options ...store.Option) *worldtest.World {
	w := worldtest.Open(t, solar, options...)
	w.Write(func(tx *store.Tx) {
		for range 5 {
			tx.Spawn()
		}
		fillSolar(tx)
	})
	return w
}

func TestAnAbsentTargetHasNothing(t *testing.T) {
	w := openSolar(t)
	q := query.New3(query.Mut(weight), query.Opt(pulls), query.Opt(weight))
	w.Write(func(tx *store.Tx) {
		var got []string
		for e, row := range q.All(tx) {
			own, pull, other := row.Get()
			own.N++
			got = append(got, fmt.Sprint(int(e), int(row.Entity(1)), pull, other))
			row.Set(1, store.Record{"n": 7})
		}
		worldtest.Equal(t, got, []string{"1 0 <nil> <nil>", "2 3 &{1} <nil>", "4 0 <nil> <nil>", "5 3 &{3} <nil>"})
		worldtest.Equal(t, worldtest.Value(pulls.Get(tx, 5, 3)), counted{7})
		worldtest.Equal(t, batch.For(q).Target(1).Despawn().Submit(tx), 1)
	})
	local := query.New(query.Exists(query.Related(pulls, 0, 1)))
	worldtest.Fails(t, w.Attempt(func(tx *store.Tx) { batch.For(local).Target(1).Despawn().Submit(tx) }),
		batch.ErrInvalid, "no target 1")
}

func TestOneEntityInTwoMutArgumentsSuggestsACure(t *testing.T) {
	for _, options := range [][]store.Option{nil, {store.Checked()}} {
		w := openSolar(t, options...)
		swap := func(q query.Query2[counted, counted]) error {
			return w.Attempt(func(tx *store.Tx) {
				for _, row := range q.All(tx) {
					a, b := row.Get()
					a.N++
					b.N--
				}
			})
		}
		pairs := query.New2(query.Mut(weight), query.Mut(weight).At(1))
		worldtest.Fails(t, swap(pairs), store.ErrConflict, "entity 1 fills two Mut arguments", "0 != 1")
		worldtest.Fails(t, swap(pairs.Where(query.CompareTargets(0, query.LessOrEqual, 1)).Pin(1, 4)), store.ErrConflict, "0 != 1")
		testkit.Must(t, swap(pairs.Where(query.CompareTargets(0, query.NotEqual, 1))))
	}
}

func TestAnOptionalEdgeCannotSetTheOrder(t *testing.T) {
	err := query.New1(query.Opt(circles)).Where(query.Related(circles, 0, 1).Down()).Err()
	if err == nil || !strings.Contains(err.Error(), "cannot be Opt") {
		t.Errorf("got %v", err)
	}
}

func TestInKeepsTheListsOrderAndFixesItsRows(t *testing.T) {
	w := openSolar(t)
	w.Write(func(tx *store.Tx) {
		list := []store.Entity{5, 3, 1, 99, 5, 4}
		var got []int
		for _, row := range query.New1(query.Mut(weight)).Where(query.Without(ringed, 0)).In(tx, list) {
			row.Get().N++
			got = append(got, row.Get().N)
			ringed.Set(tx, 1, marker{})
			clear(list)
		}
		worldtest.Equal(t, got, []int{901, 2, 902})
	})
}

func TestMatchesSeesEveryWrite(t *testing.T) {
	w := openSolar(t)
	heavy := query.New(query.Compare(weight, 0, "n", query.Greater, 50), query.NoPath(circles, 0, store.Entity(3)))
	w.Write(func(tx *store.Tx) {
		for e, row := range query.New1(query.Mut(weight)).All(tx) {
			row.Get().N = 100 - row.Get().N
			worldtest.Equal(t, heavy.Matches(tx, 1), e > 1)
		}
		worldtest.Equal(t, tx.Try(func() error {
			circles.Set(tx, 5, 3, marker{})
			worldtest.Equal(t, heavy.Matches(tx, 1), false)
			return worldtest.ErrUndo
		}), worldtest.ErrUndo)
		worldtest.Equal(t, heavy.Matches(tx, 1), true)
		tx.Despawn(1)
		worldtest.Equal(t, heavy.Matches(tx, 1), false)
	})
	worldtest.Fails(t, w.Attempt(func(tx *store.Tx) {
		query.New(query.Related(pulls, 0, query.Named("nobody"))).Matches(tx, 2)
	}), store.ErrNoEntity, "nobody")
}

// With this many rows, an order by an indexed field is cut into bands.
func TestSortingThroughAnIndex(t *testing.T) {
	type score struct {
		Few    int8     `ecs:",index"`
		Big    uint64   `ecs:",index"`
		Maybe  *float64 `ecs:",index"`
		Single float32  `ecs:",index"`
		Word   string   `ecs:",index"`
	}
	s := schema.New()
	scores := store.Define[score](s, "score")
	r := rand.New(rand.NewPCG(3, 4))
	random := func() score {
		x := []float64{math.NaN(), math.Inf(1), r.NormFloat64(), r.NormFloat64()}[r.IntN(4)]
		return score{int8(r.IntN(3)), r.Uint64(), []*float64{nil, &x, &x}[r.IntN(3)], float32(x), fmt.Sprint("the word ", r.IntN(500))}
	}
	number := func(x *float64) float64 { return *cmp.Or(x, new(math.NaN())) } // which cmp.Compare puts first
	orders := map[string]func(a, b score) int{
		"few":    func(a, b score) int { return cmp.Compare(a.Few, b.Few) },
		"big":    func(a, b score) int { return cmp.Compare(a.Big, b.Big) },
		"maybe":  func(a, b score) int { return cmp.Compare(number(a.Maybe), number(b.Maybe)) },
		"single": func(a, b score) int { return cmp.Compare(a.Single, b.Single) },
		"word":   func(a, b score) int { return cmp.Compare(a.Word, b.Word) },
	}
	check := func(tx *store.Tx, write bool) {
		for field, compare := range orders {
			for direction, term := range map[int]query.Term{1: query.Ascending(scores, 0, field), -1: query.Descending(scores, 0, field)} {
				want := query.New(query.With(scores, 0)).Entities(tx)
				slices.SortStableFunc(want, func(a, b store.Entity) int {
					return direction * compare(worldtest.Value(scores.Get(tx, a)), worldtest.Value(scores.Get(tx, b)))
				})
				var got []store.Entity
				for e := range query.New(term).All(tx) {
					if got = append(got, e); write && len(got) == 3 {
						scores.Set(tx, want[len(want)/2], random())
						tx.SQL() // which writes to the file's index
					}
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%v gives %d rows, in another order than the %d wanted: %v", term, len(got), len(want), tx.Err())
				}
			}
		}
	}
	for _, options := range [][]store.Option{nil, {store.WriteBehind(time.Hour)}} {
		w := worldtest.Open(t, s, options...)
		for range 2 {
			w.Write(func(tx *store.Tx) {
				for range 400 {
					tx.Spawn(scores.Of(random()))
				}
				check(tx, false)
			})
			w.Verify(func(tx *store.Tx) { check(tx, false) })
		}
		w.Write(func(tx *store.Tx) { check(tx, true) })
	}
}
