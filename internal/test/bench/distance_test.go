package bench

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const (
	flockSize = 100_000
	sight     = 5.0
)

var (
	plane = query.NewSpace(position)
	// fieldSide gives each entity about ten neighbours.
	fieldSide = math.Sqrt(flockSize * math.Pi * sight * sight / 10)
)

// A handGrid is what a program would write for itself: a list of entities for each cell of a square that it knows.
type handGrid struct {
	points []Vec
	cells  [][]int32
	width  int
	found  []int32
}

func newHandGrid(points []Vec) *handGrid {
	width := int(fieldSide/sight) + 3
	g := &handGrid{points: slices.Clone(points), cells: make([][]int32, width*width), width: width}
	g.rebuild()
	return g
}

func (g *handGrid) cellOf(p Vec) int { return (int(p.Y/sight)+1)*g.width + int(p.X/sight) + 1 }

func (g *handGrid) rebuild() {
	for i := range g.cells {
		g.cells[i] = g.cells[i][:0]
	}
	for i, p := range g.points {
		cell := g.cellOf(p)
		g.cells[cell] = append(g.cells[cell], int32(i))
	}
}

func (g *handGrid) move(i int, to Vec) {
	from := g.cellOf(g.points[i])
	g.points[i] = to
	if cell := g.cellOf(to); cell != from {
		list := g.cells[from]
		list[slices.Index(list, int32(i))] = list[len(list)-1]
		g.cells[from] = list[:len(list)-1]
		g.cells[cell] = append(g.cells[cell], int32(i))
	}
}

// sumWithin adds up the first coordinates of a point's neighbours, in the order of their ids.
func (g *handGrid) sumWithin(p Vec) (sum float64) {
	g.found = g.found[:0]
	for row := g.cellOf(p) - g.width; row <= g.cellOf(p)+g.width; row += g.width {
		for _, cell := range g.cells[row-1 : row+2] {
			for _, i := range cell {
				if dx, dy := g.points[i].X-p.X, g.points[i].Y-p.Y; float64(dx*dx)+float64(dy*dy) <= sight*sight {
					g.found = append(g.found, i)
				}
			}
		}
	}
	slices.Sort(g.found)
	for _, i := range g.found {
		sum += g.points[i].X
	}
	return sum
}

// tick moves every point, rebuilds the grid, and searches around each.
func (g *handGrid) tick() (sum float64) {
	for i, p := range g.points {
		g.points[i] = drift(p)
	}
	g.rebuild()
	for _, p := range g.points {
		sum += g.sumWithin(p)
	}
	return sum
}

// drift moves a point by up to a unit, and keeps it in the square.
func drift(p Vec) Vec {
	next := Vec{p.X + p.Y - math.Floor(p.Y), p.Y + p.X - math.Floor(p.X)}
	if next.X >= fieldSide {
		next.X -= fieldSide
	}
	if next.Y >= fieldSide {
		next.Y -= fieldSide
	}
	return next
}

func sumWithin(tx *store.Tx, center Vec) (sum float64) {
	for _, p := range plane.Within(tx, center, sight) {
		sum += p.X
	}
	return sum
}

// BenchmarkDistance has 100,000 entities with about ten neighbours each. Its baselines are grids written by hand.
func BenchmarkDistance(b *testing.B) {
	moving := query.New1(query.Mut(position))
	placed := query.New1(query.Read(position))
	pairs := query.New1(query.Read(position).At(1)).Where(plane.Near(0, 1, sight))
	moveAll := func(tx *store.Tx) {
		for _, row := range moving.All(tx) {
			*row.Get() = drift(*row.Get())
		}
	}
	for _, c := range []struct {
		name   string
		target float64
		ours   func(*store.Tx) float64
		theirs func(*handGrid) float64
	}{
		{"move all", 1.5, func(tx *store.Tx) (sum float64) {
			moveAll(tx)
			for _, row := range placed.All(tx) {
				sum += sumWithin(tx, *row.Get())
			}
			return sum
		}, (*handGrid).tick},
		{"move each", 4, func(tx *store.Tx) (sum float64) {
			for e := store.Entity(1); e <= flockSize; e++ {
				p, _ := position.Get(tx, e)
				position.Set(tx, e, drift(p))
				sum += sumWithin(tx, drift(p))
			}
			return sum
		}, func(g *handGrid) (sum float64) {
			for i, p := range g.points {
				g.move(i, drift(p))
				sum += g.sumWithin(drift(p))
			}
			return sum
		}},
		{"pairs", 3, func(tx *store.Tx) (sum float64) {
			moveAll(tx)
			var last store.Entity
			around := 0.0 // summed as the baseline does, so that both round alike
			for e, row := range pairs.All(tx) {
				if e != last {
					sum += around
					last, around = e, 0
				}
				around += row.Get().X
			}
			return sum + around
		}, (*handGrid).tick},
	} {
		b.Run(c.name, func(b *testing.B) {
			rng := random()
			points := make([]Vec, flockSize)
			w := openBehind(b, newPath(b))
			update(b, w, func(tx *store.Tx) {
				for i := range points {
					points[i] = Vec{rng.Float64() * fieldSide, rng.Float64() * fieldSide}
					tx.Spawn(position.Of(points[i]))
				}
			})
			grid := newHandGrid(points)
			var want float64
			compare(b, flockSize, c.target, func() time.Duration {
				return update(b, w, func(tx *store.Tx) { expect(b, c.ours(tx), want) })
			}, func() time.Duration {
				return timed(func() { want = c.theirs(grid) })
			})
		})
	}
}

// BenchmarkUnevenDistance is a search in worlds that are hard on a grid, against one in an even world. Each search finds
// about ten entities.
func BenchmarkUnevenDistance(b *testing.B) {
	searching := func(b *testing.B, place func(i int, p Vec) (at Vec, radius float64)) sample {
		rng := random()
		points := make([]Vec, flockSize)
		radii := make([]float64, flockSize)
		w := openBehind(b, newPath(b))
		update(b, w, func(tx *store.Tx) {
			for i := range points {
				points[i], radii[i] = place(i, Vec{rng.Float64() * fieldSide, rng.Float64() * fieldSide})
				tx.Spawn(position.Of(points[i]))
			}
		})
		return func() time.Duration {
			found := 0
			took := view(b, w, func(tx *store.Tx) {
				for i, p := range points {
					for range plane.Within(tx, p, radii[i]) {
						found++
					}
				}
			})
			expect(b, 10*flockSize < found && found < 12*flockSize, true)
			return took
		}
	}
	even := func(_ int, p Vec) (Vec, float64) { return p, sight }
	for name, place := range map[string]func(int, Vec) (Vec, float64){
		"clusters": func(i int, p Vec) (Vec, float64) { return Vec{p.X/10 + float64(i%100)*1e6, p.Y / 10}, sight },
		"outlier": func(i int, p Vec) (Vec, float64) {
			if i == 0 {
				p.X = 1e300
			}
			return p, sight
		},
		"two radii": func(i int, p Vec) (Vec, float64) { // half of the entities are a hundred times closer together
			scale := math.Sqrt(0.5) * []float64{1, -0.01}[i%2]
			return Vec{p.X * scale, p.Y * scale}, sight * []float64{1, 0.01}[i%2]
		},
	} {
		b.Run(name, func(b *testing.B) { compare(b, flockSize, noTarget, searching(b, place), searching(b, even)) })
	}
}
