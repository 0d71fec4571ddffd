package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A search finds the rows of one island of joined targets by backtracking. It binds them from the least to the
// greatest, each to rising candidates, so the rows come in order with no sort.
type search struct {
	*Plan
	island TargetSet
	root   *scan // gives the candidates of the first level
	levels []level
	at     int // the level to go on from
	row    tuple
}

// A level is one target of a search.
type level struct {
	target int
	edges  []route // from the targets before it
	way    []route // if there is no such edge: another kind of link, or steps through later targets
	among  candidates
	checks []*Condition

	optional *Condition // the edge that finds the target, if that may be absent

	// The commonest level, one edge to an entity with some components, skips the general case and takes half the time.
	onlyEdges *world.Column // has the edges from row[from], if they are the only source of candidates
	from      int
	needs     []*world.Column // the checks that only ask for a component

	list    []world.Entity // the candidates for the rows before it, from tried on
	tried   int
	buffer  []world.Entity
	detour  detour
	implied *Condition // a condition that the whole list is known to meet
}

func (p *Plan) search(island TargetSet) *search {
	var lists [MaxTargets]candidates
	first := island.First()
	s := &search{Plan: p, island: island, row: p.pins}
	if p.optional.Has(first) { // and so its edge leads from a pin
		s.root = p.scanOf(s.appendOptional(nil, p.introducer(first), first))
	} else {
		lists = p.findCandidates(island &^ p.optional)
		s.root = p.scan(first, lists[first])
	}
	s.levels = append(make([]level, 0, p.targets), level{target: first})
	for bound := TargetSet(1) << first; bound != island; {
		target := (island &^ bound).First()
		s.levels = append(s.levels, s.level(bound, target, lists[target]))
		bound |= 1 << target
	}
	return s
}

// level works out how to find a target once those before it are bound, and what to check of it.
func (s *search) level(bound TargetSet, target int, among candidates) level {
	l := level{target: target, among: among}
	if s.optional.Has(target) {
		l.optional = s.introducer(target)
		return l
	}
	l.edges = slices.DeleteFunc(s.steps(bound, 1<<target), func(r route) bool { return !s.conds[r.cond].edge() })
	switch {
	case len(l.edges) == 0:
		l.way = s.way(bound, s.island, target)
	case len(l.edges) == 1:
		c := &s.conds[l.edges[0].cond]
		near := l.edges[0].side.other()
		toParent := near == fromSide && c.def.Is(schema.Tree) // no list of candidates is shorter than that
		if c.oneWay() && !c.testsRows() && (toParent || !among.known) {
			l.onlyEdges = &c.columns[near]
			l.from = c.end(near)
			l.implied = c
			l.among = candidates{}
		}
	}
	for i := range s.conds {
		switch c := &s.conds[i]; {
		case c == l.implied || c.alwaysHolds() || !c.targets.Has(target) || !s.within(c, bound|1<<target):
		case c.Kind == KindComponent && !c.filters():
			l.needs = append(l.needs, &c.columns[fromSide])
		default:
			l.checks = append(l.checks, c)
		}
	}
	return l
}

// next moves on to the next row, and reports whether there is one.
func (s *search) next() bool {
	for s.proceed() {
		l := &s.levels[s.at]
		switch {
		case l.tried < len(l.list):
			e := l.list[l.tried]
			l.tried++
			s.row[l.target] = e
			if s.at > 0 && !s.accepts(l, e) {
				continue
			}
			if s.at == len(s.levels)-1 {
				return true
			}
			s.at++
			l = &s.levels[s.at]
			l.tried = 0
			switch {
			case l.onlyEdges != nil:
				l.list = l.onlyEdges.Links(s.row[l.from]).AppendEnds(l.list[:0])
			case l.optional != nil:
				l.list = s.appendOptional(l.list[:0], l.optional, l.target)
			default:
				s.fill(l)
			}
		case s.at > 0:
			s.at--
		default:
			if !s.root.next() {
				return false
			}
			l.list = s.root.appendMatches(l.list[:0])
			l.tried = 0
		}
	}
	return false
}

// appendOptional appends to an empty list where an optional edge leads, or else the one absent entity.
func (s *search) appendOptional(list []world.Entity, c *Condition, target int) []world.Entity {
	side := c.sideOf(target)
	if start := s.row[c.end(side.other())]; start != 0 {
		list = s.appendEnds(list, c, side, start)
	}
	if len(list) == 0 {
		list = append(list, 0)
	}
	return list
}

// accepts reports whether a candidate, which is already in the row, meets the conditions of its level.
func (s *search) accepts(l *level, e world.Entity) bool {
	for _, c := range l.needs {
		if !c.Has(e) {
			return false
		}
	}
	for _, c := range l.checks {
		if c != l.implied && !s.holds(c, &s.row) {
			return false
		}
	}
	return !l.among.known || l.among.has(e)
}

// fill lists a level's candidates: its own, or those that the targets before it lead to, whichever are fewer.
func (s *search) fill(l *level) {
	l.list = l.among.list
	l.implied = nil
	limit := unlimited
	if l.among.known {
		limit = len(l.list)
		if l.detour.take() {
			return
		}
	}
	way := l.way
	if way == nil {
		way = s.narrowest(l.edges)
	}
	var ok bool
	reached := s.start(way[0])
	for _, r := range way[:len(way)-1] {
		if reached, ok = s.expand(nil, r, reached, limit); !ok {
			return
		}
		reached = s.matching(r.target, reached)
	}
	last := way[len(way)-1]
	if l.buffer, ok = s.expand(l.buffer, last, reached, limit); !ok {
		return
	}
	if l.among.known {
		l.detour.note(len(l.buffer), limit)
	}
	l.list = l.buffer
	if c := &s.conds[last.cond]; !c.testsRows() {
		l.implied = c
	}
}

// start returns the bound entity that a route leads from, as a list.
func (s *search) start(r route) []world.Entity {
	from := s.conds[r.cond].end(r.side.other())
	return s.row[from : from+1]
}

// narrowest returns the one of some edges that has the fewest ends.
func (s *search) narrowest(edges []route) []route {
	best := 0
	least := unlimited
	for i := 0; len(edges) > 1 && i < len(edges); i++ {
		r := edges[i]
		if n := s.degree(&s.conds[r.cond], r.side, s.start(r)[0]); n < least {
			best = i
			least = n
		}
	}
	return edges[best : best+1]
}
