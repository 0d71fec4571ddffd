package modeltest

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var (
	readPositions = query.New1(query.Read(positions))
	editPositions = query.New1(query.Mut(positions))
)

func update(t *testing.T, w *store.World, f func(tx *store.Tx)) {
	t.Helper()
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error { f(tx); return nil }))
}

func view(t *testing.T, w *store.World, f func(tx *store.Tx)) {
	t.Helper()
	testkit.Must(t, w.View(t.Context(), func(tx *store.Tx) error { f(tx); return nil }))
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// populate spawns n entities with a position.
func populate(t *testing.T, w *store.World, n int) {
	t.Helper()
	update(t, w, func(tx *store.Tx) {
		for range n {
			tx.Spawn(positions.Of(pair{}))
		}
	})
	testkit.Must(t, w.Sync(t.Context()))
}

// tick raises the field A of the clock and of every position.
func tick(tx *store.Tx) error {
	clock.Edit(tx, func(c *pair) { c.A++ })
	for chunk := range editPositions.Chunks(tx) {
		for i := range chunk.Get() {
			chunk.Get()[i].A++
		}
	}
	return nil
}

// repeat calls f in a goroutine, at least once, until stop.
func repeat(t *testing.T, f func() error) (stop func()) {
	var running sync.WaitGroup
	var stopped atomic.Bool
	running.Go(func() {
		for first := true; first || !stopped.Load(); first = false {
			if err := f(); err != nil {
				t.Error(err)
				return
			}
		}
	})
	stop = func() { stopped.Store(true); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestViewsBesideAWriter(t *testing.T) {
	const entities, ticks = 1024, 60
	for _, m := range modes(8 << 10) {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			path := m.newPath(t)
			w := open(t, path, m.options()...)
			populate(t, w, entities)
			look := func(tx *store.Tx) error {
				now, n := clock.Get(tx).A, 0
				for e, row := range readPositions.All(tx) {
					if n++; row.Get().A != now {
						return fmt.Errorf("at tick %d, entity %d is at %d", now, e, row.Get().A)
					}
				}
				if n != entities {
					return fmt.Errorf("at tick %d there are %d entities", now, n)
				}
				return nil
			}
			readers := []*store.World{w, w}
			if !m.inMemory {
				second := open(t, path, store.CacheLimit(m.limit))
				readers = append(readers, second)
				defer repeat(t, func() error {
					time.Sleep(5 * time.Millisecond)
					return second.Update(t.Context(), func(tx *store.Tx) error {
						positions.Edit(tx, 300, func(p *pair) { p.B++ })
						return nil
					})
				})()
			}
			for _, reader := range readers {
				defer repeat(t, func() error { return reader.View(t.Context(), look) })()
			}
			for range ticks {
				testkit.Must(t, w.Update(t.Context(), tick))
				time.Sleep(100 * time.Microsecond)
			}
			testkit.Must(t, w.View(t.Context(), look))
		})
	}
}

func TestWritersShareAFile(t *testing.T) {
	t.Parallel()
	const rounds = 40
	path := mode{}.newPath(t)
	behind := store.WriteBehind(time.Millisecond)
	options := []store.Option{{}, {}, behind, behind}
	first := open(t, path)
	populate(t, first, len(options))
	var writers sync.WaitGroup
	for i, option := range options {
		w := open(t, path, option)
		writers.Go(func() {
			for range rounds {
				expect(t, "Update", w.Update(t.Context(), func(tx *store.Tx) error {
					tx.Spawn(tags.Of(struct{}{}))
					positions.Edit(tx, entity(i+1), func(p *pair) { p.A++ })
					if i < 2 { // durable writers are serial, so they may share a counter
						clock.Edit(tx, func(c *pair) { c.A++ })
					}
					return nil
				}), nil)
				time.Sleep(time.Millisecond)
			}
			expect(t, "Close", w.Close(), nil)
		})
	}
	writers.Wait()
	expect(t, "spawns, own counters and the shared one",
		testkit.Shell(t, path, "SELECT (SELECT count(*) FROM tag), (SELECT sum(a) FROM position), a FROM clock"),
		fmt.Sprintf("%d|%[1]d|%d", rounds*len(options), rounds*2))
	testkit.Must(t, first.Check(t.Context()))
}
