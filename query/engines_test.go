package query_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

var engines = map[string]query.Engine{"cache": query.Cache, "SQL": query.SQL}

// build returns the question's query, and its number of targets.
func (q question) build(t *testing.T, tx *store.Tx) (query.Query, int) {
	t.Helper()
	terms, err := query.Parse(tx.Schema(), q.Query)
	if err != nil {
		t.Fatalf("%s: %v", q.Query, err)
	}
	if again, err := query.Parse(tx.Schema(), terms.String()); err != nil || !again.Equal(terms) {
		t.Fatalf("%s prints as %v, which gives %v, %v", q.Query, terms, again, err)
	}
	built := query.New(terms...).Since(q.since)
	for target, e := range q.Pins {
		built = built.Pin(target, e)
	}
	return built, terms.RowTargets()
}

// ask fails the test unless both engines give the question's rows, or begin with them if it is partial.
func (q question) ask(t *testing.T, tx *store.Tx) {
	t.Helper()
	built, targets := q.build(t, tx)
	for name, engine := range engines {
		var rows [][]store.Entity
		for _, row := range built.Using(engine).All(tx) {
			rows = append(rows, idsOf(row, targets))
			if q.partial && len(rows) == len(q.Rows) {
				break
			}
		}
		if !q.partial && built.Using(engine).Count(tx) != len(rows) {
			t.Errorf("%s engine: %.500s: Count differs from the %d rows", name, q.Query, len(rows))
		}
		for target := 0; target < targets && !q.partial && engine == query.Cache; target++ {
			var want []store.Entity
			for _, row := range rows {
				if row[target] != 0 && !slices.Contains(want, row[target]) {
					want = append(want, row[target])
				}
			}
			if !slices.Equal(built.Using(engine).EntitiesAt(tx, target), want) {
				t.Errorf("%.500s: the entities at target %d differ from the rows'", q.Query, target)
			}
		}
		if tx.Err() != nil || !slices.EqualFunc(rows, q.Rows, slices.Equal) {
			t.Fatalf("%s engine: %.500s, pins %v, since %d: %v\n got %.500s\nwant %.500s",
				name, q.Query, q.Pins, q.since, tx.Err(), fmt.Sprint(rows), fmt.Sprint(q.Rows))
		}
	}
}

func idsOf(row query.Row, targets int) []store.Entity {
	ids := make([]store.Entity, targets)
	for target := range ids {
		ids[target] = row.Entity(target)
	}
	return ids
}

// askAbout fails the test unless In and Matches agree with the question's rows about some entities.
func (q question) askAbout(t *testing.T, tx *store.Tx, entities []store.Entity) {
	t.Helper()
	built, targets := q.build(t, tx)
	var got, want [][]store.Entity
	for _, e := range entities {
		before := len(want)
		for _, row := range q.Rows {
			if row[0] == e {
				want = append(want, row)
			}
		}
		if built.Matches(tx, e) != (len(want) > before) {
			t.Fatalf("%.500s, pins %v: Matches is wrong about %d: %v", q.Query, q.Pins, e, tx.Err())
		}
	}
	for _, row := range built.In(tx, entities) {
		got = append(got, idsOf(row, targets))
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("%.500s, pins %v, in %v: %v\n got %v\nwant %v", q.Query, q.Pins, entities, tx.Err(), got, want)
	}
}

// askShell runs the SQL of each question in the stock shell, and compares the ids that its rows begin with.
func askShell(t *testing.T, tx *store.Tx, path string, questions ...question) {
	t.Helper()
	script := []string{".mode quote"}
	for _, q := range questions {
		built, _ := q.build(t, tx)
		sql := built.SQL(tx)
		testkit.Must(t, tx.Err())
		if q.partial {
			sql += fmt.Sprint(" LIMIT ", len(q.Rows))
		}
		script = append(script, sql+";", ".print END")
	}
	printed := testkit.Shell(t, path, strings.Join(script, "\n"))
	for i, out := range strings.Split(printed, "END")[:len(questions)] {
		// A line that does not begin with an id is the rest of some text.
		lines := slices.DeleteFunc(strings.Split(out, "\n"), func(line string) bool {
			return strings.IndexAny(line, "123456789") != 0
		})
		begins := func(line string, row []store.Entity) bool {
			return strings.HasPrefix(strings.ReplaceAll(line, "NULL", "0")+",", strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), " ", ",")+",")
		}
		if q := questions[i]; !slices.EqualFunc(lines, q.Rows, begins) {
			t.Fatalf("shell: %.500s, pins %v\n got %.500s\nwant %.500s", q.Query, q.Pins, out, fmt.Sprint(q.Rows))
		}
	}
}

// A trial makes the same random writes to a world and to the model.
type trial struct {
	model
	schema     *schema.Schema
	components map[*modelType]store.Component[store.Record]
	relations  map[*modelType]relations.Relation[store.Record]
	marks      []store.Tick // before each round of writes
}

func newTrial(seed uint64) *trial {
	tr := &trial{
		model:      model{Rand: rand.New(rand.NewPCG(seed, 0)), rows: map[modelKey]modelRow{}},
		schema:     schema.New(),
		components: map[*modelType]store.Component[store.Record]{},
		relations:  map[*modelType]relations.Relation[store.Record]{},
	}
	options := func(t *modelType) []schema.Option {
		options := []schema.Option{t.rules}
		for _, f := range t.fields {
			f.Index = t.indexed
			options = append(options, f.Field)
		}
		return options
	}
	for _, t := range modelComponents {
		tr.components[t] = store.Define[store.Record](tr.schema, t.name, options(t)...)
	}
	for _, t := range modelRelations {
		tr.relations[t] = relations.Define[store.Record](tr.schema, t.name, options(t)...)
	}
	return tr
}

// write spawns n entities, some far apart, despawns one, and sets or removes rows, each at most once.
func (tr *trial) write(tx *store.Tx, n int) {
	tr.marks = append(tr.marks, tx.Mark())
	if len(tr.entities) == 0 {
		tr.entities = append(tr.entities, tx.Spawn(store.Named("first")))
	}
	for range n {
		tr.entities = append(tr.entities, tx.Spawn())
		for range tr.IntN(n) / (n - 2) * tr.IntN(600) {
			tx.Despawn(tx.Spawn())
		}
	}
	i := 1 + tr.IntN(len(tr.entities)-1)
	dead := tr.entities[i]
	tx.Despawn(dead)
	tr.entities = slices.Delete(tr.entities, i, i+1)
	tr.unlink(func(k modelKey) bool { return k.from == dead || k.to == dead })

	touched := map[modelKey]bool{}
	for _, t := range slices.Concat(modelComponents, modelRelations) {
		for range 1 + len(tr.entities)*t.percent/100 {
			from, to := pick(&tr.model, tr.entities), pick(&tr.model, tr.entities)
			if slices.Contains(modelComponents, t) {
				to = from
			}
			k, slot := keyOf(t, from, to), keyOf(t, from, to)
			if t.rules == schema.Tree {
				slot.to = 0
			}
			if !touched[slot] {
				touched[slot] = true
				tr.writeRow(tx, k)
			}
		}
	}
	tr.index()
}

// cull despawns most of the entities, in no order, so that leaves grow thin and merge.
func (tr *trial) cull(tx *store.Tx) {
	dead := map[store.Entity]bool{}
	for _, i := range tr.Perm(len(tr.entities)) {
		if e := tr.entities[i]; i > 0 && tr.chance(70) {
			tx.Despawn(e)
			dead[e] = true
		}
	}
	tr.entities = slices.DeleteFunc(tr.entities, func(e store.Entity) bool { return dead[e] })
	tr.unlink(func(k modelKey) bool { return dead[k.from] || dead[k.to] })
	tr.index()
}

func (tr *trial) writeRow(tx *store.Tx, k modelKey) {
	component, isComponent := tr.components[k.t]
	old, present := tr.rows[k]
	if present && tr.chance(25) {
		if delete(tr.rows, k); isComponent {
			component.Remove(tx, k.from)
		} else {
			tr.relations[k.t].Remove(tx, k.from, k.to)
		}
		return
	}
	if k.t.rules == schema.Tree {
		if k.from == k.to || slices.Contains(tr.relations[k.t].Ancestors(tx, k.to), k.from) {
			return
		}
		child := modelKey{t: k.t, from: k.from}
		for _, parent := range tr.ends[child] { // a round of writes moves a child at most once
			delete(tr.rows, modelKey{k.t, k.from, parent})
		}
	}
	row, record := modelRow{added: len(tr.marks), changed: len(tr.marks)}, store.Record{}
	for _, f := range k.t.fields {
		i := tr.IntN(len(f.samples))
		row.samples, record[f.Name] = append(row.samples, i), f.samples[i].value
	}
	if present {
		if row.added = old.added; slices.Equal(row.samples, old.samples) {
			row.changed = old.changed
		}
	}
	if tr.rows[k] = row; isComponent {
		component.Set(tx, k.from, record)
	} else {
		tr.relations[k.t].Set(tx, k.from, k.to, record)
	}
}

func (tr *trial) questions(t *testing.T, tx *store.Tx, n, targets int) (asked []question) {
	t.Helper()
	for range n {
		tr.since = tr.IntN(len(tr.marks))
		q := tr.question(targets)
		q.since = tr.marks[tr.since]
		q.ask(t, tx)
		q.askAbout(t, tx, []store.Entity{pick(&tr.model, tr.entities), 0, pick(&tr.model, tr.entities), -1, 1, 2, 1})
		asked = append(asked, q)
	}
	return asked
}

func TestEnginesAgreeWithNestedLoops(t *testing.T) {
	for seed := range testkit.Seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { agreeWithNestedLoops(t, 4*seed) })
	}
}

func agreeWithNestedLoops(t *testing.T, seed int) {
	for i, c := range []struct {
		name                       string
		spawns, targets, questions int
		options                    []store.Option
	}{
		{"file", 5, 4, 100, nil},
		{"large", 110, 2, 12, nil},
		{"memory", 5, 3, 100, nil},
		{"write-behind", 8, 3, 60, []store.Option{store.WriteBehind(time.Hour)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tr, path := newTrial(uint64(seed+i)), filepath.Join(t.TempDir(), "world.db")
			if c.name == "memory" {
				path = ""
			}
			w := openWorld(t, path, tr.schema, c.options...)
			ask := func(tx *store.Tx) error { tr.questions(t, tx, c.questions, c.targets); return nil }
			for range 2 {
				testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error { tr.write(tx, c.spawns); return ask(tx) }))
				testkit.Must(t, w.View(t.Context(), ask))
			}
			if path == "" {
				return
			}
			testkit.Must(t, w.Close())
			testkit.Must(t, openWorld(t, path, nil).View(t.Context(), func(tx *store.Tx) error {
				askShell(t, tx, path, tr.questions(t, tx, c.questions, c.targets)...)
				return nil
			}))
		})
	}
}

// Here a column has many leaves, which begin at different ids in each column, and which split, merge and go cold.
// Nested loops over so many entities are quick enough only for one target.
func TestEnginesAgreeAcrossLeaves(t *testing.T) {
	for i, c := range []struct {
		name    string
		options []store.Option
	}{
		{"durable", nil},
		{"limited", []store.Option{store.WriteBehind(time.Hour), store.CacheLimit(2 << 20)}},
	} {
		for seed := range testkit.Seeds() {
			t.Run(fmt.Sprint(c.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				tr, path := newTrial(uint64(100+2*seed+i)), filepath.Join(t.TempDir(), "world.db")
				ask := func(tx *store.Tx) error {
					tr.questions(t, tx, 5, 1)
					return nil
				}
				grow := func(tx *store.Tx) { tr.write(tx, 350) }
				for _, change := range []func(*store.Tx){grow, grow, tr.cull} {
					w := openWorld(t, path, tr.schema, c.options...)
					testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
						change(tx)
						return ask(tx)
					}))
					testkit.Must(t, w.Close())
					testkit.Must(t, openWorld(t, path, nil, store.ReadOnly()).View(t.Context(), ask))
				}
			})
		}
	}
}

func openWorld(t *testing.T, path string, s *schema.Schema, options ...store.Option) *store.World {
	t.Helper()
	w, err := store.Open(t.Context(), path, s, options...)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = w.Close() }) // a test may have closed it
	return w
}
