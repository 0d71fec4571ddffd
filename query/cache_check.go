package query

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A tuple has an entity for each target that is bound so far.
type tuple [maxTargets]world.Entity

// pinsHold reports whether the pins are alive, and meet the terms that are about nothing else.
func (p *plan) pinsHold() bool {
	for target, e := range p.pins[:p.targets] {
		if p.pinned.has(target) && (e <= 0 || !p.living[0].Has(e)) {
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

func (p *plan) allHold(conds []*cond, row *tuple) bool {
	for _, c := range conds {
		if !p.holds(c, row) {
			return false
		}
	}
	return true
}

// holds reports whether a row that binds all of a term's targets meets it.
func (p *plan) holds(c *cond, row *tuple) bool {
	switch {
	case c.vacuous():
		return true
	case c.kind == KindComponent:
		e := row[c.from.Target]
		leaf := c.columns[fromSide].Leaf(e)
		slot := leaf.Slot(e)
		if !c.narrowed() || slot < 0 {
			return slot >= 0 != c.negated
		}
		return p.passes(c, e, column.Link{Added: leaf.Added(slot), Changed: leaf.Changed(slot), Value: leaf.At(slot)})
	case c.kind == KindRelation:
		return p.related(c, c.entity(fromSide, row), c.entity(toSide, row)) != c.negated
	}
	for i := range c.anyOf {
		if p.holds(&c.anyOf[i], row) {
			return true
		}
	}
	return false
}

// entity returns what stands at one end of a term.
func (c *cond) entity(s side, row *tuple) world.Entity {
	if target := c.end(s).Target; target >= 0 {
		return row[target]
	}
	return c.fixed
}

func (p *plan) related(c *cond, from, to world.Entity) bool {
	switch {
	case c.from.Target == Any:
		return p.hasEdge(c, toSide, to)
	case c.to.Target == Any:
		return p.hasEdge(c, fromSide, from)
	case c.path:
		return p.connected(c, from, to)
	case c.bothWays() && from > to:
		from, to = to, from
	}
	return p.stores(c, from, to)
}

// stores reports whether there is an edge with that source and target which passes the term's filter.
func (p *plan) stores(c *cond, source, target world.Entity) bool {
	link, ok := c.columns[fromSide].Links(source).Find(target)
	return ok && p.passes(c, source, link)
}

// hasEdge reports whether e is at one side of some edge that passes the term's filter.
func (p *plan) hasEdge(c *cond, s side, e world.Entity) bool {
	for _, stored := range c.stored(s) {
		for link := range c.columns[stored].Links(e).All() {
			// Only the column by sources has the ticks and the fields.
			if !c.narrowed() || stored == fromSide && p.passes(c, e, link) || stored == toSide && p.stores(c, link.To, e) {
				return true
			}
		}
	}
	return false
}

// passes reports whether a component's row or an edge passes the term's filter.
func (p *plan) passes(c *cond, from world.Entity, row column.Link) bool {
	if c.event == added && row.Added <= p.since || c.event == changed && row.Changed <= p.since {
		return false
	}
	return c.comparison == nil || c.columns[fromSide].Sound(from, row.To) && c.compares(row.Value)
}

// compares reports whether a row passes the comparison. The row is nil if it could not be read.
func (c *cond) compares(row raw.Ptr) bool {
	return !row.IsNil() && c.test.Holds(c.table.Layout.Get(row, c.field))
}
