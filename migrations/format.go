package migrations

import (
	"context"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fileformat"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A Status is what [Inspect] found in a file.
type Status struct {
	Empty    bool    // the file holds nothing at all
	Outdated bool    // the file needs [Format], as an empty one does
	Steps    []int64 // the numbers of the program's steps that have run on the file, in rising order
}

// Inspect returns a file's status, and only reads. It refuses another program's database, and a newer format.
func Inspect(ctx context.Context, conn *sqlite.Conn) (Status, error) {
	if conn == nil {
		return Status{}, errNoConn
	}
	found, err := fileformat.Inspect(ctx, conn)
	return Status{Empty: found.Empty, Outdated: found.Outdated, Steps: found.Steps}, err
}

// Format makes an empty file a world, or upgrades a world to the current format.
func Format(ctx context.Context, conn *sqlite.Conn) error {
	if conn == nil {
		return errNoConn
	}
	return fileformat.Upgrade(ctx, conn, catalog.Format)
}
