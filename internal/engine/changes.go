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
	var candidates column.Set
	if p.targets > 1 || p.pinned != 0 || !addCandidates(&candidates, p.conds, other.conds, sides) {
		others := other.sortedEntities()
		return slices.DeleteFunc(p.sortedEntities(), func(e world.Entity) bool {
			_, found := slices.BinarySearch(others, e)
			return found
		})
	}
	for k := range sides.Keys(sides.Living(), world.CameOrWent) {
		candidates.Add(k.From)
	}
	var only []world.Entity
	for _, e := range candidates.Sorted() {
		if p.matches(e) && !other.matches(e) {
			only = append(only, e)
		}
	}
	return only
}

// addCandidates adds the entities for which some conditions of one target may hold on one side and not on the other.
// It returns false if they could be any: because a name stands for another entity, or a path may have changed.
func addCandidates(candidates *column.Set, conds, others []Condition, sides *world.Comparison) bool {
	for i := range conds {
		c := &conds[i]
		if c.Fixed != others[i].Fixed || c.Test != others[i].Test || !addCandidates(candidates, c.AnyOf, others[i].AnyOf, sides) {
			return false
		}
		if c.Table == nil || c.alwaysHolds() {
			continue
		}
		for k := range sides.Keys(c.Table, c.dependsOn()) {
			if c.path || c.targets == 0 {
				return false
			}
			candidates.Add(k.From)
			if c.Kind == KindRelation {
				candidates.Add(k.To)
			}
		}
	}
	return true
}

// dependsOn returns the kind of difference in a row that can change whether the condition holds.
func (c *Condition) dependsOn() world.Difference {
	switch {
	case c.Event != "":
		return world.MayBeWritten
	case c.Compared:
		return world.HasOtherValue
	}
	return world.CameOrWent
}

// matches reports whether an entity is a row of a plan that has one target.
func (p *Plan) matches(e world.Entity) bool {
	if !p.living[0].Has(e) {
		return false
	}
	row := tuple{e}
	for i := range p.conds {
		if !p.holds(&p.conds[i], &row) {
			return false
		}
	}
	return true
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
