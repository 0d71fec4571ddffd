package modeltest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// The steps in this file work on hundreds of rows at once, so that the cache's leaves split, merge and go cold.

// populate begins a crowded run with a crowd that no failure takes back.
func (r *run) populate() {
	a := &actor{run: r, m: r.m}
	update(r.T, r.w, func(tx *store.Tx) {
		a.tx = tx
		a.crowd()
	})
	for _, e := range a.spawned {
		r.used[e] = true
	}
}

// crowd spawns many entities, whose ids are consecutive, aged or clustered. Some get more than a position.
func (a *actor) crowd() {
	if len(a.m.names) > 1200 {
		return
	}
	gap := pick(a.run, []func() int{
		func() int { return 0 },
		func() int { return a.IntN(400) },
		func() int { return a.IntN(60) / 59 * a.IntN(1<<17) },
	})
	var crowd []entity
	for i := range 400 + a.IntN(600) {
		skipIDs(a.tx, entity(gap()))
		v := values{int64(i % 300), 1}
		e := a.tx.Spawn(positions.Of(pair{v[0], v[1]}))
		a.born(e)
		a.record(a.m.tables["position"], key{From: e}, v)
		switch kind := a.IntN(10); {
		case kind < 5:
			a.put(a.m.tables[[]string{"wide", "bag", "memo", "stats", "unit"}[kind]], key{From: e}, v)
		case kind == 5 && i > 0:
			a.put(a.m.tables["child_of"], key{e, pick(a.run, crowd)}, v)
		case kind < 9 && i > 0:
			a.put(a.m.tables["likes"], key{e, crowd[0]}, v)
		}
		crowd = append(crowd, e)
	}
}

// cull despawns a large part of the entities, one by one.
func (a *actor) cull() {
	var roots []entity
	percent := pick(a.run, []int{10, 50, 90})
	for _, e := range a.m.entities() {
		if a.IntN(100) < percent {
			roots = append(roots, e)
		}
	}
	a.note("cull %d entities", len(roots))
	restricting := a.m.tables["owns"]
	for _, k := range restricting.where(nil) {
		owns.Remove(a.tx, k.From, k.To)
		a.m.remove(restricting, k)
	}
	for _, e := range roots {
		a.tx.Despawn(e)
	}
	a.expect(a.m.despawn(roots...))
}

// editingMany makes up an edit to so many rows that a program which writes behind takes most as the file has them.
// Each row fits that program's memory, or is dropped, by itself.
func (r *run) editingMany(file *model) statement {
	name := pick(r, []string{"position", "position", "stats"})
	rows := maps.Clone(file.tables[name].rows)
	switch r.IntN(4) {
	case 0:
		return statement{"DELETE FROM " + name + " WHERE a % 2 = 0", func(m *model) error {
			for k, row := range rows {
				if row.values[0]%2 == 0 {
					m.remove(m.tables[name], k)
				}
			}
			return nil
		}}
	case 1:
		living := file.entities()
		sql := fmt.Sprintf("INSERT INTO %[1]s (entity, a, b) SELECT id, 7, 3 FROM entities "+
			"WHERE id NOT IN (SELECT entity FROM %[1]s)", name)
		return statement{sql, func(m *model) error {
			for _, e := range living {
				if _, had := rows[key{From: e}]; !had {
					_ = m.put(m.tables[name], key{From: e}, values{7, 3}) // unless the entity is dead
				}
			}
			return nil
		}}
	}
	return statement{"UPDATE " + name + " SET b = b + 1", func(m *model) error {
		t := m.tables[name]
		for k, was := range rows {
			if live, ok := t.rows[k]; ok {
				_ = m.put(t, k, values{live.values[0], was.values[1] + 1}) // the row shows that the entity is alive
			}
		}
		return nil
	}}
}

// spoil has the shell store a value that cannot be decoded. It must outlast changes to all the rows around it.
func (r *run) spoil() {
	t := r.m.tables["bag"]
	if len(t.rows) == 0 {
		return
	}
	k := pick(r, t.where(nil))
	r.note("spoil the bag of %d", k.From)
	r.must(r.w.Sync(r.Context()))
	testkit.Shell(r.T, r.path, `UPDATE bag SET b = '["x"]'`+t.whereKey(k))

	adds := r.oneIn(2)
	a := &actor{run: r, m: r.m}
	update(r.T, r.w, func(tx *store.Tx) {
		a.tx = tx
		for _, e := range r.m.entities() {
			switch {
			case e == k.From:
			case adds:
				a.put(t, key{From: e}, r.values(t))
			case !r.oneIn(4):
				bags.Remove(tx, e)
				r.m.remove(t, key{From: e})
			}
		}
	})
	r.must(r.w.Sync(r.Context()))
	err := r.w.View(r.Context(), func(tx *store.Tx) error {
		bags.Get(tx, k.From)
		return nil
	})
	r.same(fmt.Sprint("whether this is ErrCorrupt: ", err), errors.Is(err, store.ErrCorrupt), true)
	var kept string
	r.must(r.db.GetContext(r.Context(), &kept, "SELECT b FROM bag"+t.whereKey(k)))
	r.same("the spoilt value", kept, `["x"]`)

	repaired := values{t.rows[k].values[0], t.rows[k].values[1] + 1}
	if r.oneIn(2) {
		update(r.T, r.w, func(tx *store.Tx) { bags.Set(tx, k.From, bagCodec.of(repaired)) })
		r.must(r.w.Sync(r.Context())) // other steps read the file, and cannot read the spoilt value
	} else {
		testkit.Shell(r.T, r.path, "UPDATE bag SET b = "+t.literal(1, repaired[1])+t.whereKey(k))
	}
	r.must(r.m.put(t, k, repaired))
	r.afterOutsideEdits()
}

// viewElsewhere reads through the second World, which has to catch up with all that has happened since it last looked.
func (r *run) viewElsewhere() {
	r.note("view elsewhere")
	r.must(r.w.Sync(r.Context()))
	if r.second == nil {
		r.second = open(r.T, r.path, store.CacheLimit(r.limit))
	}
	view(r.T, r.second, func(tx *store.Tx) {
		r.verifyEntities(tx, r.m)
		for _, t := range r.m.list(func(t *table) bool { return stored(t) && t.name != "memo" }) {
			r.verifyTable(tx, r.m, t)
		}
	})
}

func TestAWorldThatLagsFollowsAFoldedLog(t *testing.T) {
	t.Parallel()
	const entities = 700 // each in a page of its own, so one edit of them all fills the log
	var ids []entity
	path := closedWorld(t, func(tx *store.Tx) {
		for range entities {
			skipIDs(tx, 1000)
			ids = append(ids, tx.Spawn(positions.Of(pair{}), tags.Of(struct{}{})))
		}
	})
	sum := func(tx *store.Tx) (total pair) {
		for _, row := range readPositions.All(tx) {
			total.A += row.Get().A
			total.B += row.Get().B
		}
		return total
	}
	writer := open(t, path)
	lagging := []*store.World{open(t, path), open(t, path, store.WriteBehind(never))}
	for _, w := range lagging {
		view(t, w, func(tx *store.Tx) {
			sum(tx)
			query.New(query.With(tags, 0)).Count(tx)
		})
	}
	update(t, lagging[1], func(tx *store.Tx) { positions.Set(tx, ids[5], pair{A: 1000}) })

	update(t, writer, func(tx *store.Tx) { tags.Remove(tx, ids[0]) })
	testkit.Shell(t, path, fmt.Sprint("DELETE FROM tag WHERE entity = ", ids[entities-1]))
	testkit.Shell(t, path, "UPDATE position SET b = 1")
	update(t, writer, func(tx *store.Tx) { positions.Set(tx, ids[9], pair{7, 1}) })
	expect(t, "whether the log is folded", testkit.Shell(t, path, "SELECT count(*) < 600 FROM ecs_pages"), 1)

	for i, w := range lagging {
		view(t, w, func(tx *store.Tx) {
			expect(t, "the sum of the positions", sum(tx), pair{7 + 1000*int64(i), entities})
			expect(t, "the tags", query.New(query.With(tags, 0)).Entities(tx), ids[1:entities-1])
		})
	}
}

// An entity's hint of which tables it is in has 63 bits, so here each bit stands for two or three tables.
func TestADespawnFindsRowsAmongManyTypes(t *testing.T) {
	t.Parallel()
	s := schema.New()
	var types []store.Component[pair]
	for i := range 140 {
		var options []schema.Option
		if i%10 != 0 { // which are quicker to define
			options = append(options, schema.Transient)
		}
		types = append(types, store.Define[pair](s, fmt.Sprint("t", i), options...))
	}
	path := mode{}.newPath(t)
	w, err := store.Open(t.Context(), path, s)
	testkit.Must(t, err)
	defer w.Close()

	random := rand.New(rand.NewPCG(1, 1))
	for round := range 4 {
		var ids []entity
		update(t, w, func(tx *store.Tx) {
			for _, first := range types {
				e := tx.Spawn(first.Of(pair{}))
				types[random.IntN(len(types))].Set(tx, e, pair{})
				ids = append(ids, e)
			}
		})
		if round == 2 { // rows of which no hint has heard
			testkit.Shell(t, path, "INSERT OR IGNORE INTO t70 (entity) SELECT id FROM entities")
		}
		update(t, w, func(tx *store.Tx) {
			for _, e := range ids {
				tx.Despawn(e)
				expect(t, "the components that are left", len((*world.Tx)(tx).Components(e)), 0)
			}
		})
	}
	testkit.Must(t, w.Check(t.Context()))
}

// Rows with fields that the file does not hold are carried over when another process adds a field. That must load
// nothing into the nodes that an older View still shares.
func TestAViewMissesEditsThatCameWithANewField(t *testing.T) {
	t.Parallel()
	const entities = 600
	path := closedWorld(t, func(tx *store.Tx) {
		for range entities {
			tx.Spawn(memos.Of(memo{A: 1}))
		}
	})
	w, other := open(t, path), open(t, path)
	update(t, w, func(tx *store.Tx) { memos.Set(tx, 1, memo{1, 5}) })
	testkit.Shell(t, path, "UPDATE memo SET a = 3 WHERE entity = 1")
	view(t, w, func(old *store.Tx) {
		update(t, other, func(tx *store.Tx) {
			tx.Define(schema.Type{Name: "memo", Kind: schema.Component, Fields: []schema.Field{number("c")}})
			memos.Set(tx, entities, memo{A: 2})
		})
		view(t, w, func(tx *store.Tx) {
			first, _ := memos.Get(tx, 1)
			last, _ := memos.Get(tx, entities)
			expect(t, "the memos in a new View", []memo{first, last}, []memo{{3, 5}, {2, 0}})
		})
		last, _ := memos.Get(old, entities)
		expect(t, "the last memo in the old View", last, memo{A: 1})
	})
}
