package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// play runs the program once for each number of steps, on one file. It returns what the last run printed, and what the
// file then has.
func play(t *testing.T, seed uint64, runs ...int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "wealth.db")
	var out strings.Builder
	for _, steps := range runs {
		out.Reset()
		testkit.Must(t, run(t.Context(), path, seed, steps, &out))
	}
	if total := testkit.Shell(t, path, "SELECT sum(coins) FROM purse"); total != "4000" {
		t.Errorf("the agents have %s coins in all", total)
	}
	return out.String() + testkit.Shell(t, path, "SELECT entity, coins FROM purse; SELECT name FROM ecs_snapshots")
}

func TestTheSeedAloneDecidesARun(t *testing.T) {
	whole := play(t, 1, 120)
	if resumed := play(t, 1, 7, 93, 20); resumed != whole {
		t.Errorf("a run that stopped twice gave\n%s\nand one that did not\n%s", resumed, whole)
	}
	if play(t, 2, 120) == whole {
		t.Error("another seed gave the same run")
	}
}
