// Package spatial finds the points that lie within a distance of another. It knows nothing of worlds.
//
// A [Metric] says what "within" means, and a [Grid] finds such points without testing them all.
package spatial

import "math"

// A Point has two or three coordinates. In two dimensions the third is 0.
type Point [3]float64

// Finite reports whether every coordinate is a number and not an infinity. Any other point is near to nothing.
func (p *Point) Finite() bool { return Finite(p[0], p[1], p[2]) }

// Finite is [Point.Finite] for loose coordinates.
func Finite(x, y, z float64) bool {
	return math.Abs(x) <= math.MaxFloat64 && math.Abs(y) <= math.MaxFloat64 && math.Abs(z) <= math.MaxFloat64
}

// A Metric is a way to measure distances.
type Metric struct {
	Axes int   // 2 or 3
	Wrap Point // the sizes of a torus, or zeros
}

// Wraps reports whether the space is a torus.
func (m *Metric) Wraps() bool { return m.Wrap[0] != 0 }

// Within reports whether two finite points are at most radius apart.
//
// The SQL engine does the same operations in the same order, so that both round alike.
func (m *Metric) Within(a, b *Point, radius float64) bool {
	if m.Wraps() {
		return m.squaredOnTorus(a, b) <= radius*radius
	}
	return sumOfSquares(a[0]-b[0], a[1]-b[1], a[2]-b[2]) <= radius*radius
}

func (m *Metric) squaredOnTorus(a, b *Point) float64 {
	dz := 0.0
	if m.Axes == 3 {
		dz = shortWay(a[2]-b[2], m.Wrap[2])
	}
	return sumOfSquares(shortWay(a[0]-b[0], m.Wrap[0]), shortWay(a[1]-b[1], m.Wrap[1]), dz)
}

// sumOfSquares rounds each product. Without the conversions, some processors would fuse it with the addition.
func sumOfSquares(x, y, z float64) float64 { return float64(x*x) + float64(y*y) + float64(z*z) }

// shortWay returns the length of a difference on a ring, going round whichever way is shorter.
func shortWay(difference, size float64) float64 {
	d := math.Abs(difference)
	if d >= size {
		d = math.Mod(d, size)
	}
	return min(d, size-d)
}
