package engine

import (
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// The planner reads no rows, so these tests need no world. Their types have one field, which is indexed.
func component(target int) Condition {
	return Condition{Kind: KindComponent, From: target, def: &schema.Type{Fields: []schema.Field{{Index: true}}}}
}

func edge(from, to int) Condition {
	c := component(from)
	c.Kind = KindRelation
	c.To = to
	return c
}

func path(from, to int) Condition {
	c := edge(from, to)
	c.path = true
	return c
}

func not(c Condition) Condition {
	c.Negated = true
	return c
}

func compared(target int, op value.Op) Condition {
	c := component(target)
	c.Compared = true
	c.Test.Op = op
	return c
}

func planOf(pinned TargetSet, conds ...Condition) *Plan {
	p := &Plan{conds: conds, pinned: pinned}
	p.targets = p.fillIn(conds, 1).Last() + 1
	return p
}

func TestIslandsAreTheTargetsThatRelationsJoin(t *testing.T) {
	for name, test := range map[string]struct {
		plan *Plan
		want []TargetSet
	}{
		"a chain":               {planOf(0, edge(2, 1), path(0, 1)), []TargetSet{0b111}},
		"interleaved":           {planOf(0, edge(0, 2), component(1)), []TargetSet{0b101, 0b010}},
		"a negated edge":        {planOf(0, not(edge(0, 1))), []TargetSet{0b01, 0b10}},
		"cut by a pin":          {planOf(0b010, edge(0, 1), edge(1, 2)), []TargetSet{0b001, 0b100}},
		"a fixed end in common": {planOf(0, edge(0, Fixed), edge(1, Fixed)), []TargetSet{0b01, 0b10}},
	} {
		if got := test.plan.islands(); !slices.Equal(got, test.want) {
			t.Errorf("%s: the islands are %b, want %b", name, got, test.want)
		}
	}
}

func TestTheBestSeedIsTheNarrowestThatEveryRowMeets(t *testing.T) {
	const none = -1
	for name, test := range map[string]struct {
		plan *Plan
		want int // the seed's condition
	}{
		"an edge before an index": {planOf(0, compared(0, value.Eq), edge(0, Fixed)), 1},
		"= before a path":         {planOf(0, path(0, Fixed), compared(0, value.Eq)), 1},
		"a path before a range":   {planOf(0, compared(0, value.Lt), path(0, Fixed)), 1},
		"an edge from a pin":      {planOf(0b10, component(0), edge(1, 0)), 1},
		"!=":                      {planOf(0, compared(0, value.Ne)), none},
		"an edge to anything":     {planOf(0, edge(0, Any)), none},
		"a negated edge":          {planOf(0, not(edge(0, Fixed))), none},
		"an alternative":          {planOf(0, Condition{Kind: KindAnyOf, Terms: []Condition{edge(0, Fixed), component(0)}}), none},
	} {
		got := none
		if seed, ok := test.plan.seed(0b1); ok {
			got = seed.cond
		}
		if got != test.want {
			t.Errorf("%s: the seed is condition %d, want %d", name, got, test.want)
		}
	}
}

func TestAWayTakesTheFewestSteps(t *testing.T) {
	p := planOf(0, edge(0, 1), edge(1, 2), edge(2, 3), edge(4, 0), edge(4, 3))
	want := []route{{cond: 3, side: fromSide, target: 4}, {cond: 4, side: toSide, target: 3}}
	if got := p.way(0b1, 0b11111, 3); !slices.Equal(got, want) {
		t.Errorf("the way from 0 to 3 is %+v, want %+v", got, want)
	}
}
