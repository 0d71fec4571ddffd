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
	if l.c.guest != nil {
		return nil, fault.New(fault.ErrReadOnly, "a shared connection only runs queries")
	}
	result, err := l.c.driver.ExecContext(ctx, sql, args)
	return result, translate(err)
}

func (l lender) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	if err := l.c.intercept(sql); err != nil {
		return nil, err
	}
	lent := &lentRows{c: l.c, ctx: ctx}
	user, guarded := ctx.Value(userKey{}).(userQuery)
	if guarded {
		lent.ctx = user.query
		lent.transaction = user.transaction
	}
	err := lent.step(func() (err error) {
		l.c.guarded = guarded
		defer func() { l.c.guarded = false }()
		// The driver would interrupt every statement on the connection when the context ends.
		lent.Rows, err = l.c.driver.QueryContext(context.WithoutCancel(ctx), sql, args)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.c.lent[lent] = struct{}{}
	return lent, nil
}

type userKey struct{}

// A userQuery is the contexts of a user's query.
type userQuery struct{ query, transaction context.Context }

// ForUser returns the context in which to give Conn.DB a user's query, which may then only read, and stops when its
// own context or its transaction's ends. That is hidden from database/sql, which would close the rows from another
// goroutine, and from the driver, which would watch only until the first row.
func ForUser(query, transaction context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(query), userKey{}, userQuery{query, transaction})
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
	c           *Conn           // nil once closed
	ctx         context.Context // the query's
	transaction context.Context // nil for the library's own queries
}

// step makes one call of the driver on behalf of the rows.
func (r *lentRows) step(call func() error) error {
	if r.transaction == nil || r.c.guest != nil { // a guest watches its transaction's context by itself
		return translate(r.c.run(r.ctx, call))
	}
	stop := func() error { return cmp.Or(r.ctx.Err(), r.transaction.Err()) }
	return translate(r.c.Stoppable(stop, call))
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
	r.c.tidy(func() { _ = r.Rows.Close() }) // it can only repeat a failure that Next has reported
	r.c = nil
	return nil
}

// CloseRows closes the rows that are still open through Conn.DB.
func (c *Conn) CloseRows() {
	for rows := range c.lent {
		_ = rows.Close() // it never fails
	}
}

// HasRows reports whether any rows are open through Conn.DB.
func (c *Conn) HasRows() bool { return len(c.lent) > 0 }
