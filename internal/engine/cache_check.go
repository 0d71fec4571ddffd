package engine

import (
	"cmp"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
)

// pinsHold reports whether the pins are alive, and meet the conditions that are about nothing else.
func (p *Plan) pinsHold() bool {
	for target, e := range p.pins[:p.targets] {
		if p.pinned.Has(target) && !p.alive(e) {
			return false
		}
	}
	for i := range p.conds {
		if c := &p.conds[i]; c.targets&^p.pinned == 0 && !p.holds(c, &p.pins) {
			return false
		}
	}
	return true
}

// Matches reports whether an entity is a row of a plan that has one target. It takes no notice of a pin.
func (p *Plan) Matches(e world.Entity) bool {
	row := &p.asked
	row[0] = e
	for i := range p.conds {
		if !p.holds(&p.conds[i], row) {
			return false
		}
	}
	return p.needsRow || p.alive(e)
}

// Reuse readies a plan for another call of Matches. If the transaction's count of writes has changed, the plan forgets
// what it has found out.
func (p *Plan) Reuse(since world.Tick, writes int64) {
	since = max(since, 0)
	stale := writes != p.writes || since != p.since
	p.since = since
	p.writes = writes
	if stale && p.remembers {
		p.fillIn(p.conds, 1)
	}
}

func (p *Plan) allHold(conds []*Condition, row *tuple) bool {
	for _, c := range conds {
		if !p.holds(c, row) {
			return false
		}
	}
	return true
}

// holds reports whether a row that binds all of a condition's targets meets it.
func (p *Plan) holds(c *Condition, row *tuple) bool {
	if c.alwaysHolds() {
		return true
	}
	if c.Joined {
		c.Test.Operand = value.Int(int64(row[c.Operand]))
	}
	switch c.Kind {
	case KindComponent:
		e := row[c.From]
		leaf := c.columns[fromSide].Leaf(e)
		slot := leaf.Slot(e)
		if !c.testsRows() || slot < 0 {
			return slot >= 0 != c.Negated
		}
		return p.passes(c, e, column.Link{Added: leaf.Added(slot), Changed: leaf.Changed(slot), Value: leaf.At(slot)})
	case KindRelation:
		return p.related(c, c.entity(fromSide, row), c.entity(toSide, row)) != c.Negated
	case KindTargets:
		return c.Test.Op.Accepts(cmp.Compare(c.entity(fromSide, row), c.entity(toSide, row)))
	case KindNear:
		return c.near(row)
	case KindSubquery:
		return allCanHold(c.parts, row) != c.Negated
	}
	for i := range c.Terms {
		if p.holds(&c.Terms[i], row) {
			return true
		}
	}
	return false
}

func (c *Condition) near(row *tuple) bool {
	from := c.pointAt(fromSide, c.entity(fromSide, row))
	to := c.pointAt(toSide, c.entity(toSide, row))
	return from.Finite() && to.Finite() && c.Near.Space.Within(&from, &to, c.Near.Radius)
}

func allCanHold(parts []*subquery, row *tuple) bool {
	for _, part := range parts {
		if !part.canHold(row) {
			return false
		}
	}
	return true
}

// entity returns what stands at one end of a condition.
func (c *Condition) entity(s side, row *tuple) world.Entity {
	if target := c.end(s); target >= 0 {
		return row[target]
	}
	return c.Fixed
}

func (p *Plan) related(c *Condition, from, to world.Entity) bool {
	switch {
	case c.Nearest != nil:
		return p.inherits(c, from, to)
	case c.Reflexive && (c.From == Any || c.To == Any):
		return true
	case c.From == Any:
		return p.hasEdge(c, toSide, to)
	case c.To == Any:
		return p.hasEdge(c, fromSide, from)
	case c.path:
		return p.connected(c, from, to)
	case c.bothWays() && from > to:
		from, to = to, from
	}
	return p.stores(c, from, to)
}

// stores reports whether there is an edge with that source and target which passes the condition's event and comparison.
func (p *Plan) stores(c *Condition, source, target world.Entity) bool {
	link, ok := c.columns[fromSide].Links(source).Find(target)
	return ok && p.passes(c, source, link)
}

// hasEdge reports whether e is at one side of some edge that passes the condition's event and comparison.
func (p *Plan) hasEdge(c *Condition, s side, e world.Entity) bool {
	for _, stored := range c.stored(s) {
		for link := range c.columns[stored].Links(e).All() {
			// Only the column by sources has the ticks and the fields.
			if !c.testsRows() || stored == fromSide && p.passes(c, e, link) || stored == toSide && p.stores(c, link.To, e) {
				return true
			}
		}
	}
	return false
}

// passes reports whether a component's row or an edge passes the condition's event and comparison.
func (p *Plan) passes(c *Condition, from world.Entity, row column.Link) bool {
	if c.Event == Added && row.Added <= p.since || c.Event == Changed && row.Changed <= p.since {
		return false
	}
	return !c.Compared || c.columns[fromSide].Sound(from, row.To) && c.compares(row.Value)
}

// compares reports whether a row passes the comparison. The row is nil if it could not be read.
func (c *Condition) compares(row raw.Ptr) bool {
	return !row.IsNil() && c.Test.Holds(c.Table.Layout.Get(row, c.Field))
}
