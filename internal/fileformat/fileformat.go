// Package fileformat creates and upgrades the library's own tables, such as ecs_world and ecs_types.
//
// Each format is one goose migration in the folder sql, numbered from 1 to [catalog.Format]. [Inspect] returns a
// file's [Status], and [Upgrade] runs the migrations that the file lacks. The tables of the program's types are the
// job of the packages ddl and migrations.
package fileformat

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

//go:embed sql/*.sql
var formats embed.FS

// essentialTables lists the tables that every world has.
var essentialTables = []string{formatTable, "ecs_world", "ecs_types", "ecs_fields", ddl.Entities}

// A Status is what [Inspect] found in a file.
type Status struct {
	Empty    bool    // the file holds nothing at all
	Outdated bool    // the file is empty, has an older format, or has lost its application id
	Format   int64   // the format that ecs_world shows; 0 for an empty file
	Steps    []int64 // the program's steps that the file has had, rising
}

// Inspect returns a file's status, and only reads. Another program's database is [fault.ErrNotWorld], a newer format
// [fault.ErrNewer], and a world without its essential tables [fault.ErrCorrupt].
func Inspect(ctx context.Context, conn *sqlite.Conn) (Status, error) {
	var id int64
	if err := conn.DB.GetContext(ctx, &id, "PRAGMA application_id"); err != nil {
		return Status{}, err
	}
	var objects []string
	err := conn.DB.SelectContext(ctx, &objects, "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')")
	if err != nil {
		return Status{}, err
	}
	lacking := slices.IndexFunc(essentialTables, func(table string) bool { return !slices.Contains(objects, table) })
	switch marked := id == catalog.ApplicationID; {
	case !marked && (id != 0 || len(objects) > 0 && lacking >= 0): // a .dump loses the application id, but keeps the tables
		return Status{}, fault.New(fault.ErrNotWorld, "the file is some other program's database, not a sqlecs world")
	case len(objects) == 0:
		return Status{Empty: true, Outdated: true}, nil
	}
	format, err := readFormat(ctx, conn)
	if err != nil {
		return Status{}, err
	}
	var recorded []int64
	if slices.Contains(objects, formatTable) {
		if recorded, err = appliedVersions(ctx, conn, formatTable); err != nil {
			return Status{}, err
		}
	}
	last := slices.Max(append(recorded, 0))
	switch {
	case format > catalog.Format:
		return Status{}, catalog.NewerFormat(format)
	case last > catalog.Format:
		return Status{}, fmt.Errorf("%w. If %d is a goose migration of your own, give yours another table than %s "+
			"(goose -table, or goose.WithTableName), and move the rows above %d to it",
			catalog.NewerFormat(last), last, formatTable, format)
	case lacking >= 0:
		return Status{}, fault.New(fault.ErrCorrupt, "the world has lost its table %s; restore a backup",
			essentialTables[lacking])
	case last == 0:
		return Status{}, fault.New(fault.ErrCorrupt, "the world has lost the rows of %s, which is the library's own; "+
			"restore a backup, and give any goose migrations of yours another table", formatTable)
	}
	status := Status{Format: format, Outdated: min(format, last) < catalog.Format || id != catalog.ApplicationID}
	if slices.Contains(objects, stepTable) {
		status.Steps, err = appliedVersions(ctx, conn, stepTable)
	}
	return status, err
}

// readFormat returns the format that ecs_world shows. Goose's table alone cannot be trusted, since a user's own
// migrations are recorded in it too, unless goose is told otherwise.
func readFormat(ctx context.Context, conn *sqlite.Conn) (format int64, err error) {
	columns, err := ddl.StoredColumns(ctx, conn, "ecs_world")
	if err != nil || !slices.ContainsFunc(columns, func(c ddl.Column) bool { return c.Name == "format" }) {
		return 1, err
	}
	// If the row has been deleted, assume 2, the first format with this column.
	err = conn.DB.GetContext(ctx, &format, "SELECT ifnull(max(format), 2) FROM ecs_world")
	return format, err
}

// Upgrade makes an empty file a world of the given format, or brings an older world to it. It runs in the caller's
// write transaction, which must be rolled back after an error.
func Upgrade(ctx context.Context, conn *sqlite.Conn, format int64) error {
	status, err := Inspect(ctx, conn) // goose would write to any database, and accept a newer one
	if err != nil || !status.Outdated {
		return err
	}
	files, err := fs.Sub(formats, "sql")
	if err != nil {
		return err
	}
	provider, err := newProvider(ctx, conn, formatTable, files)
	if err != nil {
		return err
	}
	if err := correctFormatTable(ctx, conn, status.Format); err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, format); err != nil {
		return err
	}
	if status.Empty { // an upgrade leaves the types' tables alone, so its time does not depend on their rows
		if err := ddl.Sync(ctx, conn, nil, nil); err != nil {
			return err
		}
	}
	return ddl.Exec(ctx, conn, fmt.Sprintf("PRAGMA application_id = %d", catalog.ApplicationID))
}

// correctFormatTable makes goose's table list just the formats that the file has been through. A user's own migrations
// may have added a row, which would have goose skip a format, or have taken one away.
func correctFormatTable(ctx context.Context, conn *sqlite.Conn, format int64) error {
	statements := []string{fmt.Sprintf("DELETE FROM %s WHERE version_id > %d", formatTable, format)}
	for version := int64(1); version <= format; version++ {
		statements = append(statements, fmt.Sprintf(`INSERT INTO %[1]s (version_id, is_applied) SELECT %[2]d, 1
			WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE version_id = %[2]d AND is_applied)`, formatTable, version))
	}
	return ddl.Exec(ctx, conn, statements...)
}
