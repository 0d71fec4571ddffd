package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/schema"
)

var (
	logPages = newManyRows(4, "INSERT OR FAIL INTO ecs_pages VALUES (", "), (",
		") ON CONFLICT DO UPDATE SET version = excluded.version")
	logRemovals = newManyRows(4, "INSERT OR IGNORE INTO ecs_removed VALUES (", "), (", ")")
)

// A commit writes the difference between two states, of which the connection's open transaction has the first.
// It stops at the first error, after which SQLite may have ended that transaction.
type commit struct {
	tx       *Tx
	conn     *sqlite.Conn
	from, to *state
	version  int64
	pages    queue
	named    map[int64]column.Bits // the entities that were written with their names
	rows     int64
}

// write brings a connection from one state to a later one.
func (tx *Tx) write(conn *sqlite.Conn, from, to *state) error {
	if from.changed == to.changed {
		return nil
	}
	if !conn.InTransaction() {
		return errors.New("SQLite has rolled the transaction back")
	}
	if !sameCatalog(from, to) {
		if err := migrations.Apply(tx.ctx, conn, from.types.catalog, to.types.catalog); err != nil {
			return err
		}
	}
	c := commit{tx: tx, conn: conn, from: from, to: to, pages: queue{manyRows: logPages, conn: conn}}
	for _, step := range []func() error{c.writeHead, c.writeTables, c.pages.flush, c.writeCursors, c.writeRemovals} {
		if err := step(); err != nil {
			return err
		}
	}
	tx.world.rowsWritten.Add(c.rows)
	return tx.fatal
}

func integer[N ~int64](n N) value.Value { return value.Int(int64(n)) }

func (c *commit) writeHead() (err error) {
	const sql = "UPDATE ecs_world SET version = version + 1, tick = max(tick, ?), passed = max(passed, ?)"
	if err := c.conn.Exec(sql, integer(c.to.tick), integer(c.to.removals.pruned)); err != nil {
		return err
	}
	if c.to.next != c.from.next {
		if err := raiseLastID(c.conn, c.to.next-1); err != nil {
			return err
		}
	}
	c.version, err = c.conn.Int("SELECT version FROM ecs_world")
	return err
}

func raiseLastID(conn *sqlite.Conn, id Entity) error {
	return conn.Exec("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'entities'", integer(id))
}

func (c *commit) writeTables() error {
	for i := range c.to.tables {
		slot := i
		if i < firstTypeSlot {
			slot = nameSlot - i // names first, so that a named entity is written once
		}
		en := &c.to.tables[slot]
		if en.Table == nil || en.Is(schema.Transient) {
			continue
		}
		old := column.Empty(en.rowShape)
		if slot < firstTypeSlot {
			old = c.from.tables[slot].rows
		} else if was := c.from.byID(en.ID); was != nil {
			old = was.rows
		}
		if en.rows.Is(&old) {
			continue
		}
		if err := c.writeTable(en, &old); sqlite.Refused(err) {
			return fault.New(fault.ErrCorrupt,
				"save table %q: %w; undo what was done to it by hand, or run sqlecs check", en.Name, err)
		} else if err != nil {
			return fmt.Errorf("save table %q: %w", en.Name, err)
		}
	}
	return nil
}

// A tableCommit is the part of a commit that concerns one table.
type tableCommit struct {
	*commit
	*Table
	upserts, deletes queue
	targets          map[int64]struct{} // the pages of a relation's other column that change
	end              tableEnd
}

func (c *commit) writeTable(en *entry, old *column.Tree) error {
	t := tableCommit{
		commit: c, Table: en.Table, targets: map[int64]struct{}{},
		upserts: queue{manyRows: en.sql().upsert, conn: c.conn}, deletes: queue{manyRows: en.sql().deleteKeys, conn: c.conn},
	}
	for change := range en.rows.Changes(&c.tx.access, old, c.from.gen) {
		if err := c.tx.ctx.Err(); err != nil || c.tx.fatal != nil {
			return errors.Join(err, c.tx.fatal)
		}
		before := c.rows
		if err := t.writePage(change); err != nil {
			return err
		}
		if c.rows > before {
			if err := t.logPage(0, change.Page); err != nil {
				return err
			}
		}
	}
	for _, page := range slices.Sorted(maps.Keys(t.targets)) {
		if err := t.logPage(1, page); err != nil {
			return err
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

func (t *tableCommit) logPage(side, page int64) error {
	return t.pages.push(value.Int(t.ID), value.Int(side), value.Int(page), value.Int(t.version))
}

func (t *tableCommit) writePage(c column.Change) error {
	gone := c.Old.Rows.AndNot(c.New.Rows)
	differ := c.New.ChangedSince(t.from.tick).Or(c.New.Rows.AndNot(c.Old.Rows))
	switch t.slot {
	case nameSlot:
		if t.named == nil {
			t.named = map[int64]column.Bits{}
		}
		t.named[c.Page] = differ
		if err := t.unname(c.Page, gone); err != nil {
			return err
		}
	case aliveSlot:
		differ = differ.AndNot(t.named[c.Page])
		fallthrough
	default:
		if err := t.deleteRows(c, gone); err != nil {
			return err
		}
	}
	if t.edges {
		return t.writeEdges(c, gone, differ)
	}
	if c.Old.Rows.Empty() && differ.Is(column.Full) {
		if err := t.reachEnd(column.EntityAt(c.Page, 0)); err != nil {
			return err
		}
	}
	for r := range t.rowShape.Records(c.New, c.Page, differ) {
		if err := t.upsert(&r); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableCommit) upsert(r *column.Record) error {
	t.rows++
	key := len(t.upserts.values)
	if t.upserts.values = t.rowShape.AppendColumns(t.upserts.values, r); t.end.extendedBy(r.From) {
		t.upserts.values[key] = value.Null
	}
	return t.upserts.push()
}

// unname takes the names from those of some entities that are still alive.
func (t *tableCommit) unname(page int64, rows column.Bits) error {
	if rows.Empty() {
		return nil
	}
	for slot := range rows.And(t.to.tables[aliveSlot].rows.Page(&t.tx.access, page).Rows).All() {
		t.rows++
		if err := t.upserts.push(integer(column.EntityAt(page, slot)), value.Null); err != nil {
			return err
		}
	}
	return nil
}

// deleteRows deletes a long run of rows by its two ends, and the others by their keys.
func (t *tableCommit) deleteRows(c column.Change, gone column.Bits) error {
	const longRun = 16
	t.rows += int64(gone.Len())
	for !gone.Empty() {
		run, first, last := gone, gone.First(), uint8(0)
		if later := c.New.Rows.AndNot(c.New.Rows.Below(first)); !later.Empty() {
			run = gone.Below(later.First())
		}
		gone = gone.AndNot(run)
		long := run.Len() >= longRun
		for last = range run.All() {
			if long {
				continue
			}
			if err := t.deletes.push(integer(column.EntityAt(c.Page, last))); err != nil {
				return err
			}
		}
		if long {
			err := t.conn.Exec(t.sql().deleteRun, integer(column.EntityAt(c.Page, first)), integer(column.EntityAt(c.Page, last)))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeEdges compares the old and new edges of the sources that differ. The sources that are gone have been deleted.
func (t *tableCommit) writeEdges(c column.Change, gone, differ column.Bits) error {
	for r := range t.rowShape.Records(c.Old, c.Page, gone.Or(differ).And(c.Old.Rows)) {
		if _, stays := c.New.Links(uint8(r.From)).Find(r.To); stays {
			continue
		}
		if t.targets[column.PageOf(r.To)] = struct{}{}; gone.Has(uint8(r.From)) {
			continue
		}
		t.rows++
		if err := t.conn.Exec(t.sql().deleteEdge, integer(r.From), integer(r.To)); err != nil {
			return err
		}
	}
	for r := range t.rowShape.Records(c.New, c.Page, differ) {
		if _, had := c.Old.Links(uint8(r.From)).Find(r.To); !had {
			t.targets[column.PageOf(r.To)] = struct{}{}
		} else if r.Changed <= t.from.tick {
			continue
		}
		if err := t.upsert(&r); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) writeCursors() error {
	for name, tick := range c.to.cursors {
		if was, ok := c.from.cursors[name]; !ok || was != tick {
			if err := c.conn.Exec("REPLACE INTO ecs_cursors VALUES (?, ?)", value.Text(name), integer(tick)); err != nil {
				return err
			}
		}
	}
	for name := range c.from.cursors {
		if _, ok := c.to.cursors[name]; !ok {
			if err := c.conn.Exec("DELETE FROM ecs_cursors WHERE name = ?", value.Text(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *commit) writeRemovals() error {
	log := queue{manyRows: logRemovals, conn: c.conn}
	for _, r := range after(c.to.removals.stored, c.from.tick) {
		if c.to.byID(r.typeID) != nil {
			if err := log.push(value.Int(r.typeID), integer(r.tick), integer(r.key.From), integer(r.key.To)); err != nil {
				return err
			}
		}
	}
	if err := log.flush(); err != nil {
		return err
	}
	return c.writePruning()
}

// eachTracked runs a statement for each tracked type, with its id and a tick.
func eachTracked(conn *sqlite.Conn, types catalog.Catalog, sql string, tick Tick) error {
	for _, t := range types {
		if t.Is(schema.Tracked) {
			if err := conn.Exec(sql, value.Int(t.ID), integer(tick)); err != nil {
				return err
			}
		}
	}
	return nil
}
