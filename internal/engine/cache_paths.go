package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/world"
)

const (
	// shortWalk is how far a tree is climbed, or a list searched, before it pays to build something that remembers.
	shortWalk = 32
	// mostKept is about how many entities the walks back along one condition's edges may remember.
	mostKept = 1 << 22
)

// A pathMemo is what the walks along one condition's edges have found, in this run.
type pathMemo struct {
	start   world.Entity
	reached []world.Entity // by paths from start, ascending
	depths  map[world.Entity]int

	origins map[world.Entity][]world.Entity // of the paths to some goals, ascending
	kept    int                             // in origins
	credit  int                             // how many entities a walk back may visit; the walks forward earn it
	wait    int                             // no walk back is tried until credit is above this
}

// closure is expand for paths: a breadth-first search, in which the result is also the queue.
// A negative i stands for one of the starts, which are in the result only if a path leads to them.
func (p *Plan) closure(list []world.Entity, c *Condition, s side, starts []world.Entity, limit int) ([]world.Entity, bool) {
	var seen map[world.Entity]bool // once the list is long
	for i := -len(starts); i < len(list) && p.proceed(); i++ {
		var e world.Entity
		if i < 0 {
			e = starts[len(starts)+i]
		} else {
			e = list[i]
		}
		if limit != unlimited && len(list)+p.degree(c, s, e) > limit {
			return list, false
		}
		n := len(list)
		list = p.appendEnds(list, c, s, e)
		if seen == nil && len(list) > shortWalk {
			seen = make(map[world.Entity]bool, len(list))
			for _, old := range list[:n] {
				seen[old] = true
			}
		}
		for _, end := range list[n:] {
			if seen != nil && !seen[end] {
				seen[end] = true
				list[n] = end
				n++
			} else if seen == nil && !slices.Contains(list[:n], end) {
				list[n] = end
				n++
			}
		}
		list = list[:n]
	}
	for i := 0; c.Reflexive && i < len(starts); i++ {
		list = p.appendIfAlive(list, starts[i])
	}
	slices.Sort(list)
	return slices.Compact(list), true
}

// connected reports whether a path leads from one entity to another. It walks from the end that changes less often
// from row to row, and remembers what it reached.
func (p *Plan) connected(c *Condition, from, to world.Entity) bool {
	if c.Reflexive && from == to {
		return true
	}
	s := toSide
	start, goal := from, to
	if !p.constant(c, fromSide) && (p.constant(c, toSide) || c.To < c.From) {
		s = fromSide
		start, goal = to, from
	}
	if c.memory == nil || c.memory.start != start || start == 0 {
		if found, sure := p.climb(c, from, to); sure {
			return found
		}
		m := c.remembered()
		if origins, ok := p.walkBack(c, s.other(), goal); ok {
			_, found := slices.BinarySearch(origins, start)
			return found
		}
		m.start = start
		m.reached, _ = p.closure(m.reached[:0], c, s, []world.Entity{start}, unlimited)
		m.credit += len(m.reached)
	}
	_, found := slices.BinarySearch(c.memory.reached, goal)
	return found
}

// walkBack returns all that has a path to a goal, if that is known or cheap enough. It spends no more than the walks
// forward have, so many starts with a few goals cost a few walks, and nothing else costs more than double.
func (p *Plan) walkBack(c *Condition, s side, goal world.Entity) ([]world.Entity, bool) {
	m := c.memory
	origins, ok := m.origins[goal]
	if ok || m.credit <= max(m.wait, shortWalk) || m.kept > mostKept {
		return origins, ok
	}
	if origins, ok = p.closure(nil, c, s, []world.Entity{goal}, m.credit); !ok {
		m.wait = 2 * m.credit
		m.credit = 0
		return nil, false
	}
	if m.origins == nil {
		m.origins = map[world.Entity][]world.Entity{}
	}
	cost := len(origins) + shortWalk
	m.origins[goal] = origins
	m.credit -= cost
	m.kept += cost
	return origins, true
}

// climb looks for an ancestor in a shallow tree, which is quicker than listing all that lies under it.
func (p *Plan) climb(c *Condition, e, ancestor world.Entity) (found, sure bool) {
	for i := 0; i < shortWalk && c.tree(); i++ {
		parent, ok := p.parent(c, e)
		if !ok || parent == ancestor {
			return ok, true
		}
		e = parent
	}
	return false, false
}

func (p *Plan) parent(c *Condition, e world.Entity) (world.Entity, bool) {
	link, ok := c.columns[fromSide].Links(e).First()
	return link.To, ok
}

// depth returns the number of e's ancestors. It climbs each edge once in a run, and stops on a cycle,
// which only a damaged file has.
func (p *Plan) depth(c *Condition, e world.Entity) int {
	m := c.remembered()
	if m.depths == nil {
		m.depths = map[world.Entity]int{}
	}
	var buffer [shortWalk]world.Entity
	trail := buffer[:0] // the entities climbed, whose depths are not known yet
	depth := -1
	for more := true; more; e, more = p.parent(c, e) {
		if known, ok := m.depths[e]; ok {
			depth = known
			break
		}
		m.depths[e] = 0 // for now, so that a cycle stops here
		trail = append(trail, e)
	}
	for _, below := range slices.Backward(trail) {
		depth++
		m.depths[below] = depth
	}
	return depth
}
