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
	recent := &c.remembered().recentStops
	stop := p.stopAbove(c, e, recent)
	recent.add(e, stop)
	return stop
}

// stopAbove returns the first stop among e's ancestors, or 0.
func (p *Plan) stopAbove(c *Condition, e world.Entity, recent *recentStops) world.Entity {
	for range shortWalk {
		parent, ok := p.parent(c, e)
		if !ok || c.stops.Has(parent) {
			return parent
		}
		if stop, ok := recent.above(parent); ok {
			return stop
		}
		e = parent
	}
	return p.nearestOnLongPath(c, e)
}

// recentStops remembers the stop above some of the entities that have been asked about. A parent is usually older than
// its child, and so was asked about before it. Each entity has one slot, which a later one may take over.
type recentStops struct {
	slots []recentStop
	asked int
}

type recentStop struct{ entity, stop world.Entity }

func (r *recentStops) slotOf(e world.Entity) *recentStop { return &r.slots[int(e)&(len(r.slots)-1)] }

func (r *recentStops) above(e world.Entity) (stop world.Entity, ok bool) {
	if len(r.slots) == 0 {
		return 0, false
	}
	slot := r.slotOf(e)
	return slot.stop, slot.entity == e
}

func (r *recentStops) add(e, stop world.Entity) {
	const fewest, most = 64, 1 << 20
	r.asked++
	if r.asked < fewest {
		return
	}
	if r.asked > len(r.slots) && len(r.slots) < most {
		old := r.slots
		r.slots = make([]recentStop, max(4*len(old), fewest))
		for _, slot := range old {
			*r.slotOf(slot.entity) = slot
		}
	}
	*r.slotOf(e) = recentStop{e, stop}
}

// nearestOnLongPath returns the first stop from e upwards. It climbs each edge once in a run, and gives up on a cycle,
// which only a damaged file has.
func (p *Plan) nearestOnLongPath(c *Condition, e world.Entity) (stop world.Entity) {
	m := c.remembered()
	if m.stops == nil {
		m.stops = map[world.Entity]world.Entity{}
	}
	var climbed []world.Entity
	for more := true; more; e, more = p.parent(c, e) {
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
