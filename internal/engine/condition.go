package engine

import (
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Kind says what a [Condition] is about.
type Kind uint8

// The kinds of condition.
const (
	KindEntity    Kind = iota // a target, and nothing more
	KindComponent             // a component of a target
	KindRelation              // an edge or a path between two ends
	KindAnyOf                 // alternatives
)

// What may stand at one end of a relation in place of a target's number.
const (
	Any   = -1 // some entity
	Fixed = -2 // the entity in Condition.Fixed
)

// A Traversal says how a relation's edges are visited. Its value is its word in a query's text.
type Traversal string

// The traversals.
const (
	Down Traversal = "down" // a tree, from the roots to the leaves
	Up   Traversal = "up"   // a tree, from the leaves to the roots
	Once Traversal = "once" // a symmetric relation, each edge only from its lesser end
)

// An Event is what must have happened to a component or an edge after the plan's since tick.
// Its value is its word in a query's text and, after an underscore, the name of its column in the file.
type Event string

// The events.
const (
	Added   Event = "added"
	Changed Event = "changed"
)

// A Condition is one term of a query, with its names looked up in a world. The caller fills in the exported fields and
// has checked that they make sense together. [NewPlan] fills in the rest.
type Condition struct {
	Kind       Kind
	Negated    bool
	Optional   bool
	Transitive bool // it is about paths of one or more edges
	GivesValue bool // a row has a place for its component or edge

	From, To int          // a target's number, Any or Fixed; only a relation has a To
	Fixed    world.Entity // the entity at the end that is Fixed
	Table    *world.Table // of the component or relation
	TypeName string       // as the query spells it, which may differ in case from Table's; it heads columns in SQL

	Traversal Traversal // or empty
	Event     Event     // or empty

	Compared bool // the field at index Field must pass Test
	Field    int
	Test     value.Test

	AnyOf []Condition // the alternatives of a KindAnyOf

	targets targetSet       // all that it names
	def     *schema.Type    // of Table
	columns [2]world.Column // Table's rows by each side; a component has only the first
	path    bool            // Transitive with no end Any: a path to anything exists just when an edge does
	memory  *pathMemo       // made on first use
}

// A side is one of the two ends of a condition or an edge. A component's target is its from.
type side uint8

const (
	fromSide side = iota
	toSide
)

var bothSides = []side{fromSide, toSide}

func (s side) other() side { return s ^ 1 }

func (c *Condition) sides() []side {
	if c.Kind == KindRelation {
		return bothSides
	}
	return bothSides[:1]
}

// stored returns the sides of a stored edge at which one side of the condition may be found.
func (c *Condition) stored(s side) []side {
	if c.bothWays() {
		return bothSides
	}
	return bothSides[s : s+1]
}

// end returns what stands at one side: a target's number, Any or Fixed.
func (c *Condition) end(s side) int {
	if s == fromSide {
		return c.From
	}
	return c.To
}

// orders reports whether the condition sets the order of the rows.
func (c *Condition) orders() bool { return c.Traversal == Down || c.Traversal == Up }

// depthTarget returns the target whose depth orders the rows. In a tree, an edge's From is always one deeper than its To.
func (c *Condition) depthTarget() int {
	if c.To >= 0 {
		return c.To
	}
	return c.From
}

func (c *Condition) sideOf(target int) side {
	if c.From == target {
		return fromSide
	}
	return toSide
}

// alwaysHolds reports whether the condition always holds.
func (c *Condition) alwaysHolds() bool { return c.Kind == KindEntity || c.Optional }

// required reports whether every row has a stored row of the condition's type behind it.
func (c *Condition) required() bool { return c.def != nil && !c.Negated && !c.Optional }

// links reports whether either end of the condition can be found from the other.
func (c *Condition) links() bool {
	return c.Kind == KindRelation && !c.Negated && c.From != Any && c.To != Any
}

// bothWays reports whether an edge also matches against the way it is stored, which is from its lesser end.
func (c *Condition) bothWays() bool { return c.def.Is(schema.Symmetric) && c.Traversal != Once }

// oneWay reports whether the condition's matches are the rows of its table, as they stand.
func (c *Condition) oneWay() bool { return !c.path && !c.bothWays() }

func (c *Condition) tree() bool { return c.def.Is(schema.Tree) }

// testsRows reports whether the condition looks at ticks or fields.
func (c *Condition) testsRows() bool { return c.Event != "" || c.Compared }

// filters reports whether the condition asks for more than that a component or an edge be there.
func (c *Condition) filters() bool { return c.testsRows() || c.Kind != KindEntity && !c.GivesValue }

// indexed reports whether an index finds the rows that pass the condition's comparison.
func (c *Condition) indexed() bool {
	switch c.Test.Op {
	case value.Ne, value.NotNull, value.Always:
		return false
	}
	return c.Compared && c.def.Fields[c.Field].Index
}
