package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxTables is SQLite's limit on the tables of a join.
	maxTables = 64
	// maxChecks is how many tables may be joined only to check a term. It leaves room for those that bind the targets.
	maxChecks = maxTables - MaxTargets - 1
	// longestChain is the most conditions that one AND joins, since SQLite limits the depth of an expression.
	longestChain = 32
	// fewStarts is how rare a target must be for its paths to be walked first, at the price of a sort.
	fewStarts = 256
)

// A block is the FROM and WHERE of one SELECT. It binds one target after another, and checks each term as soon as
// it can. CROSS JOIN holds SQLite to that order: with no statistics, its own planner knows less than the terms tell.
type block struct {
	*statement
	values      bool
	from, where []string
	at          [MaxTargets]string // the SQL for each bound target
	bound       targetSet
	done        []bool // for each cond
	joined      map[*Condition]string
}

func (s *statement) newBlock(values bool) *block {
	b := &block{statement: s, values: values, bound: s.pinned, done: make([]bool, len(s.conds)), joined: map[*Condition]string{}}
	for target := range s.targets {
		if s.pinned.has(target) {
			b.at[target] = strconv.FormatInt(int64(s.pins[target]), 10)
		}
	}
	return b
}

func (b *block) selecting(columns []string, space string) string {
	clauses := append([]string{"SELECT " + strings.Join(columns, ", ")}, b.from...)
	if len(b.where) > 0 {
		clauses = append(clauses, "WHERE "+chain(b.where, space+"AND "))
	}
	return strings.Join(clauses, space)
}

func all(conditions []string) string { return chain(conditions, " AND ") }

func chain(conditions []string, operator string) string {
	if len(conditions) <= longestChain {
		return strings.Join(conditions, operator)
	}
	var parts []string
	for part := range slices.Chunk(conditions, longestChain) {
		parts = append(parts, "("+strings.Join(part, operator)+")")
	}
	return strings.Join(parts, operator)
}

// add joins a table.
func (b *block) add(table, alias string, on []string) {
	clause := fmt.Sprintf("CROSS JOIN %s AS %s", table, alias)
	switch {
	case len(b.from) == 0:
		clause, b.where = fmt.Sprintf("FROM %s AS %s", table, alias), append(b.where, on...)
	case len(on) > 0:
		clause += " ON " + all(on)
	}
	b.from = append(b.from, clause)
}

// join joins a term's own table, which settles the term, and binds its ends.
func (b *block) join(i int, on ...func(alias string) string) {
	c, alias := &b.conds[i], b.alias()
	conditions := b.conditions(c, alias)
	for _, condition := range on {
		conditions = append(conditions, condition(alias))
	}
	b.add(c.tableSQL(), alias, conditions)
	b.done[i], b.joined[c] = true, alias
	for _, side := range c.sides() {
		if target := c.end(side); target >= 0 && !b.bound.has(target) {
			b.at[target], b.bound = c.keySQL(alias, side), b.bound|1<<target
		}
	}
}

func (b *block) bind(target int, column string) {
	b.at[target], b.bound = column, b.bound|1<<target
	b.settle()
}

// bindTo lets a target range over the result of a SELECT, or over everything if that is empty.
// SQLite keeps the right side of an IN sorted, so the target still rises.
func (b *block) bindTo(target int, set string) {
	var on []func(string) string
	if i := b.driver(target); i >= 0 {
		if set != "" {
			on = append(on, func(alias string) string { return fmt.Sprintf("%s.entity IN (%s)", alias, set) })
		}
		b.join(i, on...)
		b.settle()
		return
	}
	alias := b.alias()
	var in []string
	if set != "" {
		in = append(in, fmt.Sprintf("%s.id IN (%s)", alias, set))
	}
	b.add("entities", alias, in)
	b.bind(target, alias+".id")
}

// driver returns the component whose table is the best to scan for a target, or -1: one that is filtered,
// or else a tag, as the likeliest to be rare.
func (b *block) driver(target int) int {
	best, most := -1, -1
	for i := range b.conds {
		c := &b.conds[i]
		if b.done[i] || c.Kind != KindComponent || !c.required() || c.From != target {
			continue
		}
		merit := 0
		switch {
		case c.filters():
			merit = 2
		case len(c.def.Fields) == 0:
			merit = 1
		}
		if merit > most {
			best, most = i, merit
		}
	}
	return best
}

// settle checks every term whose targets are all bound.
func (b *block) settle() {
	for i := range b.conds {
		c := &b.conds[i]
		switch {
		case b.done[i] || c.targets&^b.bound != 0:
		case c.required() && c.GivesValue && len(b.from) < maxChecks:
			b.join(i)
		default:
			b.done[i], b.where = true, append(b.where, b.holds(c)...)
		}
	}
}

// cover binds the rest of a group.
func (b *block) cover(group targetSet) {
	for group&^b.bound != 0 {
		b.move(group &^ b.bound)
	}
}

// move binds one of the given targets: by an edge from one that is bound, or else from a seed, or else by a scan.
func (b *block) move(among targetSet) {
	if step, ok := b.step(b.bound&^b.pinned, among); ok {
		b.follow(step)
		return
	}
	if seed, ok := b.seed(among); ok {
		b.follow(seed)
		return
	}
	target, rare := b.pathStart(among)
	if !rare && b.driver(target) < 0 {
		for i := range b.conds {
			if c := &b.conds[i]; c.links() && c.oneWay() && c.targets.has(target) && !c.targets.single() {
				b.join(i)
				b.settle()
				return
			}
		}
	}
	b.bindTo(target, "")
}

// pathStart returns the least of some targets or, if a path joins them, one that the cache shows to be rare.
// From the wrong end, every path would be walked in full for the few that lead anywhere.
func (p *Plan) pathStart(among targetSet) (start int, rare bool) {
	start = among.first()
	walks := func(c Condition) bool { return c.path && c.links() && !c.targets.single() && c.targets&^among == 0 }
	if !slices.ContainsFunc(p.conds, walks) {
		return start, false
	}
	fewest := fewStarts
	for target := range p.targets {
		if !among.has(target) {
			continue
		}
		if list, ok := p.scan(target, candidates{}).collect(longestProbe); ok && len(list) < fewest {
			start, rare, fewest = target, true, len(list)
		}
	}
	return start, rare
}

// follow binds a route's target.
func (b *block) follow(r route) {
	c := &b.conds[r.cond]
	switch {
	case r.indexed:
		b.bindTo(r.target, b.passing(c, r.side))
	case c.oneWay():
		b.join(r.cond)
		b.settle()
	default:
		b.done[r.cond] = true // if its fields are wanted, they are joined at the end
		b.bindTo(r.target, b.reach(c, r.side))
	}
}
