package inspector

import (
	"cmp"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A sortOrder is what a click on a column's heading asks for.
//
// For most fields, a term that is added to the query does the sorting, and can use an index. No term sorts by an id or
// by an optional value, so for those the inspector reads every row.
type sortOrder struct {
	heading    string
	descending bool
}

// column returns the index of the column to sort by, or -1.
func (o sortOrder) column(rows *render.Rows) int {
	return slices.IndexFunc(rows.Columns(), func(c render.Column) bool { return c.Heading == o.heading })
}

func (o sortOrder) needsScan(rows *render.Rows) bool {
	return o.column(rows) >= 0 && !rows.Sortable(o.heading)
}

// A sortKey is a row's value in the column to sort by, and its position in the query's own order, which breaks ties.
type sortKey struct {
	value    value.Value
	position int64
}

func (o sortOrder) compare(a, b sortKey) int {
	byValue := value.Compare(a.value, b.value)
	if o.descending {
		byValue = -byValue
	}
	return cmp.Or(byValue, cmp.Compare(a.position, b.position))
}

// scan reads every row, and returns the positions of those that come after the first skip once they are sorted. It
// returns at most limit. Rows that sort after those are dropped as it goes, so an early page needs little memory.
func (o sortOrder) scan(rows *render.Rows, skip, limit int64) ([]int64, error) {
	var keys []sortKey
	keepFirst := func() {
		slices.SortFunc(keys, o.compare)
		keys = keys[:min(int64(len(keys)), skip+limit)]
	}
	column := o.column(rows)
	var cells []value.Value
	position := int64(0)
	for r := range rows.All() {
		if position == maxCount {
			return nil, badRequestf("there are too many rows to sort by %s; narrow the query", o.heading)
		}
		cells = r.AppendCells(cells[:0])
		keys = append(keys, sortKey{cells[column], position})
		if int64(len(keys)) == 2*(skip+limit) {
			keepFirst()
		}
		position++
	}
	keepFirst()

	var positions []int64
	for _, key := range keys[min(skip, int64(len(keys))):] {
		positions = append(positions, key.position)
	}
	return positions, nil
}

// positionsFrom returns n positions in a row, for a query that is in the right order already.
func positionsFrom(first, n int64) (positions []int64) {
	for i := range n {
		positions = append(positions, first+i)
	}
	return positions
}
