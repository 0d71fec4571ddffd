// Package ddl turns a catalog into SQLite's tables, indexes and triggers.
//
// The tables have no constraints beyond their keys and column types. Every other rule of the world is a trigger.
// Triggers run only for outside writers, such as the sqlite3 shell: the library turns them off on its own
// connections, and enforces the same rules in memory.
//
//   - [Table] and [Create] make a type's table, and [Rebuild] changes its shape.
//   - An [Object] is a table, an index or a trigger. [TypeObjects] and [EntityObjects] list the indexes and triggers
//     that a catalog calls for, and [Sync] makes the file match them.
//   - A [History] gives the table and the triggers that keep a type's earlier rows for stored snapshots.
//   - [DuplicatesQuery] and [Cycles] find rows that break a rule. A [Key] identifies such a row.
//
// The text of the triggers is stored in users' files, and Sync replaces any trigger whose text differs. So a change
// to that text, even to a message, is a change to what files hold.
package ddl

import (
	"context"
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// The end of a table's text. ALTER TABLE puts the columns that it adds between the two.
const (
	lastColumn = "\n  _changed INTEGER"
	pairKey    = ",\n  PRIMARY KEY (source, target)"
)

// Table returns the CREATE TABLE statement of a type.
func Table(t *catalog.Type) string { return tableWith(t, "") }

// tableWith is [Table] with the definitions of a user's own columns, each after a comma.
func tableWith(t *catalog.Type, own string) string {
	columns := []string{catalog.Keys(t.Kind)[0] + " INTEGER PRIMARY KEY"}
	end := "\n) STRICT"
	switch {
	case t.Is(schema.Tree): // REPLACE lets a second parent reach the trigger that refuses it in plain words
		columns = []string{"source INTEGER PRIMARY KEY ON CONFLICT REPLACE", "target INTEGER NOT NULL"}
	case t.Kind == schema.Relation:
		columns = []string{"source INTEGER NOT NULL", "target INTEGER NOT NULL"}
		end = pairKey + end + ", WITHOUT ROWID"
	}
	for _, f := range t.Fields {
		columns = append(columns, column(&f))
	}
	return fmt.Sprintf("CREATE TABLE %s (\n  %s,\n  _added INTEGER,%s%s%s",
		names.Quote(t.Name), strings.Join(columns, ",\n  "), lastColumn, own, end)
}

// column returns the definition of a field's column. A float column allows NULL even if the field is not nullable,
// because that is how SQLite stores NaN.
func column(f *schema.Field) string {
	text := names.Quote(f.Name) + " " + value.ColumnType(f)
	if !value.HoldsNull(f) && !value.IsFloat(f.Type) {
		text += " NOT NULL"
	}
	switch literal := value.Literal(value.ToSQL(f, catalog.Default(f))); {
	case literal == "NULL":
		return text
	case strings.HasPrefix(literal, "CAST"):
		return text + " DEFAULT (" + literal + ")"
	default:
		return text + " DEFAULT " + literal
	}
}

// Columns returns the names of the columns that a type gives its table, in order.
func Columns(t *catalog.Type) []string {
	columns := catalog.Keys(t.Kind)
	for _, f := range t.Fields {
		columns = append(columns, f.Name)
	}
	return append(columns, "_added", "_changed")
}

// List returns names as a list of SQL identifiers.
func List(columns []string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = names.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Create makes a type's table, and a resource's one row.
func Create(ctx context.Context, conn *sqlite.Conn, t *catalog.Type) error {
	if t.Kind == schema.Resource {
		return Exec(ctx, conn, Table(t), ResourceRow(t))
	}
	return Exec(ctx, conn, Table(t))
}

// ResourceRow returns the statement that gives a resource its one row, with the defaults.
func ResourceRow(t *catalog.Type) string {
	return fmt.Sprintf("INSERT INTO %s (_id) VALUES (%d)", names.Quote(t.Name), catalog.ResourceKey)
}

// Exec runs statements that are not worth keeping compiled. It stops at the first failure, after which SQLite may
// have ended the transaction.
func Exec(ctx context.Context, conn *sqlite.Conn, statements ...string) error {
	for _, sql := range statements {
		if _, err := conn.DB.ExecContext(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// A Column is a column as the file has it.
type Column struct {
	Position  int     `db:"cid"`
	Name      string  `db:"name"`
	Type      string  `db:"type"`
	NotNull   bool    `db:"notnull"`
	Default   *string `db:"dflt_value"`
	Key       int     `db:"pk"`
	Generated int     `db:"hidden"`
}

// StoredColumns returns the columns of a table in the file, or none if there is no such table.
func StoredColumns(ctx context.Context, conn *sqlite.Conn, table string) (columns []Column, err error) {
	err = conn.DB.SelectContext(ctx, &columns, "PRAGMA table_xinfo("+names.Quote(table)+")")
	return columns, err
}
