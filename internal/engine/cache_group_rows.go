package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A groupRows holds the rows of one group for a join, sorted. It takes them from the search only as they are asked for.
// A row is its keys, and then its targets. A key is a depth or the rank of a field's value, negated for up and desc so
// that it always ascends.
type groupRows struct {
	search    *search
	orders    []*Condition    // one for each key
	values    [][]value.Value // for each key that is a field, the value of each row until they are ranked
	width     int             // the cells in a row
	last      int             // the index of its last column in the join, or -1
	cells     []world.Entity  // the rows, end to end
	forgotten int             // how many rows have been dropped from the start of cells
}

func (g *groupRows) get(i int) []world.Entity { return g.cells[(i-g.forgotten)*g.width:][:g.width] }

// has reports whether there is a row i, searching on if need be.
func (g *groupRows) has(i int) bool {
	found := func() bool { return (i-g.forgotten)*g.width < len(g.cells) }
	if found() {
		return true
	}
	if !g.pull() {
		return false
	}
	if len(g.orders) > 0 { // any row may be the first, so all are needed
		for more := true; more; {
			more = g.pull()
		}
		for column := range g.orders {
			g.finishKeys(column)
		}
		g.values = nil
		for column := range slices.Backward(g.orders) {
			g.sortBy(column)
		}
	}
	return found()
}

// pull appends the search's next row, and reports whether there was one.
func (g *groupRows) pull() bool {
	s := g.search
	if !s.next() {
		return false
	}
	for column, c := range g.orders {
		depth := 0
		if c.Traversal.ByDepth() {
			depth = s.depth(c, s.row[c.depthTarget()])
		} else {
			g.values[column] = append(g.values[column], c.fieldValue(&s.row))
		}
		g.cells = append(g.cells, world.Entity(depth))
	}
	for i := range s.levels {
		g.cells = append(g.cells, s.row[s.levels[i].target])
	}
	return true
}

// fieldValue returns the field that a condition sorts by, in a row that meets it.
func (c *Condition) fieldValue(row *tuple) value.Value {
	k := world.Key{From: c.entity(fromSide, row)}
	if c.Kind == KindRelation {
		k.To = c.entity(toSide, row)
	}
	stored := c.columns[fromSide].Value(c.Table, k)
	if stored.IsNil() { // it is damaged, and the transaction has failed
		return value.Null
	}
	return c.Table.Layout.Get(stored, c.Field)
}

// finishKeys fills in the ranks of one key, if it is a field, and makes it ascend.
func (g *groupRows) finishKeys(column int) {
	for i, rank := range ranks(g.values[column]) {
		g.cells[i*g.width+column] = world.Entity(rank)
	}
	for i := column; g.orders[column].Traversal.falls() && i < len(g.cells); i += g.width {
		g.cells[i] = -g.cells[i]
	}
}

// sortBy is a stable counting sort on one key. The search gives the rows in the order of their targets already.
func (g *groupRows) sortBy(column int) {
	least, most := g.cells[column], g.cells[column]
	for row := range slices.Chunk(g.cells, g.width) {
		least, most = min(least, row[column]), max(most, row[column])
	}
	starts := make([]int, most-least+2)
	for row := range slices.Chunk(g.cells, g.width) {
		starts[row[column]-least+1] += g.width
	}
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	sorted := make([]world.Entity, len(g.cells))
	for row := range slices.Chunk(g.cells, g.width) {
		start := &starts[row[column]-least]
		*start += copy(sorted[*start:], row)
	}
	g.cells = sorted
}

// skip moves *at to the next row that differs in a column, unless one that differs in an earlier column comes first.
func (g *groupRows) skip(at *int, column int) bool {
	for i := *at + 1; g.has(i); i++ {
		was, row := g.get(*at), g.get(i)
		if !slices.Equal(was[:column], row[:column]) {
			break
		}
		if was[column] != row[column] {
			*at = i
			return true
		}
	}
	return false
}

// forget lets go of the rows before i, which the outermost column never comes back to.
func (g *groupRows) forget(i int) {
	g.cells = g.cells[(i-g.forgotten)*g.width:]
	g.forgotten = i
}
