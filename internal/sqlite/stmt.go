package sqlite

import (
	"errors"
	"math/bits"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/value"
)

const (
	maxCachedStmts = 512         // compiled statements that a connection keeps
	transient      = ^uintptr(0) // SQLITE_TRANSIENT: SQLite copies what is bound
)

// A Stmt is a compiled statement, held by one user from [Conn.Prepare] to [Stmt.Release].
type Stmt struct {
	conn   *Conn
	sql    string
	handle uintptr
	failed int32 // the first failure to bind, which Step reports
	blobs  bool  // text or bytes are bound, and worth freeing
}

// Prepare compiles one statement, or takes it from the connection's cache, and binds args.
func (c *Conn) Prepare(sql string, args ...value.Value) (*Stmt, error) {
	if err := c.intercept(sql); err != nil {
		return nil, err
	}
	if err := c.checkReadTx(); err != nil {
		return nil, err
	}
	s, err := c.statement(sql)
	if err != nil {
		return nil, err
	}
	for i, v := range args {
		s.Bind(i, v)
	}
	return s, nil
}

func (c *Conn) statement(sql string) (*Stmt, error) {
	if s := c.stmtCache[sql]; s != nil {
		c.stmtCache[sql] = nil // a nested use of the same SQL gets a statement of its own
		return s, nil
	}
	handle, _, err := c.compileFirst(sql)
	if err != nil {
		return nil, err
	}
	return &Stmt{conn: c, sql: sql, handle: handle}, nil
}

// compileFirst compiles the first statement of a text, and returns the offset at which it ends. The handle is 0 if the
// text has only space and comments.
func (c *Conn) compileFirst(sql string) (handle uintptr, end int, err error) {
	text, err := libc.CString(sql)
	if err != nil {
		return 0, 0, err
	}
	defer libc.Xfree(c.tls, text)
	const pointerSize = bits.UintSize / 8
	out := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	tail := out + pointerSize
	if err := c.check(lib.Xsqlite3_prepare_v2(c.tls, c.handle, text, -1, out, tail)); err != nil {
		return 0, 0, err
	}
	return *at[uintptr](out), int(*at[uintptr](tail) - text), nil
}

// Release resets the statement and returns it to the cache.
func (s *Stmt) Release() {
	c := s.conn
	s.Reset()
	if s.blobs {
		lib.Xsqlite3_clear_bindings(c.tls, s.handle)
		s.blobs = false
	}
	if len(c.stmtCache) >= maxCachedStmts {
		c.clearStmtCache()
	}
	if c.stmtCache[s.sql] != nil {
		lib.Xsqlite3_finalize(c.tls, s.handle)
		return
	}
	c.stmtCache[s.sql] = s
}

func (c *Conn) clearStmtCache() {
	for _, s := range c.stmtCache {
		if s != nil {
			lib.Xsqlite3_finalize(c.tls, s.handle)
		}
	}
	clear(c.stmtCache)
}

// Reset makes the statement ready to run again.
func (s *Stmt) Reset() {
	lib.Xsqlite3_reset(s.conn.tls, s.handle) // its result repeats the last Step's
	s.failed = lib.SQLITE_OK
}

// Bind sets parameter i, counted from 0, to a column's value.
func (s *Stmt) Bind(i int, v value.Value) {
	tls := s.conn.tls
	at := int32(i + 1)
	rc := int32(lib.SQLITE_NOMEM) // unless a bind below replaces it
	switch v.Kind() {
	case value.KindInt, value.KindUint:
		rc = lib.Xsqlite3_bind_int64(tls, s.handle, at, v.Int())
	case value.KindFloat:
		rc = lib.Xsqlite3_bind_double(tls, s.handle, at, v.Float())
	case value.KindNull:
		rc = lib.Xsqlite3_bind_null(tls, s.handle, at)
	case value.KindText, value.KindBlob:
		bind := lib.Xsqlite3_bind_text
		if v.Kind() == value.KindBlob {
			bind = lib.Xsqlite3_bind_blob
		}
		if p := s.conn.scratch.copyIn(tls, v.Text()); p != 0 {
			rc = bind(tls, s.handle, at, p, int32(len(v.Text())), transient)
			s.blobs = true
		}
	}
	if rc != lib.SQLITE_OK {
		s.failed = rc
	}
}

// Step runs the statement to its next row, and reports whether there is one.
func (s *Stmt) Step() (bool, error) {
	rc := s.failed
	if rc == lib.SQLITE_OK {
		rc = lib.Xsqlite3_step(s.conn.tls, s.handle)
	}
	if rc == lib.SQLITE_ROW || rc == lib.SQLITE_DONE {
		return rc == lib.SQLITE_ROW, nil
	}
	return false, s.conn.check(rc)
}

// Int returns column i of the current row as an integer; NULL is 0.
func (s *Stmt) Int(i int) int64 { return lib.Xsqlite3_column_int64(s.conn.tls, s.handle, int32(i)) }

// Width returns the number of columns in the current row.
func (s *Stmt) Width() int { return int(lib.Xsqlite3_column_count(s.conn.tls, s.handle)) }

// Column returns column i of the current row.
func (s *Stmt) Column(i int) value.Value {
	tls := s.conn.tls
	cell := lib.Xsqlite3_column_value(tls, s.handle, int32(i))
	kind := lib.Xsqlite3_value_type(tls, cell)
	switch kind {
	case lib.SQLITE_INTEGER:
		return value.Int(lib.Xsqlite3_value_int64(tls, cell))
	case lib.SQLITE_FLOAT:
		return value.Float(lib.Xsqlite3_value_double(tls, cell))
	case lib.SQLITE_NULL:
		return value.Null
	}
	var content string
	if p := lib.Xsqlite3_value_blob(tls, cell); p != 0 {
		content = string(libc.GoBytes(p, int(lib.Xsqlite3_value_bytes(tls, cell))))
	}
	if kind == lib.SQLITE_BLOB {
		return value.Blob(content)
	}
	return value.Text(content)
}

// Each runs one statement and calls visit, if it is not nil, on each row, until that returns an error.
func (c *Conn) Each(sql string, args []value.Value, visit func(*Stmt) error) error {
	if c.guest != nil {
		return c.run(c.guest.ctx, func() error { return c.each(sql, args, visit) })
	}
	return c.each(sql, args, visit)
}

func (c *Conn) each(sql string, args []value.Value, visit func(*Stmt) error) error {
	s, err := c.Prepare(sql, args...)
	if err != nil {
		return err
	}
	defer s.Release()
	for {
		ok, err := s.Step()
		if ok && visit != nil {
			err = visit(s)
		}
		if !ok || err != nil {
			return err
		}
	}
}

// Exec runs one statement for its effect.
func (c *Conn) Exec(sql string, args ...value.Value) error { return c.Each(sql, args, nil) }

// Int runs one statement and returns the first column of its first row; NULL, or no row, is 0.
func (c *Conn) Int(sql string, args ...value.Value) (n int64, err error) {
	err = c.Each(sql, args, func(s *Stmt) error {
		n = s.Int(0)
		return errEnough
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return n, err
}

var errEnough = errors.New("enough rows")

// scratch is memory that SQLite can read, for text on its way to being bound.
type scratch struct {
	p    uintptr
	size int
}

// copyIn copies s in and returns its address, or 0 if there is no memory.
func (b *scratch) copyIn(tls *libc.TLS, s string) uintptr {
	if len(s) >= b.size {
		b.free(tls)
		size := len(s) + 4096
		b.p = lib.Xsqlite3_malloc64(tls, uint64(size))
		if b.p == 0 {
			return 0
		}
		b.size = size
	}
	copy(libc.GoBytes(b.p, b.size), s)
	return b.p
}

func (b *scratch) free(tls *libc.TLS) {
	lib.Xsqlite3_free(tls, b.p)
	*b = scratch{}
}
