package main

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// play runs a new world on some cores, once for each number of ticks. It returns the boids, and how well they agree
// with their neighbours on a heading, from -1 to 1.
func play(t *testing.T, cores int, runs ...int) (boids []Boid, agreement float64) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	path := filepath.Join(t.TempDir(), "flock.db")
	for _, ticks := range runs {
		testkit.Must(t, run(t.Context(), path, 1500, ticks, 0))
	}
	w, err := store.Open(t.Context(), path, sky)
	testkit.Must(t, err)
	defer w.Close()
	pairs := query.New2(query.Read(boid), query.Read(boid).At(1)).
		Where(torus.Near(0, 1, sight), query.CompareTargets(0, query.Less, 1))
	testkit.Must(t, w.View(t.Context(), func(tx *store.Tx) error {
		for _, row := range query.New1(query.Read(boid)).All(tx) {
			boids = append(boids, *row.Get())
		}
		n := float64(pairs.Count(tx))
		for _, row := range pairs.All(tx) {
			a, b := row.Get()
			agreement += (a.DX*b.DX + a.DY*b.DY) / n
		}
		return nil
	}))
	return boids, agreement
}

func TestTheFlockIsTheSameOnAnyCoresAndAcrossAStop(t *testing.T) {
	want, agreement := play(t, 1, 80)
	if len(want) != 1500 || !(agreement > 0.6) {
		t.Fatalf("%d boids agree by %v, which is no flock", len(want), agreement)
	}
	if got, _ := play(t, 2, 80); !slices.Equal(got, want) {
		t.Error("two cores give another world than one")
	}
	if got, _ := play(t, 2, 30, 0, 50); !slices.Equal(got, want) {
		t.Error("stopping and going on gives another world")
	}
}
