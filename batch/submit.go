package batch

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Submit makes the changes, and returns the number of entities that matched. After a failure it returns 0.
func (b Batch) Submit(public *store.Tx) int {
	tx := (*world.Tx)(public).OrEnded()
	if !tx.Writable() {
		return 0
	}
	if err := b.check(tx); err != nil {
		tx.Fail(err)
		return 0
	}
	matches := b.query.EntitiesAt(public, b.target)
	if !slices.IsSorted(matches) {
		slices.Sort(matches)
	}
	// Removals go first, so that the order in which the changes were listed does not matter in a tree.
	for _, c := range b.changes {
		if !c.adds() {
			b.apply(tx, c, matches)
		}
	}
	for _, c := range b.changes {
		if c.adds() {
			b.apply(tx, c, matches)
		}
	}
	if tx.Err() != nil {
		return 0
	}
	return len(matches)
}

// apply makes one change to all the entities, in bulk where each gets the same result.
func (b Batch) apply(tx *world.Tx, c change, entities []store.Entity) {
	if c.verb == despawn {
		tx.DespawnAll(entities)
		return
	}
	t := tx.Resolve(c.Ref)
	if t == nil {
		return
	}
	row := t.Layout.NewRow()
	if c.adds() { // a bad value or target is a mistake even if nothing matches
		err := c.Overlay(t.Layout, row)
		if err == nil {
			err = t.Layout.Admit(row)
		}
		if err == nil && c.verb == relate && !tx.Alive(c.To) {
			err = fault.New(fault.ErrNoEntity, "there is no entity %d", c.To)
		}
		if err != nil {
			tx.Fail(fmt.Errorf("%v: %w", c, err))
		}
	}
	switch {
	case c.verb == remove:
		tx.Clear(t, entities)
	case c.verb == unrelateAll:
		tx.Unrelate(t, entities)
	case c.verb != add:
		b.applyEach(tx, t, c, entities)
	case b.onAdd == Disallow || b.onAdd == Replace && c.Whole(t.Layout):
		tx.Fill(t, entities, row)
	default:
		having, lacking := tx.Partition(t, entities)
		tx.Fill(t, lacking, row)
		if b.onAdd == Replace {
			b.applyEach(tx, t, c, having)
		}
	}
}

// applyEach makes a change whose result differs from row to row: an edge, or a value that is merged with the old one.
func (b Batch) applyEach(tx *world.Tx, t *world.Table, c change, entities []store.Entity) {
	if c.verb == relate && b.onAdd == Preserve && t.Is(schema.Tree) {
		_, entities = tx.Partition(t, entities)
	}
	for i := 0; i < len(entities) && tx.Err() == nil; i++ {
		k := world.Key{From: entities[i], To: c.To}
		if c.verb == unrelate {
			tx.Remove(t, k)
		} else if b.onAdd != Preserve || !tx.Exists(t, k) {
			tx.PutPart(t, k, &c.Part)
		}
	}
}
