package spatial

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sqlecs/sqlecs/schema"
)

// An entry is an entity at a finite point.
type entry struct {
	Entity schema.EntityID
	At     Point
}

// A Grid cuts space into cells about as wide as the radius that it is made for, so that a search looks at only a few.
//
// Cells are hashed into buckets, and there are about as many buckets as entries. So empty space costs nothing, and
// neither does an outlier. Cells that follow each other along the first axis get buckets that follow each other, and
// the entries are sorted by bucket. A search therefore reads one short stretch of memory for each row of cells.
//
// Entries that are added later are chained to their buckets. Nothing is ever taken out: an entity that has moved is
// found at its old place too, and the caller must tell which is right.
//
// Any number of goroutines may search a grid that none is changing.
type Grid struct {
	metric  Metric
	cell    float64 // the width of one
	perUnit float64 // 1 / cell
	slack   float64 // on a torus, the rounding error that searches allow for

	entries []entry // sorted by bucket
	starts  []int32 // where each bucket begins in entries, and where the last one ends
	mask    uint64  // one less than the number of buckets for cells; one more bucket has the remote entries

	added []addedEntry
	heads []int32 // for each bucket, the number of the entry that was added last, from 1; empty until one is

	unsorted []entry // what Collect has been given
	buckets  []int32 // of unsorted
}

type addedEntry struct {
	entry
	next int32 // the one added to the bucket before it, as in heads
}

// runBits says how many cells of a row get consecutive buckets. If a whole row did, points that are spaced by a large
// power of two would all share one.
const runBits = 6

// reach returns how far along one axis a point may be from another and still be within a radius. It is a little more
// than the radius, because of rounding: a tiny difference squares to 0, and one on a torus has the error of its laps.
func (g *Grid) reach(radius float64) float64 { return radius*(1+0x1p-40) + 0x1p-500 + g.slack }

// remote reports whether a point is so many times round a torus that its rounding error may pass the slack. Then its
// cell says nothing, so every search tests it.
func (g *Grid) remote(p *Point) bool {
	return g.metric.Wraps() && max(math.Abs(p[0]), math.Abs(p[1]), math.Abs(p[2])) > g.slack*0x1p49
}

// CanIndex reports whether a grid can be made for a radius. If not, all the points must be tested.
func CanIndex(radius float64) bool { return !math.IsInf(radius*radius, 0) }

// CanSearch reports whether the grid can answer a search around a point. If not, all the points must be tested.
func (g *Grid) CanSearch(center *Point) bool { return !g.remote(center) }

// Reset empties the grid, and sizes its cells for searches of a radius. Collect and Finish then fill it.
func (g *Grid) Reset(m Metric, radius float64) {
	g.metric = m
	g.slack = 0
	if m.Wraps() {
		g.slack = max(radius/64, max(m.Wrap[0], m.Wrap[1], m.Wrap[2])*0x1p-43)
	}
	g.cell = g.reach(radius)
	g.perUnit = 1 / g.cell
	g.unsorted = g.unsorted[:0]
	g.added = g.added[:0]
	g.heads = g.heads[:0]
}

// Collect gives the grid one of its first entries.
func (g *Grid) Collect(e schema.EntityID, x, y, z float64) {
	g.unsorted = append(g.unsorted, entry{e, Point{x, y, z}})
}

// Finish makes the collected entries ready to be searched. It is a counting sort.
func (g *Grid) Finish() {
	n := len(g.unsorted)
	g.mask = 1<<max(bits.Len(uint(n)), runBits) - 1
	g.starts = resized(g.starts, int(g.mask)+3)
	g.buckets = resized(g.buckets, n)
	g.entries = resized(g.entries, n)

	clear(g.starts)
	for i := range g.unsorted {
		bucket := g.bucketOf(&g.unsorted[i].At)
		g.buckets[i] = int32(bucket)
		g.starts[bucket]++
	}
	end := int32(0)
	for bucket, count := range g.starts {
		end += count
		g.starts[bucket] = end
	}
	for i := n - 1; i >= 0; i-- { // which moves each bucket's end back to its start
		start := &g.starts[g.buckets[i]]
		*start--
		g.entries[*start] = g.unsorted[i]
	}
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Add gives a finished grid another entry.
func (g *Grid) Add(entity schema.EntityID, x, y, z float64) {
	e := entry{entity, Point{x, y, z}}
	if len(g.heads) == 0 {
		g.heads = resized(g.heads, len(g.starts))
		clear(g.heads)
	}
	head := &g.heads[g.bucketOf(&e.At)]

	// An entity that keeps moving about in one cell would otherwise fill its bucket.
	const lookBack = 8
	for i, number := 0, *head; i < lookBack && number != 0; i++ {
		earlier := &g.added[number-1]
		if earlier.Entity == e.Entity {
			earlier.At = e.At
			return
		}
		number = earlier.next
	}
	g.added = append(g.added, addedEntry{e, *head})
	*head = int32(len(g.added))
}

// Room returns how many more entries may be added before it is better to fill the grid anew.
func (g *Grid) Room() int { return len(g.entries)/4 + 16 - len(g.added) }

// Bytes returns about how much memory the grid has.
func (g *Grid) Bytes() int64 {
	return 32*int64(cap(g.entries)+cap(g.unsorted)) + 40*int64(cap(g.added)) +
		4*int64(cap(g.starts)+cap(g.heads)+cap(g.buckets))
}

// Suits reports whether the cells are of a good size for a radius.
func (g *Grid) Suits(radius float64) bool {
	reach := g.reach(radius)
	return g.cell <= 3*reach && reach <= 4*g.cell
}

// cellAt returns the number of the cell that a coordinate is in. It never falls as the coordinate rises.
func (g *Grid) cellAt(x float64) int64 {
	const exact = 1 << 52
	x = math.Floor(x * g.perUnit)
	if math.Abs(x) < exact {
		return int64(x)
	}
	// Out here not every whole number is a float64, so each one that is gets the next cell.
	beyond := exact + int64(math.Float64bits(math.Abs(x))-math.Float64bits(exact))
	if x < 0 {
		return -beyond
	}
	return beyond
}

// onFirstLap returns a coordinate as it is, or on a torus the same place between 0 and the size.
func (m *Metric) onFirstLap(p *Point, axis int) float64 {
	x, size := p[axis], m.Wrap[axis]
	if size == 0 || 0 <= x && x < size {
		return x
	}
	x = math.Mod(x, size)
	if x < 0 {
		x += size
	}
	return x
}

func (g *Grid) bucketOf(p *Point) uint64 {
	m := &g.metric
	switch {
	case !m.Wraps():
		return g.bucket(g.cellAt(p[0]), g.cellAt(p[1]), g.cellAt(p[2]))
	case g.remote(p):
		return g.mask + 1
	}
	return g.bucket(g.cellAt(m.onFirstLap(p, 0)), g.cellAt(m.onFirstLap(p, 1)), g.cellAt(m.onFirstLap(p, 2)))
}

func (g *Grid) bucket(x, y, z int64) uint64 {
	run := uint64(x>>runBits)*0x9e3779b97f4a7c15 + uint64(y)*0xc2b2ae3d27d4eb4f + uint64(z)*0x165667b19e3779f9
	run ^= run >> 29
	run = run * 0xbf58476d1ce4e5b9 >> 32
	return (run + uint64(x)&(1<<runBits-1)) & g.mask
}
