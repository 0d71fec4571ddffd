// Package history keeps the stored snapshots of a file.
//
// Saving a snapshot copies nothing: it adds a row to ecs_snapshots. From then on, before anyone first writes to a row,
// they record the row as it is, or that there is none, under the id of the newest snapshot. The records are in a table
// beside the live one, which a [ddl.History] describes. So a row as of snapshot S is its first record numbered S or
// later, or else the live row. Triggers make the records for outside writers, and the library makes its own as it
// commits.
//
// [Save] and [Drop] add and remove snapshots, [Migrate] follows a change of types, and a [Past] reads a table as it was.
//
// The tables and the triggers exist only while there is a snapshot. Everything here runs in the caller's transaction,
// which must be rolled back after an error, and leaves ecs_world alone.
package history

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// TimeLayout is how ecs_snapshots holds a time.
const TimeLayout = "2006-01-02T15:04:05.000000000Z"

// An Info describes a stored snapshot.
type Info struct {
	ID     int64 // rises with each snapshot, and is never used again
	Name   string
	Time   time.Time
	Tick   int64 // the last tick that the world had used
	NextID int64 // the id that it would have handed out next, which is above that of every entity
	Step   int64 // the program's last migration step, or 0
}

// List returns the snapshots of a file of format 2 or later, oldest first.
func List(conn *sqlite.Conn) ([]Info, error) {
	var list []Info
	const query = "SELECT id, name, time, tick, next_id, step FROM ecs_snapshots ORDER BY id"
	err := conn.Each(query, nil, func(row *sqlite.Stmt) error {
		name := row.Column(1).Text()
		saved, err := time.Parse(TimeLayout, row.Column(2).Text())
		if err != nil {
			return fault.New(fault.ErrCorrupt, "the time of snapshot %q is damaged: %w; run sqlecs check", name, err)
		}
		list = append(list, Info{
			ID: row.Int(0), Name: name, Time: saved, Tick: row.Int(3), NextID: row.Int(4), Step: row.Int(5),
		})
		return nil
	})
	return list, err
}

// Newest returns the id of the newest snapshot in a file of format 2 or later, or 0 if there is none.
func Newest(conn *sqlite.Conn) (int64, error) { return conn.Int("SELECT " + ddl.NewestSnapshot) }

// Save stores a snapshot of the file as conn has it, whose types are c. It ignores info.ID. Its time does not depend
// on the number of rows. A name that is in use is [fault.ErrUnique].
func Save(ctx context.Context, conn *sqlite.Conn, c catalog.Catalog, info Info) error {
	taken, err := conn.Int("SELECT id FROM ecs_snapshots WHERE name = ?", value.Text(info.Name))
	if err != nil {
		return err
	}
	if taken != 0 {
		return fault.New(fault.ErrUnique, "there is already a snapshot named %q", info.Name)
	}
	previous, err := Newest(conn)
	if err != nil {
		return err
	}
	err = conn.Exec("INSERT INTO ecs_snapshots (name, time, tick, next_id, step) VALUES (?, ?, ?, ?, ?)",
		value.Text(info.Name), value.Text(info.Time.UTC().Format(TimeLayout)),
		value.Int(info.Tick), value.Int(info.NextID), value.Int(info.Step))
	if err != nil || previous != 0 {
		return err
	}
	for _, h := range ddl.Histories(c) {
		if err := Create(ctx, conn, h); err != nil {
			return err
		}
	}
	return ddl.Sync(ctx, conn, c, c)
}

// Create makes an empty table of history, in place of any that has its name. [ddl.Sync] makes the triggers.
func Create(ctx context.Context, conn *sqlite.Conn, h ddl.History) error {
	statements := []string{"DROP TABLE IF EXISTS " + h.Name}
	for _, o := range h.Objects() {
		statements = append(statements, o.SQL)
	}
	return ddl.Exec(ctx, conn, statements...)
}

// Drop removes a snapshot, and leaves the others exact.
func Drop(ctx context.Context, conn *sqlite.Conn, c catalog.Catalog, id int64) error {
	found, err := conn.Int("DELETE FROM ecs_snapshots WHERE id = ? RETURNING id", value.Int(id))
	if err != nil {
		return err
	}
	if found == 0 {
		return errDropped
	}
	newest, err := Newest(conn)
	if err != nil {
		return err
	}
	if newest == 0 {
		return Clear(ctx, conn, c)
	}
	for _, h := range ddl.Histories(c) {
		if err := MergeBack(ctx, conn, h, id); err != nil {
			return err
		}
	}
	return nil
}

var errDropped = fault.New(fault.ErrValue, "the snapshot has been dropped")

// MergeBack disposes of the records that have the id of a dropped snapshot. The snapshot before it takes over those
// of the rows that it has no record of, since those rows were the same in both. The rest are deleted.
func MergeBack(ctx context.Context, conn *sqlite.Conn, h ddl.History, id int64) error {
	previous, err := conn.Int("SELECT max(id) FROM ecs_snapshots WHERE id < ?", value.Int(id))
	if err != nil {
		return err
	}
	if previous != 0 {
		merge := fmt.Sprintf("INSERT INTO %s SELECT %d, %s FROM %[1]s WHERE snapshot = %[4]d ON CONFLICT DO NOTHING",
			h.Name, previous, strings.Join(h.Columns()[1:], ", "), id)
		if err := ddl.Exec(ctx, conn, merge); err != nil {
			return err
		}
	}
	return ddl.Exec(ctx, conn, fmt.Sprintf("DELETE FROM %s WHERE snapshot = %d", h.Name, id))
}

// Clear removes the tables and triggers of history from a file that has no snapshot.
func Clear(ctx context.Context, conn *sqlite.Conn, c catalog.Catalog) error {
	statements := []string{"DELETE FROM ecs_unreadable"}
	for _, h := range ddl.Histories(c) {
		for _, trigger := range h.Triggers() {
			statements = append(statements, "DROP TRIGGER IF EXISTS "+names.Quote(trigger.Name))
		}
		statements = append(statements, "DROP TABLE IF EXISTS "+h.Name)
	}
	return ddl.Exec(ctx, conn, statements...)
}

// HasChanges reports whether any row has been written since a snapshot, which must exist.
func HasChanges(conn *sqlite.Conn, c catalog.Catalog, id int64) (bool, error) {
	tables := []string{"ecs_unreadable"} // the change that made a type unreadable left no records
	for _, h := range ddl.Histories(c) {
		tables = append(tables, h.Name)
	}
	for _, table := range tables {
		found, err := conn.Int("SELECT 1 FROM "+table+" WHERE snapshot >= ? LIMIT 1", value.Int(id))
		if err != nil || found != 0 {
			return found != 0, err
		}
	}
	return false, nil
}

// CountChanges returns how many rows were written between a snapshot, which must exist, and the next or the present.
func CountChanges(conn *sqlite.Conn, c catalog.Catalog, id int64) (int64, error) {
	var total int64
	for _, h := range ddl.Histories(c) {
		n, err := conn.Int("SELECT count(*) FROM "+h.Name+" WHERE snapshot = ?", value.Int(id))
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

// Record records one row for the newest snapshot, which must exist. It is for a write that has no triggers to do so.
func Record(conn *sqlite.Conn, h ddl.History, key ddl.Key) error {
	if len(h.Keys) == 1 {
		return conn.Exec(h.RecordKeys(ddl.NewestSnapshot, "VALUES (?)"), value.Int(key[0]))
	}
	return conn.Exec(h.RecordKeys(ddl.NewestSnapshot, "VALUES (?, ?)"), value.Int(key[0]), value.Int(key[1]))
}
