package spatial

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/schema"
)

func TestAGridFindsWhatTestingEveryPointFinds(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	spreads := map[string]func() float64{
		"even":     func() float64 { return r.Float64()*300 - 100 },
		"lattice":  func() float64 { return float64(r.IntN(12)*10 - 10) },
		"clusters": func() float64 { return float64(r.IntN(3))*1e9 + r.NormFloat64() },
		"extremes": func() float64 {
			extremes := []float64{0, -1e-200, 5e-324, 100, math.Nextafter(100, 0), 1 << 53, 1<<53 + 2, -1e300, math.MaxFloat64}
			return extremes[r.IntN(len(extremes))]
		},
	}
	metrics := []Metric{{Axes: 2}, {Axes: 3}, {2, Point{100, 0.7}}, {3, Point{100, 30, 1e6}}, {2, Point{100, 1e12}}}
	var g Grid
	matches := 0
	for name, coordinate := range spreads {
		for _, m := range metrics {
			for _, radius := range []float64{0, 1e-9, 0.3, 2, 10, 49, 400, 1e150} {
				g.Reset(m, radius*[]float64{0.3, 1, 2.9}[r.IntN(3)])
				matches += searchBothWays(t, name, &g, coordinate, radius)
			}
		}
	}
	if matches == 0 {
		t.Error("nothing was near anything")
	}
}

// searchBothWays fills a grid that has been reset, searches it, and returns how many entries it found.
func searchBothWays(t *testing.T, name string, g *Grid, coordinate func() float64, radius float64) (matches int) {
	m := g.metric
	entries := make([]entry, 300)
	for i := range entries {
		entries[i].Entity = schema.EntityID(i)
		for axis := range m.Axes {
			entries[i].At[axis] = coordinate()
		}
		if i < 250 {
			g.Collect(entries[i].Entity, entries[i].At[0], entries[i].At[1], entries[i].At[2])
		}
	}
	g.Finish()
	for _, e := range entries[250:] {
		g.Add(e.Entity, e.At[0], e.At[1], e.At[2])
	}
	for _, center := range entries[240:260] {
		if !g.CanSearch(&center.At) {
			continue
		}
		var want []schema.EntityID
		for _, e := range entries {
			if m.Within(&center.At, &e.At, radius) {
				want = append(want, e.Entity)
			}
		}
		got := slices.Compact(slices.Sorted(slices.Values(g.AppendWithin(nil, &center.At, radius))))
		if !g.Suits(radius) || !slices.Equal(got, want) {
			t.Fatalf("%s, %v, within %v of %v:\n got %v\nwant %v", name, m, radius, center.At, got, want)
		}
		matches += len(want)
	}
	return matches
}

func TestBucketsStaySmallOnALatticeWithAnOutlier(t *testing.T) {
	for _, radius := range []float64{0, 0x1p-20, 1} {
		var g Grid
		g.Reset(Metric{Axes: 2}, radius)
		for i := range 10_000 {
			g.Collect(1, float64(i%100), float64(i/100), 0)
		}
		g.Collect(1, 1e300, -1e300, 0)
		g.Finish()
		for bucket := range g.mask {
			if n := g.starts[bucket+1] - g.starts[bucket]; n > 12 {
				t.Fatalf("for the radius %v, a bucket has %d entries", radius, n)
			}
		}
	}
}

func TestDistancesOnATorusTakeTheShortWay(t *testing.T) {
	m := Metric{2, Point{100, 50}}
	for _, b := range []Point{{98, 47}, {-2, -3}, {304, 105}} {
		if a := (Point{1, 1}); !m.Within(&a, &b, 5) || m.Within(&a, &b, 4.999) {
			t.Errorf("%v is not 5 from %v", b, a)
		}
	}
}
