package query

import (
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A cond is a term that is bound to a world.
type cond struct {
	*Term
	targets targetSet
	def     *schema.Type // as the world has it
	table   *world.Table
	columns [2]world.Column // by each side; a component has only the first
	path    bool            // a path to * is as good as an edge, and is not marked
	fixed   world.Entity
	field   int
	test    value.Test
	anyOf   []cond
	memory  *memory
}

// A side is one of the two ends of a term or an edge. A component's target is its from.
type side uint8

const (
	fromSide side = iota
	toSide
)

var bothSides = []side{fromSide, toSide}

func (s side) other() side { return s ^ 1 }

func (c *cond) sides() []side {
	if c.kind == KindRelation {
		return bothSides
	}
	return bothSides[:1]
}

// stored returns the sides of a stored edge at which one side of the term may be found.
func (c *cond) stored(s side) []side {
	if c.bothWays() {
		return bothSides
	}
	return bothSides[s : s+1]
}

func (c *cond) end(s side) *End {
	if s == fromSide {
		return &c.from
	}
	return &c.to
}

func (c *cond) sideOf(target int) side {
	if c.from.Target == target {
		return fromSide
	}
	return toSide
}

// vacuous reports whether the term always holds.
func (c *cond) vacuous() bool { return c.kind == KindEntity || c.optional }

// required reports whether every row has a stored row of the term's type behind it.
func (c *cond) required() bool { return c.def != nil && !c.negated && !c.optional }

// links reports whether either end of the term can be found from the other.
func (c *cond) links() bool {
	return c.kind == KindRelation && !c.negated && c.from.Target != Any && c.to.Target != Any
}

// bothWays reports whether an edge also matches against the way it is stored, which is from its lesser end.
func (c *cond) bothWays() bool { return c.def.Is(schema.Symmetric) && c.traversal != once }

// oneWay reports whether the term's matches are the rows of its table, as they stand.
func (c *cond) oneWay() bool { return !c.path && !c.bothWays() }

func (c *cond) tree() bool { return c.def.Is(schema.Tree) }

// narrowed reports whether the term looks at ticks or fields.
func (c *cond) narrowed() bool { return c.event != "" || c.comparison != nil }

// filters reports whether the term asks for more than that a component or an edge be there.
func (c *cond) filters() bool { return c.narrowed() || c.kind != KindEntity && !c.GivesValue() }

// indexed reports whether an index finds the rows that pass the term's comparison.
func (c *cond) indexed() bool {
	switch c.test.Op {
	case value.Ne, value.NotNull, value.Always:
		return false
	}
	return c.comparison != nil && c.def.Fields[c.field].Index
}
