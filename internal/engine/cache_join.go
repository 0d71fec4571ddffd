package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

// A join gives the rows of any plan, in order, without making them all first.
//
// Each island of targets is searched alone, once, and its rows are kept as they come, in an islandRows. The answer is the
// product of the islands. Nested loops over the islands would give it in the wrong order, since their targets may
// interleave: with the islands {0, 2} and {1}, target 1 must change more slowly than 2 and faster than 0.
//
// So the join nests its loops by column instead, like the wheels of an odometer. The columns are the keys of the
// order: first those of the ordering terms, then the targets by number. Each column runs through the distinct values
// that its island has there, among the rows that agree with the island's earlier columns. An island's rows are sorted by
// its columns, so those rows lie together and their values ascend. That makes the whole come out sorted, each row once.
//
// A condition that spans islands, such as !likes(0, 1), is checked at the column of its last target. If it fails, all
// the rows that begin that way are skipped together.
type join struct {
	*Plan
	row     tuple
	only    *search     // the one island, if its rows are the answer as they come
	sorted  *islandRows // the one island, if they are the answer once they are sorted
	taken   int         // of sorted
	columns []joinColumn
	ignored int // how many of the last columns need not move on after a row
	started bool
	done    bool
}

// A joinColumn is one column of an island's rows, and the value that the join has reached in it.
type joinColumn struct {
	*islandRows
	index     int          // within a row of the island
	above     int          // the joinColumn before it of the same island, or -1
	target    int          // or -1 for the key of an order
	checks    []*Condition // the conditions across islands that it is the last target of
	at        int          // the first row of the island that has the present value
	firstOnly bool         // its first value will do
}

func (p *Plan) join() *join {
	j := &join{Plan: p, row: p.pins}
	if !p.pinsHold() {
		j.done = true
		return j
	}
	islands := p.withOptionalTargets(p.islands())
	orders := p.orders()
	if len(islands) == 1 && len(orders) == 0 {
		j.only = p.search(islands[0])
		return j
	}
	var rowsOf [MaxTargets]*islandRows // the island of each target
	for _, island := range islands {
		rows := &islandRows{search: p.search(island), last: -1}
		for target := range p.targets {
			if island.Has(target) {
				rowsOf[target] = rows
			}
		}
	}
	for _, c := range orders {
		rows := rowsOf[p.keyTarget(c)]
		rows.orders = append(rows.orders, c)
		rows.values = append(rows.values, nil)
		j.add(rows, -1)
	}
	for target := range p.targets {
		if !p.pinned.Has(target) {
			j.add(rowsOf[target], target)
		}
	}
	j.done = slices.ContainsFunc(j.columns, func(c joinColumn) bool { return !c.has(0) })
	if len(islands) == 1 {
		j.sorted = j.columns[0].islandRows
	}
	return j
}

// withOptionalTargets adds each optional target to the island that its edge leads from. From a pin, it starts an island.
func (p *Plan) withOptionalTargets(islands []TargetSet) []TargetSet {
	for target := range p.targets {
		if !p.optional.Has(target) {
			continue
		}
		start := p.introducer(target).ends.First()
		if i := slices.IndexFunc(islands, func(s TargetSet) bool { return s.Has(start) }); i >= 0 {
			islands[i] |= 1 << target
		} else {
			islands = append(islands, 1<<target)
		}
	}
	return islands
}

// add appends the next column of an island: a target, or with -1 the key of an order.
func (j *join) add(rows *islandRows, target int) {
	column := joinColumn{islandRows: rows, index: rows.width, above: rows.last, target: target}
	for i := range j.conds {
		c := &j.conds[i]
		if free := c.targets &^ j.pinned; free != 0 && free.Last() == target && !j.within(c, rows.search.island) {
			column.checks = append(column.checks, c)
		}
	}
	rows.width++
	rows.last = len(j.columns)
	j.columns = append(j.columns, column)
}

// focus leaves out rows that cannot be the first to have their entity at a target,
// so that listing one side of a product does not cost the whole of it.
func (j *join) focus(target int) {
	k := slices.IndexFunc(j.columns, func(c joinColumn) bool { return c.target == target })
	j.ignored = len(j.columns) - 1 - k
	tied := slices.ContainsFunc(j.columns, func(c joinColumn) bool { return len(c.checks) > 0 })
	for i := 0; i < k && !tied; i++ {
		j.columns[i].firstOnly = j.columns[i].islandRows != j.columns[k].islandRows
	}
}

// next returns the next row, which the following call overwrites.
func (j *join) next() ([]world.Entity, bool) {
	if j.only != nil {
		return j.only.row[:j.targets], j.only.next()
	}
	if j.sorted != nil {
		return j.row[:j.targets], j.nextSorted()
	}
	// Column k is the one to move: to its first value if it is fresh, and otherwise to its next.
	k := len(j.columns) - 1 - j.ignored
	fresh := !j.started
	if fresh {
		k = 0
		j.started = true
	}
	for !j.done && k >= 0 && k < len(j.columns) && j.proceed() {
		switch {
		case !j.advance(k, fresh):
			k--
			fresh = false
		case j.allHold(j.columns[k].checks, &j.row):
			k++
			fresh = true
		default:
			fresh = false
		}
	}
	j.done = j.done || k != len(j.columns)
	return j.row[:j.targets], !j.done
}

func (j *join) nextSorted() bool {
	rows := j.sorted
	if j.taken*rows.width >= len(rows.cells) || !j.proceed() {
		return false
	}
	for i, e := range rows.get(j.taken)[len(rows.orders):] {
		j.row[rows.search.levels[i].target] = e
	}
	j.taken++
	return true
}

// advance moves a column to its first or its next value, among the rows that agree with the columns before it.
func (j *join) advance(k int, fresh bool) bool {
	c := &j.columns[k]
	switch {
	case fresh && c.above < 0:
		c.at = 0
	case fresh:
		c.at = j.columns[c.above].at
	case c.firstOnly || !c.skip(&c.at, c.index):
		return false
	case k == 0:
		c.forget(c.at)
	}
	if c.target >= 0 {
		j.row[c.target] = c.get(c.at)[c.index]
	}
	return true
}
