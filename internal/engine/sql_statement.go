package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// maxColumns is SQLite's limit on the columns of a result.
const maxColumns = 2000

// A statement is the SQL of one plan, as it is being written. Every name that it makes up starts with _,
// which no type's or field's does.
type statement struct {
	*Plan
	*shared
	depth int // how many subqueries the plan lies within
}

// shared is what the plan of a statement has in common with those of its subqueries.
type shared struct {
	with    []string
	depths  map[string]string // the CTE that has the depths in each tree
	aliases int
}

// SQL returns one SELECT whose first columns are the targets' ids. With values, the terms' fields follow.
func (p *Plan) SQL(values bool) string {
	s := &statement{Plan: p, shared: &shared{depths: map[string]string{}}}
	b := s.newSelect()
	islands := p.islands()
	orders := p.orders()
	if len(orders) > 0 { // the island with the first order leads
		i := slices.IndexFunc(islands, func(s TargetSet) bool { return s.Has(p.keyTarget(orders[0])) })
		islands[0], islands[i] = islands[i], islands[0]
	}

	// A pinned entity must be alive, and meet the conditions that name no other target.
	for target := range p.targets {
		if p.pinned.Has(target) {
			b.where = append(b.where, fmt.Sprintf("EXISTS (SELECT 1 FROM entities WHERE id = %s)", b.at[target]))
		}
	}
	b.checkBound()

	// Bind each island in turn, and collect the keys of the ORDER BY: those of the ordering terms first.
	var keys []string
	for i, island := range islands {
		switch {
		case i == 0 && len(orders) > 0 && orders[0].Traversal.ByField():
			b.rootByField(orders[0], island)
		case i == 0 && len(orders) > 0 && !orders[0].Reflexive:
			keys = append(keys, b.rootByDepth(orders[0], island))
		case len(islands) > 1:
			b.rootInOrder(island, i > 0)
		}
		b.bindIsland(island)
	}
	for target := range p.targets {
		if p.optional.Has(target) {
			b.bindOptional(target)
		}
	}
	for _, c := range orders[len(keys):] {
		for _, key := range b.sortKeys(c) {
			keys = append(keys, key+c.direction())
		}
	}

	// Each target is a column of the result and, unless it is pinned, the next key.
	columns := make([]string, p.targets)
	for target := range columns {
		columns[target] = b.at[target] + " AS " + names.Quote(heading(&Condition{From: target}))
		if !p.pinned.Has(target) {
			keys = append(keys, b.at[target])
		}
	}
	if values {
		columns = append(columns, b.fields()...)
	}
	return s.finish(b.text(columns[:min(len(columns), maxColumns)], "\n"), keys)
}

func (s *statement) finish(query string, order []string) string {
	if len(s.with) > 0 {
		query = "WITH RECURSIVE " + strings.Join(s.with, ",\n") + "\n" + query
	}
	if len(order) > 0 {
		query += "\nORDER BY " + strings.Join(order, ", ")
	}
	return query
}

func (s *statement) alias() string {
	s.aliases++
	return fmt.Sprint("_", s.aliases)
}

// rootInOrder starts one island of a product from its least target, so that the rows need no sort and so stream.
// What narrows the island is worked out once, rather than again for each row of the islands before it.
func (b *selectBuilder) rootInOrder(island TargetSet, inner bool) {
	root := island.First()
	if inner {
		b.where = append(b.where, "EXISTS ("+b.matches(island, root)+" LIMIT 1)")
	}
	filtered := inner && slices.ContainsFunc(b.conds, func(c Condition) bool { return c.filters() && b.within(&c, island) })
	if seed, ok := b.seed(island); filtered || ok && seed.target != root {
		b.bindTo(root, b.matches(island, root))
		return
	}
	b.bindNext(1 << root)
}

// rootByDepth starts an island from the depths of a tree, and returns the key to sort by. Joined any later,
// they would need an automatic index, which SQLite builds only when its guess at the row count is high.
func (b *selectBuilder) rootByDepth(c *Condition, island TargetSet) string {
	alias := b.alias()
	root := c.depthTarget()
	var on []string
	if _, ok := b.seed(island); ok {
		on = append(on, fmt.Sprintf("%s._id IN (%s)", alias, b.matches(island, root)))
	}
	b.addTable(b.treeCTE(c), alias, on)
	b.bind(root, alias+"._id")
	return alias + "._depth" + c.direction()
}

// rootByField starts an island from the table that it is sorted by, if SQLite can then read that in the order of an index.
func (b *selectBuilder) rootByField(c *Condition, island TargetSet) {
	if _, seeded := b.seed(island); seeded || !c.field().Index || c.bothWays() || c.ends.Single() && c.Kind == KindRelation {
		return
	}
	for i := range b.conds {
		if &b.conds[i] == c {
			b.joinTable(i)
			b.checkBound()
		}
	}
}

// sortKeys returns what an ordering term sorts by.
func (b *selectBuilder) sortKeys(c *Condition) []string {
	switch {
	case c.Traversal.ByField():
		return value.SortKeys(c.field(), b.column(c, c.field()))
	case c.Nearest != nil:
		return []string{b.ancestors(c, b.at[c.From])}
	}
	return []string{fmt.Sprintf("(SELECT _depth FROM %s WHERE _id = %s)", b.treeCTE(c), b.at[c.depthTarget()])}
}

// column returns the SQL for a field of a condition's row, whose targets are bound.
func (b *selectBuilder) column(c *Condition, f *schema.Field) string {
	if alias, ok := b.joined[c]; ok {
		return alias + "." + names.Quote(f.Name)
	}
	alias := b.alias()
	return "(" + selectWhere(alias+"."+names.Quote(f.Name), c.tableSQL(), alias, b.keys(c, alias)) + ")"
}

// matches returns a SELECT of what one target may be, going by the terms of its own island.
func (s *statement) matches(island TargetSet, target int) string {
	b := s.newSelect()
	for i := range b.conds {
		b.done[i] = !s.within(&b.conds[i], island)
	}
	b.bindIsland(island)
	return b.text([]string{b.at[target]}, " ")
}

// treeCTE returns the name of a CTE with the depth of each entity in a condition's tree. It visits each edge once.
func (s *statement) treeCTE(c *Condition) string {
	table := c.tableSQL()
	if s.depths[table] == "" {
		s.depths[table] = "_tree" + s.alias()
		s.with = append(s.with, fmt.Sprintf(`%[1]s (_id, _depth) AS (
  SELECT DISTINCT target, 0 FROM %[2]s WHERE target NOT IN (SELECT source FROM %[2]s)
  UNION ALL SELECT source, _depth + 1 FROM %[1]s CROSS JOIN %[2]s ON target = _id)`, s.depths[table], table))
	}
	return s.depths[table]
}

// fields returns a column for each field of each condition that gives a value.
func (b *selectBuilder) fields() []string {
	var columns []string
	seen := map[string]bool{}
	for i := range b.conds {
		c := &b.conds[i]
		head := heading(c)
		if !c.GivesValue || len(c.def.Fields) == 0 || seen[head] || len(columns) >= maxColumns {
			continue
		}
		seen[head] = true
		if _, joined := b.joined[c]; !joined && 0 < len(b.from) && len(b.from) < maxTables {
			b.leftJoin(c, b.alias())
		}
		for _, f := range c.def.Fields {
			columns = append(columns, b.column(c, &f)+" AS "+names.Quote(head+"."+f.Name))
		}
	}
	return columns
}

// heading names a condition's columns: its type and its targets, unless those are the usual ones.
func heading(c *Condition) string {
	name := "entity"
	if c.Table != nil {
		name = c.TypeName
	}
	switch {
	case c.From == 0 && (c.To == 1 || c.Kind != KindRelation):
		return name
	case c.Kind != KindRelation:
		return fmt.Sprintf("%s(%d)", name, c.From)
	}
	return fmt.Sprintf("%s(%d, %d)", name, c.From, c.To)
}

func (c *Condition) direction() string {
	if c.Traversal.falls() {
		return " DESC"
	}
	return ""
}
