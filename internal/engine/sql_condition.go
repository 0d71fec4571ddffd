package engine

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
)

func (c *Condition) tableSQL() string { return names.Quote(c.def.Name) }

func (c *Condition) keySQL(alias string, s side) string {
	return alias + "." + catalog.Keys(c.def.Kind)[s]
}

func (c *Condition) fieldSQL(alias string) string { return alias + "." + names.Quote(c.field().Name) }

// known returns the SQL for one end of a condition, or nothing if that is * or not yet bound.
func (b *selectBuilder) known(c *Condition, s side) string {
	switch target := c.end(s); {
	case target == Fixed:
		return strconv.FormatInt(int64(c.Fixed), 10)
	case target >= 0:
		return b.at[target]
	}
	return ""
}

// keys returns the conditions that tie a row of a term's table to the ends that are known.
func (b *selectBuilder) keys(c *Condition, alias string) []string {
	var conditions, ends []string
	for _, s := range c.keySides() {
		if end := b.known(c, s); end != "" {
			conditions = append(conditions, c.keySQL(alias, s)+" = "+end)
			ends = append(ends, end)
		}
	}
	switch {
	case !c.bothWays():
		return conditions
	case len(ends) == 1:
		return []string{fmt.Sprintf("(%[1]s.source = %[2]s OR %[1]s.target = %[2]s)", alias, ends[0])}
	}
	return []string{fmt.Sprintf("%[1]s.source = min(%[2]s) AND %[1]s.target = max(%[2]s)", alias, strings.Join(ends, ", "))}
}

// rowTests returns the conditions that a term puts on a row's ticks and fields, apart from those that need a target.
func (s *statement) rowTests(c *Condition, alias string) []string {
	var conditions []string
	if c.Event != "" {
		conditions = append(conditions, fmt.Sprintf("%s._%s > %d", alias, c.Event, s.since))
	}
	if c.Compared && !c.Joined {
		operand := value.Literal(value.ToSQL(c.field(), c.Test.Operand))
		conditions = append(conditions, c.Test.SQL(c.field(), c.fieldSQL(alias), operand))
	}
	return conditions
}

// conditions returns all that a term asks of a row of its table, as far as its targets are bound.
func (b *selectBuilder) conditions(c *Condition, alias string) []string {
	conditions := append(b.keys(c, alias), b.rowTests(c, alias)...)
	switch {
	case b.awaitsOperand(c):
	case c.Joined:
		conditions = append(conditions, c.Test.SQL(c.field(), c.fieldSQL(alias), b.at[c.Operand]))
	case c.Kind == KindNear:
		conditions = append(conditions, b.near(c, alias))
	}
	return conditions
}

// awaitsOperand reports whether a term compares its row with a target that is not bound yet.
func (b *selectBuilder) awaitsOperand(c *Condition) bool {
	return c.Joined && !b.bound.Has(c.Operand) || c.Kind == KindNear && c.To >= 0 && !b.bound.Has(c.To)
}

// holds returns the condition for a term whose targets are all bound, or none if it always holds.
func (b *selectBuilder) holds(c *Condition) []string {
	var condition string
	switch {
	case c.alwaysHolds():
		return nil
	case c.Kind == KindAnyOf:
		var alternatives []string
		for i := range c.Terms {
			alternatives = append(alternatives, b.holds(&c.Terms[i])...)
		}
		return []string{"(" + chain(alternatives, " OR ") + ")"}
	case c.Kind == KindTargets:
		condition = fmt.Sprintf("%s %s %s", b.known(c, fromSide), c.Test.Op, b.known(c, toSide))
	case c.Kind == KindSubquery:
		condition = b.canHold(c.parts)
	case c.path:
		condition = b.hasPath(c)
	default:
		alias := b.alias()
		condition = "EXISTS (" + selectWhere("1", c.tableSQL(), alias, b.conditions(c, alias)) + ")"
	}
	if c.Negated {
		condition = "NOT " + condition
	}
	return []string{condition}
}

// passing returns a SELECT of one end of the rows that pass a term's event and comparison. With no ORDER BY, it uses the index.
func (b *selectBuilder) passing(c *Condition, s side) string {
	var selects []string
	for _, column := range c.stored(s) {
		alias := b.alias()
		selects = append(selects, selectWhere(c.keySQL(alias, column), c.tableSQL(), alias, b.rowTests(c, alias)))
	}
	return strings.Join(selects, " UNION ALL ")
}

// canHold returns the condition that every part of a subquery can hold.
//
// A shell before 3.46 parses only a few SELECTs within each other. So deeper ones move to the WITH clause, where SQLite
// lets them name the tables around the place in which they are used.
func (b *selectBuilder) canHold(parts []*subquery) string {
	const deepestInline = 2
	var conditions []string
	for _, part := range parts {
		inner := (&statement{Plan: part.Plan, shared: b.shared, depth: b.depth + 1}).newSelect()
		inner.bound = part.outer
		for target := range MaxTargets {
			if part.outer.Has(target) {
				inner.at[target] = b.at[target]
			}
		}
		inner.checkBound()
		inner.bindIsland(part.locals)
		text := inner.text([]string{"1"}, " ")
		if inner.depth > deepestInline {
			name := "_group" + b.alias()
			b.with = append(b.with, fmt.Sprintf("%s AS (%s)", name, text))
			text = "SELECT 1 FROM " + name
		}
		conditions = append(conditions, "EXISTS ("+text+")")
	}
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + allOf(conditions) + ")"
}

// near returns the condition that a row is within a term's radius of its far end. It does what spatial.Metric does.
func (b *selectBuilder) near(c *Condition, alias string) string {
	space := &c.Near.Space
	limit := c.Near.Radius * c.Near.Radius
	far := b.alias()
	coordinate := func(alias string, axis int) string {
		f := &c.def.Fields[space.Fields[axis]]
		return value.ApproxSQL(f, alias+"."+names.Quote(f.Name))
	}
	var conditions, squares []string
	if c.To != Center {
		conditions = append(conditions, far+".entity = "+b.known(c, toSide))
	}
	for axis := range space.Axes {
		here, there := coordinate(alias, axis), floatSQL(c.Near.Center[axis])
		if c.To != Center {
			there = coordinate(far, axis)
		}
		d := fmt.Sprintf("(%s - %s)", here, there)
		if space.Wraps() {
			d = fmt.Sprintf("min(mod(abs%[1]s, %[2]s), %[2]s - mod(abs%[1]s, %[2]s))", d, floatSQL(space.Wrap[axis]))
		}
		squares = append(squares, d+" * "+d)
		if math.IsInf(limit, 0) { // or else an infinite coordinate fails the test by itself
			conditions = append(conditions, fmt.Sprintf("max(abs(%s), abs(%s)) < %s", here, there, floatSQL(limit)))
		}
	}
	conditions = append(conditions, strings.Join(squares, " + ")+" <= "+floatSQL(limit))
	if c.To == Center {
		return allOf(conditions)
	}
	return "EXISTS (" + selectWhere("1", c.tableSQL(), far, conditions) + ")"
}

func floatSQL(x float64) string { return value.Literal(value.Float(x)) }

func selectWhere(column, table, alias string, conditions []string) string {
	return fmt.Sprintf("SELECT %s FROM %s AS %s WHERE %s", column, table, alias, allOf(conditions))
}
