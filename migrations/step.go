package migrations

import (
	"context"
	"errors"

	"github.com/pressly/goose/v3"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/fileformat"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Step runs one of the program's numbered steps and records it in the file. It does nothing if the step is already
// recorded. If run is nil, the step is recorded without running anything.
func Step(ctx context.Context, conn *sqlite.Conn, version int64, run func() error) error {
	if conn == nil {
		return errNoConn
	}
	if version < 1 {
		return fault.New(fault.ErrDefinition, "migration %d: steps are numbered from 1", version)
	}
	provider, err := fileformat.StepProvider(ctx, conn, version)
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
		if !conn.InTransaction() { // recording the step now would commit the record without the work
			return errors.New("SQLite rolled the step back, after a failure that the step did not return")
		}
	}
	_, err = provider.ApplyVersion(ctx, version, true)
	return err
}
