package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// A reverter writes a snapshot's rows over the live ones. It uses the same calls as a program's writes, so every rule
// is checked, and cursors see each change.
type reverter struct {
	*Comparison
	tables []*Table // the names, and the types that the snapshot can bring back
}

func (tx *Tx) revert(to *Snapshot, run func(reverter)) {
	if !tx.Writable() {
		return
	}
	tx.Compare(to, func(c *Comparison) {
		if to.info.Step != tx.Version() {
			tx.Fail(fault.New(fault.ErrMigration,
				"the snapshot is from migration step %d, and the world is at step %d; it can be read, but not reverted to",
				to.info.Step, tx.Version()))
			return
		}
		run(reverter{c, slices.DeleteFunc(c.Tables()[nameSlot:], c.Then.missingFromStored)})
	})
}

// Revert makes every entity, name, component, edge and resource as a snapshot has it.
func (tx *Tx) Revert(to *Snapshot) { tx.revert(to, reverter.revertAll) }

// revertAll removes before it adds. The edges of a tree are then always a part of the tree as it was, and so form no
// cycle; and no edge is left for a despawn to cascade along.
func (r reverter) revertAll() {
	for _, t := range r.tables {
		if t.edges {
			r.removeNewEdges(t)
		}
	}
	var born []Entity
	for change := range r.changes(aliveTable) {
		born = change.New.AppendEntities(born, change.Added())
		for _, e := range change.Old.AppendEntities(nil, change.Gone()) {
			r.tx.Create(e)
		}
	}
	r.despawnOnly(born)
	for _, t := range r.tables {
		for change := range r.changes(t) {
			r.revertLeaf(t, &change)
		}
	}
}

func (r reverter) removeNewEdges(t *Table) {
	for was, is := range r.Differences(t) {
		if was.Value.IsNil() {
			r.tx.Remove(t, Key{is.From, is.To})
		}
	}
}

// despawnOnly despawns some entities, whose ids rise, and none that would cascade from them. Only transient edges,
// which a stored snapshot leaves alone, can still lead to them from the others.
func (r reverter) despawnOnly(entities []Entity) {
	tx := r.tx
	if len(entities) == 0 || r.Failed() {
		return
	}
	d := despawnSet{tx: tx, entities: entities}
	d.tables, _ = tx.tablesOf(entities)
	d.eachRestriction(func(t *Table, k Key) { tx.Fail(errRestricted(t, k)) })
	if tx.err == nil {
		d.apply()
	}
}

// revertLeaf brings back the old side of a change.
func (r reverter) revertLeaf(t *Table, change *column.Change) {
	tx := r.tx
	onlyBytes := t.Layout.Flat && !t.Layout.Hidden && !t.Indexed() // so a copy of the leaf is all that it takes
	if onlyBytes && change.Aligned(t.rowShape) {
		differing := change.Differing(t.rowShape)
		if differing.Empty() {
			return
		}
		if en := tx.edit(t); en != nil && en.rows.CopyLeaf(&tx.access, change.Old, differing) {
			tx.noteChange()
			return
		}
	}
	for was := range change.Differences(t.rowShape, !r.Then.past.snapshot.stored()) {
		r.restore(t, was)
	}
}

// restore makes a live row as a record of the snapshot has it.
func (r reverter) restore(t *Table, was column.Record) {
	tx := r.tx
	k := Key{was.From, was.To}
	stored := r.Then.past.snapshot.stored()
	if stored {
		r.Then.access.Report(r.then(t).rows.Shape, was.Damage)
	}
	if r.Failed() {
		return
	}
	if t.Kind == schema.Resource {
		was.Value = orDefaults(t, was.Value)
	}
	if was.Value.IsNil() {
		tx.Remove(t, k)
		return
	}
	if t.Is(schema.Tree) && r.then(t).rows.Links(&r.Then.access, k.From).Len() > 1 {
		tx.Fail(fault.New(fault.ErrMigration,
			"%v has become a tree, and entity %d has several parents in the snapshot", t.Def(), k.From))
		return
	}
	row, _ := tx.scratchCopy(t, k)
	if stored && t.Layout.Hidden { // the snapshot lacks the fields that are not stored, so the live row keeps its own
		for i := range t.Fields {
			t.Layout.CopyField(row, was.Value, i)
		}
	} else {
		t.Layout.Copy(row, was.Value, 1)
	}
	tx.putDamaged(t, k, row, was.Damage)
}

// RevertEntities makes some entities as a snapshot has them: their life, name, components, and the edges that lead
// from them. One that comes back regains the edges that led to it.
func (tx *Tx) RevertEntities(to *Snapshot, entities []Entity) {
	entities = slices.Compact(slices.Sorted(slices.Values(entities)))
	tx.revert(to, func(r reverter) { r.revertEntities(entities) })
}

// revertEntities despawns last, so that a cascade follows the edges as they have been put back.
func (r reverter) revertEntities(entities []Entity) {
	tx := r.tx
	var existed, revived, born []Entity
	for _, e := range entities {
		wasAlive := r.Then.alive(e)
		switch {
		case r.Failed():
			return
		case wasAlive:
			existed = append(existed, e)
			if tx.Create(e) {
				revived = append(revived, e)
			}
		case tx.alive(e):
			born = append(born, e)
		}
	}
	for _, t := range r.tables {
		switch {
		case t.edges:
			r.revertEdges(t, existed)
			r.regainEdges(t, revived)
		case t.Kind == schema.Component:
			for _, e := range existed {
				r.restore(t, r.then(t).record(&r.Then.access, Key{From: e}))
			}
		}
	}
	if len(born) > 0 && !r.Failed() {
		tx.DespawnAll(born)
	}
}

// revertEdges makes the edges that lead from some entities as they were, but for those whose other end is now dead.
// It removes first, so that a tree has a cycle on the way only if it has one in the end.
func (r reverter) revertEdges(t *Table, entities []Entity) {
	tx := r.tx
	then := r.then(t)
	a := &r.Then.access
	for _, e := range entities {
		for _, to := range tx.Targets(t, e, nil) {
			if was := then.record(a, Key{e, to}); was.Value.IsNil() {
				r.restore(t, was)
			}
		}
	}
	for _, e := range entities {
		for _, to := range then.targets(a, e, nil) {
			if tx.alive(to) {
				r.restore(t, then.record(a, Key{e, to}))
			}
		}
	}
}

// regainEdges brings back the edges that led to some entities, unless the source is dead or has another parent by now.
func (r reverter) regainEdges(t *Table, entities []Entity) {
	tx := r.tx
	then := r.then(t)
	a := &r.Then.access
	for _, e := range entities {
		for _, from := range then.back.Links(a, e).AppendEnds(nil) {
			_, hasTarget := tx.Parent(t, from)
			hasNewParent := hasTarget && t.Is(schema.Tree)
			if tx.alive(from) && !hasNewParent {
				r.restore(t, then.record(a, Key{from, e}))
			}
		}
	}
}
