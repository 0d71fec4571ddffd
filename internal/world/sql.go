package world

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/migrations"
)

// sqlUse is what a transaction has open for a user's SQL, or for a query on the SQL engine.
type sqlUse struct {
	conn    *sqlite.Conn // for a View, once it is asked for; an Update uses its fileTx
	release func()       // lets go of conn
	streams []*Stream
}

// Conn returns a connection on which SQL sees the live world, or nil on a failure. It must only be read from.
func (tx *Tx) Conn() *sqlite.Conn {
	switch {
	case tx.Err() != nil:
		return nil
	case tx.worker:
		tx.Fail(errWorkerSQL)
	case tx.writable && tx.writeToFileTx():
		return tx.world.file.Conn()
	case tx.writable:
		return nil
	case tx.sql.conn == nil:
		if err := tx.findSQLConn(); err != nil {
			tx.abort(err)
		}
	}
	return tx.sql.conn
}

// findSQLConn finds a database that holds a View's state, which under write-behind the file may not.
func (tx *Tx) findSQLConn() error {
	w := tx.world
	if w.inMemory() || tx.past != nil {
		return tx.useMirror()
	}
	if w.durable() || tx.readTx.changed == tx.changed {
		tx.useFile(tx.readTx, nil)
		return nil
	}
	w.file.ReaderWaits()
	err := w.flush(tx.ctx, tx.base)
	w.file.ReaderResumes()
	if err != nil {
		return tx.useMirror()
	}
	p, err := w.beginRead(tx.ctx)
	if errors.Is(err, fault.ErrClosed) { // a View may finish after Close
		return tx.useMirror()
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	same := p.header.Version == w.fileVersion && w.saved.changed == tx.changed && w.current.merges == tx.merges
	w.mu.Unlock()
	if !same {
		w.endRead(p)
		return tx.useMirror()
	}
	tx.useFile(p, p)
	return nil
}

// useFile has a View run its SQL on the file as p has it. The readTx extra, which may be nil, is let go of afterwards.
func (tx *Tx) useFile(p, extra *readTx) {
	w := tx.world
	w.mu.Lock()
	alone := p.users == 1
	w.mu.Unlock()
	if alone && w.file.ClaimRead(p.shared) {
		tx.sql.conn = p.conn
		tx.sql.release = func() { w.endRead(extra) }
		return
	}
	r := w.file.ShareTwin(tx.ctx, p.shared)
	guest := r.Conn().Share(tx.ctx)
	tx.sql.conn = guest
	tx.sql.release = func() {
		_ = guest.Close() // it has nothing to save
		w.file.LeaveRead(r)
		w.endRead(extra)
	}
}

// A mirror is a scratch database with a copy of one state, for a View whose state no file has.
// A world in memory keeps its last, and so pays only for what has changed since.
type mirror struct {
	conn  *sqlite.Conn
	state *state // retained
}

func (tx *Tx) useMirror() (err error) {
	w := tx.world
	w.mu.Lock()
	m := w.mirror
	if m != nil && tx.past == nil && m.state.gen <= tx.base.gen && sameCatalog(m.state, tx.base) {
		w.mirror = nil
	} else {
		m = &mirror{state: w.retain(emptyState())}
	}
	w.mu.Unlock()
	if err := m.follow(tx); err != nil {
		w.discardMirror(m)
		return fmt.Errorf("copy the world for SQL: %w", err)
	}
	tx.sql.conn = m.conn
	tx.sql.release = func() {
		m.conn.CloseRows()
		w.mu.Lock()
		if w.inMemory() && !w.closed && tx.past == nil {
			m, w.mirror = w.mirror, m
		}
		w.mu.Unlock()
		w.discardMirror(m)
	}
	return nil
}

func emptyState() *state {
	s := &state{tables: []entry{emptyEntry(aliveTable, 0), emptyEntry(nameTable, 0)}, next: 1, tick: -1, gen: -1, changed: -1}
	s.indexTypes(0)
	return s
}

func (m *mirror) follow(tx *Tx) (err error) {
	fresh := m.conn == nil
	if fresh {
		if m.conn, err = sqlite.Open(tx.ctx, "", sqlite.Create); err != nil {
			return err
		}
	}
	if err = m.conn.Exec("BEGIN"); err == nil && fresh {
		err = migrations.Format(tx.ctx, m.conn)
	}
	if err == nil {
		err = tx.write(m.conn, m.state, tx.base)
	}
	if err != nil {
		return err
	}
	tx.world.release(m.state)
	tx.world.mu.Lock()
	m.state = tx.world.retain(tx.base)
	tx.world.mu.Unlock()
	return m.conn.Exec("COMMIT")
}

func (w *World) discardMirror(m *mirror) {
	if m == nil {
		return
	}
	w.release(m.state)
	if m.conn != nil {
		_ = m.conn.Close() // it has nothing to save
	}
}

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

// closeSQL ends whatever the user left open.
func (tx *Tx) closeSQL() {
	for len(tx.sql.streams) > 0 {
		tx.sql.streams[0].Close()
	}
	if tx.fileTx != nil {
		tx.world.file.Conn().CloseRows()
	}
	if tx.sql.release != nil {
		tx.sql.release()
	}
	tx.sql.conn = nil
	tx.sql.release = nil
}

// Version returns the number of the last of the program's migration steps that the world has had, or 0.
func (tx *Tx) Version() int64 {
	if !tx.open() {
		return 0
	}
	if tx.past != nil {
		return tx.past.snapshot.info.Step
	}
	var step int64
	inspect := func(c *sqlite.Conn) (err error) {
		step, err = lastStep(tx.ctx, c)
		return err
	}
	var err error
	switch {
	case tx.fileTx != nil && !tx.fileTx.stale: // only the fileTx sees a version that this Update has set
		err = inspect(tx.world.file.Conn())
	case tx.readTx != nil:
		err = (*owner)(tx).Read(inspect)
	default:
		step = tx.world.memoryVersion.Load()
	}
	if err != nil {
		tx.abort(err)
	}
	return step
}

// SetVersion records that the world's data has had the program's migration steps up to n.
func (tx *Tx) SetVersion(n int64) {
	if !tx.Writable() || !tx.openFileTx() {
		return
	}
	if tx.fileTx.stale {
		tx.abort(errOvertaken)
		return
	}
	tx.fileTx.forced = true
	tx.interruptStreams()
	tx.setSavepoints()
	if tx.fatal != nil {
		return
	}
	if err := migrations.Step(tx.ctx, tx.world.file.Conn(), n, nil); err != nil {
		tx.abort(err)
	}
	tx.OnCommit(func() { tx.world.memoryVersion.Store(n) })
}
