package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A scan finds, a block at a time, the entities that meet the conditions about one target alone.
//
// Each block starts as the rows of one leaf of the rarest column that the matches must be in, or as some of the
// target's candidates. Every other condition then takes out the rows that fail it.
type scan struct {
	*Plan
	target int
	guides []guide
	checks []*Condition // what the guides leave open
	among  candidates
	from   world.Entity // the first id that has not been looked at
	block  column.Block
	row    tuple
	places column.Places // working memory for comparisons
}

// A guide is a column in which every match has a row, so the ids that it lacks can be skipped.
// The ends of a symmetric relation's edges lie in either of two.
type guide struct {
	columns []world.Column
	since   world.Tick // every match has changed after it
}

// singleTargetScan returns the scan that answers a plan of one target, whose rows come in the order of their ids.
func (p *Plan) singleTargetScan() *scan {
	switch {
	case !p.pinsHold():
		return p.scanOf(nil)
	case p.pinned != 0:
		return p.scanOf(p.pins[:1])
	}
	return p.scan(0, p.findCandidates(1)[0])
}

// scanOf returns a scan that gives some rising entities, and checks nothing.
func (p *Plan) scanOf(list []world.Entity) *scan {
	return &scan{Plan: p, among: candidates{list, true}}
}

func (p *Plan) scan(target int, among candidates) *scan {
	s := &scan{Plan: p, target: target, among: among, row: p.pins, guides: make([]guide, 0, len(p.conds))}
	for i := range p.conds {
		c := &p.conds[i]
		if !c.targets.Has(target) || c.alwaysHolds() {
			continue
		}
		s.addGuides(c)
		if p.within(c, 1<<target) && (c.Kind != KindComponent || c.filters()) && !c.excludesNothing() {
			s.checks = append(s.checks, c)
		}
	}
	hasBlocks := among.known || slices.ContainsFunc(s.guides, func(g guide) bool { return len(g.columns) == 1 })
	if !hasBlocks {
		s.guides = append(s.guides, guide{p.living[:], column.Always})
	}
	return s
}

// addGuides adds the columns in which a condition requires the target to have a row.
func (s *scan) addGuides(c *Condition) {
	if c.Kind == KindSubquery && !c.Negated {
		for i := range c.Terms {
			s.addGuides(&c.Terms[i])
		}
	}
	if !c.required() || !c.ends.Has(s.target) {
		return
	}
	side := c.sideOf(s.target)
	switch {
	case c.Kind == KindNear:
		s.guides = append(s.guides, s.guide(c, fromSide))
	case c.Nearest != nil && side == toSide:
		s.guides = append(s.guides, guide{[]world.Column{*c.stops}, column.Always})
	case c.Reflexive || c.Kind == KindComponent && side == toSide:
	default:
		s.guides = append(s.guides, s.guide(c, side))
	}
}

func (p *Plan) guide(c *Condition, s side) guide {
	switch {
	case c.bothWays():
		return guide{c.columns[:], column.Always}
	case c.Event != "" && s == fromSide:
		return guide{c.columns[:1], p.since}
	}
	return guide{c.columns[s : s+1], column.Always}
}

// next moves on to the next block that has matches, and reports whether there is one.
func (s *scan) next() bool {
	for s.visit() {
		if !s.block.Rows.Empty() {
			return true
		}
	}
	return false
}

// visit moves on to the next block, whose matches may be none, and reports whether there is one.
func (s *scan) visit() bool {
	base, ok := s.startBlock()
	if !ok {
		return false
	}
	b := &s.block
	for i := range s.guides {
		if g := &s.guides[i]; g != base || g.since != column.Always {
			b.Rows = g.rows(b)
		}
	}
	for i := 0; i < len(s.checks) && !b.Rows.Empty(); i++ {
		b.Rows = s.rowsMeeting(s.checks[i], *b)
	}
	return true
}

// startBlock makes the block all that may match among the next ids. It returns the guide that it came from, if any.
func (s *scan) startBlock() (base *guide, ok bool) {
	if !s.proceed() {
		return nil, false
	}
	if s.among.known {
		n := min(len(s.among.list), column.MaxRows)
		s.block = column.BlockOf(s.among.list[:n])
		s.among.list = s.among.list[n:]
		return nil, n > 0
	}
	// Each guide skips ahead to its next row. Of the leaves that they land in, the one that reaches furthest has the
	// fewest rows to an id.
	for {
		var widest *column.Leaf
		for i := range s.guides {
			g := &s.guides[i]
			next, leaf, ok := g.next(s.from)
			if !ok {
				return nil, false
			}
			s.from = next
			if len(g.columns) == 1 && (widest == nil || leaf.Last() > widest.Last()) {
				base = g
				widest = leaf
			}
		}
		if widest.Last() >= s.from {
			s.block = widest.BlockFrom(s.from)
			s.from = widest.Last() + 1
			return base, true
		}
	}
}

// next returns the guide's first id from first on, and the leaf that has it.
func (g *guide) next(first world.Entity) (least world.Entity, leaf *column.Leaf, ok bool) {
	for i := range g.columns {
		if l := g.columns[i].Next(column.From(first), g.since); l != nil {
			if e := l.NextID(first); leaf == nil || e < least {
				least = e
				leaf = l
			}
		}
	}
	return least, leaf, leaf != nil
}

// rows returns those of a block's rows that the guide has.
func (g *guide) rows(b *column.Block) (rows column.Bits) {
	for i := range g.columns {
		rows = rows.Or(g.columns[i].ChangedSince(b, g.since))
	}
	return rows
}

// rowsMeeting returns those of a block's rows that meet a condition.
func (s *scan) rowsMeeting(c *Condition, b column.Block) (met column.Bits) {
	switch {
	case !c.targets.Has(s.target): // an alternative about a pin
		if s.holds(c, &s.row) {
			return b.Rows
		}
		return met
	case c.Kind == KindAnyOf:
		for i := range c.Terms {
			met = met.Or(s.rowsMeeting(&c.Terms[i], column.Block{Keys: b.Keys, Rows: b.Rows.AndNot(met)}))
		}
	case c.Kind == KindComponent && !c.Joined:
		met = s.rowsMeetingComponent(c, &b)
	case c.Kind == KindRelation && !c.Joined && !c.Reflexive:
		met = s.rowsMeetingRelation(c, &b)
	default:
		return s.rowsMeetingOneByOne(c, &b)
	}
	if c.Negated {
		return b.Rows.AndNot(met)
	}
	return met
}

func (s *scan) rowsMeetingOneByOne(c *Condition, b *column.Block) (met column.Bits) {
	var slots column.List
	for _, slot := range b.Rows.List(&slots) {
		s.row[s.target] = b.Entity(int(slot))
		if s.holds(c, &s.row) {
			met.Add(slot)
		}
	}
	return met
}

func (s *scan) rowsMeetingComponent(c *Condition, b *column.Block) (rows column.Bits) {
	values := &c.columns[fromSide]
	switch c.Event {
	case Added:
		rows = values.AddedSince(b, s.since)
	case Changed:
		rows = values.ChangedSince(b, s.since)
	default:
		rows = values.Present(b)
	}
	if c.Compared {
		return values.Passing(&column.Block{Keys: b.Keys, Rows: rows}, c.Field, c.Test, &s.places)
	}
	return rows
}

func (s *scan) rowsMeetingRelation(c *Condition, b *column.Block) column.Bits {
	side := c.sideOf(s.target)
	g := s.guide(c, side)
	rows := g.rows(b)
	if c.end(side.other()) == Any && !c.testsRows() && !c.path {
		return rows
	}
	for slot := range rows.All() {
		s.row[s.target] = b.Entity(int(slot))
		if !s.related(c, c.entity(fromSide, &s.row), c.entity(toSide, &s.row)) {
			rows.Remove(slot)
		}
	}
	return rows
}

// appendMatches appends the entities of the present block.
func (s *scan) appendMatches(list []world.Entity) []world.Entity {
	return s.block.AppendEntities(list, s.block.Rows)
}

// collect returns all the matches, unless they and the blocks visited are more than limit.
func (s *scan) collect(limit int) (list []world.Entity, ok bool) {
	for visited := 1; s.visit(); visited++ {
		if visited+len(list)+s.block.Rows.Len() > limit {
			return list, false
		}
		list = s.appendMatches(list)
	}
	return list, true
}

// excludesNothing reports whether the term asks for the absence of a type that nothing has.
func (c *Condition) excludesNothing() bool {
	return c.Negated && c.def != nil && !c.Reflexive && c.columns[fromSide].IsEmpty()
}
