package engine

import "github.com/sqlecs/sqlecs/internal/world"

// A localSearch asks whether a subquery can hold, by backtracking over its local targets. Unlike a search it need not
// find rows in order, or more than one, so it binds the targets in whatever order the routes lead to them.
type localSearch struct {
	checks []*Condition // those that name no local target
	levels []localLevel

	answered, answer bool // for a subquery with no outer target, whose answer is always the same
}

// A localLevel is one local target. It is found by a step from a target before it, or else by a scan.
type localLevel struct {
	target int
	step   route
	scan   *scan          // nil if there is a step
	list   []world.Entity // what the step has just given, or all that the scan has so far
	checks []*Condition

	// For a step that is not along an edge, and has given many entities.
	few    candidates // the target's own matches, if those are fewer
	probed int        // the largest limit with which they have been sought
	detour detour
}

// canHold reports whether the local targets can be chosen so that every condition holds. It overwrites them in row.
func (q *subquery) canHold(row *tuple) bool {
	if q.search == nil {
		q.search = q.planSearch()
	}
	s := q.search
	if !s.answered {
		s.answer = q.allHold(s.checks, row) && q.canBind(s.levels, row)
		s.answered = q.outer == 0
	}
	return s.answer
}

func (q *subquery) planSearch() *localSearch {
	s := new(localSearch)
	for i := range q.conds {
		if c := &q.conds[i]; c.targets&q.locals == 0 {
			s.checks = append(s.checks, c)
		}
	}
	for bound := q.outer; q.locals&^bound != 0; {
		l := q.nextLevel(bound)
		bound |= 1 << l.target
		for i := range q.conds {
			c := &q.conds[i]
			proven := l.scan == nil && i == l.step.cond && !c.testsRows() || l.scan != nil && c.targets.Single()
			if c.targets.Has(l.target) && c.targets&^bound == 0 && !proven {
				l.checks = append(l.checks, c)
			}
		}
		s.levels = append(s.levels, l)
	}
	return s
}

func (q *subquery) nextLevel(bound TargetSet) localLevel {
	rest := q.locals &^ bound
	if step, ok := q.step(bound, rest); ok {
		return localLevel{target: step.target, step: step}
	}
	target := rest.First()
	if seed, ok := q.seed(rest); ok {
		target = seed.target
	}
	return localLevel{target: target, scan: q.scan(target, q.findCandidates(1 << target)[target])}
}

// canBind reports whether the targets of some levels can be chosen, given those before them.
func (q *subquery) canBind(levels []localLevel, row *tuple) bool {
	if len(levels) == 0 {
		return true
	}
	l := &levels[0]
	if l.scan == nil {
		q.follow(l, row)
	}
	for i := 0; (i < len(l.list) || l.scanOn()) && q.proceed(); i++ {
		row[l.target] = l.list[i]
		if q.allHold(l.checks, row) && q.canBind(levels[1:], row) {
			return true
		}
	}
	return false
}

// follow lists where a level's step leads. It may leave out entities that fail the target's own conditions.
func (q *subquery) follow(l *localLevel, row *tuple) {
	c := &q.conds[l.step.cond]
	l.list = l.list[:0]
	if l.few.known && l.detour.take() {
		for _, e := range l.few.list {
			row[l.target] = e
			if q.holds(c, row) {
				l.list = append(l.list, e)
			}
		}
		return
	}
	l.list = q.appendReached(l.list, c, l.step.side, row[c.end(l.step.side.other())])
	if c.edge() {
		return
	}
	if given := len(l.list); !l.few.known && given > max(2*l.probed, shortWalk) {
		l.probed = given
		l.few.list, l.few.known = q.scan(l.target, candidates{}).collect(given)
	}
	l.detour.note(len(l.list), len(l.few.list))
}

// scanOn lengthens the list by the scan's next matches, and reports whether there were any.
func (l *localLevel) scanOn() bool {
	if l.scan == nil || !l.scan.next() {
		return false
	}
	l.list = l.scan.appendMatches(l.list)
	return true
}
