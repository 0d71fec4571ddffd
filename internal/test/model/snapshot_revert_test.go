package modeltest

import (
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/schema"
)

// useSnapshot compares the Update with a held snapshot, or goes back to it.
func (a *actor) useSnapshot() {
	if a.outside || len(a.usableSnapshots()) == 0 {
		return
	}
	s := pick(a.run, a.snapshots)
	back := reversion{actor: a, stored: s.stored(), then: s.seenFrom(a.run.m).inTypesOf(a.m)}
	switch a.IntN(4) {
	case 0:
		a.note("compare with the snapshot %q", s.name)
		a.verifyComparisons(a.tx, a.m, s)
	case 1:
		a.note("revert to the snapshot %q", s.name)
		a.tx.Revert(s.Snapshot)
		back.everything()
	default:
		var entities []entity
		for range a.IntN(4) {
			entities = append(entities, a.entity(a.m), a.entity(back.then))
		}
		a.note("revert %v to the snapshot %q", entities, s.name)
		a.tx.RevertEntities(s.Snapshot, entities...)
		back.some(entities)
	}
}

// A reversion takes an actor's maps back to those of a snapshot.
type reversion struct {
	*actor
	stored bool
	then   *model // in the types of the actor's maps
}

// tables returns those that the snapshot can bring back.
func (r reversion) tables() []*table {
	return r.m.list(func(t *table) bool { return !r.stored || stored(t) })
}

// removeNew removes the chosen rows that the snapshot lacks.
func (r reversion) removeNew(t *table, chosen func(key) bool) {
	for k := range t.rows {
		if _, had := r.then.tables[t.name].rows[k]; !had && chosen(k) {
			r.m.remove(t, k)
		}
	}
}

// putBack writes the snapshot's chosen rows, but for the edges that have a dead end.
func (r reversion) putBack(t *table, chosen func(key) bool) {
	then := r.then.tables[t.name]
	for _, k := range then.where(nil) {
		if !r.m.alive(k.From) || t.edges && !r.m.alive(k.To) || !chosen(k) {
			continue
		}
		v := then.rows[k].values
		if r.stored && t.name == "memo" {
			v[1] = t.rows[k].values[1]
		}
		r.expect(r.m.put(t, k, v))
	}
}

func (r reversion) everything() {
	everyKey := func(key) bool { return true }
	r.m.names = maps.Clone(r.then.names)
	r.m.clock = r.then.clock
	for _, t := range r.tables() {
		r.removeNew(t, everyKey)
		r.putBack(t, everyKey)
	}
	r.removeNew(r.m.tables["aura"], func(k key) bool { return !r.m.alive(k.From) })
}

func (r reversion) some(entities []entity) {
	var existed, revived, born []entity
	for _, e := range entities {
		if !r.then.alive(e) {
			born = append(born, e)
			continue
		}
		if !r.m.alive(e) {
			revived = append(revived, e)
		}
		existed = append(existed, e)
		r.m.names[e] = r.then.names[e]
	}
	for _, t := range r.tables() {
		theirs := func(k key) bool {
			return slices.Contains(existed, k.From) || t.is(schema.Symmetric) && slices.Contains(existed, k.To)
		}
		r.removeNew(t, theirs)
		r.putBack(t, theirs)
		r.putBack(t, func(k key) bool {
			return slices.Contains(revived, k.To) && (!t.is(schema.Tree) || len(t.ends(k.From, false)) == 0)
		})
	}
	r.expect(r.m.despawn(born...))
}
