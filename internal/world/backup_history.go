package world

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A world in memory keeps its stored snapshots as earlier states, so a copy of its database lacks them. A backup
// therefore adds the history that a file would have gathered: under each snapshot, the rows that differ between it and
// the next snapshot, or the present.

// addHistoryTo gives a copy of a world in memory its stored snapshots. The caller has had the Update lock since the
// copy was made.
func (w *World) addHistoryTo(ctx context.Context, copied string) error {
	return w.View(ctx, func(tx *Tx) error {
		if len(tx.stored) == 0 {
			return nil
		}
		conn, err := sqlite.Open(ctx, copied, sqlite.ReadWrite)
		if err != nil {
			return err
		}
		return errors.Join(tx.writeHistory(conn), conn.Close())
	})
}

func (tx *Tx) writeHistory(conn *sqlite.Conn) error {
	if err := conn.Exec("BEGIN"); err != nil {
		return err
	}
	then, err := tx.storedState(tx.stored[0].info, nil)
	if err != nil {
		return err
	}
	for i, stored := range tx.stored {
		next := tx.base
		if i+1 < len(tx.stored) {
			next, err = tx.storedState(tx.stored[i+1].info, nil)
			if err != nil {
				return err
			}
		}
		if err := history.Save(tx.ctx, conn, tx.types.catalog, stored.info); err != nil {
			return err
		}
		if err := tx.recordDifferences(conn, then, next); err != nil {
			return fmt.Errorf("snapshot %q: %w", stored.info.Name, err)
		}
		then = next
	}
	return conn.Exec("COMMIT")
}

// recordDifferences records, for the newest snapshot of conn, the rows of one state that differ in the next.
func (tx *Tx) recordDifferences(conn *sqlite.Conn, then, next *state) (err error) {
	later := tx.world.newTx(tx.ctx, next, nil)
	frozen := later.Freeze()
	if frozen == nil {
		return later.Err()
	}
	defer frozen.Release()
	later.compareWith(frozen, tx.world.newTx(tx.ctx, then, nil), func(c *Comparison) {
		err = recordEntities(conn, c)
		for _, t := range c.Tables() {
			if err == nil && tx.types.catalog.ByID(t.ID) != nil {
				err = recordTable(conn, c, t)
			}
		}
	})
	return errors.Join(err, later.Err())
}

// recordEntities records the entities that came, went or changed their names. Memory has two tables for the file's one.
func recordEntities(conn *sqlite.Conn, c *Comparison) error {
	insert := insertRecord(ddl.EntityHistory())
	for _, t := range []*Table{aliveTable, nameTable} {
		how := HasOtherValue
		if t == aliveTable { // its values are only hints
			how = CameOrWent
		}
		for k := range c.Keys(t, how) {
			name := value.Null
			if text := c.Then.Name(k.From); text != "" {
				name = value.Text(text)
			}
			if err := conn.Exec(insert, value.Bool(c.Then.alive(k.From)), integer(k.From), name); err != nil {
				return err
			}
		}
	}
	return nil
}

func recordTable(conn *sqlite.Conn, c *Comparison, t *Table) error {
	h := ddl.HistoryOf(t.Type)
	insert := insertRecord(h)
	var args []value.Value
	for was, is := range c.pairs(t, MayBeWritten) {
		present := !was.Value.IsNil()
		args = append(args[:0], value.Bool(present))
		switch {
		case !present:
			keys := []value.Value{integer(is.From), integer(is.To)}
			args = append(args, keys[:len(h.Keys)]...)
			args = append(args, make([]value.Value, len(h.Values))...)
		case sameRow(t, &was, &is):
			continue
		default:
			args = t.rowShape.AppendColumns(args, &was)
		}
		if err := conn.Exec(insert, args...); err != nil {
			return err
		}
	}
	return nil
}

// insertRecord returns the statement that adds a record, unless the newest snapshot has one of that row. Its parameters
// are whether the row was present, its keys and its values.
func insertRecord(h ddl.History) string {
	return fmt.Sprintf("INSERT OR IGNORE INTO %s (snapshot, present, %s, %s) VALUES (%s, ?%s)",
		h.Name, strings.Join(h.Keys, ", "), strings.Join(h.Values, ", "),
		ddl.NewestSnapshot, strings.Repeat(", ?", len(h.Keys)+len(h.Values)))
}
