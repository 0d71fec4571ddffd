package world

import (
	"errors"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A tableCommit is the part of a commit that concerns one table.
type tableCommit struct {
	*commit
	*Table
	oldShape         *column.Shape
	upserts, deletes rowQueue
	end              tableEnd
}

// writeTable writes the difference between two versions of a table, a leaf at a time and in the order of the keys.
func (c *commit) writeTable(en, old *entry) error {
	t := tableCommit{
		commit:   c,
		Table:    en.Table,
		oldShape: old.rowShape,
		upserts:  rowQueue{bulkStatement: en.sql().upsert, conn: c.conn},
		deletes:  rowQueue{bulkStatement: en.sql().deleteKeys, conn: c.conn},
	}
	a := &c.tx.access
	if en.edges && c.toSharedFile { // first, while the file still has the old edges
		for change := range en.back.Changes(a, &old.back, column.AllIDs, c.from.gen) {
			c.touches = appendTouch(c.touches, touch{t.ID, byTargets, change.Range})
		}
	}
	for change := range en.rows.Changes(a, &old.rows, column.AllIDs, c.from.gen) {
		if err := errors.Join(c.tx.ctx.Err(), c.tx.fatal); err != nil {
			return err
		}
		before := c.rows
		if err := t.writeChange(&change); err != nil {
			return err
		}
		if c.rows > before {
			c.touches = append(c.touches, touch{t.ID, bySources, change.Range})
		}
	}
	if err := t.deletes.flush(); err != nil {
		return err
	}
	if err := t.upserts.flush(); err != nil {
		return err
	}
	return t.leaveEnd()
}

func (t *tableCommit) writeChange(c *column.Change) error {
	remove := t.deleteRows
	if t.slot == nameSlot {
		remove = t.unname
	}
	if err := remove(c.Old, c.Gone()); err != nil {
		return err
	}
	if t.edges {
		return t.writeEdges(c)
	}
	isNewFullLeaf := c.Old.Len() == 0 && c.New.Len() == column.MaxRows && c.New.Listed() == nil
	if isNewFullLeaf {
		if err := t.reachEnd(max(c.First, c.New.First())); err != nil {
			return err
		}
	}
	// A row that was stamped after the saved state normally has to be written. The exception is one that another
	// writer stamped: the file has that already. Only a leaf that has such a tick in the file is checked row by row.
	mayHave := t.oldShape == t.rowShape && !c.Old.ChangedSince(t.from.tick).Empty()
	for r := range t.rowShape.Records(c.New, c.Written(t.from.tick)) {
		if t.slot == nameSlot {
			t.named.Add(r.From)
		}
		writtenWithName := t.slot == aliveSlot && t.named.Has(r.From)
		if writtenWithName || mayHave && t.fileHas(c.Old, &r) {
			continue
		}
		if err := t.upsert(&r); err != nil {
			return err
		}
	}
	return nil
}

// fileHas reports whether the file's leaf has a record already, with its tick.
func (t *tableCommit) fileHas(old *column.Leaf, r *column.Record) bool {
	was := t.oldShape.Record(old, r.From, r.To)
	return sameRow(t.Table, &was, r)
}

// sameRow reports whether two records both exist, with the same value and ticks.
func sameRow(t *Table, a, b *column.Record) bool {
	return !a.Value.IsNil() && !b.Value.IsNil() && a.Changed == b.Changed && a.Added == b.Added && t.rowShape.Same(a, b)
}

func (t *tableCommit) upsert(r *column.Record) error {
	t.rows++
	key := len(t.upserts.values)
	t.upserts.values = t.rowShape.AppendColumns(t.upserts.values, r)
	if t.end.extendedBy(r.From) {
		t.upserts.values[key] = value.Null
	}
	return t.upserts.push()
}

// unname sets the name to NULL for some rows of a leaf of names. It skips dead entities, whose whole rows are deleted.
func (t *tableCommit) unname(leaf *column.Leaf, rows column.Bits) error {
	for slot := range rows.All() {
		e := leaf.Entity(int(slot))
		if !t.to.tables[aliveSlot].rows.Has(&t.tx.access, e) {
			continue
		}
		t.rows++
		if err := t.upserts.push(integer(e), value.Null); err != nil {
			return err
		}
	}
	return nil
}

// deleteRows deletes a long run of a leaf's rows by its two ends, and the others by their keys.
// New rows may lie within such a run, and so are written afterwards.
func (t *tableCommit) deleteRows(leaf *column.Leaf, rows column.Bits) error {
	const longRun = 16
	t.rows += int64(rows.Len())
	for from, to := range rows.Runs() {
		// Named entities have been written already, and a new one may lie in a gap between the ids of the run.
		mayCoverNamed := t.slot == aliveSlot && t.named.Len() > 0 && leaf.Listed() != nil
		if to-from >= longRun && !mayCoverNamed {
			if err := t.conn.Exec(t.sql().deleteRun, integer(leaf.Entity(from)), integer(leaf.Entity(to-1))); err != nil {
				return err
			}
			continue
		}
		for slot := from; slot < to; slot++ {
			if err := t.deletes.push(integer(leaf.Entity(slot))); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeEdges writes the edges that differ under the sources that remain. In a tree, the upsert of a child's new edge
// takes over the row of its old one, so it does not matter which of the two statements comes first.
func (t *tableCommit) writeEdges(c *column.Change) error {
	for was, is := range c.Pairs(t.oldShape, t.rowShape, t.from.tick) {
		var err error
		switch {
		case !is.Value.IsNil():
			err = t.upsert(&is)
		case c.New.Slot(was.From) >= 0:
			t.rows++
			err = t.conn.Exec(t.sql().deleteEdge, integer(was.From), integer(was.To))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
