package modeltest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

func TestAMirrorThatObserversKeepEqualsTheWorld(t *testing.T) {
	for i, m := range modes(32 << 10) {
		for seed := range testkit.Seeds() {
			t.Run(fmt.Sprint(m.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				r := &run{T: t, mode: m, Rand: rand.New(rand.NewPCG(uint64(seed), uint64(i))), m: newModel()}
				(&mirroredRun{run: r}).play(60)
			})
		}
	}
}

// A mirroredRun is a run whose world has observers. They keep a mirror, which must equal the model after each Update.
type mirroredRun struct {
	*run
	mirror   map[string]map[key]values // by the name of a type or of a query
	updating *model                    // that of the Update in progress, if it has one of its own
	earlier  *store.Snapshot           // to revert to
}

// observedQueries are the queries that the mirror follows, each with its meaning in the model.
var observedQueries = map[string]struct {
	query   query.Query
	matches func(m *model, k key) bool
}{
	"the living": {
		query.New(query.Entity(0)),
		func(*model, key) bool { return true },
	},
	"the untagged": {
		query.New(query.With(positions, 0), query.Without(tags, 0)),
		func(m *model, k key) bool { return m.has("position", k) && !m.has("tag", k) },
	},
	"the low with no aura": {
		query.New(query.Compare(positions, 0, "b", query.Less, 2), query.Without(auras, 0)),
		func(m *model, k key) bool {
			return m.has("position", k) && m.tables["position"].rows[k].values[1] < 2 && !m.has("aura", k)
		},
	},
	"the items of a kind": { // by an index
		query.New(query.Compare(items, 0, "a", query.Equal, 1)),
		func(m *model, k key) bool { return m.tables["item"].rows[k].values[0] == 1 },
	},
}

func (m *model) has(name string, k key) bool {
	_, ok := m.tables[name].rows[k]
	return ok
}

// reflection returns what a mirror of the model holds.
func (m *model) reflection() map[string]map[key]values {
	mirror := map[string]map[key]values{}
	for _, t := range m.list(func(t *table) bool { return !t.dynamic }) {
		mirror[t.name] = map[key]values{}
		for k, r := range t.rows {
			mirror[t.name][k] = t.inFile(r.values)
		}
	}
	for name, q := range observedQueries {
		mirror[name] = map[key]values{}
		for e := range m.names {
			if q.matches(m, key{From: e}) {
				mirror[name][key{From: e}] = values{}
			}
		}
	}
	return mirror
}

// report takes one change to the mirror, if the Update commits. Old or now is nil where there is no row.
func (r *mirroredRun) report(tx *store.Tx, name string, k key, old, now *values) {
	tx.OnCommit(func() {
		held, had := r.mirror[name][k]
		if had != (old != nil) || had && held != *old || old != nil && now != nil && *old == *now {
			r.Fatalf("%s %v is reported to go from %v to %v; the mirror has %v, %v", name, k, old, now, held, had)
		}
		if now == nil {
			delete(r.mirror[name], k)
		} else {
			r.mirror[name][k] = *now
		}
	})
}

// An observable is the handle of a component, whose K is an entity, or of a relation, whose K is an edge.
type observable[K, T any] interface {
	OnAdd(func(*store.Tx, K, T)) store.Observer
	OnChange(func(*store.Tx, K, T, T)) store.Observer
	OnRemove(func(*store.Tx, K, T)) store.Observer
}

func componentKey(e entity) key    { return key{From: e} }
func edgeKey(e relations.Edge) key { return key(e) }

func mirrorType[K, T any](r *mirroredRun, name string, h observable[K, T], keyOf func(K) key, c codec[T]) store.Option {
	return store.Observe(
		h.OnAdd(func(tx *store.Tx, k K, v T) { r.report(tx, name, keyOf(k), nil, new(c.read(v))) }),
		h.OnChange(func(tx *store.Tx, k K, old, v T) { r.report(tx, name, keyOf(k), new(c.read(old)), new(c.read(v))) }),
		h.OnRemove(func(tx *store.Tx, k K, old T) { r.report(tx, name, keyOf(k), new(c.read(old)), nil) }),
	)
}

// observers returns those that keep the mirror, and after them one that writes.
func (r *mirroredRun) observers() []store.Option {
	storedMemo := codec[memo]{read: func(v memo) values { return values{v.A} }} // an unstored field makes no change
	options := []store.Option{
		mirrorType(r, "position", positions, componentKey, pairs[pair]()),
		mirrorType(r, "tag", tags, componentKey, tagCodec),
		mirrorType(r, "item", items, componentKey, itemCodec),
		mirrorType(r, "bag", bags, componentKey, bagCodec),
		mirrorType(r, "memo", memos, componentKey, storedMemo),
		mirrorType(r, "unit", units, componentKey, unitCodec),
		mirrorType(r, "wide", wides, componentKey, wideCodec),
		mirrorType(r, "aura", auras, componentKey, pairs[pair]()),
		mirrorType(r, "stats", stats, componentKey, recordCodec([2]string{"a", "b"})),
		mirrorType(r, "likes", likes, edgeKey, pairs[pair]()),
		mirrorType(r, "allies", allies, edgeKey, pairs[pair]()),
		mirrorType(r, "child_of", childOf, edgeKey, pairs[pair]()),
		mirrorType(r, "follows", follows, edgeKey, pairs[pair]()),
		mirrorType(r, "owns", owns, edgeKey, pairs[pair]()),
	}
	for _, name := range slices.Sorted(maps.Keys(observedQueries)) {
		q := observedQueries[name].query
		options = append(options, store.Observe(
			q.OnEnter(func(tx *store.Tx, e entity) { r.report(tx, name, key{From: e}, nil, &values{}) }),
			q.OnLeave(func(tx *store.Tx, e entity) { r.report(tx, name, key{From: e}, &values{}, nil) }),
		))
	}
	return append(options, store.Observe(tags.OnAdd(r.giveAura)))
}

func (r *mirroredRun) giveAura(tx *store.Tx, e entity, _ struct{}) {
	auras.Set(tx, e, pair{7, 7})
	m := r.updating
	if m == nil {
		m = r.m
	}
	_ = m.put(m.tables["aura"], key{From: e}, values{7, 7}) // it fails only in a model that is about to be read anew
}

func (r *mirroredRun) play(steps int) {
	r.path = r.newPath(r.T)
	r.used = map[entity]bool{}
	r.open()
	defer func() {
		if r.Failed() {
			r.Log("the last steps:\n" + strings.Join(r.story[max(0, len(r.story)-40):], "\n"))
		}
	}()
	choices := append(slices.Repeat([]func(){r.update}, 10), r.revert, r.revert, r.appendWorld)
	if !r.inMemory {
		r.db = sqlx.MustOpen("sqlite", r.path+"?_pragma=busy_timeout(5000)")
		defer r.db.Close()
		choices = append(choices, r.shell, r.shell, r.shell, r.reopen)
	}
	if r.interval > 0 {
		choices = append(choices, r.shellDuringUpdate, r.shellDuringUpdate)
	}
	for range steps {
		pick(r.run, choices)()
		if r.oneIn(6) {
			r.view(3)
		}
	}
	r.catchUp()
	r.view(1)
}

func (r *mirroredRun) open() {
	r.w = open(r.T, r.path, append(r.options(), r.observers()...)...)
	r.mirror = r.m.reflection()
	r.earlier = nil
}

func (r *mirroredRun) reopen() {
	r.note("reopen")
	r.must(r.w.Close())
	r.m.forgetMemory()
	r.open()
}

func (r *mirroredRun) verifyMirror() {
	for name, want := range r.m.reflection() {
		if !maps.Equal(r.mirror[name], want) {
			r.same("the mirror of "+name, r.mirror[name], want)
		}
	}
}

// catchUp lets the observers see any outside edits.
func (r *mirroredRun) catchUp() {
	update(r.T, r.w, func(*store.Tx) {})
	r.verifyMirror()
}

// runObservers is one of the things that an actor does.
func (a *actor) runObservers() {
	a.note("run the observers")
	a.tx.RunObservers()
}

// act runs an Update with an actor, and reports whether it succeeded.
func (r *mirroredRun) act(body func(*actor) error) bool {
	a := &actor{run: r.run, m: r.m.clone()}
	r.updating = a.m
	r.note("update {")
	err := r.w.Update(r.Context(), func(tx *store.Tx) error {
		a.tx = tx
		return body(a)
	})
	r.note("} %v", err)
	r.updating = nil
	if !errors.Is(err, a.failure) {
		r.Fatalf("Update returned %v, want %v", err, a.failure)
	}
	if err == nil {
		r.m = a.m
	}
	return err == nil
}

func (r *mirroredRun) update() {
	succeeded := r.act(func(a *actor) error {
		a.act(r.IntN(3))
		if a.failure == nil && len(a.m.clashes()) == 0 && r.oneIn(4) {
			a.readBySQL()
		}
		return a.body()
	})
	if succeeded {
		r.verifyMirror()
	}
}

// readBySQL makes the Update write to the file before it ends.
func (a *actor) readBySQL() {
	a.note("read by SQL")
	var n int
	a.must(a.tx.SQL().GetContext(a.Context(), &n, "SELECT count(*) FROM position"))
}

// unmodelled runs an Update whose effect the model does not work out. The model is then read from the world.
func (r *mirroredRun) unmodelled(body func(*actor) error) {
	r.act(body)
	update(r.T, r.w, func(*store.Tx) {}) // in which an outside edit arrives
	r.must(r.w.View(r.Context(), func(tx *store.Tx) error {
		r.m.readFrom(tx)
		return nil
	}))
	r.verifyMirror()
}

// readFrom makes a model equal to a world of the same types. It forgets its marks, having no times for the rows.
func (m *model) readFrom(tx *store.Tx) {
	m.marks = nil
	m.cursor = nil
	m.clock = pairs[pair]().read(clock.Get(tx))
	clear(m.names)
	for _, e := range query.New(query.Entity(0)).Entities(tx) {
		m.names[e] = tx.Name(e)
	}
	for _, t := range m.tables {
		clear(t.rows)
		via := t.via(tx)
		for _, k := range t.keys(tx, query.New(via.term)) {
			v, _ := via.get(tx, k)
			t.rows[k] = row{values: v}
		}
	}
}

// revert goes back to the last snapshot, in whole or in part, and takes the next one.
func (r *mirroredRun) revert() {
	now, err := r.w.Snapshot(r.Context())
	r.must(err)
	if r.earlier != nil {
		r.unmodelled(func(a *actor) error {
			if r.oneIn(2) {
				a.runObservers()
			}
			if r.oneIn(3) {
				r.note("revert two entities")
				_ = a.tx.Try(func() error { // a name or a unique value may have been taken since
					a.tx.RevertEntities(r.earlier, r.entity(r.m), r.entity(r.m))
					return nil
				})
				return nil
			}
			r.note("revert")
			a.tx.Revert(r.earlier)
			return nil
		})
		r.must(r.earlier.Close())
	}
	r.earlier = now
}

// appendWorld imports a small world.
func (r *mirroredRun) appendWorld() {
	var exported bytes.Buffer
	small := open(r.T, "")
	update(r.T, small, func(tx *store.Tx) {
		parent := tx.Spawn(positions.Of(pair{1, 1}), tags.Of(struct{}{}))
		child := tx.Spawn(bags.Of(bagCodec.of(values{2, 3})), childOf.To(parent, pair{4, 5}), allies.To(parent, pair{}))
		r.must(jsonl.Export(tx, &exported, jsonl.Only(parent, child)))
	})
	r.must(small.Close())
	r.unmodelled(func(a *actor) error {
		r.note("import")
		_, err := jsonl.Import(a.tx, &exported, jsonl.Append())
		return err
	})
}

// shellDuringUpdate edits the file while an Update that writes behind is running.
func (r *mirroredRun) shellDuringUpdate() {
	if r.interval < never || r.oneIn(2) {
		r.must(r.w.Sync(r.Context()))
	}
	file := r.readFile(r.db, r.m)
	var script []string
	for range 6 {
		s := r.statement(file)
		if s.sql == "" {
			continue
		}
		if after, fits := s.apply(file); fits {
			file = after
			script = append(script, s.sql+";")
		}
	}
	r.unmodelled(func(a *actor) error {
		write := func() {
			for n := r.IntN(4); n > 0 && a.failure == nil; n-- {
				pick(r.run, []func(){a.set, a.edit, a.remove, a.despawn, a.runObservers})()
			}
		}
		write()
		r.note("shell: %s", script)
		testkit.Shell(r.T, r.path, strings.Join(script, " "))
		if a.failure == nil && len(a.m.clashes()) == 0 && r.oneIn(2) {
			a.readBySQL()
		}
		write()
		if len(a.m.clashes()) > 0 {
			a.expect(store.ErrUnique)
		}
		return nil
	})
}
