package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

// A path with Nearest climbs a tree until it meets an entity that has the component. Such an entity is a stop, and
// those whose paths end at it are its heirs.

// nearest returns the stop that the path from e ends at, or 0.
func (p *Plan) nearest(c *Condition, e world.Entity) world.Entity {
	if c.Reflexive && c.stops.Has(e) {
		return e
	}
	known := &c.remembered().stops
	stop := p.stopAbove(c, e, known)
	known.note(e, stop)
	return stop
}

// stopAbove returns the first stop among e's ancestors, or 0.
//
// Past a short walk, it keeps the answer for each entity that it climbs through. So a deep tree is climbed only once in
// a run, and a cycle, which only a damaged file has, ends the climb.
func (p *Plan) stopAbove(c *Condition, e world.Entity, known *stopMemo) (stop world.Entity) {
	var climbed []world.Entity
	for steps := 0; ; steps++ {
		parent, ok := p.parent(c, e)
		if !ok || c.stops.Has(parent) {
			stop = parent
			break
		}
		stop, ok = known.above(parent)
		if ok {
			break
		}
		if steps >= shortWalk {
			known.keep(parent, 0) // for now, so that a cycle ends here
			climbed = append(climbed, parent)
		}
		e = parent
	}
	for _, below := range climbed {
		known.keep(below, stop)
	}
	return stop
}

// appendHeirs appends, in ascending order, the entities whose path ends at e.
func (p *Plan) appendHeirs(list []world.Entity, c *Condition, e world.Entity) []world.Entity {
	if !c.stops.Has(e) {
		return list
	}
	first := len(list)
	list = p.appendEnds(list, c, fromSide, e)
	for i := first; i < len(list) && p.proceed(); i++ {
		if !c.stops.Has(list[i]) {
			list = p.appendEnds(list, c, fromSide, list[i])
		}
	}
	if c.Reflexive { // a stop is then its own heir, and no other's
		heirs := slices.DeleteFunc(list[first:], c.stops.Has)
		list = append(list[:first+len(heirs)], e)
	}
	slices.Sort(list[first:])
	return list
}

// inherits reports whether the path from one end stops at the other. Either may be Any.
func (p *Plan) inherits(c *Condition, from, to world.Entity) bool {
	if c.From == Any {
		return c.stops.Has(to) && (c.Reflexive || p.degree(c, fromSide, to) > 0)
	}
	stop := p.nearest(c, from)
	return stop != 0 && (c.To == Any || stop == to)
}
