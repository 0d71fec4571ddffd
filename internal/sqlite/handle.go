package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// [Stmt] calls SQLite's C API, which needs the connection's sqlite3 handle, and the driver keeps that in an
// unexported field. Reading the field would break silently if the driver changed, so the handle is obtained through
// SQLite itself:
//
//  1. installExtension registers an automatic extension, which SQLite runs on each connection that the process opens.
//  2. The extension defines the SQL function ecs_handle(), which returns the handle of the connection that calls it.
//  3. connect opens a connection through the driver, and runs SELECT ecs_handle() on it.
//  4. hideHandle removes the function, so that a user's SQL cannot see the address.
//
// The handle is valid until the driver's connection is closed, which only [Conn.Close] does. The extension does
// nothing unless connect is running. A connection that the program opens at that very moment gets the function too,
// but it returns only that connection's own handle. If a version of the driver breaks any step, Open fails with
// errDriver.
var (
	handleFunc uintptr      // the function's name, as a C string
	connecting atomic.Int32 // how many calls of connect are opening a connection

	installExtension = sync.OnceValue(func() (err error) {
		tls := libc.NewTLS()
		defer tls.Close()
		if handleFunc, err = libc.CString("ecs_handle"); err != nil {
			return err
		}
		if lib.Xsqlite3_auto_extension(tls, raw.Func(initExtension)) != lib.SQLITE_OK {
			return errDriver
		}
		return nil
	})

	errDriver = errors.New("this version of modernc.org/sqlite does not give sqlecs its connection; " +
		"use the version that sqlecs requires")
)

func initExtension(tls *libc.TLS, db, _, _ uintptr) int32 {
	if connecting.Load() == 0 {
		return lib.SQLITE_OK
	}
	return defineHandleFunc(tls, db, raw.Func(returnHandle))
}

func defineHandleFunc(tls *libc.TLS, db, body uintptr) int32 {
	return lib.Xsqlite3_create_function(tls, db, handleFunc, 0, lib.SQLITE_UTF8, 0, body, 0, 0)
}

func returnHandle(tls *libc.TLS, call uintptr, _ int32, _ uintptr) {
	lib.Xsqlite3_result_int64(tls, call, int64(lib.Xsqlite3_context_db_handle(tls, call)))
}

func (c *Conn) hideHandle() error { return c.check(defineHandleFunc(c.tls, c.handle, 0)) }

// connect opens a connection through the driver, and learns its handle.
func connect(ctx context.Context, uri string) (driverConn, uintptr, error) {
	if err := installExtension(); err != nil {
		return nil, 0, err
	}
	if err := ctx.Err(); err != nil {
		return nil, 0, err
	}
	private, err := driverWithoutHooks()
	if err != nil {
		return nil, 0, err
	}
	connecting.Add(1)
	conn, err := private.Open(uri)
	connecting.Add(-1)
	if err != nil {
		return nil, 0, translate(err)
	}
	dc, ok := conn.(driverConn)
	if !ok {
		return nil, 0, errors.Join(errDriver, conn.Close())
	}
	var handle uintptr
	err = Retry(ctx, func() (err error) { // SQLite reads the file's schema to compile any SELECT
		handle, err = askHandle(context.WithoutCancel(ctx), dc)
		return translate(err)
	})
	if err != nil {
		if strings.Contains(err.Error(), "ecs_handle") {
			err = errDriver
		}
		return nil, 0, errors.Join(err, conn.Close())
	}
	return dc, handle, nil
}

func askHandle(ctx context.Context, dc driverConn) (uintptr, error) {
	rows, err := dc.QueryContext(ctx, "SELECT ecs_handle()", nil)
	if err != nil {
		return 0, err
	}
	row := make([]driver.Value, 1)
	if err := errors.Join(rows.Next(row), rows.Close()); err != nil {
		return 0, err
	}
	handle, ok := row[0].(int64)
	if !ok {
		return 0, errors.New("the handle is not an integer")
	}
	return uintptr(handle), nil
}
