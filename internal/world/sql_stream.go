package world

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A Stream is the rows of ids that one SELECT gives.
type Stream struct {
	tx          *Tx
	rows        *sqlite.Stream // nil once closed
	interrupted func()
}

// Stream runs a SELECT on the live world, or returns nil on a failure. If the transaction has to write to the file
// while the stream is open, it closes the stream and calls interrupted.
func (tx *Tx) Stream(sql string, interrupted func()) *Stream {
	conn := tx.Conn()
	if conn == nil {
		return nil
	}
	rows, err := conn.Stream(tx.ctx, sql)
	if err != nil {
		tx.Fail(fmt.Errorf("run the query as SQL: %w", err))
		return nil
	}
	s := &Stream{tx: tx, rows: rows, interrupted: interrupted}
	tx.sql.streams = append(tx.sql.streams, s)
	return s
}

// Next reads the first columns of the next row into ids, and reports whether there was one.
func (s *Stream) Next(ids []column.Entity) bool {
	if s.rows == nil {
		return false
	}
	ok, err := s.rows.Next(func(row *sqlite.Stmt) {
		for i := range ids {
			ids[i] = column.Entity(row.Int(i))
		}
	})
	if err != nil {
		s.tx.abort(fmt.Errorf("run the query as SQL: %w", err))
	}
	if !ok {
		s.Close()
	}
	return ok
}

// Close ends the stream.
func (s *Stream) Close() {
	if s.rows != nil {
		s.rows.Close()
		s.rows = nil
		s.tx.sql.streams = slices.DeleteFunc(s.tx.sql.streams, func(o *Stream) bool { return o == s })
	}
}

func (tx *Tx) interruptStreams() {
	for len(tx.sql.streams) > 0 {
		s := tx.sql.streams[0]
		s.Close()
		s.interrupted()
	}
}
