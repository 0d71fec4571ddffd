package column

import (
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

func TestManyNewLeavesLieEndToEnd(t *testing.T) {
	const rows = 200 * MaxRows
	a := newWriter()
	tree := Empty(shapeOf[flatRow](t, schema.Component, MaxRows))
	other := Empty(shapeOf[flatRow](t, schema.Component, MaxRows)) // whose arrays would otherwise lie in between
	for e := Entity(1); e <= rows; e++ {
		other.Put(a, e)
		row, _ := tree.Put(a, e)
		raw.As[flatRow](row).N = int64(e)
	}
	for e := Entity(1); e <= rows; e++ {
		if n := raw.As[flatRow](tree.Row(a, e, 0)).N; n != int64(e) {
			t.Fatalf("entity %d has the value of %d", e, n)
		}
	}
	leaves := slices.Collect(tree.Leaves(a, AllIDs))
	inSlabs := 0
	for i, l := range leaves[1:] {
		if leaves[i].followedBy(l) {
			inSlabs++
		}
	}
	if inSlabs < len(leaves)*3/4 {
		t.Errorf("only %d of %d leaves follow on from the one before", inSlabs, len(leaves))
	}
}
