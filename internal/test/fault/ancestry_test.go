package faulttest_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A Gauge has a field that the file holds, and one that it does not.
type Gauge struct {
	Level int
	Note  int `ecs:"-"`
}

var (
	plant = schema.New()
	gauge = store.Define[Gauge](plant, "gauge", schema.Tracked)
	valve = store.Define[Gauge](plant, "valve", schema.Tracked)
	alarm = store.Define[int](plant, "alarm", schema.Transient, schema.Tracked)
)

// farGauge is on another page than entity 1.
const farGauge store.Entity = 300

func openPlant(t *testing.T, path string, mode store.Option) *store.World {
	t.Helper()
	w := open(t, path, plant, mode)
	update(t, w, func(tx *store.Tx) {
		for range farGauge {
			tx.Spawn(gauge.Of(Gauge{Level: 1, Note: 7}), valve.Of(Gauge{}), alarm.Of(9))
		}
	})
	must(t, w.Sync(t.Context()))
	return w
}

// levels returns the levels of the first gauge and the far one.
func levels(t *testing.T, w *store.World) (levels [2]int, err error) {
	err = w.View(t.Context(), func(tx *store.Tx) error {
		near, _ := gauge.Get(tx, 1)
		far, _ := gauge.Get(tx, farGauge)
		levels = [2]int{near.Level, far.Level}
		return nil
	})
	return levels, err
}

func TestTheShellsRestoreIsNoticed(t *testing.T) {
	setLevel := func(t *testing.T, w *store.World) {
		update(t, w, func(tx *store.Tx) { gauge.Set(tx, 1, Gauge{Level: 2}) })
		must(t, w.Sync(t.Context()))
	}
	for name, lose := range map[string]func(*testing.T, *store.World, string){
		"its own commit":   func(t *testing.T, w *store.World, _ string) { setLevel(t, w) },
		"another's commit": func(t *testing.T, _ *store.World, path string) { setLevel(t, open(t, path, plant)) },
		"an edit of the shell": func(t *testing.T, _ *store.World, path string) {
			shell(t, path, "UPDATE gauge SET level = 2 WHERE entity = 1")
		},
	} {
		for _, edits := range []int{1, 5} { // to the version that the program has, and past it
			t.Run(name, func(t *testing.T) {
				inEachMode(t, func(t *testing.T, mode store.Option) {
					path, backup := newPath(t), newPath(t)
					w, reader := openPlant(t, path, mode), open(t, path, plant, store.ReadOnly())
					shell(t, path, ".backup '"+backup+"'")
					lose(t, w, path)
					for _, w := range []*store.World{w, reader} {
						got, err := levels(t, w)
						same(t, "before the restore", []any{got, err}, "[[2 1] <nil>]")
					}
					shell(t, path, ".restore '"+backup+"'\n"+
						strings.Repeat("UPDATE gauge SET level = level + 1 WHERE entity = 300;", edits))
					want := []any{[2]int{1, 1 + edits}, nil}
					got, err := levels(t, reader)
					same(t, "a reader", []any{got, err}, want)
					got, err = levels(t, w)
					if errors.Is(err, store.ErrSchemaChanged) && strings.Contains(t.Name(), "write-behind") {
						_ = w.Close() // it reports the same, if anything was unsaved
						got, err = levels(t, open(t, path, plant))
					}
					same(t, "the writer", []any{got, err}, want)
				})
			})
		}
	}
}

func TestARestoreThatLosesOnlyALeaseIsNoticed(t *testing.T) {
	path, backup := newPath(t), newPath(t)
	must(t, openPlant(t, path, store.Option{}).Close())
	shell(t, path, ".backup '"+backup+"'")
	w := open(t, path, plant, store.WriteBehind(time.Hour))
	shell(t, path, ".restore '"+backup+"'") // the shell could now hand out the ids that the program has reserved
	_, err := levels(t, w)
	wantError(t, err, store.ErrSchemaChanged, "restored")
}

func TestTheRestoreOfAForkIsNoticed(t *testing.T) {
	path, fork := newPath(t), newPath(t)
	must(t, openPlant(t, path, store.Option{}).Close())
	content, err := os.ReadFile(path)
	must(t, errors.Join(err, os.WriteFile(fork, content, 0o600)))
	play(t, fork, plant, func(tx *store.Tx) { gauge.Set(tx, farGauge, Gauge{Level: 3}) })
	w := open(t, path, plant)
	update(t, w, func(tx *store.Tx) { gauge.Set(tx, 1, Gauge{Level: 2}) })
	shell(t, path, ".restore '"+fork+"'")
	got, err := levels(t, w)
	same(t, "the levels", []any{got, err}, "[[1 3] <nil>]")
}

func TestAnIndexOrAVacuumLosesNothing(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newPath(t)
		w, other := openPlant(t, path, mode), open(t, path, plant)
		for i, script := range []string{"CREATE INDEX mine ON gauge (level)", "VACUUM", "ANALYZE", "DROP INDEX mine"} {
			update(t, w, func(tx *store.Tx) { gauge.Edit(tx, farGauge, func(g *Gauge) { g.Level++ }) })
			shell(t, path, "UPDATE gauge SET level = level + 1 WHERE entity = 1")
			_, err := levels(t, w)
			must(t, err)
			if i%2 == 1 {
				update(t, other, func(tx *store.Tx) { valve.Set(tx, 1, Gauge{Level: i}) })
			}
			shell(t, path, script)
			view(t, w, func(tx *store.Tx) {
				near, _ := gauge.Get(tx, 1)
				far, _ := gauge.Get(tx, farGauge)
				same(t, script, []any{near, far, alarm.Has(tx, 1)}, []any{Gauge{i + 2, 7}, Gauge{i + 2, 7}, true})
			})
		}
		must(t, w.Close())
		same(t, "the file", shell(t, path, "SELECT group_concat(level) FROM gauge WHERE level > 1"), "5,5")
	})
}
