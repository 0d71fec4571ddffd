package query_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
)

type resolveCase struct {
	Base, Other, Result string
	After               string `json:"other_after"`
}

func (c resolveCase) run(t *testing.T) {
	t.Helper()
	base, err := query.ParseOpen(grammar, c.Base)
	testkit.Must(t, err)
	other, err := query.ParseOpen(grammar, c.Other)
	testkit.Must(t, err)
	before := base.String()
	if got := query.Resolve(base, other); got.String() != c.Result || other.String() != c.After || base.String() != before {
		t.Errorf("%+v: got %q, with other %q and base %q", c, got, other, base)
	}
}

func TestResolve(t *testing.T) {
	for _, c := range []resolveCase{
		{"", "mass, likes, mass", "mass(0), likes(0, 1), mass(1)", "mass(0), likes(0, 1), mass(1)"},
		{"mass(2)", "position, mass, a", "position(0), mass(2), a(2)", "position(0), mass(2), a(2)"},
		{"child_of(1, 0) down", "child_of, mass", "child_of(1, 0) down, mass(0)", "child_of(1, 0) down, mass(0)"},
		{"mass(1), ?a(1)", "?mass, a", "?mass(1), a(1)", "?mass(1), a(1)"},
		{"mass, position", "position, mass", "position(0), mass(0), position(0)", "position(0), mass(0)"},
		{"likes(4, _), Entity", "Entity", "likes(4, 5), Entity(5)", "Entity(5)"},
		// Terms that only filter take up nothing.
		{"health(1).hp < 1", "health", "health(1).hp < 1, health(1)", "health(1)"},
		{"changed mass, !mass, mass | a", "mass", "changed mass(0), !mass(0), mass(0) | a(0), mass(0)", "mass(0)"},
		{"likes(_, *), likes+", "likes", "likes(0, *), likes+(0, 1), likes(1, 2)", "likes(1, 2)"},
		// A target that is already set stays.
		{"mass(0)", "mass(1), mass", "mass(1), mass(0)", "mass(1), mass(0)"},
		{"?mass", "mass(1)", "mass(1)", "mass(1)"},
	} {
		c.run(t)
	}
}

func TestResolveAgreesWithPeers(t *testing.T) {
	for _, c := range sharedCases[resolveCase](t, "resolve.jsonl") {
		c.run(t)
	}
}

// sharedCases reads third-party cases, one on each line.
func sharedCases[T any](t *testing.T, name string) []T {
	t.Helper()
	text, err := os.ReadFile(testkit.Shared(t, "cases/"+name))
	testkit.Must(t, err)
	var cases []T
	for line := range strings.Lines(string(text)) {
		var c T
		testkit.Must(t, json.Unmarshal([]byte(line), &c))
		cases = append(cases, c)
	}
	return cases
}
