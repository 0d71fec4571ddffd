package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// An islandRows holds the rows of one island for a join, sorted. It takes them from the search only when needed.
// A row is its keys, and then its targets. A key is a depth or the rank of a field's value, negated for up and desc so
// that it always ascends.
type islandRows struct {
	search    *search
	orders    []*Condition    // one for each key
	values    [][]value.Value // for each key that is a field, the value of each row until they are ranked
	width     int             // the cells in a row
	last      int             // the index of its last column in the join, or -1
	cells     []world.Entity  // the rows, end to end
	forgotten int             // how many rows have been dropped from the start of cells
}

func (r *islandRows) get(i int) []world.Entity { return r.cells[(i-r.forgotten)*r.width:][:r.width] }

// has reports whether there is a row i, searching on if need be.
func (r *islandRows) has(i int) bool {
	found := func() bool { return (i-r.forgotten)*r.width < len(r.cells) }
	if found() {
		return true
	}
	if !r.pull() {
		return false
	}
	if len(r.orders) > 0 { // any row may be the first, so all are needed
		for more := true; more; {
			more = r.pull()
		}
		for column := range r.orders {
			r.finishKeys(column)
		}
		r.values = nil
		for column := range slices.Backward(r.orders) {
			r.sortBy(column)
		}
	}
	return found()
}

// pull appends the search's next row, and reports whether there was one.
func (r *islandRows) pull() bool {
	s := r.search
	if !s.next() {
		return false
	}
	for column, c := range r.orders {
		depth := 0
		if c.Traversal.ByDepth() {
			depth = s.depth(c, s.row[c.depthTarget()])
		} else {
			r.values[column] = append(r.values[column], c.fieldValue(&s.row))
		}
		r.cells = append(r.cells, world.Entity(depth))
	}
	for i := range s.levels {
		r.cells = append(r.cells, s.row[s.levels[i].target])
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
func (r *islandRows) finishKeys(column int) {
	for i, rank := range ranks(r.values[column]) {
		r.cells[i*r.width+column] = world.Entity(rank)
	}
	for i := column; r.orders[column].Traversal.falls() && i < len(r.cells); i += r.width {
		r.cells[i] = -r.cells[i]
	}
}

// sortBy is a stable counting sort on one key. The search gives the rows in the order of their targets already.
func (r *islandRows) sortBy(column int) {
	least, most := r.cells[column], r.cells[column]
	for row := range slices.Chunk(r.cells, r.width) {
		least, most = min(least, row[column]), max(most, row[column])
	}
	starts := make([]int, most-least+2)
	for row := range slices.Chunk(r.cells, r.width) {
		starts[row[column]-least+1] += r.width
	}
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	sorted := make([]world.Entity, len(r.cells))
	for row := range slices.Chunk(r.cells, r.width) {
		start := &starts[row[column]-least]
		*start += copy(sorted[*start:], row)
	}
	r.cells = sorted
}

// skip moves *at to the next row that differs in a column, unless one that differs in an earlier column comes first.
func (r *islandRows) skip(at *int, column int) bool {
	for i := *at + 1; r.has(i); i++ {
		was, row := r.get(*at), r.get(i)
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
func (r *islandRows) forget(i int) {
	r.cells = r.cells[(i-r.forgotten)*r.width:]
	r.forgotten = i
}
