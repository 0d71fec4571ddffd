package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

// A factor is the rows of one group, sorted. Each is its depths, negated for up, and then its targets.
type factor struct {
	search      *search
	orders      []*Condition
	width, last int
	cells       []world.Entity
	forgotten   int // rows
}

func (f *factor) get(i int) []world.Entity { return f.cells[(i-f.forgotten)*f.width:][:f.width] }

// has reports whether there is a row i, searching on if need be.
func (f *factor) has(i int) bool {
	found := func() bool { return (i-f.forgotten)*f.width < len(f.cells) }
	switch {
	case found() || !f.pull():
	case len(f.orders) > 0:
		for more := true; more; {
			more = f.pull()
		}
		for column := range slices.Backward(f.orders) {
			f.sortBy(column)
		}
	}
	return found()
}

func (f *factor) pull() bool {
	s := f.search
	if !s.next() {
		return false
	}
	for _, c := range f.orders {
		depth := world.Entity(s.depth(c, s.row[c.ranked()]))
		if c.Traversal == Up {
			depth = -depth
		}
		f.cells = append(f.cells, depth)
	}
	for i := range s.levels {
		f.cells = append(f.cells, s.row[s.levels[i].target])
	}
	return true
}

// sortBy is a stable counting sort on one depth. The search gives the rows in the order of their targets already.
func (f *factor) sortBy(column int) {
	least, most := f.cells[column], f.cells[column]
	for row := range slices.Chunk(f.cells, f.width) {
		least, most = min(least, row[column]), max(most, row[column])
	}
	starts := make([]int, most-least+2)
	for row := range slices.Chunk(f.cells, f.width) {
		starts[row[column]-least+1] += f.width
	}
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	sorted := make([]world.Entity, len(f.cells))
	for row := range slices.Chunk(f.cells, f.width) {
		start := &starts[row[column]-least]
		*start += copy(sorted[*start:], row)
	}
	f.cells = sorted
}

// skip moves *at to the next row that differs in a column, unless one that differs in an earlier column comes first.
func (f *factor) skip(at *int, column int) bool {
	for i := *at + 1; f.has(i); i++ {
		was, row := f.get(*at), f.get(i)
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
func (f *factor) forget(i int) {
	f.cells, f.forgotten = f.cells[(i-f.forgotten)*f.width:], i
}
