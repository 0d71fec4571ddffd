package engine

import (
	"math"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/spatial"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// This file follows the planner's routes in the cache. Paths are in cache_paths.go.

const unlimited = math.MaxInt

// A memo is what following one condition has found out, in this run.
type memo struct {
	pathMemo
	stops   stopMemo
	lookups int                             // through the index on the field
	holders map[world.Entity][]world.Entity // the entities whose field holds each entity
}

func (c *Condition) remembered() *memo {
	if c.memory == nil {
		c.memory = new(memo)
	}
	return c.memory
}

// expand returns, in ascending order, where a route leads from any of some entities. It may give up if that is more
// than limit. It reuses the room of buffer.
func (p *Plan) expand(buffer []world.Entity, r route, starts []world.Entity, limit int) ([]world.Entity, bool) {
	c := &p.conds[r.cond]
	list := buffer[:0]
	if c.path && c.Nearest == nil {
		return p.closure(list, c, r.side, starts, limit)
	}
	for i := 0; c.edge() && limit != unlimited && i < len(starts); i++ {
		limit -= p.degree(c, r.side, starts[i])
		if limit < 0 {
			return list, false
		}
	}
	for _, e := range starts {
		if !c.edge() && len(list) > limit {
			return list, false
		}
		list = p.appendReached(list, c, r.side, e)
	}
	if len(starts) > 1 {
		slices.Sort(list)
		list = slices.Compact(list)
	}
	return list, true
}

// A detour decides when to try all of a target's few candidates, in place of following a route to it.
//
// What a distance or a path leads to cannot be counted beforehand, as edges can. So the route is followed, and if it
// gives many times more than the candidates, it is left alone for a while. One hub among small ones thus costs a bounded
// multiple of itself, and a radius that is always too wide costs little more than the candidates do.
type detour struct{ turns int }

// take reports whether to try the candidates this time.
func (d *detour) take() bool {
	d.turns--
	return d.turns >= 0
}

// note records how many entities the route has given, and how many candidates there are.
func (d *detour) note(given, candidates int) {
	const turnsPerMultiple = 16
	d.turns = turnsPerMultiple * (given/(candidates+1) - 1)
}

// appendReached appends, in ascending order, the living entities that may stand at side s of a condition that links,
// when e stands at the other. It takes no notice of an event, or of a comparison that is not itself the link.
func (p *Plan) appendReached(list []world.Entity, c *Condition, s side, e world.Entity) []world.Entity {
	switch {
	case c.edge():
		return p.appendEnds(list, c, s, e)
	case c.Nearest != nil && s == toSide:
		return appendUnlessZero(list, p.nearest(c, e))
	case c.Nearest != nil:
		return p.appendHeirs(list, c, e)
	case c.path:
		reached, _ := p.closure(list[len(list):], c, s, []world.Entity{e}, unlimited)
		return append(list, reached...)
	case c.Kind == KindNear:
		center := c.pointAt(s.other(), e)
		list = p.frozen.Within(list, &c.Near.Space, &center, c.Near.Radius)
		p.work += len(list)
		return list
	case c.Kind == KindTargets:
		return p.appendIfAlive(list, e)
	case s == fromSide:
		return p.appendHolders(list, c, e)
	}
	row := c.columns[fromSide].Row(e)
	if row.IsNil() {
		return list
	}
	return p.appendIfAlive(list, world.Entity(c.Table.Layout.Get(row, c.Field).Int()))
}

func appendUnlessZero(list []world.Entity, e world.Entity) []world.Entity {
	if e == 0 {
		return list
	}
	return append(list, e)
}

func (p *Plan) appendIfAlive(list []world.Entity, e world.Entity) []world.Entity {
	if !p.alive(e) {
		return list
	}
	return append(list, e)
}

// degree returns how many edges have e at the other side from s.
func (p *Plan) degree(c *Condition, s side, e world.Entity) (n int) {
	for _, stored := range c.stored(s.other()) {
		n += c.columns[stored].Links(e).Len()
	}
	return n
}

// appendEnds appends, in ascending order, what is at side s of the edges that have e at the other, whatever their values.
func (p *Plan) appendEnds(list []world.Entity, c *Condition, s side, e world.Entity) []world.Entity {
	if !c.bothWays() {
		return c.columns[s.other()].Links(e).AppendEnds(list)
	}
	return column.AppendNeighbours(list, e, c.columns[toSide].Links(e), c.columns[fromSide].Links(e))
}

// appendHolders appends the entities whose field holds e. For a pin, or the first few times, it asks the field's
// index if there is one. Otherwise it reads the whole column, once in a run.
func (p *Plan) appendHolders(list []world.Entity, c *Condition, e world.Entity) []world.Entity {
	const few = 16
	m := c.remembered()
	m.lookups++
	if c.field().Index && (m.lookups <= few || p.constant(c, toSide)) {
		holdsIt := value.Test{Op: value.Eq, Operand: value.Int(int64(e))}
		if keys, ok := p.frozen.Search(c.Table, c.Field, holdsIt, unlimited); ok {
			for _, k := range keys {
				list = append(list, k.From)
			}
			return list
		}
	}
	if m.holders == nil {
		m.holders = map[world.Entity][]world.Entity{}
		for r := range c.columns[fromSide].Records() {
			held := world.Entity(c.Table.Layout.Get(r.Value, c.Field).Int())
			m.holders[held] = append(m.holders[held], r.From)
		}
	}
	return append(list, m.holders[e]...)
}

// pointAt returns the point at one side of a KindNear, where e stands unless that is the Center. If e has no point, the
// result is not finite.
func (c *Condition) pointAt(s side, e world.Entity) spatial.Point {
	if c.end(s) == Center {
		return c.Near.Center
	}
	row := c.columns[fromSide].Row(e)
	if row.IsNil() {
		return spatial.Point{math.NaN()}
	}
	return c.Near.Space.PointOf(row)
}
