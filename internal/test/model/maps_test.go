package modeltest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A model is a world as plain maps. Its time counts marks: a write at time n is newer than the marks below n.
type model struct {
	names  map[entity]string // has every living entity
	tables map[string]*table
	clock  values
	saved  []savedSnapshot
	time   int
	marks  []mark
	cursor *mark
	pruned int // removals up to this time may be forgotten
	vague  int // marks before this time may show more changes than there were, but no fewer
}

type mark struct {
	tick store.Tick
	time int
}

type table struct {
	name    string
	id      string    // the name that it was defined with
	drops   [2]int    // how often each field has been dropped
	fields  [2]string // those in the file
	rules   schema.Rule
	edges   bool
	dynamic bool
	rows    map[key]row
	removed map[key]int
	losses  []int // the time of every removal, even of a key that was removed again
}

type row struct {
	values
	added, changed int
}

func newModel() *model {
	m := &model{names: map[entity]string{}, tables: map[string]*table{}, time: 1}
	for _, def := range program.Types() {
		if def.Kind != schema.Resource {
			t := m.define(def.Name)
			t.rules, t.edges = def.Rules, def.Kind == schema.Relation
			for i, f := range def.Fields[:min(len(def.Fields), len(t.fields))] {
				t.fields[i] = f.Name
			}
		}
	}
	return m
}

func (m *model) define(name string) *table {
	m.tables[name] = &table{name: name, id: name, rows: map[key]row{}, removed: map[key]int{}}
	return m.tables[name]
}

func (m *model) clone() *model {
	c := *m
	c.saved = slices.Clone(m.saved)
	c.names, c.tables, c.marks = maps.Clone(m.names), map[string]*table{}, slices.Clone(m.marks)
	for name, t := range m.tables {
		copied := *t
		copied.rows, copied.removed = maps.Clone(t.rows), maps.Clone(t.removed)
		c.tables[name] = &copied
	}
	return &c
}

func compareKeys(a, b key) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) }

func (m *model) entities() []entity { return slices.Sorted(maps.Keys(m.names)) }

func (m *model) alive(e entity) bool { _, ok := m.names[e]; return ok }

func (m *model) list(chosen func(*table) bool) (tables []*table) {
	for _, name := range slices.Sorted(maps.Keys(m.tables)) {
		if chosen(m.tables[name]) {
			tables = append(tables, m.tables[name])
		}
	}
	return tables
}

func all(*table) bool      { return true }
func stored(t *table) bool { return !t.is(schema.Transient) }

func (t *table) is(rule schema.Rule) bool { return t.rules&rule != 0 }

func (t *table) where(holds func(key, row) bool) (keys []key) {
	for k, r := range t.rows {
		if holds == nil || holds(k, r) {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, compareKeys)
	return keys
}

func (t *table) canonical(k key) key {
	if t.is(schema.Symmetric) && k.From > k.To {
		return key{k.To, k.From}
	}
	return k
}

// ends returns where the edges from e lead or, going back, where those to e come from.
func (t *table) ends(e entity, back bool) (ends []entity) {
	for k := range t.rows {
		if k.From == e && (!back || t.is(schema.Symmetric)) {
			ends = append(ends, k.To)
		} else if k.To == e && (back || t.is(schema.Symmetric)) {
			ends = append(ends, k.From)
		}
	}
	slices.Sort(ends)
	return ends
}

// inFile returns a row without the fields that are not stored.
func (t *table) inFile(v values) values {
	for i, name := range t.fields {
		if name == "" {
			v[i] = 0
		}
	}
	return v
}

func (m *model) put(t *table, k key, v values) error {
	if k = t.canonical(k); t.name != "memo" {
		v = t.inFile(v)
	}
	r, had := t.rows[k]
	if !m.alive(k.From) || t.edges && !m.alive(k.To) {
		return store.ErrNoEntity
	}
	if !had && t.is(schema.Tree) {
		for up := []entity{k.To}; len(up) > 0; up = t.ends(up[0], false) {
			if up[0] == k.From {
				return store.ErrCycle
			}
		}
		for _, parent := range t.ends(k.From, false) {
			m.remove(t, key{k.From, parent})
		}
	}
	if !had {
		r.added = m.time
	}
	if !had || t.inFile(r.values) != t.inFile(v) {
		r.changed = m.time
	}
	r.values = v
	t.rows[k] = r
	return nil
}

func (m *model) remove(t *table, k key) bool {
	k = t.canonical(k)
	_, had := t.rows[k]
	if delete(t.rows, k); had {
		t.removed[k] = m.time
		t.losses = append(slices.Clip(t.losses), m.time)
	}
	return had
}

// doomed returns some entities with all that cascades from them.
func (m *model) doomed(roots ...entity) map[entity]bool {
	doomed := map[entity]bool{}
	for next := slices.Clone(roots); len(next) > 0; next = next[1:] {
		if !doomed[next[0]] {
			doomed[next[0]], next = true, append(next, m.tables["child_of"].ends(next[0], true)...)
		}
	}
	return doomed
}

func (m *model) despawn(roots ...entity) error {
	doomed := m.doomed(roots...)
	for k := range m.tables["owns"].rows {
		if doomed[k.To] && !doomed[k.From] {
			return store.ErrRestricted
		}
	}
	maps.DeleteFunc(m.names, func(e entity, _ string) bool { return doomed[e] })
	for _, t := range m.tables {
		for k := range t.rows {
			if doomed[k.From] || doomed[k.To] {
				m.remove(t, k)
			}
		}
	}
	return nil
}

// clashes returns the names and unique values that are held more than once.
func (m *model) clashes() map[any]int {
	held := map[any]int{}
	for _, name := range m.names {
		held[name]++
	}
	for _, r := range m.tables["item"].rows {
		held[r.values[1]]++
	}
	maps.DeleteFunc(held, func(v any, n int) bool { return n == 1 || v == "" })
	return held
}

// forgetMemory drops what a world loses as it closes.
func (m *model) forgetMemory() {
	clear(m.tables["aura"].rows)
	clear(m.tables["aura"].removed)
	m.tables["aura"].losses = nil
	memos := m.tables["memo"]
	for k, r := range memos.rows {
		r.values[1] = 0
		memos.rows[k] = r
	}
}
