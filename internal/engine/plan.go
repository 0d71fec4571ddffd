package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// pollEvery is how many steps a search takes between two looks at whether its transaction has failed.
const pollEvery = 1024

// A Pin fixes a target to one entity.
type Pin struct {
	Target int
	Entity world.Entity
}

// A Plan is a query over one frozen state of a world, for one run on either engine. It is for one goroutine.
type Plan struct {
	// What is asked.
	conds     []Condition
	targets   int        // how many there are
	pins      tuple      // the entity of each pinned target
	pinned    TargetSet  // the targets that have a pin
	optional  TargetSet  // the targets that may be absent
	since     world.Tick // events count if they are after it
	transient bool       // some type is in memory only, so SQL cannot answer

	// What it is asked of.
	frozen *world.Frozen
	living [1]world.Column // every entity; an array, so that a guide can slice it without allocating

	// For Matches.
	asked     tuple
	writes    int64 // of the transaction, at the last call
	needsRow  bool  // only a living entity can meet the conditions
	remembers bool  // some condition has a memory

	work    int  // steps since the last look at the transaction
	stopped bool // the transaction has failed
}

// NewPlan returns the plan of some conditions, and takes them over. Each pin is on one of the targets of the rows.
// With no conditions, the plan matches every entity.
func NewPlan(frozen *world.Frozen, conds []Condition, targets RowTargets, pins []Pin, since world.Tick) *Plan {
	p := &Plan{conds: conds, targets: targets.Count, since: max(since, 0), frozen: frozen}
	p.living[0] = frozen.Entities()
	p.fillIn(conds, 1)
	for _, pin := range pins {
		p.pins[pin.Target] = pin.Entity
		p.pinned |= 1 << pin.Target
	}
	p.setOptionalTargets(targets.Optional)
	p.needsRow = slices.ContainsFunc(conds, func(c Condition) bool { return c.required() && !c.Reflexive })
	p.remembers = anyOf(conds, func(c *Condition) bool { return c.path || c.Kind == KindSubquery })
	return p
}

// fillIn fills in the unexported fields of the conditions of a query or a subquery, given the targets that are known
// around them. It returns the targets that they need: those, or their own.
func (p *Plan) fillIn(conds []Condition, outer TargetSet) (named TargetSet) {
	visible := outer | ownTargets(conds)
	for i := range conds {
		c := &conds[i]
		c.memory = nil
		c.ends = c.endTargets()
		switch c.Kind {
		case KindAnyOf:
			c.targets = p.fillIn(c.Terms, visible)
		case KindSubquery:
			c.targets = p.fillIn(c.Terms, visible) & visible
			c.parts = p.split(c.Terms, visible)
		default:
			c.targets = ownTargets(conds[i : i+1])
		}
		named |= c.targets
		if c.Table != nil {
			p.fillInType(c)
		}
	}
	return named
}

func (p *Plan) fillInType(c *Condition) {
	c.def = c.Table.Def()
	c.columns = [2]world.Column{p.frozen.Rows(c.Table), p.frozen.ByTargets(c.Table)}
	c.path = c.Reflexive || c.Nearest != nil || c.Transitive && c.From != Any && c.To != Any
	p.transient = p.transient || c.def.Is(schema.Transient)
	if c.Nearest != nil {
		c.stops = new(p.frozen.Rows(c.Nearest))
		p.transient = p.transient || c.Nearest.Is(schema.Transient)
	}
}

// ownTargets returns the targets that some conditions name outside their subqueries.
func ownTargets(conds []Condition) (named TargetSet) {
	for i := range conds {
		c := &conds[i]
		named |= c.endTargets()
		if c.Joined {
			named |= 1 << c.Operand
		}
		if c.Kind == KindAnyOf {
			named |= ownTargets(c.Terms)
		}
	}
	return named
}

// setOptionalTargets records which targets may be absent, and marks the edge that introduces each.
//
// A pin asks for its target to be there. So the edge to a pinned one is required after all, and then so is its other end.
func (p *Plan) setOptionalTargets(optional TargetSet) {
	wanted := p.pinned
	for target := optional.Last(); target > 0; target-- {
		if !optional.Has(target) {
			continue
		}
		edge := p.introducer(target)
		if wanted.Has(target) {
			edge.Optional = false
			wanted |= edge.ends
		} else {
			edge.introduces = true
			p.optional |= 1 << target
		}
	}
}

// introducer returns the optional edge that finds an optional target.
func (p *Plan) introducer(target int) *Condition {
	i := slices.IndexFunc(p.conds, func(c Condition) bool { return c.Optional && !c.ends.Single() && c.ends.Last() == target })
	return &p.conds[i]
}

// DropSorting makes the plan ignore its orders by fields, for a caller that only counts.
func (p *Plan) DropSorting() {
	for i := range p.conds {
		if c := &p.conds[i]; c.Traversal.ByField() {
			c.Traversal = ""
		}
	}
}

func (p *Plan) alive(e world.Entity) bool { return e > 0 && p.living[0].Has(e) }

// endTargets returns the targets at the condition's ends.
func (c *Condition) endTargets() (targets TargetSet) {
	for _, s := range c.sides() {
		if target := c.end(s); target >= 0 {
			targets |= 1 << target
		}
	}
	return targets
}

// Frozen returns the state of the world that the plan reads.
func (p *Plan) Frozen() *world.Frozen { return p.frozen }

// Tables returns the tables that the plan reads.
func (p *Plan) Tables() []*world.Table { return appendTables(nil, p.conds) }

func appendTables(tables []*world.Table, conds []Condition) []*world.Table {
	for i := range conds {
		c := &conds[i]
		if c.Table != nil {
			tables = append(tables, c.Table)
		}
		if c.Nearest != nil {
			tables = append(tables, c.Nearest)
		}
		tables = appendTables(tables, c.Terms)
	}
	return tables
}

// Transient reports whether the plan names a type that has no table in the file, and so has no SQL.
func (p *Plan) Transient() bool { return p.transient }

// proceed counts a step of work, and reports whether the transaction still wants an answer.
func (p *Plan) proceed() bool {
	p.work++
	if p.work >= pollEvery {
		p.work = 0
		p.stopped = p.frozen.Err() != nil
	}
	return !p.stopped
}
