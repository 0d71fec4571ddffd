package world

import (
	"errors"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// SQL must see the same world as the transaction that runs it, although the file may be behind memory.
//
//   - An Update first writes its changes so far into its fileTx, uncommitted, and runs the SQL there.
//   - A View runs the SQL on a read transaction, if the file has exactly the View's state. Under write-behind it
//     flushes that state first.
//   - Any other View gets a mirror, a scratch database with a copy of its state (sql_mirror.go).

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
	case tx.writable:
		if !tx.writeToFileTx() {
			return nil
		}
		return tx.world.file.Conn()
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
	rd, err := w.beginRead(tx.ctx)
	if errors.Is(err, fault.ErrClosed) { // a View may finish after Close
		return tx.useMirror()
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	same := rd.header.Version == w.fileVersion && w.saved.changed == tx.changed && w.current.replays == tx.replays
	w.mu.Unlock()
	if !same {
		w.endRead(rd)
		return tx.useMirror()
	}
	tx.useFile(rd, rd)
	return nil
}

// useFile has a View run its SQL on the file as rd has it. The readTx extra, which may be nil, is let go of afterwards.
func (tx *Tx) useFile(rd, extra *readTx) {
	w := tx.world
	w.mu.Lock()
	alone := rd.users == 1
	w.mu.Unlock()
	if alone && w.file.ClaimRead(rd.shared) {
		tx.sql.conn = rd.conn
		tx.sql.release = func() { w.endRead(extra) }
		return
	}
	r := w.file.ShareTwin(tx.ctx, rd.shared)
	guest := r.Conn().Share(tx.ctx)
	tx.sql.conn = guest
	tx.sql.release = func() {
		_ = guest.Close() // it has nothing to save
		w.file.LeaveRead(r)
		w.endRead(extra)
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
