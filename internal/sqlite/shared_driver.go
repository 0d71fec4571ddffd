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

// A sharedDriver is the database/sql driver behind Conn.DB. Every connection that it hands out is the same Conn, so
// sqlx and goose work inside the library's transaction, and never wait for a free connection. The library begins,
// ends and closes that Conn itself, so those methods do nothing here.
type sharedDriver struct{ c *Conn }

func (d sharedDriver) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d sharedDriver) Open(string) (driver.Conn, error)             { return d, nil }
func (d sharedDriver) Driver() driver.Driver                        { return d }
func (d sharedDriver) Begin() (driver.Tx, error)                    { return d, nil }
func (sharedDriver) Commit() error                                  { return nil }
func (sharedDriver) Rollback() error                                { return nil }
func (sharedDriver) Close() error                                   { return nil }
func (sharedDriver) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }

func (d sharedDriver) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	if err := d.c.intercept(sql); err != nil {
		return nil, err
	}
	if d.c.guest != nil {
		return nil, fault.New(fault.ErrReadOnly, "a shared connection only runs queries")
	}
	result, err := d.c.driver.ExecContext(ctx, sql, args)
	return result, translate(err)
}

func (d sharedDriver) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	if err := d.c.intercept(sql); err != nil {
		return nil, err
	}
	rows := &trackedRows{c: d.c, ctx: ctx}
	user, userSQL := ctx.Value(userKey{}).(userQuery)
	if userSQL {
		rows.ctx = user.query
		rows.transaction = user.transaction
	}
	err := rows.step(func() (err error) {
		d.c.userSQL = userSQL
		defer func() { d.c.userSQL = false }()
		// The driver would interrupt every statement on the connection when the context ends.
		rows.Rows, err = d.c.driver.QueryContext(context.WithoutCancel(ctx), sql, args)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.c.openRows[rows] = struct{}{}
	return rows, nil
}

type userKey struct{}

// A userQuery is the contexts of a user's query.
type userQuery struct{ query, transaction context.Context }

// ForUser returns the context in which to run a user's query on Conn.DB. The query may then only read, and stops when
// its own context or its transaction's ends.
//
// The two contexts travel as a value, and the returned context is never cancelled. Otherwise database/sql would close
// the rows from another goroutine, and the driver would watch for cancellation only until the first row.
func ForUser(query, transaction context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(query), userKey{}, userQuery{query, transaction})
}

var (
	// Pragmas that only read, although they take an argument.
	readingPragmas = []string{
		"table_info", "table_xinfo", "table_list", "index_info", "index_xinfo", "index_list",
		"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check",
	}
	// Pragmas that write, although they take none.
	writingPragmas = []string{"optimize", "incremental_vacuum", "wal_checkpoint"}
)

// authorize is SQLite's authorizer, which it asks about each action of a statement that it compiles. It allows the
// library anything, and a user's SQL only what reads.
func (c *Conn) authorize(action modernc.AuthorizerActionCode, name, arg, _, _ string) modernc.AuthorizerReturnCode {
	allowed := !c.userSQL
	switch action {
	case modernc.AuthSelect, modernc.AuthRead, modernc.AuthFunction, modernc.AuthRecursive:
		allowed = true
	case modernc.AuthUpdate: // SQLite asks this as it sets up a table-valued function; it refuses the real thing itself
		allowed = allowed || name == "sqlite_master"
	case modernc.AuthPragma:
		name = strings.ToLower(name)
		allowed = allowed || slices.Contains(readingPragmas, name) || arg == "" && !slices.Contains(writingPragmas, name)
	}
	if allowed {
		return modernc.AuthorizerOK
	}
	return modernc.AuthorizerDeny
}

// trackedRows are rows that their Conn keeps a list of, so that it can close those that a user leaves open.
type trackedRows struct {
	driver.Rows
	c           *Conn           // nil once closed
	ctx         context.Context // the query's
	transaction context.Context // nil for the library's own queries
}

// step makes one call of the driver on behalf of the rows.
func (r *trackedRows) step(call func() error) error {
	if r.transaction == nil || r.c.guest != nil { // a guest watches its transaction's context by itself
		return translate(r.c.run(r.ctx, call))
	}
	stop := func() error { return cmp.Or(r.ctx.Err(), r.transaction.Err()) }
	return translate(r.c.Stoppable(stop, call))
}

func (r *trackedRows) Next(dest []driver.Value) error {
	if r.c == nil {
		return fault.ErrTxDone
	}
	return r.step(func() error { return r.Rows.Next(dest) })
}

func (r *trackedRows) Close() error {
	if r.c == nil {
		return nil
	}
	delete(r.c.openRows, r)
	r.c.cleanUp(func() { _ = r.Rows.Close() }) // it can only repeat a failure that Next has reported
	r.c = nil
	return nil
}

// CloseRows closes the rows that are still open through Conn.DB.
func (c *Conn) CloseRows() {
	for rows := range c.openRows {
		_ = rows.Close() // it never fails
	}
}

// HasRows reports whether any rows are open through Conn.DB.
func (c *Conn) HasRows() bool { return len(c.openRows) > 0 }
