package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/internal/world"
)

func TestSortingByDepthKeepsTheOrderOfIDs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows [][]world.Entity
	for id := range world.Entity(500) {
		down := world.Entity(random.IntN(6))
		up := -world.Entity(random.IntN(6))
		rows = append(rows, []world.Entity{down, up, id})
	}
	r := islandRows{width: 3, cells: slices.Concat(rows...)}
	r.sortBy(1)
	r.sortBy(0)

	slices.SortStableFunc(rows, func(a, b []world.Entity) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	for i, want := range rows {
		if got := r.get(i); !slices.Equal(got, want) {
			t.Fatalf("row %d is %v, want %v", i, got, want)
		}
	}
}
