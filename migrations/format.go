package migrations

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

//go:embed format/*.sql
var formats embed.FS

// essential lists the tables without which a file is no world.
var essential = []string{formatTable, "ecs_world", "ecs_types", "ecs_fields", ddl.Entities}

// A Status says where a file stands.
type Status struct {
	Empty    bool    // the file holds nothing at all
	Outdated bool    // [Format] has work to do, as it has for an empty file
	Format   int64   // as the library's own tables show it; 0 for an empty file
	Steps    []int64 // the program's steps that the file has had, rising
}

// Inspect says where a file stands, and only reads. It refuses someone else's database, and a newer format.
func Inspect(ctx context.Context, conn *sqlite.Conn) (Status, error) {
	if conn == nil {
		return Status{}, errNoConn
	}
	var id int64
	if err := conn.DB.GetContext(ctx, &id, "PRAGMA application_id"); err != nil {
		return Status{}, err
	}
	var objects []string
	err := conn.DB.SelectContext(ctx, &objects, "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')")
	if err != nil {
		return Status{}, err
	}
	lacking := slices.IndexFunc(essential, func(table string) bool { return !slices.Contains(objects, table) })
	switch marked := id == catalog.ApplicationID; {
	case !marked && (id != 0 || len(objects) > 0 && lacking >= 0): // a .dump loses the mark, but no table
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
		if recorded, err = applied(ctx, conn, formatTable); err != nil {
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
			essential[lacking])
	case last == 0:
		return Status{}, fault.New(fault.ErrCorrupt, "the world has lost the rows of %s, which is the library's own; "+
			"restore a backup, and give any goose migrations of yours another table", formatTable)
	}
	status := Status{Format: format, Outdated: min(format, last) < catalog.Format || id != catalog.ApplicationID}
	if slices.Contains(objects, stepTable) {
		status.Steps, err = applied(ctx, conn, stepTable)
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
	// The first format to have the column stands in for a row that has been lost.
	err = conn.DB.GetContext(ctx, &format, "SELECT ifnull(max(format), 2) FROM ecs_world")
	return format, err
}

// Format makes an empty file a world, or brings a world to the current format.
func Format(ctx context.Context, conn *sqlite.Conn) error { return FormatTo(ctx, conn, catalog.Format) }

// FormatTo is [Format] that goes no further than the given format.
func FormatTo(ctx context.Context, conn *sqlite.Conn, format int64) error {
	status, err := Inspect(ctx, conn) // goose would write to any database, and accept a newer one
	if err != nil || !status.Outdated {
		return err
	}
	files, err := fs.Sub(formats, "format")
	if err != nil {
		return err
	}
	provider, err := newProvider(ctx, conn, formatTable, files)
	if err != nil {
		return err
	}
	if err := correctLedger(ctx, conn, status.Format); err != nil {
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

// correctLedger makes goose's table list just the formats that the file has been through. A user's own migrations
// may have added a row, which would have goose skip a format, or have taken one away.
func correctLedger(ctx context.Context, conn *sqlite.Conn, format int64) error {
	statements := []string{fmt.Sprintf("DELETE FROM %s WHERE version_id > %d", formatTable, format)}
	for version := int64(1); version <= format; version++ {
		statements = append(statements, fmt.Sprintf(`INSERT INTO %[1]s (version_id, is_applied) SELECT %[2]d, 1
			WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE version_id = %[2]d AND is_applied)`, formatTable, version))
	}
	return ddl.Exec(ctx, conn, statements...)
}
