package sqlite

import (
	"context"
	"errors"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
)

// ErrNotSelect refuses a user's statement that does anything but return rows.
var ErrNotSelect = fault.New(fault.ErrReadOnly, "the statement must only read, as a SELECT does")

// A PlacedError is a mistake at a known place in a statement.
type PlacedError struct {
	Err    error
	Offset int // in bytes
}

func (e *PlacedError) Error() string { return e.Err.Error() }
func (e *PlacedError) Unwrap() error { return e.Err }

// A UserSelect is one statement that a user has typed. It can only read. Unlike a query through Conn.DB, it gives
// each value exactly as SQLite has it.
type UserSelect struct {
	Columns []string // the name of each

	ctx  context.Context
	stmt *Stmt
}

// UserSelect compiles a user's statement, which stops when ctx ends. It must be closed.
func (c *Conn) UserSelect(ctx context.Context, sql string) (*UserSelect, error) {
	if strings.ContainsRune(sql, 0) { // SQLite would ignore the rest
		return nil, errors.New("the statement holds a NUL")
	}
	s := &UserSelect{ctx: ctx, stmt: &Stmt{conn: c, sql: sql}}
	if err := s.restricted(s.compile); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// restricted makes a call during which the authorizer allows only reads. Stepping needs that as well as compiling,
// since a function such as pragma_optimize compiles statements of its own as it runs.
func (s *UserSelect) restricted(call func() error) error {
	c := s.stmt.conn
	err := c.run(s.ctx, func() error {
		c.userSQL = true
		defer func() { c.userSQL = false }()
		return call()
	})
	if errors.Is(err, fault.ErrReadOnly) {
		return ErrNotSelect
	}
	return err
}

func (s *UserSelect) compile() error {
	c := s.stmt.conn
	sql := s.stmt.sql
	handle, end, err := c.compileFirst(sql)
	if err != nil {
		if offset := lib.Xsqlite3_error_offset(c.tls, c.handle); offset >= 0 {
			return &PlacedError{Err: err, Offset: int(offset)}
		}
		return err
	}
	if handle == 0 {
		return errors.New("the statement is empty")
	}
	s.stmt.handle = handle

	second, _, err := c.compileFirst(sql[end:])
	lib.Xsqlite3_finalize(c.tls, second)
	switch {
	case second != 0 || err != nil:
		return &PlacedError{Err: errors.New("give one statement; there is more after the semicolon"), Offset: end - 1}
	case lib.Xsqlite3_stmt_readonly(c.tls, handle) == 0 || s.stmt.Width() == 0: // the authorizer does not see VACUUM
		return ErrNotSelect
	case lib.Xsqlite3_bind_parameter_count(c.tls, handle) > 0: // each would be null
		return errors.New("the statement has a parameter, such as ? or @name; write its value instead")
	}
	for i := range s.stmt.Width() {
		s.Columns = append(s.Columns, libc.GoString(lib.Xsqlite3_column_name(c.tls, handle, int32(i))))
	}
	return nil
}

// Next reads the next row into cells, which has an element for each column, and reports whether there was one.
func (s *UserSelect) Next(cells []value.Value) (ok bool, err error) {
	err = s.restricted(func() error {
		ok, err = s.stmt.Step()
		for i := 0; ok && i < len(cells); i++ {
			cells[i] = s.stmt.Column(i)
		}
		return err
	})
	return ok, err
}

// Close frees the statement.
func (s *UserSelect) Close() {
	c := s.stmt.conn
	c.cleanUp(func() { lib.Xsqlite3_finalize(c.tls, s.stmt.handle) })
}
