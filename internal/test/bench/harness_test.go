package bench

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const minSamples = 5

// noTarget is the target of a ratio that is only reported.
const noTarget = 0

var sizes = []int{100_000, 1_000_000}

// results are printed as a table once every benchmark has run.
var results []string

func TestMain(m *testing.M) {
	if path := os.Getenv(largeWorldVariable); path != "" {
		tickLargeWorld(path)
		return
	}
	m.Run()
	if len(results) > 0 {
		fmt.Printf("\n| benchmark | sqlecs | baseline | ratio | target | |\n| --- | ---: | ---: | ---: | ---: | --- |\n%s\n",
			strings.Join(results, "\n"))
	}
}

// A sample does the work once, checks its result, and returns how long the part that counts took.
type sample func() time.Duration

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// compare runs a subject and its baseline in turns, each of which handles n rows.
func compare(b *testing.B, n int, target float64, subject, baseline sample) {
	b.Helper()
	var ours, theirs []time.Duration
	turn := func() { theirs, ours = append(theirs, baseline()), append(ours, subject()) }
	turn() // to warm up
	ours, theirs = nil, nil
	runtime.GC()
	for b.Loop() {
		turn()
	}
	for len(ours) < minSamples {
		turn()
	}
	report(b, "ns", float64(percentile(ours, 50))/float64(n), float64(percentile(theirs, 50))/float64(n), target)
}

// warmed runs a short sample twice and keeps the second, since the other side's turn has emptied the CPU's caches.
func warmed(s sample) sample {
	return func() time.Duration {
		s()
		return s()
	}
}

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}

func report(b *testing.B, unit string, ours, theirs, target float64) {
	b.Helper()
	ratio := ours / theirs
	var goal, verdict string
	if target != noTarget {
		goal = fmt.Sprint(target)
		if ratio > target {
			verdict = "missed"
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, unit)
	b.ReportMetric(theirs, "baseline-"+unit)
	b.ReportMetric(ratio, "ratio")
	results = append(results, fmt.Sprintf("| %s | %s | %s | %.3g | %s | %s |",
		strings.TrimPrefix(b.Name(), "Benchmark"), amount(ours, unit), amount(theirs, unit), ratio, goal, verdict))
}

func amount(x float64, unit string) string {
	for _, larger := range []string{"µs", "ms", "s"} {
		if x >= 1000 && strings.HasSuffix(unit, "s") {
			x, unit = x/1000, larger
		}
	}
	return fmt.Sprintf("%.3g %s", x, unit)
}

func label(n int) string {
	if n >= 1_000_000 {
		return fmt.Sprintf("%dM", n/1_000_000)
	}
	return fmt.Sprintf("%dk", n/1000)
}

func eachSize(b *testing.B, run func(b *testing.B, n int)) {
	for _, n := range sizes {
		b.Run(label(n), func(b *testing.B) { run(b, n) })
	}
}

func expect[T comparable](b *testing.B, got, want T) {
	if got != want {
		b.Helper()
		b.Fatalf("got %v, want %v", got, want)
	}
}
