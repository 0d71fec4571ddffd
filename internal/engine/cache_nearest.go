package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

// A path with Nearest climbs a tree until it meets an entity that has the component. Such an entity is a stop, and
// those whose paths end at it are its heirs.

// nearest returns the stop that the path from e ends at, or 0.
func (p *Plan) nearest(c *Condition, e world.Entity) world.Entity {
	more := true
	if !c.Reflexive {
		e, more = p.parent(c, e)
	}
	for range shortWalk {
		switch {
		case !more:
			return 0
		case c.stops.Has(e):
			return e
		}
		e, more = p.parent(c, e)
	}
	return p.nearestOnLongPath(c, e)
}

// nearestOnLongPath returns the first stop from e upwards. It climbs each edge once in a run, and gives up on a cycle,
// which only a damaged file has.
func (p *Plan) nearestOnLongPath(c *Condition, e world.Entity) (stop world.Entity) {
	m := c.remembered()
	if m.stops == nil {
		m.stops = map[world.Entity]world.Entity{}
	}
	var climbed []world.Entity
	for more := e != 0; more; e, more = p.parent(c, e) {
		if known, ok := m.stops[e]; ok {
			stop = known
			break
		}
		if c.stops.Has(e) {
			stop = e
			break
		}
		m.stops[e] = 0 // for now, so that a cycle ends here
		climbed = append(climbed, e)
	}
	for _, below := range climbed {
		m.stops[below] = stop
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
