package sqlite

import "context"

// A Stream is a SELECT that stays open while its caller does other things.
type Stream struct {
	conn *Conn
	ctx  context.Context
	stmt *Stmt
}

// Stream compiles a SELECT, which stops when ctx ends.
func (c *Conn) Stream(ctx context.Context, sql string) (*Stream, error) {
	s := &Stream{conn: c, ctx: ctx}
	err := c.run(ctx, func() (err error) {
		s.stmt, err = c.Prepare(sql)
		return err
	})
	return s, err
}

// Next calls visit on the next row, and reports whether there was one.
func (s *Stream) Next(visit func(*Stmt)) (ok bool, err error) {
	err = s.conn.run(s.ctx, func() error {
		if ok, err = s.stmt.Step(); ok {
			visit(s.stmt)
		}
		return err
	})
	return ok, err
}

// Close releases the statement.
func (s *Stream) Close() { s.conn.cleanUp(s.stmt.Release) }
