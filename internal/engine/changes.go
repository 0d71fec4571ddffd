package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
)

// OnlyIn returns, rising, the entities of target 0 that match one plan and not another. The plans are of one query, over
// the two sides of a comparison.
//
// Where it can, it checks only the entities whose own rows differ. Otherwise it runs both plans in full.
func OnlyIn(p, other *Plan, sides *world.Comparison) []world.Entity {
	s := suspects{plan: p, sides: sides}
	if p.targets > 1 || p.pinned != 0 || !s.addFor(p.conds, other.conds, false) || !s.addLiving() {
		return p.lackingIn(other)
	}
	var only []world.Entity
	for _, e := range s.entities.Sorted() {
		if p.Matches(e) && !other.Matches(e) {
			only = append(only, e)
		}
	}
	return only
}

// lackingIn is OnlyIn by running both plans in full.
func (p *Plan) lackingIn(other *Plan) (only []world.Entity) {
	others := other.sortedEntities()
	for _, e := range p.sortedEntities() {
		for len(others) > 0 && others[0] < e {
			others = others[1:]
		}
		if len(others) == 0 || others[0] != e {
			only = append(only, e)
		}
	}
	return only
}

// suspects are the entities that may match on one side of a comparison and not on the other.
// Its methods return false if they could be any, or are so many that it is quicker to run the query twice.
type suspects struct {
	plan     *Plan
	sides    *world.Comparison
	entities column.Set
	count    int
}

func (s *suspects) add(e world.Entity) bool {
	const lookEvery = 1024
	s.entities.Add(e)
	s.count++
	return s.count%lookEvery != 0 || s.plan.living[0].MayExceed(int64(s.count)*scanGain)
}

// addFor adds the entities whose rows have changed in a way that matters to some conditions. A condition is remote if it
// is about other entities than target 0, so that a change anywhere may matter to any.
func (s *suspects) addFor(conds, others []Condition, remote bool) bool {
	for i := range conds {
		c, other := &conds[i], &others[i]
		if c.Fixed != other.Fixed || c.Test != other.Test { // a name stands for another entity
			return false
		}
		if !s.addFor(c.Terms, other.Terms, remote || c.Kind == KindSubquery) {
			return false
		}
		if c.Nearest != nil && s.differs(c.Nearest) || c.Kind == KindSubquery && s.differs(s.sides.Living()) {
			return false
		}
		if c.Table == nil || c.alwaysHolds() {
			continue
		}
		for k := range s.sides.Keys(c.Table, c.dependsOn()) {
			centerMoved := c.Kind == KindNear && c.To == Fixed && k.From == c.Fixed
			if remote || c.path || centerMoved || !s.add(k.From) || c.Kind == KindRelation && !s.add(k.To) {
				return false
			}
		}
	}
	return true
}

// differs reports whether any row of a table has come or gone.
func (s *suspects) differs(t *world.Table) bool {
	for range s.sides.Keys(t, world.CameOrWent) {
		return true
	}
	return false
}

func (s *suspects) addLiving() bool {
	for k := range s.sides.Keys(s.sides.Living(), world.CameOrWent) {
		if !s.add(k.From) {
			return false
		}
	}
	return true
}

// dependsOn returns the kind of difference in a row that can change whether the condition holds.
func (c *Condition) dependsOn() world.Difference {
	switch {
	case c.Event != "":
		return world.MayBeWritten
	case c.Compared || c.Kind == KindNear:
		return world.HasOtherValue
	}
	return world.CameOrWent
}

// sortedEntities returns, rising, the entities of target 0.
func (p *Plan) sortedEntities() []world.Entity {
	m := Matcher{plan: p, inBlocks: p.targets == 1 && len(p.orders()) == 0}
	if m.inBlocks {
		m.scan = p.singleTargetScan()
	} else {
		m.join = p.join()
	}
	entities := m.Entities(0)
	slices.Sort(entities)
	return entities
}
