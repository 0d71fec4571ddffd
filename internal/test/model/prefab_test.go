package modeltest

import (
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// copyPrefab copies an entity with all that cascades from it.
func (a *actor) copyPrefab() {
	root := a.entity(a.m)
	originals := slices.Sorted(maps.Keys(a.m.doomed(root)))
	if len(originals) > 30 {
		return
	}
	a.note("copy %d, which is %v", root, originals)
	newRoot := a.tx.Copy(a.tx, root)
	if !a.m.alive(root) {
		a.expect(store.ErrNoEntity)
		return
	}

	// The root has the first new id, and the others follow in the order of their own.
	born := slices.DeleteFunc(query.New(query.Entity(0)).Entities(a.tx), a.m.alive)
	a.same("the number of copies", len(born), len(originals))
	a.same("the new root", newRoot, born[0])
	originals = slices.DeleteFunc(originals, func(e entity) bool { return e == root })
	copies := map[entity]entity{}
	for i, e := range slices.Insert(originals, 0, root) {
		copies[e] = born[i]
		a.born(born[i])
	}

	for _, t := range a.m.list(func(t *table) bool { return !a.outside || stored(t) }) {
		a.copyRows(t, copies)
	}
	for _, e := range born {
		if _, ok := a.m.tables["item"].rows[key{From: e}]; ok {
			a.put(a.m.tables["item"], key{From: e}, values{1, -int64(e)}) // since its second field is unique
		}
	}
}

// copyRows gives the copies, in the model, the rows that their originals have in one table.
func (a *actor) copyRows(t *table, copies map[entity]entity) {
	for _, original := range slices.Sorted(maps.Keys(copies)) {
		ends := []entity{0}
		if t.edges {
			ends = t.ends(original, false)
		}
		for _, to := range ends {
			r, ok := t.rows[t.canonical(key{original, to})]
			if copied, inside := copies[to]; inside {
				to = copied
			}
			if ok {
				a.record(t, key{copies[original], to}, r.values)
			}
		}
	}
}

// setCursor moves the cursor to an earlier mark, which may lie before it or after it.
func (a *actor) setCursor() {
	if len(a.m.marks) == 0 {
		return
	}
	m := pick(a.run, a.m.marks)
	a.note("set the cursor to %v", m)
	a.tx.SetCursor("reader", m.tick)
	a.m.cursor = &m
	a.m.pruned = max(a.m.pruned, m.time)
}

// compareTicks checks the ticks of one position and one symmetric edge against a mark.
func (a *actor) compareTicks() {
	if len(a.m.marks) == 0 || a.looping {
		return
	}
	since := pick(a.run, a.m.marks)
	for _, t := range []*table{a.m.tables["position"], a.m.tables["allies"]} {
		k := a.key(a.m, t)
		a.note("the ticks of %s %v since %v", t.name, k, since)
		added, changed, ok := positions.Ticks(a.tx, k.From)
		if t.edges {
			added, changed, ok = allies.Ticks(a.tx, k.To, k.From)
		}
		want, exists := t.rows[t.canonical(k)]
		a.same("whether Ticks finds a row", ok, exists)
		if exists && since.time >= a.m.vague {
			a.same("whether it was added", added > since.tick, want.added > since.time)
			a.same("whether it has changed", changed > since.tick, want.changed > since.time)
		}
	}
}
