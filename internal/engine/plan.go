package engine

import (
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
	pinned    targetSet  // the targets that have a pin
	since     world.Tick // events count if they are after it
	transient bool       // some type is in memory only, so SQL cannot answer

	// What it is asked of.
	frozen *world.Frozen
	living [1]world.Column // every entity; an array, so that a guide can slice it without allocating

	work    int  // steps so far, as counted by proceed
	stopped bool // the transaction has failed
}

// NewPlan returns the plan of some conditions, and takes them over. Their targets are numbered from 0 with no gap,
// and each pin is on one of them. With no conditions, the plan has one target and matches every entity.
func NewPlan(frozen *world.Frozen, conds []Condition, pins []Pin, since world.Tick) *Plan {
	p := &Plan{conds: conds, since: max(since, 0), frozen: frozen}
	p.living[0] = frozen.Entities()
	p.targets = max(1, p.prepare(conds).last()+1)
	for _, pin := range pins {
		p.pins[pin.Target] = pin.Entity
		p.pinned |= 1 << pin.Target
	}
	return p
}

// prepare fills in the unexported fields of some conditions, and returns all the targets that they name.
func (p *Plan) prepare(conds []Condition) (named targetSet) {
	for i := range conds {
		c := &conds[i]
		if c.Kind == KindAnyOf {
			c.targets = p.prepare(c.AnyOf)
		} else {
			c.targets = c.endTargets()
		}
		named |= c.targets
		if c.Table != nil {
			c.def = c.Table.Def()
			c.columns = [2]world.Column{p.frozen.Rows(c.Table), p.frozen.ByTargets(c.Table)}
			c.path = c.Transitive && c.From != Any && c.To != Any
			p.transient = p.transient || c.def.Is(schema.Transient)
		}
	}
	return named
}

// endTargets returns the targets at the ends of a condition that has no alternatives.
func (c *Condition) endTargets() (targets targetSet) {
	for _, s := range c.sides() {
		if target := c.end(s); target >= 0 {
			targets |= 1 << target
		}
	}
	return targets
}

// Frozen returns the state of the world that the plan reads.
func (p *Plan) Frozen() *world.Frozen { return p.frozen }

// Transient reports whether the plan names a type that has no table in the file, and so has no SQL.
func (p *Plan) Transient() bool { return p.transient }

// proceed counts a step of work, and reports whether the transaction still wants an answer.
func (p *Plan) proceed() bool {
	p.work++
	if p.work%pollEvery == 0 {
		p.stopped = p.frozen.Err() != nil
	}
	return !p.stopped
}
