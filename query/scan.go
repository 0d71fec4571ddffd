package query

import (
	"math"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
)

const (
	always  world.Tick = math.MinInt64 // before every tick
	noPages            = math.MaxInt64 // after every page
)

// A scan finds, a page at a time, the entities that meet the terms about one target alone.
type scan struct {
	*plan
	target int
	guides []guide
	checks []*cond // what the guides leave open
	among  candidates
	page   int64
	row    tuple
}

// A guide is a column in which every match has a row, so a page that it lacks can be skipped.
// The ends of a symmetric relation's edges lie in either of two.
type guide struct {
	columns []world.Column
	since   world.Tick // every match has changed after it
}

// pages returns the scan that answers the plan, if it has one target and its rows come in the order of their ids.
func (p *plan) pages() (*scan, bool) {
	if p.targets != 1 || len(p.orders()) > 0 {
		return nil, false
	}
	if p.pinned == 0 {
		return p.scan(0, p.narrow(1)[0]), true
	}
	s := &scan{plan: p, among: candidates{known: true}}
	if p.pinsHold() {
		s.among.list = p.pins[:1]
	}
	return s, true
}

func (p *plan) scan(target int, among candidates) *scan {
	s := &scan{plan: p, target: target, among: among, row: p.pins, guides: make([]guide, 0, len(p.conds))}
	for i := range p.conds {
		c := &p.conds[i]
		if !c.targets.has(target) || c.vacuous() {
			continue
		}
		if c.required() {
			s.guides = append(s.guides, p.guide(c, c.sideOf(target)))
		}
		if p.within(c, 1<<target) && (c.kind != KindComponent || c.filters()) {
			s.checks = append(s.checks, c)
		}
	}
	if len(s.guides) == 0 && !among.known {
		s.guides = append(s.guides, guide{p.living[:], always})
	}
	return s
}

func (p *plan) guide(c *cond, s side) guide {
	switch {
	case c.bothWays():
		return guide{c.columns[:], always}
	case c.event != "" && s == fromSide:
		return guide{c.columns[:1], p.since}
	}
	return guide{c.columns[s : s+1], always}
}

// next returns the next page that has matches.
func (s *scan) next() (page int64, rows column.Bits, ok bool) {
	for {
		if page, rows, ok = s.visit(); !ok || !rows.Empty() {
			return page, rows, ok
		}
	}
}

// visit returns the next page that every guide has, and its matches, which may be none.
func (s *scan) visit() (page int64, rows column.Bits, ok bool) {
	if page = s.seek(); page == noPages {
		return 0, rows, false
	}
	s.page, rows = page+1, s.among.take(page)
	for i := range s.guides {
		if rows = rows.And(s.guides[i].rows(page)); rows.Empty() {
			return page, rows, true
		}
	}
	for _, c := range s.checks {
		if rows = s.sift(c, page, rows); rows.Empty() {
			break
		}
	}
	return page, rows, true
}

// seek lets the guides leapfrog until they agree on a page.
func (s *scan) seek() int64 {
	for page := s.page; s.alive(); {
		start := page
		page = s.among.next(page)
		for i := 0; i < len(s.guides) && page != noPages; i++ {
			page = s.guides[i].next(page)
		}
		if page == start || page == noPages {
			return page
		}
	}
	return noPages
}

func (g *guide) next(page int64) int64 {
	least := int64(noPages)
	for i := range g.columns {
		if next, ok := g.columns[i].NextChanged(page, g.since); ok {
			least = min(least, next)
		}
	}
	return least
}

func (g *guide) rows(page int64) (rows column.Bits) {
	for i := range g.columns {
		if p := g.columns[i].Page(page); g.since == always {
			rows = rows.Or(p.Rows)
		} else {
			rows = rows.Or(p.ChangedSince(g.since))
		}
	}
	return rows
}

// sift returns those of a page's rows that meet a term.
func (s *scan) sift(c *cond, page int64, rows column.Bits) (met column.Bits) {
	switch {
	case !c.targets.has(s.target): // an alternative about a pin
		if s.holds(c, &s.row) {
			return rows
		}
		return met
	case c.kind == KindComponent:
		met = s.siftComponent(c, c.columns[fromSide].Page(page), rows)
	case c.kind == KindRelation:
		met = s.siftRelation(c, page, rows)
	default:
		for i := range c.anyOf {
			met = met.Or(s.sift(&c.anyOf[i], page, rows.AndNot(met)))
		}
	}
	if c.negated {
		return rows.AndNot(met)
	}
	return met
}

func (s *scan) siftComponent(c *cond, p *column.Page, rows column.Bits) column.Bits {
	switch rows = rows.And(p.Rows); c.event {
	case added:
		rows = rows.And(p.AddedSince(s.since))
	case changed:
		rows = rows.And(p.ChangedSince(s.since))
	}
	if c.comparison != nil {
		for slot := range rows.All() {
			if !c.compares(p.Row(slot)) {
				rows.Remove(slot)
			}
		}
	}
	return rows
}

func (s *scan) siftRelation(c *cond, page int64, rows column.Bits) column.Bits {
	side := c.sideOf(s.target)
	g := s.guide(c, side)
	if rows = rows.And(g.rows(page)); c.end(side.other()).Target == Any && !c.narrowed() {
		return rows
	}
	for slot := range rows.All() {
		s.row[s.target] = column.EntityAt(page, slot)
		if !s.related(c, c.entity(fromSide, &s.row), c.entity(toSide, &s.row)) {
			rows.Remove(slot)
		}
	}
	return rows
}

// collect returns all the matches, unless they and the pages visited are more than limit.
func (s *scan) collect(limit int) (list []world.Entity, ok bool) {
	for visited := 1; ; visited++ {
		page, rows, more := s.visit()
		if !more || visited+len(list)+rows.Len() > limit {
			return list, !more
		}
		list = appendRows(list, page, rows)
	}
}

func appendRows(list []world.Entity, page int64, rows column.Bits) []world.Entity {
	for slot := range rows.All() {
		list = append(list, column.EntityAt(page, slot))
	}
	return list
}
