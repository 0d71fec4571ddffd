package store

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/jmoiron/sqlx"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
)

// SQL reads the world's tables, as its transaction sees them, with the methods of sqlx. It is a
// [sqlx.QueryerContext]. A statement that would write is an [ErrReadOnly]. Rows end with the transaction.
// A query stops when its own context ends, or the transaction's.
type SQL struct{ tx *Tx }

// SQL returns a handle for read-only SQL queries. In an Update, each query first writes the changes so far to the
// file, uncommitted. Under [WriteBehind] it may cost a flush. Transient types have no tables.
func (tx *Tx) SQL() SQL { return SQL{tx} }

// withDB calls f on the transaction's database or, if it has none, on one whose every query gives the reason.
func (s SQL) withDB(ctx context.Context, f func(context.Context, *sqlx.DB)) {
	if ctx == nil {
		ctx = context.Background()
		s.tx.inner().Fail(world.ErrNoContext)
	}
	if conn := s.tx.inner().Conn(); conn != nil {
		f(sqlite.ForUser(ctx, s.tx.inner().Context()), conn.DB)
		return
	}
	db := sqlx.NewDb(sql.OpenDB(failingDriver{s.tx.Err()}), "sqlite")
	defer db.Close()
	f(context.WithoutCancel(ctx), db)
}

// A failingDriver fails every query with err. Running a query on it is the only way to put an error in a sqlx.Row.
type failingDriver struct{ err error }

func (f failingDriver) Connect(context.Context) (driver.Conn, error) { return nil, f.err }
func (f failingDriver) Open(string) (driver.Conn, error)             { return nil, f.err }
func (f failingDriver) Driver() driver.Driver                        { return f }

// GetContext scans one row into dest, as [sqlx.GetContext] does.
func (s SQL) GetContext(ctx context.Context, dest any, query string, args ...any) error {
	return sqlx.GetContext(ctx, s, dest, query, args...)
}

// SelectContext scans every row into the slice that dest points to, as [sqlx.SelectContext] does.
func (s SQL) SelectContext(ctx context.Context, dest any, query string, args ...any) error {
	return sqlx.SelectContext(ctx, s, dest, query, args...)
}

// QueryContext runs a query.
func (s SQL) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := s.QueryxContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return rows.Rows, nil
}

// QueryxContext runs a query whose rows can be scanned into structs.
func (s SQL) QueryxContext(ctx context.Context, query string, args ...any) (rows *sqlx.Rows, err error) {
	s.withDB(ctx, func(ctx context.Context, db *sqlx.DB) { rows, err = db.QueryxContext(ctx, query, args...) })
	return rows, err
}

// QueryRowxContext runs a query for one row.
func (s SQL) QueryRowxContext(ctx context.Context, query string, args ...any) (row *sqlx.Row) {
	s.withDB(ctx, func(ctx context.Context, db *sqlx.DB) { row = db.QueryRowxContext(ctx, query, args...) })
	return row
}
