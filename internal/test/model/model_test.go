package modeltest

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// never is an interval at which the flusher does not run in a test.
const never = time.Hour

// A mode is one way to open a world.
type mode struct {
	name     string
	inMemory bool
	interval time.Duration
	limit    int64
}

func modes(limit int64) []mode {
	modes := []mode{
		{name: "durable"}, {name: "memory", inMemory: true},
		{name: "flushing", interval: 100 * time.Microsecond}, {name: "unflushed", interval: never},
	}
	for _, m := range modes {
		m.name, m.limit = m.name+"_limited", limit
		modes = append(modes, m)
	}
	return modes
}

func (m mode) options() []store.Option {
	options := []store.Option{store.CacheLimit(m.limit)}
	if m.interval > 0 {
		options = append(options, store.WriteBehind(m.interval))
	}
	return options
}

func (m mode) newPath(t *testing.T) string {
	if m.inMemory {
		return ""
	}
	return filepath.Join(t.TempDir(), "world.db")
}

func open(t *testing.T, path string, options ...store.Option) *store.World {
	t.Helper()
	w, err := store.Open(t.Context(), path, program, options...)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = w.Close() }) // a test that cares closes it first
	return w
}

func TestModel(t *testing.T) {
	const steps = 120
	for i, m := range modes(4 << 10) {
		for seed := range testkit.Seeds() {
			t.Run(fmt.Sprint(m.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				r := &run{T: t, mode: m, Rand: rand.New(rand.NewPCG(uint64(seed), uint64(i))), m: newModel()}
				r.crowded = (seed+i+i/4)%2 == 0
				if r.crowded {
					r.limit *= 16 // or nearly every lookup would load a leaf
					r.play(steps / 3)
				} else {
					r.play(steps)
				}
			})
		}
	}
}

// A run is one seed in one mode.
type run struct {
	*testing.T
	*rand.Rand
	mode
	crowded   bool // entities come and go by the hundred
	path      string
	w, second *store.World
	db        *sqlx.DB
	m         *model
	used      map[entity]bool
	views     []heldView
	snapshots []heldSnapshot
	backups   []backup
	story     []string
}

// A heldView stays open while the world moves on.
type heldView struct {
	tx  *store.Tx
	m   *model
	end func()
}

func (r *run) play(steps int) {
	r.path, r.used = r.newPath(r.T), map[entity]bool{}
	r.w = open(r.T, r.path, r.options()...)
	defer func() {
		for _, v := range r.views {
			v.end()
		}
		if r.Failed() {
			r.Log("the last steps:\n" + strings.Join(r.story[max(0, len(r.story)-40):], "\n"))
		}
	}()
	choices := append(slices.Repeat([]func(){r.update}, 16), r.holdView, r.holdView)
	choices = append(choices, r.holdSnapshot, r.holdSnapshot, r.holdSnapshot, r.lookBack, r.lookBack, r.lookBack)
	if !r.inMemory {
		r.db = sqlx.MustOpen("sqlite", r.path+"?_pragma=busy_timeout(5000)")
		defer r.db.Close()
		choices = append(choices, r.shell, r.shell, r.shell, r.shell, r.updateElsewhere, r.updateElsewhere, r.save,
			r.backUpOrRestore, r.changeSchemaHarmlessly, r.spoil, r.viewElsewhere)
	}
	if r.crowded {
		r.populate()
	}
	for range steps {
		if pick(r, choices)(); r.oneIn(2) {
			r.view(3)
		}
	}
	r.view(1)
	r.verifyAllSnapshots()
	if r.must(r.w.Check(r.Context())); !r.inMemory {
		r.reopen()
		r.view(1)
	}
}

func (r *run) view(oneIn int) {
	r.must(r.w.View(r.Context(), func(tx *store.Tx) error {
		if r.verify(tx, r.m, oneIn); r.oneIn(8) {
			r.m.marks = append(r.m.marks, mark{tx.Mark(), r.m.time})
			r.note("a View's mark %v", r.m.marks[len(r.m.marks)-1])
			r.m.time++
		}
		return nil
	}))
}

func (r *run) update() { r.updateIn(r.w) }

func (r *run) updateIn(w *store.World) {
	a, panics := &actor{run: r, m: r.m.clone(), outside: w != r.w}, r.oneIn(25)
	r.note("update, outside %v {", a.outside)
	defer func() {
		if p := recover(); p != nil && p != any(errPlanned) {
			r.Fail()
			panic(p)
		}
	}()
	err := w.Update(r.Context(), func(tx *store.Tx) error {
		a.tx = tx
		err := a.body()
		if panics {
			r.note("} panic")
			panic(errPlanned)
		}
		return err
	})
	if r.note("} %v", err); !errors.Is(err, a.failure) {
		r.Fatalf("Update returned %v, want %v", err, a.failure)
	}
	if err == nil {
		r.m = a.m
		r.fillSavedSnapshots()
		for _, e := range a.spawned {
			r.used[e] = true
		}
	}
}

// updateElsewhere writes through a second World: one that stays open, or one that writes behind and closes.
func (r *run) updateElsewhere() {
	r.must(r.w.Sync(r.Context()))
	if r.oneIn(6) && (r.interval == 0 || r.interval == never) { // two that flush at once may report a change twice
		w := open(r.T, r.path, store.WriteBehind(never))
		r.updateIn(w)
		r.must(w.Close())
	} else {
		if r.second == nil {
			r.second = open(r.T, r.path, store.CacheLimit(r.limit))
		}
		r.updateIn(r.second)
	}
	r.afterOutsideEdits()
}

func (r *run) save() {
	if r.oneIn(2) {
		r.reopen()
		return
	}
	r.note("sync")
	r.must(r.w.Sync(r.Context()))
	r.verifyFile(r.db, r.m)
}

func (r *run) reopen() {
	r.note("reopen")
	r.must(r.w.Close())
	r.verifyFile(r.db, r.m)
	r.w = open(r.T, r.path, r.options()...)
	r.m.forgetMemory()
	r.loseSnapshots(store.ErrClosed)
}

func (r *run) holdView() {
	if len(r.views) > r.IntN(3) {
		v := r.views[0]
		r.note("look at a held View")
		if r.verify(v.tx, v.m, 1); r.oneIn(3) {
			r.verifyFile(v.tx.SQL(), v.m)
		}
		v.end()
		r.views = r.views[1:]
		return
	}
	r.note("hold a View")
	next, end := iter.Pull(func(yield func(*store.Tx) bool) {
		r.must(r.w.View(r.Context(), func(tx *store.Tx) error { yield(tx); return nil }))
	})
	tx, _ := next()
	r.views = append(r.views, heldView{tx, r.m.clone(), end})
}

func (r *run) note(format string, args ...any) {
	r.story = append(r.story, fmt.Sprintf(format, args...))
}

func (r *run) must(err error) { r.Helper(); testkit.Must(r.T, err) }

func (r *run) same(what string, got, want any) {
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		r.Helper()
		from := 0
		for from+80 < min(len(g), len(w)) && g[:from+80] == w[:from+80] {
			from += 40
		}
		r.Fatalf("%s, from byte %d:\n got %.400s\nwant %.400s", what, from, g[from:], w[from:])
	}
}

func (r *run) oneIn(n int) bool { return r.IntN(n) == 0 }

func pick[T any](r *run, list []T) T { return list[r.IntN(len(list))] }

// entity favours a few of the living, so that operations meet, and now and then gives one that may be dead.
func (r *run) entity(m *model) entity {
	living := m.entities()
	switch {
	case len(living) == 0 || r.oneIn(40):
		return entity(1 + r.IntN(20))
	case r.oneIn(2):
		return living[r.IntN(8)*len(living)/8]
	}
	return pick(r, living)
}

func (r *run) key(m *model, t *table) key {
	if len(t.rows) > 0 && r.oneIn(2) {
		return pick(r, t.where(nil))
	}
	if t.edges {
		return key{r.entity(m), r.entity(m)}
	}
	return key{From: r.entity(m)}
}

func (r *run) values(t *table) values {
	if t.name == "item" {
		return values{r.Int64N(4), r.Int64N(16)}
	}
	return values{r.Int64N(300), r.Int64N(4)}
}

func (r *run) someName() string {
	if r.oneIn(5) {
		return ""
	}
	return fmt.Sprint("name", r.IntN(12))
}
