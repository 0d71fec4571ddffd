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

const formatVersion = 1 // the number of the last file in format/

//go:embed format/*.sql
var formats embed.FS

// essential lists the tables without which a file is no world.
var essential = []string{formatTable, "ecs_world", "ecs_types", "ecs_fields", ddl.Entities}

// A Status says where a file stands.
type Status struct {
	Empty    bool    // the file holds nothing at all
	Outdated bool    // [Format] has work to do, as it has for an empty file
	Steps    []int64 // the program's steps that the file has had, rising
}

// Inspect says where a file stands, and only reads. It refuses someone else's database, and a newer format.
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
	lacking := slices.IndexFunc(essential, func(table string) bool { return !slices.Contains(objects, table) })
	switch marked := id == catalog.ApplicationID; {
	case !marked && (id != 0 || len(objects) > 0 && lacking >= 0): // a .dump loses the mark, but no table
		return Status{}, fault.New(fault.ErrNotWorld, "the file is some other program's database, not a sqlecs world")
	case len(objects) == 0:
		return Status{Empty: true, Outdated: true}, nil
	}
	var version int64
	if slices.Contains(objects, formatTable) {
		versions, err := applied(ctx, conn, formatTable)
		if err != nil {
			return Status{}, err
		}
		version = slices.Max(append(versions, 0))
	}
	switch {
	case version > formatVersion:
		return Status{}, fault.New(fault.ErrNewer,
			"the world has format %d, and this version of sqlecs reads up to %d; upgrade it", version, formatVersion)
	case lacking >= 0:
		return Status{}, fault.New(fault.ErrCorrupt, "the world has lost its table %s; restore a backup",
			essential[lacking])
	case version == 0:
		return Status{}, fault.New(fault.ErrCorrupt, "the world has lost the rows of %s; restore a backup", formatTable)
	}
	status := Status{Outdated: version < formatVersion || id != catalog.ApplicationID}
	if slices.Contains(objects, stepTable) {
		status.Steps, err = applied(ctx, conn, stepTable)
	}
	return status, err
}

// Format makes an empty file a world, or brings a world to the current format.
func Format(ctx context.Context, conn *sqlite.Conn) error {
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
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	c, err := catalog.Read(ctx, conn)
	if err != nil {
		return err
	}
	if err := ddl.Sync(ctx, conn, c, c); err != nil {
		return err
	}
	return ddl.Exec(ctx, conn, fmt.Sprintf("PRAGMA application_id = %d", catalog.ApplicationID))
}
