package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

// A join gives the rows of any plan, in order.
//
// Each group of joined targets is searched alone, once, and its rows are kept as they come. The join walks their
// product column by column: first the depths that order it, then the targets. So nothing that fails is tried twice.
type join struct {
	*Plan
	row     tuple
	only    *search // the one group, if its rows are the answer as they come
	columns []joinColumn
	ignored int // how many of the last columns need not move on after a row
	started bool
	done    bool
}

// A joinColumn is one column of a factor, and the join's place in it.
type joinColumn struct {
	*factor
	index  int          // within a row of the factor
	above  int          // the joinColumn before it of the same factor, or -1
	target int          // or -1 for a depth
	checks []*Condition // the terms across groups that it is the last target of
	at     int          // the first row of the factor that has the present value
	still  bool         // its first value will do
}

func (p *Plan) join() *join {
	j := &join{Plan: p, row: p.pins}
	if j.done = !p.pinsHold(); j.done {
		return j
	}
	groups, orders := p.groups(), p.orders()
	if len(groups) == 1 && len(orders) == 0 {
		j.only = p.search(groups[0])
		return j
	}
	var factors [MaxTargets]*factor // of each target
	for _, group := range groups {
		f := &factor{search: p.search(group), last: -1}
		for target := range p.targets {
			if group.has(target) {
				factors[target] = f
			}
		}
	}
	for _, c := range orders {
		f := factors[c.ranked()]
		f.orders = append(f.orders, c)
		j.add(f, -1)
	}
	for target := range p.targets {
		if !p.pinned.has(target) {
			j.add(factors[target], target)
		}
	}
	j.done = slices.ContainsFunc(j.columns, func(c joinColumn) bool { return !c.has(0) })
	return j
}

func (j *join) add(f *factor, target int) {
	column := joinColumn{factor: f, index: f.width, above: f.last, target: target}
	for i := range j.conds {
		c := &j.conds[i]
		if free := c.targets &^ j.pinned; free != 0 && free.last() == target && !j.within(c, f.search.group) {
			column.checks = append(column.checks, c)
		}
	}
	f.width, f.last = f.width+1, len(j.columns)
	j.columns = append(j.columns, column)
}

// focus leaves out rows that cannot be the first to have their entity at a target,
// so that listing one side of a product does not cost the whole of it.
func (j *join) focus(target int) {
	k := slices.IndexFunc(j.columns, func(c joinColumn) bool { return c.target == target })
	j.ignored = len(j.columns) - 1 - k
	tied := slices.ContainsFunc(j.columns, func(c joinColumn) bool { return len(c.checks) > 0 })
	for i := 0; i < k && !tied; i++ {
		j.columns[i].still = j.columns[i].factor != j.columns[k].factor
	}
}

// next returns the next row, which the following call overwrites.
func (j *join) next() ([]world.Entity, bool) {
	if j.only != nil {
		return j.only.row[:j.targets], j.only.next()
	}
	k, fresh := len(j.columns)-1-j.ignored, !j.started
	if fresh {
		k, j.started = 0, true
	}
	for !j.done && k >= 0 && k < len(j.columns) && j.alive() {
		switch {
		case !j.advance(k, fresh):
			k, fresh = k-1, false
		case j.allHold(j.columns[k].checks, &j.row):
			k, fresh = k+1, true
		default:
			fresh = false
		}
	}
	j.done = j.done || k != len(j.columns)
	return j.row[:j.targets], !j.done
}

// advance moves a column to its first or its next value, among the rows that agree with the columns before it.
func (j *join) advance(k int, fresh bool) bool {
	c := &j.columns[k]
	switch {
	case fresh && c.above < 0:
		c.at = 0
	case fresh:
		c.at = j.columns[c.above].at
	case c.still || !c.skip(&c.at, c.index):
		return false
	case k == 0:
		c.forget(c.at)
	}
	if c.target >= 0 {
		j.row[c.target] = c.get(c.at)[c.index]
	}
	return true
}
