package modeltest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A statement is one edit for the shell. Its effect works on the model of the file, and on that of a memory that is
// ahead of it.
type statement struct {
	sql    string
	effect func(*model) error
}

// apply returns the model after a statement or, if that does not fit, the model as it was.
func (s statement) apply(m *model) (*model, bool) {
	after := m.clone()
	if s.effect(after) != nil || len(after.clashes()) > 0 {
		return m, false
	}
	return after, true
}

// shell edits the file in the real shell. Over unsaved changes it makes one edit, which may not fit them.
func (r *run) shell() {
	if r.interval < never {
		r.must(r.w.Sync(r.Context())) // or there is no telling what the file has
	}
	file, n := r.readFile(r.db, r.m), 1
	if r.w.Stats().Unsaved == 0 {
		n += r.IntN(6)
	}
	script := []string{"BEGIN IMMEDIATE"}
	for tries := 0; len(script) <= n && tries < 50; tries++ {
		s, fits := r.statement(file), false
		if s.sql == "" {
			continue
		}
		if file, fits = s.apply(file); fits {
			script = append(script, s.sql)
			r.m, _ = s.apply(r.m)
		}
	}
	if r.oneIn(4) {
		script = append(script, "INSERT INTO entities DEFAULT VALUES RETURNING id")
	}
	sql := strings.Join(append(script, "COMMIT;"), "; ")
	r.note("shell: %s", sql)
	if id, err := strconv.ParseInt(testkit.Shell(r.T, r.path, sql), 10, 64); err == nil {
		r.same("whether the shell's id was used before", r.used[entity(id)], false)
		r.m.names[entity(id)], r.used[entity(id)] = "", true
	}
	r.afterOutsideEdits()
}

func (r *run) afterOutsideEdits() {
	if r.interval > 0 {
		r.m.vague = r.m.time + 1
		r.view(3)
		// A View may take the edits in for itself alone, and its mark is then older than they are.
		update(r.T, r.w, func(*store.Tx) {})
	}
}

// statement makes up an edit to the file, or returns none.
func (r *run) statement(file *model) statement {
	if r.crowded && r.oneIn(3) {
		return r.editingMany(file)
	}
	t := pick(r, file.list(stored))
	k := t.canonical(r.key(file, t))
	if r.oneIn(2) { // so as to meet unsaved changes
		k = t.canonical(r.key(r.m, r.m.tables[t.name]))
	}
	_, exists := t.rows[k]
	switch kind := r.IntN(12); {
	case kind == 0:
		n := file.clock[1] + 1
		return statement{fmt.Sprint("UPDATE clock SET b = ", n), func(m *model) error { m.clock[1] = n; return nil }}
	case !file.alive(k.From):
		return statement{}
	case kind == 1:
		return r.naming(file, k.From)
	case kind == 2:
		return r.despawning(file, r.entity(file))
	case !exists:
		return r.inserting(t, k)
	case kind < 6:
		return statement{"DELETE FROM " + t.name + t.whereKey(k), func(m *model) error {
			m.remove(m.tables[t.name], k)
			return nil
		}}
	}
	return r.updating(t, k)
}

func (t *table) whereKey(k key) string {
	if t.edges {
		return fmt.Sprintf(" WHERE source = %d AND target = %d", k.From, k.To)
	}
	return fmt.Sprint(" WHERE entity = ", k.From)
}

func (t *table) literal(field int, n int64) string {
	if t.name == "bag" {
		return fmt.Sprintf([]string{"'%d'", "'[%d]'"}[field], n)
	}
	return fmt.Sprint(n)
}

func (r *run) naming(file *model, e entity) statement {
	name := r.someName()
	if name == file.names[e] {
		return statement{}
	}
	sql := fmt.Sprintf("UPDATE entities SET name = nullif('%s', '') WHERE id = %d", name, e)
	return statement{sql, func(m *model) error {
		if !m.alive(e) {
			return store.ErrNoEntity
		}
		m.names[e] = name
		return nil
	}}
}

func (r *run) despawning(file *model, e entity) statement {
	roots := slices.Collect(maps.Keys(file.doomed(e)))
	if len(roots) > 1 && r.m.clone().despawn(roots...) != nil {
		return statement{} // how much of it is dropped depends on how memory has moved the children
	}
	sql := fmt.Sprint("DELETE FROM entities WHERE id = ", e)
	return statement{sql, func(m *model) error { return m.despawn(roots...) }}
}

func (r *run) inserting(t *table, k key) statement {
	v, columns, literals := t.inFile(r.values(t)), "entity", fmt.Sprint(k.From)
	if t.edges {
		columns, literals = "source, target", fmt.Sprint(k.From, ", ", k.To)
	}
	for i, name := range t.fields {
		if name != "" {
			columns, literals = columns+", "+name, literals+", "+t.literal(i, v[i])
		}
	}
	verb := "INSERT"
	if t.is(schema.Tree) {
		verb = "REPLACE"
	}
	if held, ok := r.m.tables[t.name].rows[k]; ok && t.name == "item" && held.values[0] != v[0] {
		return statement{} // half of it might be dropped
	}
	return statement{fmt.Sprintf("%s INTO %s (%s) VALUES (%s)", verb, t.name, columns, literals), func(m *model) error {
		v, t := v, m.tables[t.name]
		if t.name == "memo" {
			v[1] = t.rows[k].values[1]
		}
		return m.put(t, k, v)
	}}
}

func (r *run) updating(t *table, k key) statement {
	field := r.IntN(2)
	n := r.values(t)[field]
	if t.fields[field] == "" || t.rows[k].values[field] == n {
		return statement{}
	}
	sql := fmt.Sprintf("UPDATE %s SET %s = %s%s", t.name, t.fields[field], t.literal(field, n), t.whereKey(k))
	return statement{sql, func(m *model) error {
		t := m.tables[t.name]
		row, ok := t.rows[k]
		if row.values[field] = n; !ok {
			return store.ErrConflict
		}
		return m.put(t, k, row.values)
	}}
}
