package fileformat

import (
	"context"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// The tables in which goose records what a file has been through.
const (
	formatTable = "goose_db_version" // the library's formats
	stepTable   = "goose_steps"      // the program's numbered steps
)

// StepProvider returns a goose provider that can look up and record one of the program's steps. It runs no code for
// the step. It must not be closed, since that would close the connection.
func StepProvider(ctx context.Context, conn *sqlite.Conn, version int64) (*goose.Provider, error) {
	return newProvider(ctx, conn, stepTable, nil, goose.NewGoMigration(version, nil, nil))
}

// An existingStore tells goose that its table of versions exists; newProvider has made sure of that. If goose creates
// the table itself, it retries after a failure, by which time SQLite may have ended the transaction.
type existingStore struct{ database.Store }

func (existingStore) TableExists(context.Context, database.DBTxConn) (bool, error) { return true, nil }

// newProvider returns a provider that must not be closed, since that would close the connection.
func newProvider(
	ctx context.Context, conn *sqlite.Conn, table string, files fs.FS, steps ...*goose.Migration,
) (*goose.Provider, error) {
	store, err := database.NewStore(goose.DialectSQLite3, table)
	if err != nil {
		return nil, err
	}
	var exists bool
	err = conn.DB.GetContext(ctx, &exists, "SELECT count(*) > 0 FROM sqlite_schema WHERE name = ?", table)
	if err != nil {
		return nil, err
	}
	if !exists {
		if err := store.CreateVersionTable(ctx, conn.DB); err != nil {
			return nil, err
		}
		if err := store.Insert(ctx, conn.DB, database.InsertRequest{Version: 0}); err != nil {
			return nil, err
		}
	}
	return goose.NewProvider(goose.DialectCustom, conn.DB.DB, files,
		goose.WithStore(existingStore{store}), goose.WithDisableGlobalRegistry(true), goose.WithGoMigrations(steps...))
}

// appliedVersions returns the versions in one of goose's tables, rising.
func appliedVersions(ctx context.Context, conn *sqlite.Conn, table string) (versions []int64, err error) {
	err = conn.DB.SelectContext(ctx, &versions,
		"SELECT DISTINCT version_id FROM "+table+" WHERE version_id > 0 AND is_applied ORDER BY 1")
	return versions, err
}
