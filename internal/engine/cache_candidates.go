package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

const (
	// The planner tries every way to a short list within a small budget before it tries any within a larger one,
	// so the cost of planning follows the best of them.
	firstBudget, budgetGrowth = 128, 4
	// scanGain is about how many entities a scan gets through in the time that it takes to list and sort one.
	scanGain = 32
	// longestProbe is the largest budget for scanning a target just to see whether it has few matches.
	longestProbe = 8192
)

// candidates are all that a target may be, in ascending order, if that is known. They may hold more than what matches.
type candidates struct {
	list  []world.Entity
	known bool
}

func (c *candidates) has(e world.Entity) bool {
	_, found := slices.BinarySearch(c.list, e)
	return found
}

// findCandidates finds candidates for the least target of an island, if some target has few, and for the targets
// on the way between the two.
// Nothing says beforehand which seed is small, so it tries them all within a budget, and raises the budget until one
// fits and can be carried to the least target. It gives up once a plain scan would be as cheap.
func (p *Plan) findCandidates(island TargetSet) (lists [MaxTargets]candidates) {
	seeds := p.seeds(island)
	for budget := firstBudget; ; budget *= budgetGrowth {
		for _, r := range seeds {
			if l := &lists[r.target]; !l.known {
				l.list, l.known = p.seedCandidates(r, budget)
			}
		}
		if p.propagate(&lists, island, budget) {
			return lists
		}
		if !island.Single() && budget <= longestProbe {
			p.probe(&lists, island, budget)
			if p.propagate(&lists, island, budget) {
				return lists
			}
		}
		if len(seeds) == 0 && island.Single() {
			return lists
		}
		if budget > unlimited/budgetGrowth || !p.living[0].MayExceed(int64(budget)*scanGain) {
			return lists
		}
	}
}

// seedCandidates returns what a seed gives, unless that is more than limit.
func (p *Plan) seedCandidates(r route, limit int) ([]world.Entity, bool) {
	c := &p.conds[r.cond]
	if !r.indexed {
		return p.expand(nil, r, []world.Entity{c.entity(r.side.other(), &p.pins)}, limit)
	}
	keys, ok := p.frozen.Search(c.Table, c.Field, c.Test, limit)
	list := make([]world.Entity, 0, len(keys))
	for _, key := range keys {
		for _, s := range c.stored(r.side) {
			list = append(list, [...]world.Entity{key.From, key.To}[s])
		}
	}
	slices.Sort(list)
	return slices.Compact(list), ok
}

// probe scans the island's targets in turn, until it finds one whose matches fit within limit.
func (p *Plan) probe(lists *[MaxTargets]candidates, island TargetSet, limit int) {
	for target := range p.targets {
		if l := &lists[target]; island.Has(target) && !l.known {
			l.list, l.known = p.scan(target, candidates{}).collect(limit)
			if l.known {
				return
			}
		}
	}
}

// propagate carries known candidates along edges to the island's least target, and reports whether they got there.
func (p *Plan) propagate(lists *[MaxTargets]candidates, island TargetSet, limit int) bool {
	root := &lists[island.First()]
	for from := 0; from < p.targets && !root.known; from++ {
		if !lists[from].known {
			continue
		}
		at := from
		for _, r := range p.way(1<<from, island, island.First()) {
			if l := &lists[r.target]; !l.known {
				l.list, l.known = p.expand(nil, r, p.matching(at, lists[at].list), limit)
				if !l.known {
					break
				}
			}
			at = r.target
		}
	}
	return root.known
}

// matching returns those of a list that meet the conditions about one target alone.
func (p *Plan) matching(target int, list []world.Entity) []world.Entity {
	kept, _ := p.scan(target, candidates{list, true}).collect(unlimited)
	return kept
}
