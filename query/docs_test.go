package query_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const manual = "../docs/queries.md"

var errand = store.Define[struct{ Place store.Entity }](solar, "errand")

// documented is the manual's table of terms, which the test holds to these very lines.
var documented = query.Terms{
	query.Entity(0),
	query.With(weight, 0),
	query.Without(ringed, 0),
	query.Optional(weight, 0),
	query.Compare(weight, 0, "n", query.Less, 10),
	query.Added(weight, 0),
	query.Changed(weight, 0),
	query.Related(pulls, 0, 1),
	query.Unrelated(pulls, 0, 1),
	query.Related(pulls, 0, 1).Compare("n", query.GreaterOrEqual, 3),
	query.Related(pulls, 0, 1).Changed(),
	query.Related(circles, 0, 1).Down(),
	query.Related(circles, 0, 1).Up(),
	query.Related(faces, 0, 1).Once(),
	query.Path(circles, 0, 1),
	query.NoPath(circles, 0, 1),
	query.Related(pulls, 0, query.Any),
	query.Related(pulls, store.Entity(12), 0),
	query.Path(circles, 0, query.Named("sol")),
	query.AnyOf(query.With(ringed, 0), query.Without(weight, 0)),
	query.CompareTargets(0, query.NotEqual, 1),
	query.CompareTargets(0, query.Equal, store.Entity(12)),
	query.Compare(errand, 0, "place", query.Equal, query.Target(1)),
	query.OptionalEdge(pulls, 0, 1),
	query.Path(circles, 0, 1).OrSelf(),
	query.Path(circles, 0, 1).Nearest(weight),
	query.Exists(query.Related(pulls, 0, 1), query.With(ringed, 1)),
	query.NotExists(query.Related(pulls, 0, 1), query.With(ringed, 1)),
	query.Ascending(weight, 0, "n"),
	query.Related(pulls, 0, 1).Descending("n"),
	query.NewSpace(position).Near(0, 1, 5),
	query.NewSpace(position).NearPoint(0, Vec{10, 20}, 5),
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

func TestManualSpellsTermsRightly(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(query\\..+?)` \\|").FindAllStringSubmatch(readFile(t, manual), -1)
	var texts, code []string
	for _, row := range rows {
		texts, code = append(texts, strings.ReplaceAll(row[1], `\|`, "|")), append(code, row[2])
	}
	if got := strings.Join(texts, ", "); got != documented.String() {
		t.Errorf("the manual has\n%s\nbut its Go gives\n%v", got, documented)
	}
	lines := fmt.Sprintf("{\n\t%s,\n}", strings.Join(code, ",\n\t"))
	if !strings.Contains(readFile(t, "docs_test.go"), lines) {
		t.Errorf("the manual's Go is not what this test runs:\n%s", lines)
	}
}

func TestManualShowsTheSQL(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```sql\n-- (.*?)\n(.*?)\n```").FindAllStringSubmatch(readFile(t, manual), -1)
	if len(blocks) == 0 {
		t.Fatal("the manual shows no SQL")
	}
	testkit.Must(t, openWorld(t, "", solar).View(t.Context(), func(tx *store.Tx) error {
		for _, block := range blocks {
			built, _ := question{Query: block[1]}.build(t, tx)
			if sql := built.SQL(tx); sql != block[2] {
				t.Errorf("%s gives\n%s", block[1], sql)
			}
		}
		return nil
	}))
}
