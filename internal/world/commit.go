package world

import (
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/migrations"
	"github.com/sqlecs/sqlecs/schema"
)

var logRemovals = newBulkStatement(4, "INSERT OR IGNORE INTO ecs_removed VALUES (", "), (", ")")

// A commit writes the difference between two states, of which the connection's open transaction has the first.
// It stops at the first error, after which SQLite may have ended that transaction.
type commit struct {
	tx           *Tx
	conn         *sqlite.Conn
	from, to     *state
	toSharedFile bool // others may read the database, and need the log of changes
	touches      []touch
	named        column.Set // the entities that were written with their names
	rows         int64
}

// write writes the difference between two states to a connection. The connection's open transaction must hold the state
// from, and afterwards holds the state to. It does not commit.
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
	c := commit{tx: tx, conn: conn, from: from, to: to}
	c.toSharedFile = conn == tx.world.file.Conn() && !tx.world.inMemory()
	for _, step := range []func() error{
		c.writeHeader, c.recordHistory, c.writeTables, c.writeLog, c.writeCursors, c.writeRemovals,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	tx.world.rowsWritten.Add(c.rows)
	return tx.fatal
}

func integer[N ~int64](n N) value.Value { return value.Int(int64(n)) }

func (c *commit) writeHeader() error {
	const sql = "UPDATE ecs_world SET version = version + 1, tick = max(tick, ?), passed = max(passed, ?)"
	if err := c.conn.Exec(sql, integer(c.to.tick), integer(c.to.removals.pruned)); err != nil {
		return err
	}
	if c.to.nextID == c.from.nextID {
		return nil
	}
	return raiseLastID(c.conn, c.to.nextID-1)
}

func raiseLastID(conn *sqlite.Conn, id Entity) error {
	return conn.Exec("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'entities'", integer(id))
}

func (c *commit) writeTables() error { return c.eachChangedTable(c.writeTable) }

// eachChangedTable calls save with the new and the old version of each stored table that may differ.
func (c *commit) eachChangedTable(save func(en, old *entry) error) error {
	for i := range c.to.tables {
		slot := i
		if i < firstTypeSlot {
			slot = nameSlot - i // names first, so that a named entity is written once
		}
		en := &c.to.tables[slot]
		if en.Table == nil || en.Is(schema.Transient) {
			continue
		}
		old := c.from.byID(en.ID)
		if slot < firstTypeSlot {
			old = &c.from.tables[slot]
		} else if old == nil {
			old = new(emptyEntry(en.Table, 0))
		}
		if en.rows.Is(&old.rows) && en.back.Is(&old.back) {
			continue
		}
		err := save(en, old)
		if sqlite.Refused(err) {
			return fault.New(fault.ErrCorrupt,
				"save table %q: %w; undo what was done to it by hand, or run sqlecs check", en.Name, err)
		}
		if err != nil {
			return fmt.Errorf("save table %q: %w", en.Name, err)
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
	log := rowQueue{bulkStatement: logRemovals, conn: c.conn}
	for _, r := range removalsAfter(c.to.removals.stored, c.from.tick) {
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
