package batch

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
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
	blocks := blocksOf(matches)
	// Removals go first, so that the order in which the changes were listed does not matter in a tree.
	for _, adding := range []bool{false, true} {
		for _, c := range b.changes {
			if adding == (c.verb == add || c.verb == relate) {
				b.apply(tx, c, blocks)
			}
		}
	}
	if tx.Err() != nil {
		return 0
	}
	return len(matches)
}

func blocksOf(entities []store.Entity) (blocks []world.Block) {
	if !slices.IsSorted(entities) {
		entities = slices.Sorted(slices.Values(entities))
	}
	for i := 0; i < len(entities); {
		b := world.Block{Page: column.PageOf(entities[i])}
		if last := i + column.PageSize - 1; last < len(entities) && column.PageOf(entities[last]) == b.Page {
			b.Rows, i = column.Full, last+1
		}
		for ; i < len(entities) && column.PageOf(entities[i]) == b.Page; i++ {
			b.Rows.Add(uint8(entities[i]))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (b Batch) apply(tx *world.Tx, c change, blocks []world.Block) {
	if c.verb == despawn {
		tx.DespawnAll(blocks)
		return
	}
	t := tx.Resolve(c.Ref)
	if t == nil {
		return
	}
	row := t.Layout.NewRow()
	if c.verb == add || c.verb == relate { // a bad value or target is a mistake even if nothing matches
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
	for i := 0; i < len(blocks) && tx.Err() == nil; i++ {
		switch block := blocks[i]; c.verb {
		case remove:
			tx.Clear(t, block)
		case unrelateAll:
			tx.Unrelate(t, block)
		case add:
			present := block.Rows.And(tx.Present(t, block.Page))
			if b.onAdd == Preserve || !c.Whole(t.Layout) {
				block.Rows = block.Rows.AndNot(present)
			}
			if tx.Fill(t, block, row); b.onAdd != Preserve && !c.Whole(t.Layout) {
				b.applyEach(tx, t, c, world.Block{Page: block.Page, Rows: present})
			}
		default:
			b.applyEach(tx, t, c, block)
		}
	}
}

// applyEach makes a change whose result differs from row to row: an edge, or a value that is merged with the old one.
func (b Batch) applyEach(tx *world.Tx, t *world.Table, c change, block world.Block) {
	if c.verb == relate && b.onAdd == Preserve && t.Is(schema.Tree) {
		block.Rows = block.Rows.AndNot(tx.Present(t, block.Page))
	}
	for slot := range block.Rows.All() {
		k := world.Key{From: column.EntityAt(block.Page, slot), To: c.To}
		if c.verb == unrelate {
			tx.Remove(t, k)
		} else if b.onAdd != Preserve || tx.Row(t, k).IsNil() {
			tx.PutPart(t, k, &c.Part)
		}
	}
}
