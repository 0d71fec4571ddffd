package engine

import (
	"github.com/sqlecs/sqlecs/internal/spatial"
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
	KindTargets               // the ids at two ends, compared by Test.Op
	KindSubquery              // conditions that can all hold for some choice of their own targets: a group, to a user
	KindNear                  // the distance between two ends that have a component
)

// What may stand at one end in place of a target's number.
const (
	Any    = -1 // some entity
	Fixed  = -2 // the entity in Condition.Fixed
	Center = -3 // the point in Nearness.Center
)

// A Traversal says in what way or order a condition's rows are visited. Its value is its word in a query's text.
type Traversal string

// The traversals.
const (
	Down       Traversal = "down" // a tree, from the roots to the leaves
	Up         Traversal = "up"   // a tree, from the leaves to the roots
	Once       Traversal = "once" // a symmetric relation, each edge only from its lesser end
	Ascending  Traversal = "asc"  // by a field
	Descending Traversal = "desc" // by a field
)

// ByDepth reports whether the traversal sorts the rows by their depth in a tree.
func (t Traversal) ByDepth() bool { return t == Down || t == Up }

// ByField reports whether the traversal sorts the rows by a field.
func (t Traversal) ByField() bool { return t == Ascending || t == Descending }

// falls reports whether the traversal sorts from the greatest to the least.
func (t Traversal) falls() bool { return t == Up || t == Descending }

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
	Reflexive  bool // and also about those of none
	GivesValue bool // a row has a place for its component or edge

	From, To int          // a target's number, Any, Fixed or Center; a component's To is its Operand, if any
	Fixed    world.Entity // the entity at the end that is Fixed
	Table    *world.Table // of the component or relation
	TypeName string       // as the query spells it, which may differ in case from Table's; it heads columns in SQL

	Traversal Traversal // or empty
	Event     Event     // or empty

	Field    int  // the index of the one that is compared or sorted by
	Compared bool // the field must pass Test
	Joined   bool // the operand of Test is the entity of the target Operand
	Operand  int
	Test     value.Test

	Nearest *world.Table // if not nil, a path ends at the first entity on it that has this component
	Near    *Nearness    // of a KindNear
	Terms   []Condition  // the alternatives of a KindAnyOf, or the conditions of a KindSubquery

	targets    TargetSet       // all that must be bound before it can be checked
	ends       TargetSet       // those of them that are From or To
	def        *schema.Type    // of Table
	columns    [2]world.Column // Table's rows by each side; a component has only the first
	stops      *world.Column   // the rows of Nearest
	path       bool            // Transitive, unless one edge decides: a path to anything exists just when an edge does
	introduces bool            // it is the optional edge that finds an optional target, which is its greater end
	parts      []*subquery     // of a KindSubquery
	memory     *memo           // made on first use
}

// A Nearness is what a KindNear asks for.
type Nearness struct {
	Space  world.Space
	Radius float64
	Center spatial.Point
}

// A side is one of the two ends of a condition or an edge. A component's target is its from.
type side uint8

const (
	fromSide side = iota
	toSide
)

var bothSides = []side{fromSide, toSide}

func (s side) other() side { return s ^ 1 }

// sides returns the sides that the condition has. The to of a component is the target that its field is compared with.
func (c *Condition) sides() []side {
	switch {
	case c.Kind == KindAnyOf || c.Kind == KindSubquery:
		return nil
	case c.Kind == KindEntity || c.Kind == KindComponent && !c.Joined:
		return bothSides[:1]
	}
	return bothSides
}

// keySides returns the sides that make up the key of a row in the condition's table.
func (c *Condition) keySides() []side {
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

// end returns what stands at one side: a target's number, Any, Fixed or Center.
func (c *Condition) end(s side) int {
	if s == fromSide {
		return c.From
	}
	return c.To
}

// orders reports whether the condition sets the order of the rows.
func (c *Condition) orders() bool { return c.Traversal.ByDepth() || c.Traversal.ByField() }

// depthTarget returns the target whose depth orders the rows. In a tree, an edge's From is always one deeper than its
// To, so either will do.
func (c *Condition) depthTarget() int {
	if c.To >= 0 && c.Nearest == nil {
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

// required reports whether the condition is about a type, and every row must meet it.
func (c *Condition) required() bool { return c.def != nil && !c.Negated && !c.Optional }

// links reports whether either end of the condition can be found from the other.
func (c *Condition) links() bool {
	switch c.Kind {
	case KindRelation:
		return c.required() && c.From != Any && c.To != Any
	case KindComponent:
		return c.Joined && c.Test.Op == value.Eq
	case KindTargets:
		return c.Test.Op == value.Eq
	}
	return c.Kind == KindNear
}

// edge reports whether the condition is about single edges.
func (c *Condition) edge() bool { return c.Kind == KindRelation && !c.path }

// bothWays reports whether an edge also matches against the way it is stored, which is from its lesser end.
func (c *Condition) bothWays() bool { return c.def.Is(schema.Symmetric) && c.Traversal != Once }

// oneWay reports whether the condition's matches are the edges of its table, as they stand.
func (c *Condition) oneWay() bool { return c.edge() && !c.bothWays() }

func (c *Condition) tree() bool { return c.def.Is(schema.Tree) }

// testsRows reports whether the condition looks at ticks, or compares a field.
func (c *Condition) testsRows() bool { return c.Event != "" || c.Compared }

// filters reports whether the condition asks for more than that a component or an edge be there.
func (c *Condition) filters() bool {
	return c.testsRows() || c.Kind == KindNear || c.Kind != KindEntity && !c.GivesValue
}

// indexed reports whether an index finds the rows that pass the condition's comparison.
func (c *Condition) indexed() bool {
	switch c.Test.Op {
	case value.Ne, value.NotNull, value.Always:
		return false
	}
	return c.Compared && !c.Joined && c.field().Index
}

func (c *Condition) field() *schema.Field { return &c.def.Fields[c.Field] }

// anyOf reports whether a test holds of some condition, however deep it lies in alternatives and subqueries.
func anyOf(conds []Condition, test func(*Condition) bool) bool {
	for i := range conds {
		if test(&conds[i]) || anyOf(conds[i].Terms, test) {
			return true
		}
	}
	return false
}
