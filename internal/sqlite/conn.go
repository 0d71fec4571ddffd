// Package sqlite wraps one connection to SQLite, and knows nothing about worlds.
//
// A [Conn] can be used in two ways, which share one transaction. [Conn.Prepare] returns a [Stmt] that calls SQLite's
// C API directly, for code that touches every row and cannot afford database/sql. Conn.DB is a sqlx.DB on the same
// connection, for everything else.
//
//   - handle.go gets the C API's handle from the driver, and hooks.go keeps the program's connection hooks away.
//   - shared_driver.go implements Conn.DB, and restricts a user's SQL to reading.
//   - user_select.go runs one statement that a user has typed.
//   - guest.go lets several goroutines share one read transaction, and stream.go keeps a SELECT open between its rows.
//   - version.go reads the file's [Version], and begins a read transaction at a given one.
//   - wait.go and cancel.go wait for locks, and stop statements when a context ends.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
	"modernc.org/libc"
	modernc "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

// A Mode says how a file is opened. Its text is the URI's query.
type Mode string

// The modes.
const (
	Create    Mode = "mode=rwc"
	ReadWrite Mode = "mode=rw"
	ReadOnly  Mode = "mode=ro"
	Immutable Mode = "mode=ro&immutable=1" // for a folder in which SQLite cannot make its side files

	// Exclusive locks everyone else out, which lets SQLite read a WAL without creating a -shm file.
	Exclusive Mode = "mode=rw&_pragma=locking_mode(EXCLUSIVE)"
	// Unlocked takes the place of Immutable for a file that has a WAL, since Immutable would ignore the WAL.
	Unlocked Mode = "mode=ro&vfs=" + withoutLocks + "&_pragma=locking_mode(EXCLUSIVE)"
)

// A Conn is used by one goroutine at a time; guest.go says how several take turns. Triggers and foreign keys are off
// on it, and it never waits for a lock on the file by itself: see [Retry].
type Conn struct {
	// DB runs statements on this same connection, within whatever transaction is open on it.
	// Its own transactions are therefore no-ops.
	DB *sqlx.DB

	*connection
	openRows map[*trackedRows]struct{} // the rows that are open through DB
	guest    *guest                    // nil unless it came from Share
}

// A connection is what a Conn has in common with its guests.
type connection struct {
	path      string
	mode      Mode
	driver    driverConn
	handle    uintptr // the sqlite3* that the C API takes
	tls       *libc.TLS
	scratch   scratch
	stmtCache map[string]*Stmt // compiled statements by their SQL; nil while one is in use
	closed    bool             // handle and tls have been freed
	userSQL   bool             // a user's statement is being compiled, so authorize allows only reads

	stop   func() error // what the progress handler asks: see Stoppable
	filter Filter       // what the function Wanted asks: see EachWanted

	walIndex       *[indexWords]uint32 // in shared memory; nil if there is none
	walIndexSought bool
	reading        bool        // in a transaction from BeginRead or BeginReadAt
	lost           atomic.Bool // SQLite has ended that transaction after a failure
	dependsOn      *Conn       // see DependOn

	inUse      chan struct{} // has an element while a goroutine has the connection
	cleanupsMu sync.Mutex
	cleanups   []func() // calls that cleanUp has put off
}

type driverConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
	modernc.AuthorizerRegisterer
}

// settings are in force before a connection reads anything. Without them a misspelt "column" would be a string, and
// a view or an index in a stranger's file could call the functions that the program has registered.
const settings = "_dqs=0&_pragma=trusted_schema(OFF)"

// Open connects to the file at path, or to a new database in memory if path is empty. The program's
// connection hooks do not run on it.
func Open(ctx context.Context, path string, mode Mode) (*Conn, error) {
	uri, err := URI(path, mode)
	if err != nil {
		return nil, err
	}
	dc, handle, err := connect(ctx, uri+"&"+settings)
	if err != nil {
		return nil, err
	}
	c := &Conn{
		connection: &connection{
			path: path, mode: mode, driver: dc, handle: handle, tls: libc.NewTLS(),
			stmtCache: map[string]*Stmt{}, inUse: make(chan struct{}, 1),
		},
		openRows: map[*trackedRows]struct{}{},
	}
	connections.Store(c.handle, c.connection)
	c.DB = sqlx.NewDb(sql.OpenDB(sharedDriver{c}), "sqlite")
	if err := errors.Join(c.hideHandle(), c.disableTriggers(), c.defineWanted(), dc.RegisterAuthorizer(c.authorize)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// URI returns SQLite's name for a file, in which ?, # and % are mere characters.
func URI(path string, mode Mode) (string, error) {
	if path == "" {
		return "file::memory:?" + string(Create), nil
	}
	if strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("the path %q holds a NUL", path)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	abs = filepath.ToSlash(abs)
	if !strings.HasPrefix(abs, "/") {
		abs = "/" + abs // before a drive letter
	}
	return (&url.URL{Scheme: "file", Path: abs, RawQuery: string(mode)}).String(), nil
}

// disableTriggers lets the library write without paying for the triggers, which are meant for other writers.
func (c *Conn) disableTriggers() error { return c.configure(lib.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0) }

// WithDoubleQuotedStrings runs f with a "word" that names no column read as a string. The shell reads it that way,
// and a user's own views, indexes and triggers may rely on it.
func (c *Conn) WithDoubleQuotedStrings(f func() error) error {
	allow := func(on int32) error {
		return errors.Join(c.configure(lib.SQLITE_DBCONFIG_DQS_DDL, on), c.configure(lib.SQLITE_DBCONFIG_DQS_DML, on))
	}
	err := allow(1)
	if err == nil {
		err = f()
	}
	return errors.Join(err, allow(0))
}

// LeaveWAL keeps Close from folding the WAL into the file.
func (c *Conn) LeaveWAL() { _ = c.configure(lib.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1) } // it only sets a flag

func (c *Conn) configure(option, setting int32) error {
	args := libc.NewVaList(setting, uintptr(0))
	defer libc.Xfree(c.tls, args)
	return c.check(lib.Xsqlite3_db_config(c.tls, c.handle, option, args))
}

// InTransaction reports whether a transaction is open. SQLite ends one by itself on a full disk or an interrupt.
func (c *Conn) InTransaction() bool {
	return !c.closed && lib.Xsqlite3_get_autocommit(c.tls, c.handle) == 0
}

// Rollback ends the transaction, if one is open.
func (c *Conn) Rollback() error {
	c.CloseRows()
	c.runCleanups()
	c.reading = false
	c.lost.Store(false)
	if !c.InTransaction() {
		return nil
	}
	s, err := c.statement("ROLLBACK")
	if err != nil {
		return err
	}
	defer s.Release()
	_, err = s.Step()
	return err
}

// Close rolls back what is open and disconnects. Every Stmt must have been released.
// A guest closes only its own rows.
func (c *Conn) Close() error {
	c.CloseRows()
	if c.guest != nil {
		return c.DB.Close()
	}
	if c.closed {
		return nil
	}
	c.closed = true
	c.runCleanups()
	connections.Delete(c.handle)
	c.clearStmtCache()
	err := errors.Join(c.DB.Close(), c.driver.Close())
	c.scratch.free(c.tls)
	c.tls.Close()
	return err
}

// Path returns the path that the connection was opened with.
func (c *Conn) Path() string { return c.path }

// Intercept sees each statement before it runs on a connection, and may fail it. Only tests set it.
var Intercept atomic.Pointer[func(c *Conn, sql string) error]

func (c *Conn) intercept(sql string) error {
	if hook := Intercept.Load(); hook != nil {
		return (*hook)(c, sql)
	}
	return nil
}
