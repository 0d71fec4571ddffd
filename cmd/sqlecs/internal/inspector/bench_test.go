package inspector_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/inspector"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const (
	benchEntities  = 100_000
	benchSnapshots = 50
)

// A shape says what happens to a world between two snapshots.
type shape struct {
	name     string
	moves    func(store.Entity, *rand.Rand) bool
	replaced int // how many entities die, and how many are born
	usedIDs  int // how many ids are used up before each birth
}

var shapes = []shape{
	{"all move", func(store.Entity, *rand.Rand) bool { return true }, 0, 0},
	{"all move and 1% are replaced", func(store.Entity, *rand.Rand) bool { return true }, benchEntities / 100, 0},
	{"the same with ids far apart", func(store.Entity, *rand.Rand) bool { return true }, benchEntities / 100, 200},
	{"1% move", func(_ store.Entity, r *rand.Rand) bool { return r.IntN(100) == 0 }, 0, 0},
	{"10% move", func(_ store.Entity, r *rand.Rand) bool { return r.IntN(10) == 0 }, 0, 0},
	{"every other one moves", func(e store.Entity, _ *rand.Rand) bool { return e%2 == 0 }, 0, 0},
}

// build returns a world of that shape. Each entity's x is the number of the last snapshot before which it moved.
func (s shape) build(b *testing.B) (path string) {
	type point struct{ X, Y float64 }
	types := schema.New()
	position := store.Define[point](types, "position")
	path = filepath.Join(b.TempDir(), "w.db")
	w, err := store.Open(b.Context(), path, types)
	testkit.Must(b, err)
	random := rand.New(rand.NewPCG(1, 2))
	living := make([]store.Entity, benchEntities)
	for n := range benchSnapshots + 1 {
		somewhere := func() point { return point{float64(n) + random.Float64()/2, random.Float64()} }
		testkit.Must(b, w.Update(b.Context(), func(tx *store.Tx) error {
			spawn := func() store.Entity {
				inner := (*world.Tx)(tx)
				inner.SkipTo(inner.NextID() + store.Entity(s.usedIDs))
				return tx.Spawn(position.Of(somewhere()))
			}
			for i, e := range living {
				switch {
				case e == 0:
					living[i] = spawn()
				case s.moves(e, random):
					position.Set(tx, e, somewhere())
				}
			}
			for range s.replaced {
				i := random.IntN(len(living))
				tx.Despawn(living[i])
				living[i] = spawn()
			}
			if n < benchSnapshots {
				tx.SaveSnapshot(fmt.Sprint("s", n))
			}
			return nil
		}))
	}
	testkit.Must(b, w.Close())
	return path
}

// withColdInspector opens a world as serve does, and so with nothing in its cache.
func withColdInspector(b *testing.B, path string, use func(http.Handler)) {
	w, err := world.Open(b.Context(), path, nil, world.Options{ReadOnly: true, CacheLimit: 256 << 20})
	testkit.Must(b, err)
	defer w.Close()
	in, err := inspector.New(w, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, inspector.Options{Path: path})
	testkit.Must(b, err)
	use(in)
}

// timePlot returns how long the plot of a stop on the timeline takes to answer, and checks that it is of that stop.
func timePlot(b *testing.B, in http.Handler, stop int) time.Duration {
	url := "http://localhost/api/plot?x=position.x&y=position.y"
	if stop < benchSnapshots {
		url += fmt.Sprint("&at=s", stop)
	}
	response := httptest.NewRecorder()
	began := time.Now()
	in.ServeHTTP(response, httptest.NewRequestWithContext(b.Context(), http.MethodGet, url, nil))
	took := time.Since(began)
	var plot struct {
		Total int
		X     []float64
	}
	testkit.Must(b, json.Unmarshal(response.Body.Bytes(), &plot))
	if plot.Total != benchEntities || int(slices.Max(plot.X)) != stop {
		b.Fatalf("stop %d: %.200s", stop, response.Body)
	}
	return took
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// BenchmarkStep opens a world and times the plot of the present, which is the baseline. It then times the plots of
// three snapshots, none of which has been loaded.
func BenchmarkStep(b *testing.B) {
	const now, newest, middle, oldest = benchSnapshots, benchSnapshots - 1, benchSnapshots / 2, 0
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			path := s.build(b)
			times := map[int][]time.Duration{}
			for b.Loop() {
				withColdInspector(b, path, func(in http.Handler) {
					for _, stop := range []int{now, newest, middle, oldest} {
						times[stop] = append(times[stop], timePlot(b, in, stop))
					}
				})
			}
			present := median(times[now]).Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*present, "present-ms")
			b.ReportMetric(median(times[newest]).Seconds()/present, "newest/present")
			b.ReportMetric(median(times[middle]).Seconds()/present, "middle/present")
			b.ReportMetric(median(times[oldest]).Seconds()/present, "oldest/present")
		})
	}
}
