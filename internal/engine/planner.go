package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
)

// A route is a way to find what a target may be without a scan: along a relation term from its other end,
// or through the index on a compared field. Both engines plan with routes.
type route struct {
	cond    int
	side    side // where the target stands in the term
	target  int
	indexed bool
}

// groups parts the targets that are not pinned into those that relations join, in the order of their least.
func (p *Plan) groups() []targetSet {
	var groups []targetSet
	for rest := targetSet(1<<p.targets-1) &^ p.pinned; rest != 0; {
		group := rest & -rest
		for {
			step, ok := p.step(group, rest&^group)
			if !ok {
				break
			}
			group |= 1 << step.target
		}
		groups, rest = append(groups, group), rest&^group
	}
	return groups
}

// within reports whether a term is about a group, and about no other.
func (p *Plan) within(c *Condition, group targetSet) bool {
	return c.targets&group != 0 && c.targets&^(group|p.pinned) == 0
}

// constant reports whether one end of a term is the same entity in every row.
func (p *Plan) constant(c *Condition, s side) bool {
	target := c.end(s)
	return target == Fixed || target >= 0 && p.pinned.has(target)
}

// steps returns the routes that lead from some targets to others.
func (p *Plan) steps(from, among targetSet) []route {
	var routes []route
	for i := range p.conds {
		c := &p.conds[i]
		if !c.links() || c.targets&from == 0 || c.targets&among == 0 {
			continue
		}
		s := fromSide
		if from.has(c.From) {
			s = toSide
		}
		routes = append(routes, route{cond: i, side: s, target: c.end(s)})
	}
	return routes
}

// step returns the best of [Plan.steps].
func (p *Plan) step(from, among targetSet) (route, bool) { return p.best(p.steps(from, among)) }

// seeds returns the routes to some targets that need no other target bound.
func (p *Plan) seeds(among targetSet) []route {
	var routes []route
	for i := range p.conds {
		c := &p.conds[i]
		for _, s := range c.sides() {
			switch target := c.end(s); {
			case !c.required() || target < 0 || !among.has(target):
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
func (p *Plan) seed(among targetSet) (route, bool) { return p.best(p.seeds(among)) }

// best picks the route that is likely to give the fewest entities, and of those the one to the least target.
func (p *Plan) best(routes []route) (route, bool) {
	if len(routes) == 0 {
		return route{}, false
	}
	rank := func(r route) int { return p.breadth(r)*MaxTargets + r.target }
	return slices.MinFunc(routes, func(a, b route) int { return rank(a) - rank(b) }), true
}

func (p *Plan) breadth(r route) int {
	switch c := &p.conds[r.cond]; {
	case r.indexed && c.Test.Op == value.Eq:
		return 1
	case c.path:
		return 2
	case r.indexed:
		return 3
	}
	return 0
}

// way returns the fewest steps that lead from some targets, through others, to one of the same group.
func (p *Plan) way(from, through targetSet, to int) []route {
	var arrival [MaxTargets]route
	for reached := from; !reached.has(to); {
		frontier := p.steps(reached, through&^reached)
		for _, r := range frontier {
			if !reached.has(r.target) || p.breadth(r) < p.breadth(arrival[r.target]) {
				arrival[r.target], reached = r, reached|1<<r.target
			}
		}
	}
	var way []route
	for !from.has(to) {
		r := arrival[to]
		way, to = append(way, r), p.conds[r.cond].end(r.side.other())
	}
	slices.Reverse(way)
	return way
}

// orders returns the terms that set the order, in turn, less those that cannot tell two rows apart.
func (p *Plan) orders() []*Condition {
	var orders []*Condition
	for i := range p.conds {
		c := &p.conds[i]
		same := func(o *Condition) bool { return o.def == c.def && o.ranked() == c.ranked() }
		if c.orders() && !p.constant(c, fromSide) && !p.constant(c, toSide) && !slices.ContainsFunc(orders, same) {
			orders = append(orders, c)
		}
	}
	return orders
}
