package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// verify compares one in so many of the parts of a transaction with a model. To look at all of them every time would
// leave no page cold.
func (r *run) verify(tx *store.Tx, m *model, oneIn int) {
	r.note("verify")
	if r.oneIn(oneIn) {
		r.verifyEntities(tx, m)
	}
	if r.oneIn(oneIn) {
		r.verifyIndexes(tx, m)
	}
	if r.oneIn(oneIn) {
		r.verifySearches(tx, m)
	}
	for _, t := range m.list(all) {
		if r.oneIn(oneIn) {
			r.verifyTable(tx, m, t)
		}
		if len(m.marks) > 0 && r.oneIn(oneIn) {
			r.verifyChanges(tx, m, t, pick(r, m.marks))
		}
	}
	if r.oneIn(4 * oneIn) {
		r.note("verify by SQL")
		r.verifyFile(tx.SQL(), m)
	}
	r.must(tx.Err())
}

func (r *run) verifyEntities(tx *store.Tx, m *model) {
	r.same("the entities", query.New(query.Entity(0)).Entities(tx), m.entities())
	r.same("the clock", pairs[pair]().read(clock.Get(tx)), m.clock)
	r.same("the number of types", len(tx.Schema().Types()), len(m.tables)+1)
	for e, name := range m.names {
		if got := tx.Name(e); got != name {
			r.Fatalf("entity %d is named %q, want %q", e, got, name)
		}
	}
}

func (r *run) verifyIndexes(tx *store.Tx, m *model) {
	for _, e := range m.entities() {
		if name := m.names[e]; name != "" {
			found, _ := tx.Lookup(name)
			r.same(fmt.Sprintf("the name of Lookup(%q)", name), m.names[found], name)
		}
	}
	if name := r.someName(); name != "" {
		_, found := tx.Lookup(name)
		r.same("Lookup of "+name, found, slices.Contains(slices.Collect(maps.Values(m.names)), name))
	}
	verifyFind := func(t *table, i int, find func(*store.Tx, string, any) []entity) {
		var want []entity
		n := t.rows[r.key(m, t)].values[i]
		for _, k := range t.where(func(_ key, r row) bool { return r.values[i] == n }) {
			want = append(want, k.From)
		}
		r.same(fmt.Sprintf("%s.Find(%s, %d)", t.name, t.fields[i], n), find(tx, t.fields[i], n), want)
	}
	verifyFind(m.tables["item"], 0, items.Find)
	verifyFind(m.tables["item"], 1, items.Find)
	verifyFind(m.tables["unit"], 0, units.Find)
}

func (r *run) verifyTable(tx *store.Tx, m *model, t *table) {
	via := t.via(tx)
	r.same("the rows of "+t.name, t.keys(tx, query.New(via.term).Using(query.Cache)), t.where(nil))
	for _, k := range t.where(nil) {
		if got, _ := via.get(tx, k); got != t.rows[k].values {
			r.Fatalf("%s %v is %v, want %v", t.name, k, got, t.rows[k].values)
		}
	}
	for i := 0; t.edges && i < 4; i++ {
		k, h := r.key(m, t), relations.Lookup(tx, t.name)
		r.same(fmt.Sprint(t.name, " from ", k.From), h.Targets(tx, k.From), t.ends(k.From, false))
		r.same(fmt.Sprint(t.name, " to ", k.To), h.Sources(tx, k.To), t.ends(k.To, true))
	}
}

func (r *run) verifyChanges(tx *store.Tx, m *model, t *table, since mark) {
	via, engine := t.via(tx), query.Cache
	if stored(t) && r.oneIn(30) {
		engine = query.SQL
	}
	check := func(what string, got, want []key) {
		if since.time < m.vague {
			got = slices.DeleteFunc(got, func(k key) bool { return !slices.Contains(want, k) })
		}
		r.same(fmt.Sprintf("%s %s since %v, by engine %d", what, t.name, since, engine), got, want)
	}
	check("added", t.keys(tx, query.New(via.term.Added()).Since(since.tick).Using(engine)),
		t.where(func(_ key, r row) bool { return r.added > since.time }))
	check("changed", t.keys(tx, query.New(via.term.Changed()).Since(since.tick).Using(engine)),
		t.where(func(_ key, r row) bool { return r.changed > since.time }))
	if !t.is(schema.Tracked) || since.tick == 0 && since.time < m.pruned { // the tick 0 asks only for what is left
		return
	}
	// The answer is whole or it is ErrPruned, for which the cursor must have passed one of the removals asked for.
	var got []key
	err := tx.Try(func() error {
		got = via.removed(tx, since.tick)
		return nil
	})
	passed := slices.ContainsFunc(t.losses, func(time int) bool { return since.time < time && time <= m.pruned })
	if errors.Is(err, store.ErrPruned) && (passed || since.time < min(m.vague, m.pruned)) {
		return
	}
	r.must(err)
	want := slices.SortedFunc(maps.Keys(t.removed), compareKeys)
	want = slices.DeleteFunc(want, func(k key) bool { return t.removed[k] <= since.time })
	check("removed", got, want)
}

// readFile returns what SQL finds in the tables that a model has.
func (r *run) readFile(db sqlx.QueryerContext, like *model) *model {
	m := like.clone()
	clear(m.names)
	var entities []struct {
		ID   entity
		Name string
	}
	r.must(sqlx.SelectContext(r.Context(), db, &entities, "SELECT id, ifnull(name, '') AS name FROM entities"))
	for _, e := range entities {
		m.names[e.ID] = e.Name
	}
	r.must(db.QueryRowxContext(r.Context(), "SELECT a, b FROM clock").Scan(&m.clock[0], &m.clock[1]))
	for _, t := range m.tables {
		if clear(t.rows); !stored(t) {
			continue
		}
		keys, a, b := `entity AS "from", 0 AS "to"`, cmp.Or(t.fields[0], "0"), cmp.Or(t.fields[1], "0")
		if t.edges {
			keys = `source AS "from", target AS "to"`
		} else if t.name == "bag" {
			b = "b ->> 0"
		}
		var rows []struct {
			From, To entity
			A, B     int64
		}
		sql := fmt.Sprintf("SELECT %s, %s AS a, %s AS b FROM %s", keys, a, b, t.name)
		r.must(sqlx.SelectContext(r.Context(), db, &rows, sql))
		for _, found := range rows {
			t.rows[key{found.From, found.To}] = row{values: values{found.A, found.B}}
		}
	}
	return m
}

func (r *run) verifyFile(db sqlx.QueryerContext, m *model) {
	file := r.readFile(db, m)
	r.same("the entities in SQL", file.entities(), m.entities())
	r.same("the names in SQL", file.names, m.names)
	r.same("the clock in SQL", file.clock, m.clock)
	for _, t := range m.list(stored) {
		found := file.tables[t.name]
		r.same("the rows of "+t.name+" in SQL", found.where(nil), t.where(nil))
		for k, row := range t.rows {
			if got := found.rows[k].values; got != t.inFile(row.values) {
				r.Fatalf("%s %v is %v in SQL, want %v", t.name, k, got, row.values)
			}
		}
	}
}
