package engine

import (
	"fmt"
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
	for _, s := range c.sides() {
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

// rowTests returns the conditions that a term puts on a row's ticks and fields.
func (s *statement) rowTests(c *Condition, alias string) []string {
	var conditions []string
	if c.Event != "" {
		conditions = append(conditions, fmt.Sprintf("%s._%s > %d", alias, c.Event, s.since))
	}
	if c.Compared {
		f := &c.def.Fields[c.Field]
		operand := value.Literal(value.ToSQL(f, c.Test.Operand))
		conditions = append(conditions, c.Test.SQL(f, alias+"."+names.Quote(f.Name), operand))
	}
	return conditions
}

func (b *selectBuilder) conditions(c *Condition, alias string) []string {
	return append(b.keys(c, alias), b.rowTests(c, alias)...)
}

// holds returns the condition for a term whose targets are all bound, or none if it always holds.
func (b *selectBuilder) holds(c *Condition) []string {
	var condition string
	switch {
	case c.alwaysHolds():
		return nil
	case c.Kind == KindAnyOf:
		var alternatives []string
		for i := range c.AnyOf {
			alternatives = append(alternatives, b.holds(&c.AnyOf[i])...)
		}
		return []string{"(" + chain(alternatives, " OR ") + ")"}
	case c.path:
		// A walk from a constant is made once. The + keeps SQLite from looping over it for each row.
		s := toSide
		if b.constant(c, toSide) {
			s = fromSide
		}
		condition = fmt.Sprintf("+%s IN (%s)", b.known(c, s), b.reach(c, s))
	default:
		alias := b.alias()
		condition = "EXISTS (" + subquery("1", c.tableSQL(), alias, b.conditions(c, alias)) + ")"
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
		selects = append(selects, subquery(c.keySQL(alias, column), c.tableSQL(), alias, b.rowTests(c, alias)))
	}
	return strings.Join(selects, " UNION ALL ")
}

// reach returns a SELECT of what may stand at one end of a relation term whose other end is known.
func (b *selectBuilder) reach(c *Condition, s side) string {
	hop := func(from, start string) string {
		var selects []string
		for _, column := range c.stored(s) {
			alias := b.alias()
			on := append([]string{c.keySQL(alias, column.other()) + " = " + start}, b.rowTests(c, alias)...)
			selects = append(selects, subquery(c.keySQL(alias, column), from+c.tableSQL(), alias, on))
		}
		return strings.Join(selects, " UNION ")
	}
	first := hop("", b.known(c, s.other()))
	if !c.path {
		return first
	}
	further := hop("_walk CROSS JOIN ", "_id")
	return fmt.Sprintf("WITH RECURSIVE _walk (_id) AS (%s UNION %s) SELECT _id FROM _walk", first, further)
}

func subquery(column, table, alias string, conditions []string) string {
	return fmt.Sprintf("SELECT %s FROM %s AS %s WHERE %s", column, table, alias, allOf(conditions))
}
