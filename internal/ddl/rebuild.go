package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// oldTable is the name of a table while [Rebuild] copies its rows to the new one.
const oldTable = "ecs_rebuilding"

// A Converter turns what a column held into what it is to hold.
type Converter func(value.Value) (value.Value, error)

// Rebuild replaces a type's table with one of the shape that t describes, since ALTER TABLE cannot change a column's
// type, its default or the primary key. The caller must call [Sync] afterwards, to create the library's indexes and
// triggers again.
//
// Columns are matched by name. Those in drop are left out, those in convert have their values converted, and those
// that the old table lacks take their defaults. Columns, indexes and triggers that the user added are kept.
//
// Everything happens in the caller's transaction, so a rollback after an error brings the old table back. Foreign
// keys are off on the connection, so dropping the old table deletes no rows from the user's tables.
func Rebuild(
	ctx context.Context, conn *sqlite.Conn, t *catalog.Type, drop []string, convert map[string]Converter,
) error {
	// Step 1: note what the table has now: the columns to copy, and the definitions that the user added.
	objects, err := storedOn(ctx, conn, t.Name)
	if err != nil {
		return err
	}
	stored, err := StoredColumns(ctx, conn, t.Name)
	if err != nil {
		return err
	}
	var kept []string
	var own []Column
	known := Columns(t)
	for _, c := range stored {
		same := func(name string) bool { return names.Equal(name, c.Name) }
		if slices.ContainsFunc(drop, same) {
			continue
		}
		if !slices.ContainsFunc(known, same) {
			own = append(own, c)
		}
		if c.Generated == 0 {
			kept = append(kept, c.Name)
		}
	}
	definitions, err := ownDefinitions(ctx, conn, t.Name, stored, own)
	if err != nil {
		return err
	}
	// Step 2: move the old table aside. An ordinary rename would make the user's views and foreign keys follow it.
	// The legacy rename leaves them pointing to the name, where the new table will be.
	table := names.Quote(t.Name)
	if err := WithPragma(ctx, conn, "legacy_alter_table", "ALTER TABLE "+table+" RENAME TO "+oldTable); err != nil {
		return explainRefusal(err, t, "an index or a trigger on its table")
	}
	// Step 3: create the new table, and copy the rows.
	if err := runUserDefinition(ctx, conn, tableWith(t, definitions), drop); err != nil {
		return explainRefusal(err, t, "a column that was added to its table by hand")
	}
	if err := copyRows(ctx, conn, table, kept, convert); err != nil {
		return explainRefusal(err, t, "a row of its table")
	}
	// Step 4: drop the old table, with its indexes and triggers, and create the user's again on the new one.
	if err := Exec(ctx, conn, "DROP TABLE "+oldTable); err != nil {
		return err
	}
	for _, o := range slices.DeleteFunc(objects, Object.derived) {
		if err := runUserDefinition(ctx, conn, o.SQL, drop); err != nil {
			return explainRefusal(err, t, fmt.Sprintf("the %s %q", o.Kind, o.Name))
		}
	}
	return nil
}

// runUserDefinition runs a CREATE statement that holds the user's SQL. As in the shell, a double-quoted word that
// names no column is read as a string. That is turned off if the SQL quotes a dropped column, which must be an error
// and not silently become a string.
func runUserDefinition(ctx context.Context, conn *sqlite.Conn, sql string, gone []string) error {
	quoted := func(column string) bool { return strings.Contains(names.Fold(sql), names.Fold(names.Quote(column))) }
	if slices.ContainsFunc(gone, quoted) {
		return Exec(ctx, conn, sql)
	}
	return conn.WithDoubleQuotedStrings(func() error { return Exec(ctx, conn, sql) })
}

// explainRefusal turns SQLite's refusal of something that the user added into a migration error that names it. Any
// other failure is returned as it is.
func explainRefusal(err error, t *catalog.Type, what string) error {
	e, ok := errors.AsType[*sqlite.Error](err)
	if ok && (e.Code == lib.SQLITE_ERROR || e.Code == lib.SQLITE_CONSTRAINT) {
		return fault.New(fault.ErrMigration, "%v: %s does not fit the change (%w); mend or drop it first", t, what, err)
	}
	return err
}

// ownDefinitions returns the SQL that defines the columns that the user added, each after a comma. ALTER TABLE
// appends their text after _changed, so it can be cut from the table's SQL with its constraints intact.
func ownDefinitions(ctx context.Context, conn *sqlite.Conn, table string, stored, own []Column) (string, error) {
	if len(own) == 0 {
		return "", nil
	}
	var sql string
	err := conn.DB.GetContext(ctx, &sql,
		"SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE", table)
	if err != nil {
		return "", err
	}
	_, added, found := strings.Cut(sql, lastColumn)
	first := len(stored) - len(own)
	if found && first > 0 && stored[first-1].Name == "_changed" && own[0].Position == first {
		added, _, _ = strings.Cut(added[:strings.LastIndex(added, ")")], pairKey)
		return strings.TrimSpace(added), nil
	}
	// Some other tool has written the table anew, so only what SQLite reports of each column can be kept.
	added = ""
	for _, c := range own {
		added += ", " + names.Quote(c.Name) + " " + c.Type
		if c.NotNull {
			added += " NOT NULL"
		}
		if c.Default != nil {
			added += " DEFAULT (" + *c.Default + ")"
		}
	}
	return added, nil
}

func copyRows(
	ctx context.Context, conn *sqlite.Conn, table string, columns []string, convert map[string]Converter,
) error {
	into := fmt.Sprintf("INSERT OR ABORT INTO %s (%s) ", table, List(columns))
	from := fmt.Sprintf("SELECT %s FROM %s", List(columns), oldTable)
	if len(convert) == 0 {
		return Exec(ctx, conn, into+from)
	}
	insert, err := conn.Prepare(into + "VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")")
	if err != nil {
		return err
	}
	defer insert.Release()
	return conn.Each(from, nil, func(row *sqlite.Stmt) (err error) {
		insert.Reset()
		for i, name := range columns {
			v := row.Column(i)
			if c := convert[name]; c != nil {
				if v, err = c(v); err != nil {
					return err
				}
			}
			insert.Bind(i, v)
		}
		if _, err := insert.Step(); err != nil {
			return err
		}
		return ctx.Err()
	})
}

// WithPragma runs statements with a pragma on, and turns it off whatever happens. Double-quoted strings are
// allowed, since a rename has SQLite read the user's own views, indexes and triggers again.
func WithPragma(ctx context.Context, conn *sqlite.Conn, pragma string, statements ...string) error {
	statements = append([]string{"PRAGMA " + pragma + " = ON"}, statements...)
	err := conn.WithDoubleQuotedStrings(func() error { return Exec(ctx, conn, statements...) })
	off := func() error { return Exec(context.WithoutCancel(ctx), conn, "PRAGMA "+pragma+" = OFF") }
	if failed := off(); failed != nil { // an interrupt that was meant for the work may have hit this instead
		return errors.Join(err, failed, off())
	}
	return err
}
