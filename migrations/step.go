package migrations

import (
	"context"
	"errors"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// The tables in which goose keeps the library's versions, and the program's.
const (
	formatTable = "goose_db_version"
	stepTable   = "goose_steps"
)

// Step runs one of the program's numbered steps and records it, unless the file has had it. A nil run only records.
func Step(ctx context.Context, conn *sqlite.Conn, version int64, run func() error) error {
	if conn == nil {
		return errNoConn
	}
	if version < 1 {
		return fault.New(fault.ErrDefinition, "migration %d: steps are numbered from 1", version)
	}
	provider, err := newProvider(ctx, conn, stepTable, nil, goose.NewGoMigration(version, nil, nil))
	if err != nil {
		return err
	}
	status, err := provider.Status(ctx)
	if err != nil || status[0].State == goose.StateApplied {
		return err
	}
	if run != nil { // not from within goose, which would turn a panic into an error
		if err := run(); err != nil {
			return err
		}
		if !conn.InTransaction() { // the record would commit by itself
			return errors.New("SQLite rolled the step back, after a failure that the step did not return")
		}
	}
	_, err = provider.ApplyVersion(ctx, version, true)
	return err
}

// A ledger is goose's table of versions, known to exist. Left to make the table itself, goose tries again after a
// failure, when SQLite may have ended the transaction.
type ledger struct{ database.Store }

func (ledger) TableExists(context.Context, database.DBTxConn) (bool, error) { return true, nil }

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
		goose.WithStore(ledger{store}), goose.WithDisableGlobalRegistry(true), goose.WithGoMigrations(steps...))
}

// applied returns the versions in one of goose's tables, rising.
func applied(ctx context.Context, conn *sqlite.Conn, table string) (versions []int64, err error) {
	err = conn.DB.SelectContext(ctx, &versions,
		"SELECT DISTINCT version_id FROM "+table+" WHERE version_id > 0 AND is_applied ORDER BY 1")
	return versions, err
}
