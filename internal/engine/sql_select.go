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
	// maxChecks is how many tables may be joined only to check a condition. It leaves room for those that bind the targets.
	maxChecks = maxTables - MaxTargets - 1
	// longestChain is the most conditions that one AND joins, since SQLite limits the depth of an expression.
	longestChain = 32
	// fewStarts is how rare a target must be for its paths to be walked first, at the price of a sort.
	fewStarts = 256
)

// A selectBuilder writes the FROM and WHERE of one SELECT.
//
// It works as the cache engine's search does, but writes the steps down instead of taking them. A target is bound once
// some SQL expression stands for it: a pin's id, or a column of a table that has been joined. bindNext joins a table
// that binds another target, by the planner's best route. checkBound then writes every condition whose targets are
// now all bound, so that a row fails as early as it can. For "position(0), likes(0, 1), !frozen(1)" that gives:
//
//	FROM "position" AS _1
//	CROSS JOIN "likes" AS _2 ON _2.source = _1.entity
//	WHERE NOT EXISTS (SELECT 1 FROM "frozen" AS _3 WHERE _3.entity = _2.target)
//
// CROSS JOIN holds SQLite to that order. With no statistics, its own planner knows less than the conditions tell.
//
// No row comes twice, so no DISTINCT is needed: a table is joined only if each part of its key is a target or a
// constant. Whatever could match in several ways, such as a path or an edge to *, goes inside an IN or an EXISTS.
// No condition is missed: done marks each one as it is written, and checkBound runs after each target is bound.
type selectBuilder struct {
	*statement
	from   []string           // the FROM clause, and each join after it
	where  []string           // what the WHERE clause joins with AND
	at     [MaxTargets]string // the SQL for each bound target
	bound  TargetSet
	done   []bool                // for each condition, whether it has been written
	joined map[*Condition]string // the alias of each condition whose own table has been joined
}

// newSelect starts a SELECT in which only the pinned targets are bound.
func (s *statement) newSelect() *selectBuilder {
	b := &selectBuilder{statement: s, bound: s.pinned, done: make([]bool, len(s.conds)), joined: map[*Condition]string{}}
	for target := range s.targets {
		if s.pinned.Has(target) {
			b.at[target] = strconv.FormatInt(int64(s.pins[target]), 10)
		}
	}
	return b
}

// text returns the SELECT of some columns, with space between its clauses.
func (b *selectBuilder) text(columns []string, space string) string {
	clauses := append([]string{"SELECT " + strings.Join(columns, ", ")}, b.from...)
	if len(b.where) > 0 {
		clauses = append(clauses, "WHERE "+chain(b.where, space+"AND "))
	}
	return strings.Join(clauses, space)
}

func allOf(conditions []string) string { return chain(conditions, " AND ") }

// chain joins conditions with an operator, and brackets them in parts if they are many.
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

// addTable joins a table.
func (b *selectBuilder) addTable(table, alias string, on []string) {
	clause := fmt.Sprintf("CROSS JOIN %s AS %s", table, alias)
	switch {
	case len(b.from) == 0:
		clause = fmt.Sprintf("FROM %s AS %s", table, alias)
		b.where = append(b.where, on...)
	case len(on) > 0:
		clause += " ON " + allOf(on)
	}
	b.from = append(b.from, clause)
}

// joinTable joins the table of condition i, which binds the ends in its key. It checks that condition too, unless
// that needs a target which is not bound yet.
func (b *selectBuilder) joinTable(i int, on ...func(alias string) string) {
	c := &b.conds[i]
	alias := b.alias()
	conditions := b.conditions(c, alias)
	b.done[i] = !b.awaitsOperand(c)
	for _, condition := range on {
		conditions = append(conditions, condition(alias))
	}
	b.addTable(c.tableSQL(), alias, conditions)
	b.joined[c] = alias
	for _, side := range c.keySides() {
		if target := c.end(side); target >= 0 && !b.bound.Has(target) {
			b.at[target] = c.keySQL(alias, side)
			b.bound |= 1 << target
		}
	}
}

func (b *selectBuilder) bind(target int, column string) {
	b.at[target] = column
	b.bound |= 1 << target
	b.checkBound()
}

// bindTo lets a target range over the result of a SELECT, or over everything if that is empty.
// SQLite keeps the right side of an IN sorted, so the target still rises.
func (b *selectBuilder) bindTo(target int, set string) {
	var on []func(string) string
	if i := b.driver(target); i >= 0 {
		if set != "" {
			on = append(on, func(alias string) string { return fmt.Sprintf("%s.entity IN (%s)", alias, set) })
		}
		b.joinTable(i, on...)
		b.checkBound()
		return
	}
	alias := b.alias()
	var in []string
	if set != "" {
		in = append(in, fmt.Sprintf("%s.id IN (%s)", alias, set))
	}
	b.addTable("entities", alias, in)
	b.bind(target, alias+".id")
}

// driver returns the component whose table is the best to scan for a target, or -1: one that is filtered,
// or else a tag, as the likeliest to be rare.
func (b *selectBuilder) driver(target int) int {
	best := -1
	most := -1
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
			best = i
			most = merit
		}
	}
	return best
}

// checkBound checks every condition whose targets are all bound.
func (b *selectBuilder) checkBound() {
	for i := range b.conds {
		c := &b.conds[i]
		switch {
		case b.done[i] || c.targets&^b.bound != 0:
		case c.required() && c.GivesValue && len(b.from) < maxChecks:
			b.joinTable(i)
		default:
			b.done[i] = true
			b.where = append(b.where, b.holds(c)...)
		}
	}
}

// bindIsland binds the rest of an island.
func (b *selectBuilder) bindIsland(island TargetSet) {
	for island&^b.bound != 0 {
		b.bindNext(island &^ b.bound)
	}
}

// bindNext binds one of the given targets: by an edge from one that is bound, or else from a seed, or else by a scan.
func (b *selectBuilder) bindNext(among TargetSet) {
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
			if c := &b.conds[i]; c.links() && c.oneWay() && c.ends.Has(target) && !c.ends.Single() {
				b.joinTable(i)
				b.checkBound()
				return
			}
		}
	}
	b.bindTo(target, "")
}

// pathStart returns the least of some targets or, if a path joins them, one that the cache shows to be rare.
// From the wrong end, every path would be walked in full for the few that lead anywhere.
func (p *Plan) pathStart(among TargetSet) (start int, rare bool) {
	start = among.First()
	walks := func(c Condition) bool { return c.path && c.links() && !c.targets.Single() && c.targets&^among == 0 }
	if !slices.ContainsFunc(p.conds, walks) {
		return start, false
	}
	fewest := fewStarts
	for target := range p.targets {
		if !among.Has(target) {
			continue
		}
		if list, ok := p.scan(target, candidates{}).collect(longestProbe); ok && len(list) < fewest {
			start = target
			rare = true
			fewest = len(list)
		}
	}
	return start, rare
}

// follow binds a route's target.
func (b *selectBuilder) follow(r route) {
	c := &b.conds[r.cond]
	switch {
	case r.indexed:
		b.bindTo(r.target, b.passing(c, r.side))
	case c.Kind == KindTargets:
		b.done[r.cond] = true
		b.bindTo(r.target, b.known(c, r.side.other()))
	case c.oneWay() || c.Kind != KindRelation && r.side == fromSide:
		b.joinTable(r.cond)
		b.checkBound()
	case c.Kind == KindNear:
		b.bindTo(r.target, "SELECT entity FROM "+c.tableSQL())
	case c.Kind == KindComponent:
		alias := b.alias()
		b.bindTo(r.target, selectWhere(c.fieldSQL(alias), c.tableSQL(), alias, b.keys(c, alias)))
	default:
		b.done[r.cond] = !c.Joined // if its fields are wanted, they are joined at the end
		b.bindTo(r.target, b.reach(c, r.side))
	}
}

// bindOptional binds an optional target, to NULL where there is no edge. The edge's other end is bound.
func (b *selectBuilder) bindOptional(target int) {
	c := b.introducer(target)
	side := c.sideOf(target)
	alias := b.alias()
	if len(b.from) == 0 {
		b.from = append(b.from, "FROM (SELECT 1)")
	}
	b.leftJoin(c, alias)
	b.at[target] = c.keySQL(alias, side)
	if c.bothWays() {
		b.at[target] = fmt.Sprintf("coalesce(nullif(%[1]s.source, %[2]s), %[1]s.target)", alias, b.known(c, side.other()))
	}
	b.bound |= 1 << target
}

// leftJoin joins a condition's table, keeping the rows that it has nothing for.
func (b *selectBuilder) leftJoin(c *Condition, alias string) {
	b.from = append(b.from, fmt.Sprintf("LEFT JOIN %s AS %s ON %s", c.tableSQL(), alias, allOf(b.keys(c, alias))))
	b.joined[c] = alias
}
