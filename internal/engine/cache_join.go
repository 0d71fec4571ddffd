package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

// A join gives the rows of any plan, in order, without making them all first.
//
// Each group of targets is searched alone, once, and its rows are kept as they come, in a groupRows. The answer is the
// product of the groups. Nested loops over the groups would give it in the wrong order, since their targets may
// interleave: with the groups {0, 2} and {1}, target 1 must change more slowly than 2 and faster than 0.
//
// So the join nests its loops by column instead, like the wheels of an odometer. The columns are the keys of the
// order: first those of the ordering terms, then the targets by number. Each column runs through the distinct values
// that its group has there, among the rows that agree with the group's earlier columns. A group's rows are sorted by
// its columns, so those rows lie together and their values ascend. That makes the whole come out sorted, each row once.
//
// A condition that spans groups, such as !likes(0, 1), is checked at the column of its last target. If it fails, all
// the rows that begin that way are skipped together.
type join struct {
	*Plan
	row     tuple
	only    *search    // the one group, if its rows are the answer as they come
	sorted  *groupRows // the one group, if they are the answer once they are sorted
	taken   int        // of sorted
	columns []joinColumn
	ignored int // how many of the last columns need not move on after a row
	started bool
	done    bool
}

// A joinColumn is one column of a group's rows, and the value that the join has reached in it.
type joinColumn struct {
	*groupRows
	index     int          // within a row of the group
	above     int          // the joinColumn before it of the same group, or -1
	target    int          // or -1 for the key of an order
	checks    []*Condition // the conditions across groups that it is the last target of
	at        int          // the first row of the group that has the present value
	firstOnly bool         // its first value will do
}

func (p *Plan) join() *join {
	j := &join{Plan: p, row: p.pins}
	if !p.pinsHold() {
		j.done = true
		return j
	}
	groups := p.withOptionalTargets(p.groups())
	orders := p.orders()
	if len(groups) == 1 && len(orders) == 0 {
		j.only = p.search(groups[0])
		return j
	}
	var rowsOf [MaxTargets]*groupRows // the group of each target
	for _, group := range groups {
		g := &groupRows{search: p.search(group), last: -1}
		for target := range p.targets {
			if group.has(target) {
				rowsOf[target] = g
			}
		}
	}
	for _, c := range orders {
		g := rowsOf[p.keyTarget(c)]
		g.orders = append(g.orders, c)
		g.values = append(g.values, nil)
		j.add(g, -1)
	}
	for target := range p.targets {
		if !p.pinned.has(target) {
			j.add(rowsOf[target], target)
		}
	}
	j.done = slices.ContainsFunc(j.columns, func(c joinColumn) bool { return !c.has(0) })
	if len(groups) == 1 {
		j.sorted = j.columns[0].groupRows
	}
	return j
}

// withOptionalTargets adds each optional target to the group that its edge leads from. From a pin, it starts a group.
func (p *Plan) withOptionalTargets(groups []targetSet) []targetSet {
	for target := range p.targets {
		if !p.optional.has(target) {
			continue
		}
		start := p.introducer(target).ends.first()
		if i := slices.IndexFunc(groups, func(g targetSet) bool { return g.has(start) }); i >= 0 {
			groups[i] |= 1 << target
		} else {
			groups = append(groups, 1<<target)
		}
	}
	return groups
}

// add appends the next column of a group: a target, or with -1 the key of an order.
func (j *join) add(g *groupRows, target int) {
	column := joinColumn{groupRows: g, index: g.width, above: g.last, target: target}
	for i := range j.conds {
		c := &j.conds[i]
		if free := c.targets &^ j.pinned; free != 0 && free.last() == target && !j.within(c, g.search.group) {
			column.checks = append(column.checks, c)
		}
	}
	g.width++
	g.last = len(j.columns)
	j.columns = append(j.columns, column)
}

// focus leaves out rows that cannot be the first to have their entity at a target,
// so that listing one side of a product does not cost the whole of it.
func (j *join) focus(target int) {
	k := slices.IndexFunc(j.columns, func(c joinColumn) bool { return c.target == target })
	j.ignored = len(j.columns) - 1 - k
	tied := slices.ContainsFunc(j.columns, func(c joinColumn) bool { return len(c.checks) > 0 })
	for i := 0; i < k && !tied; i++ {
		j.columns[i].firstOnly = j.columns[i].groupRows != j.columns[k].groupRows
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
	g := j.sorted
	if j.taken*g.width >= len(g.cells) || !j.proceed() {
		return false
	}
	for i, e := range g.get(j.taken)[len(g.orders):] {
		j.row[g.search.levels[i].target] = e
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
