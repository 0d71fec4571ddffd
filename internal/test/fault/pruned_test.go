package faulttest_test

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

func markOf(t *testing.T, w *store.World) (mark store.Tick) {
	t.Helper()
	view(t, w, func(tx *store.Tx) { mark = tx.Mark() })
	return mark
}

// passRemovals moves a cursor past every removal so far.
func passRemovals(t *testing.T, w *store.World) {
	t.Helper()
	update(t, w, func(tx *store.Tx) { tx.Cursor("other") })
}

func askRemoved[T any](t *testing.T, w *store.World, c store.Component[T], since store.Tick) error {
	return w.View(t.Context(), func(tx *store.Tx) error {
		c.Removed(tx, since)
		return nil
	})
}

func TestRemovedFailsOnlyForWhatWasDiscarded(t *testing.T) {
	behind := store.WriteBehind(time.Hour)
	for name, c := range map[string]struct {
		path  string
		mode  store.Option
		saved bool // before the pruning
	}{
		"memory": {}, "durable": {path: newPath(t)},
		"unsaved": {path: newPath(t), mode: behind}, "saved": {path: newPath(t), mode: behind, saved: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := openPlant(t, c.path, c.mode)
			update(t, w, func(tx *store.Tx) { valve.Remove(tx, 1) })
			before := markOf(t, w)
			update(t, w, func(tx *store.Tx) {
				gauge.Remove(tx, 1)
				alarm.Remove(tx, 1)
			})
			after := markOf(t, w)
			if c.saved {
				must(t, w.Sync(t.Context()))
			}
			update(t, w, func(tx *store.Tx) { tx.Spawn() })
			passRemovals(t, w)
			wantError(t, askRemoved(t, w, alarm, before), store.ErrPruned, "alarm")
			must(t, askRemoved(t, w, alarm, after))
			check := func(w *store.World) {
				wantError(t, askRemoved(t, w, gauge, before), store.ErrPruned, "gauge")
				must(t, askRemoved(t, w, gauge, after))
				must(t, askRemoved(t, w, gauge, 0))
				must(t, askRemoved(t, w, valve, before))
			}
			check(w)
			if c.path != "" {
				must(t, w.Sync(t.Context()))
				check(w)
				check(open(t, c.path, plant, store.ReadOnly()))
			}
		})
	}
}

func TestRemovedFailsForWhatAnotherProgramDiscarded(t *testing.T) {
	behind := store.WriteBehind(time.Hour)
	for _, modes := range [][2]store.Option{{{}, {}}, {{}, behind}, {behind, behind}} {
		path := newPath(t)
		w := openPlant(t, path, modes[0])
		before, other := markOf(t, w), open(t, path, plant, modes[1])
		update(t, other, func(tx *store.Tx) { gauge.Remove(tx, 1) })
		passRemovals(t, other)
		must(t, other.Close())
		wantError(t, askRemoved(t, w, gauge, before), store.ErrPruned)
		must(t, askRemoved(t, w, valve, before))
		must(t, askRemoved(t, w, gauge, markOf(t, w)))
	}
}

func TestWhatTheFirstFormatDiscardedIsPruned(t *testing.T) {
	path := copyOf(t, format1)
	shell(t, path, "UPDATE ecs_world SET pruned = tick; DELETE FROM ecs_removed")
	for _, mode := range []store.Option{store.ReadOnly(), {}} {
		w := open(t, path, everything, store.Migration(7, pay), mode)
		wantError(t, askRemoved(t, w, marked, 1), store.ErrPruned)
		must(t, askRemoved(t, w, marked, markOf(t, w)))
	}
}
