package spatial

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A search is one call of AppendWithin.
type search struct {
	*Grid
	center Point
	radius float64
	found  []schema.EntityID

	// In a large grid, nearly all the time goes in waiting for memory. So the search lists some runs of buckets, and asks
	// for the memory of them all before it reads any.
	runs   [16]struct{ first, end uint64 }
	listed int
}

// A stretch is the cells from first to last along one axis.
type stretch struct{ first, last int64 }

// AppendWithin appends the entities that have an entry within a radius of a finite point, in no order and perhaps more
// than once. The grid must suit the radius, and be able to search around the point.
func (g *Grid) AppendWithin(found []schema.EntityID, center *Point, radius float64) []schema.EntityID {
	s := search{Grid: g, center: *center, radius: radius, found: found}
	var room [3][2]stretch
	xs := s.stretches(room[0][:0], 0)
	ys := s.stretches(room[1][:0], 1)
	zs := s.stretches(room[2][:0], 2)
	for _, zz := range zs {
		for z := zz.first; z <= zz.last; z++ {
			for _, yy := range ys {
				for y := yy.first; y <= yy.last; y++ {
					s.listRow(xs, y, z)
				}
			}
		}
	}
	if g.metric.Wraps() {
		s.list(g.mask+1, g.mask+2)
	}
	s.visitListed()
	return s.found
}

// stretches appends the cells along one axis that the search may reach. Across the seam of a torus they are in two parts.
func (s *search) stretches(list []stretch, axis int) []stretch {
	m := &s.metric
	if axis == m.Axes {
		return append(list, stretch{})
	}
	reach := s.reach(s.radius)
	middle := m.onFirstLap(&s.center, axis)
	low, high := middle-reach, middle+reach
	switch size := m.Wrap[axis]; {
	case size == 0:
	case 2*reach >= size:
		low, high = 0, size
	case low < 0:
		list = append(list, stretch{s.cellAt(low + size), s.cellAt(size)})
		low = 0
	case high > size:
		list = append(list, stretch{0, s.cellAt(high - size)})
		high = size
	}
	return append(list, stretch{s.cellAt(low), s.cellAt(high)})
}

// listRow lists some cells that differ only along the first axis, as many at a time as have consecutive buckets.
func (s *search) listRow(xs []stretch, y, z int64) {
	for _, xx := range xs {
		for x := xx.first; x <= xx.last; {
			first := s.bucket(x, y, z)
			lastOfRun := min(xx.last, x|(1<<runBits-1))
			n := min(uint64(lastOfRun-x), s.mask-first) + 1
			s.list(first, first+n)
			x += int64(n)
		}
	}
}

func (s *search) list(first, end uint64) {
	if s.listed == len(s.runs) {
		s.visitListed()
	}
	raw.Of(&s.starts[first]).Prefetch(1)
	if len(s.heads) > 0 {
		raw.Of(&s.heads[first]).Prefetch(1)
	}
	s.runs[s.listed].first = first
	s.runs[s.listed].end = end
	s.listed++
}

func (s *search) visitListed() {
	const entrySize, mostAhead = 32, 1024
	for _, run := range s.runs[:s.listed] {
		if first, end := s.starts[run.first], s.starts[run.end]; first < end {
			raw.Of(&s.entries[first]).Prefetch(min(int(end-first+1)*entrySize, mostAhead))
		}
	}
	for _, run := range s.runs[:s.listed] {
		s.visitBuckets(run.first, run.end)
	}
	s.listed = 0
}

func (s *search) visitBuckets(first, end uint64) {
	s.test(s.entries[s.starts[first]:s.starts[end]])
	if len(s.heads) == 0 {
		return
	}
	for _, number := range s.heads[first:end] {
		for number != 0 {
			added := &s.added[number-1]
			if s.metric.Within(&s.center, &added.At, s.radius) {
				s.found = append(s.found, added.Entity)
			}
			number = added.next
		}
	}
}

// test keeps the entries that are within the radius. About a third are, in no pattern, so a branch would often be
// mispredicted. Instead each is written to the list, and the list's length moves on only past those that count.
func (s *search) test(entries []entry) {
	n := len(s.found)
	found := s.found[:cap(s.found)]
	if len(found) < n+len(entries) {
		found = append(found, make([]schema.EntityID, len(entries))...)
	}
	center, limit := &s.center, s.radius*s.radius
	wraps := s.metric.Wraps()
	for i := range entries {
		e := &entries[i]
		var squared float64
		if wraps {
			squared = s.metric.squaredOnTorus(center, &e.At)
		} else {
			squared = sumOfSquares(center[0]-e.At[0], center[1]-e.At[1], center[2]-e.At[2])
		}
		found[n] = e.Entity
		if squared <= limit {
			n++
		}
	}
	s.found = found[:n]
}
