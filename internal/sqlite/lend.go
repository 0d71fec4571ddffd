package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	modernc "modernc.org/sqlite"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// A lender is the driver behind Conn.DB. Every connection that it gives database/sql is the one Conn, so sqlx and
// goose work inside the library's transaction, and no pool can run dry.
type lender struct{ c *Conn }

func (l lender) Connect(context.Context) (driver.Conn, error) { return l, nil }
func (l lender) Open(string) (driver.Conn, error)             { return l, nil }
func (l lender) Driver() driver.Driver                        { return l }
func (l lender) Begin() (driver.Tx, error)                    { return l, nil }
func (lender) Commit() error                                  { return nil }
func (lender) Rollback() error                                { return nil }
func (lender) Close() error                                   { return nil }
func (lender) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }

func (l lender) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	if err := l.c.intercept(sql); err != nil {
		return nil, err
	}
	result, err := l.c.driver.ExecContext(ctx, sql, args)
	return result, translate(err)
}

func (l lender) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	if err := l.c.intercept(sql); err != nil {
		return nil, err
	}
	lent := &lentRows{c: l.c}
	lent.stop, l.c.guarded = ctx.Value(userKey{}).(func() error)
	defer func() { l.c.guarded = false }()
	err := lent.step(func() (err error) {
		lent.Rows, err = l.c.driver.QueryContext(ctx, sql, args)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.c.lent[lent] = struct{}{}
	return lent, nil
}

type userKey struct{}

// ForUser returns the context in which to give Conn.DB a user's query, which may then only read, and stops when its
// own context or its transaction's ends. That is hidden from database/sql, which would close the rows from another
// goroutine, and from the driver, which would watch only until the first row.
func ForUser(query, transaction context.Context) context.Context {
	stop := func() error { return cmp.Or(query.Err(), transaction.Err()) }
	return context.WithValue(context.WithoutCancel(query), userKey{}, stop)
}

var (
	// Pragmas that only read, although they take an argument.
	askingPragmas = []string{
		"table_info", "table_xinfo", "table_list", "index_info", "index_xinfo", "index_list",
		"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check",
	}
	// Pragmas that write, although they take none.
	actingPragmas = []string{"optimize", "incremental_vacuum", "wal_checkpoint"}
)

func (c *Conn) authorize(action modernc.AuthorizerActionCode, name, arg, _, _ string) modernc.AuthorizerReturnCode {
	allowed := !c.guarded
	switch action {
	case modernc.AuthSelect, modernc.AuthRead, modernc.AuthFunction, modernc.AuthRecursive:
		allowed = true
	case modernc.AuthUpdate: // SQLite asks this as it sets up a table-valued function; it refuses the real thing itself
		allowed = allowed || name == "sqlite_master"
	case modernc.AuthPragma:
		name = strings.ToLower(name)
		allowed = allowed || slices.Contains(askingPragmas, name) || arg == "" && !slices.Contains(actingPragmas, name)
	}
	if allowed {
		return modernc.AuthorizerOK
	}
	return modernc.AuthorizerDeny
}

// lentRows can be taken back from a user who leaves them open.
type lentRows struct {
	driver.Rows
	c    *Conn        // nil once closed
	stop func() error // says why a user's query must end; nil for the library's own
}

// step makes one call of the driver on behalf of the rows.
func (r *lentRows) step(call func() error) error {
	if r.stop == nil {
		return translate(call())
	}
	return translate(r.c.Stoppable(r.stop, call))
}

func (r *lentRows) Next(dest []driver.Value) error {
	if r.c == nil {
		return fault.ErrTxDone
	}
	return r.step(func() error { return r.Rows.Next(dest) })
}

func (r *lentRows) Close() error {
	if r.c == nil {
		return nil
	}
	delete(r.c.lent, r)
	r.c = nil
	return r.Rows.Close()
}

// CloseRows closes the rows that are still open through Conn.DB.
func (c *Conn) CloseRows() {
	for rows := range c.lent {
		_ = rows.Close() // it can only repeat a failure that Next has reported
	}
}

// HasRows reports whether any rows are open through Conn.DB.
func (c *Conn) HasRows() bool { return len(c.lent) > 0 }
