package engine

import (
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/names"
)

// hasPath returns the condition that a path leads between a term's ends, which are bound or Any.
func (b *selectBuilder) hasPath(c *Condition) string {
	switch {
	case c.To == Any:
		return "EXISTS (" + b.reach(c, toSide) + ")"
	case c.From == Any:
		return "EXISTS (" + b.reach(c, fromSide) + ")"
	}
	// A walk from a constant is made once. The + keeps SQLite from looping over it for each row.
	s := toSide
	if b.constant(c, toSide) {
		s = fromSide
	}
	return fmt.Sprintf("+%s IN (%s)", b.known(c, s), b.reach(c, s))
}

// reach returns a SELECT of what may stand at one end of a relation term whose other end is known.
func (b *selectBuilder) reach(c *Condition, s side) string {
	start := b.known(c, s.other())
	switch {
	case c.Nearest != nil && s == toSide:
		return b.stopAbove(c, start)
	case c.Nearest != nil:
		return b.heirsOf(c, start)
	case !c.path:
		return b.hop(c, s, "", start)
	}
	first := b.firstStep(c, s, start)
	return walk(first, b.hop(c, s, fromWalk, "_id"))
}

// fromWalk starts the FROM of a hop from each entity that a walk has reached, whose id is _id.
const fromWalk = "_walk CROSS JOIN "

func walk(first, further string) string {
	return fmt.Sprintf("WITH RECURSIVE _walk (_id) AS (%s UNION %s) SELECT _id FROM _walk", first, further)
}

// hop returns a SELECT of what is at side s of the edges that have start at the other.
func (b *selectBuilder) hop(c *Condition, s side, from, start string) string {
	var selects []string
	for _, column := range c.stored(s) {
		alias := b.alias()
		on := append([]string{c.keySQL(alias, column.other()) + " = " + start}, b.rowTests(c, alias)...)
		selects = append(selects, selectWhere(c.keySQL(alias, column), from+c.tableSQL(), alias, on))
	}
	return strings.Join(selects, " UNION ")
}

// firstStep returns a SELECT of where the shortest paths from start end.
func (b *selectBuilder) firstStep(c *Condition, s side, start string) string {
	if c.Reflexive {
		return "SELECT " + start
	}
	return b.hop(c, s, "", start)
}

// isStop returns the condition that an entity has the component that a term's paths stop at.
func (b *selectBuilder) isStop(c *Condition, e string) string {
	alias := b.alias()
	return "EXISTS (" + selectWhere("1", names.Quote(c.Nearest.Name), alias, []string{alias + ".entity = " + e}) + ")"
}

// stopAbove returns a SELECT of the stop that the path from start ends at.
func (b *selectBuilder) stopAbove(c *Condition, start string) string {
	first := b.firstStep(c, toSide, start)
	further := b.hop(c, toSide, fromWalk, "_id") + " AND NOT " + b.isStop(c, "_id")
	return walk(first, further) + " WHERE " + b.isStop(c, "_id")
}

// heirsOf returns a SELECT of the entities whose path ends at start.
func (b *selectBuilder) heirsOf(c *Condition, start string) string {
	first := b.hop(c, fromSide, "", start) + " AND " + b.isStop(c, start)
	further := b.hop(c, fromSide, fromWalk, "_id") + " AND NOT " + b.isStop(c, "_id")
	heirs := walk(first, further)
	if c.Reflexive { // a stop is then its own heir, and no other's
		heirs += fmt.Sprintf(" WHERE NOT %s UNION SELECT %s WHERE %s", b.isStop(c, "_id"), start, b.isStop(c, start))
	}
	return heirs
}

// ancestors returns the SQL for the number of an entity's ancestors in a term's tree.
func (b *selectBuilder) ancestors(c *Condition, e string) string {
	first := b.hop(c, toSide, "", e)
	return "(SELECT count(*) FROM (" + walk(first, b.hop(c, toSide, fromWalk, "_id")) + "))"
}
