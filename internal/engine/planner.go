package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
)

// The planner decides how a query's targets are found. Trying every entity for every target would be right, but would
// cost the size of the world to the power of the targets. Both engines avoid that with the same three ideas.
//
// An island is a set of targets that are linked: by relations, distances, or an = with a target. Islands are independent
// but for conditions such as !likes(0, 1), which can only reject a row. So each island is solved alone, and the answer is
// their product, less what is rejected.
//
// A seed is a route that needs no other target: an edge from a pinned or fixed entity, or an index on a compared field.
// It is where an island is best started.
//
// A step is a route from a target that is known to one that is not, along a link. Steps reach the whole of an island
// from any of its targets, since that is what makes it an island.
//
// Take "likes(0, 1), child_of(1, @sol), star(2)". The islands are {0, 1} and {2}. The children of sol seed target 1,
// and a step back along likes gives target 0. Target 2 has no route, so it is scanned.
//
// The planner has no statistics, and ranks routes by their kind alone (see breadth). A bad choice costs time, but
// cannot change the answer. A route comes only from a condition that every row must meet, never from a negated,
// optional or alternative one, so it gives every entity that can match. It may give more, so the engines still check
// each condition that the route does not itself prove.

// A route is a way to find what a target may be without a scan: along a condition that links, from its other end,
// or through the index on a compared field. Both engines plan with routes.
type route struct {
	cond    int  // its index in Plan.conds
	side    side // where the target stands in the condition
	target  int  // the one that is found
	indexed bool // by the index, and not along an edge
}

// islands divides the targets that are neither pinned nor optional into islands, ordered by the least target of each.
func (p *Plan) islands() []TargetSet {
	var islands []TargetSet
	for rest := TargetSet(1<<p.targets-1) &^ p.pinned &^ p.optional; rest != 0; {
		island := TargetSet(1) << rest.First()
		for {
			step, ok := p.step(island, rest&^island)
			if !ok {
				break
			}
			island |= 1 << step.target
		}
		islands = append(islands, island)
		rest &^= island
	}
	return islands
}

// within reports whether a condition is about an island, and about no other.
func (p *Plan) within(c *Condition, island TargetSet) bool {
	return c.targets&island != 0 && c.targets&^(island|p.pinned) == 0
}

// constant reports whether one end of a condition is the same entity in every row.
func (p *Plan) constant(c *Condition, s side) bool {
	target := c.end(s)
	return target == Fixed || target == Center || target >= 0 && p.pinned.Has(target)
}

// steps returns the routes that lead from some targets to others.
func (p *Plan) steps(from, among TargetSet) []route {
	var routes []route
	for i := range p.conds {
		c := &p.conds[i]
		if !c.links() || c.ends&from == 0 || c.ends&among == 0 {
			continue
		}
		s := fromSide
		if from.Has(c.From) {
			s = toSide
		}
		routes = append(routes, route{cond: i, side: s, target: c.end(s)})
	}
	return routes
}

// step returns the best of [Plan.steps].
func (p *Plan) step(from, among TargetSet) (route, bool) { return p.best(p.steps(from, among)) }

// seeds returns the routes to some targets that need no other target bound.
func (p *Plan) seeds(among TargetSet) []route {
	var routes []route
	for i := range p.conds {
		c := &p.conds[i]
		for _, s := range c.sides() {
			switch target := c.end(s); {
			case target < 0 || !among.Has(target):
			case c.links() && p.constant(c, s.other()):
				routes = append(routes, route{cond: i, side: s, target: target})
			case c.indexed():
				routes = append(routes, route{cond: i, side: s, target: target, indexed: true})
			}
		}
	}
	return routes
}

// seed returns the best of [Plan.seeds].
func (p *Plan) seed(among TargetSet) (route, bool) { return p.best(p.seeds(among)) }

// best picks the route that is likely to give the fewest entities, and of those the one to the least target.
func (p *Plan) best(routes []route) (route, bool) {
	if len(routes) == 0 {
		return route{}, false
	}
	rank := func(r route) int { return p.breadth(r)*MaxTargets + r.target }
	return slices.MinFunc(routes, func(a, b route) int { return rank(a) - rank(b) }), true
}

// breadth guesses how many entities a route gives, as a rank. From the fewest to the most: one edge, an index with =,
// a distance or a field that is followed backwards, a path, and an index with a range.
func (p *Plan) breadth(r route) int {
	switch c := &p.conds[r.cond]; {
	case r.indexed && c.Test.Op == value.Eq:
		return 1
	case r.indexed:
		return 4
	case c.Kind == KindNear || c.Kind == KindComponent && r.side == fromSide:
		return 2
	case c.path && (c.Nearest == nil || r.side == fromSide):
		return 3
	}
	return 0
}

// way returns the fewest steps that lead from some targets, through others, to one of the same island.
func (p *Plan) way(from, through TargetSet, to int) []route {
	var arrival [MaxTargets]route // the step by which a breadth-first search reached each target
	for reached := from; !reached.Has(to); {
		frontier := p.steps(reached, through&^reached)
		for _, r := range frontier {
			if !reached.Has(r.target) || p.breadth(r) < p.breadth(arrival[r.target]) {
				arrival[r.target] = r
				reached |= 1 << r.target
			}
		}
	}
	var way []route
	for !from.Has(to) {
		r := arrival[to]
		way = append(way, r)
		to = p.conds[r.cond].end(r.side.other())
	}
	slices.Reverse(way)
	return way
}

// orders returns the conditions that set the order, in turn, less some that cannot tell two rows apart.
func (p *Plan) orders() []*Condition {
	var orders []*Condition
	for i := range p.conds {
		c := &p.conds[i]
		sameDepth := func(o *Condition) bool {
			return o.Traversal.ByDepth() && c.Traversal.ByDepth() && o.def == c.def && o.depthTarget() == c.depthTarget()
		}
		if c.orders() && p.keyVaries(c) && !slices.ContainsFunc(orders, sameDepth) {
			orders = append(orders, c)
		}
	}
	return orders
}

// keyVaries reports whether what a condition sorts by can differ from row to row.
func (p *Plan) keyVaries(c *Condition) bool {
	switch {
	case c.Traversal.ByField():
		return c.ends&^p.pinned != 0
	case c.Nearest != nil:
		return !p.constant(c, fromSide)
	}
	return !p.constant(c, fromSide) && !p.constant(c, toSide)
}

// keyTarget returns a target, not pinned, that the key of one of the [Plan.orders] depends on.
func (p *Plan) keyTarget(c *Condition) int {
	if c.Traversal.ByField() {
		return (c.ends &^ p.pinned).First()
	}
	return c.depthTarget()
}
