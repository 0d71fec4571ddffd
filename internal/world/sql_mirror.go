package world

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/migrations"
)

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

// follow brings the mirror to the state of a View, by writing the difference as a commit would.
func (m *mirror) follow(tx *Tx) (err error) {
	fresh := m.conn == nil
	if fresh {
		if m.conn, err = sqlite.Open(tx.ctx, "", sqlite.Create); err != nil {
			return err
		}
	}
	if err := m.conn.Exec("BEGIN"); err != nil {
		return err
	}
	if fresh {
		if err := migrations.Format(tx.ctx, m.conn); err != nil {
			return err
		}
	}
	if err := tx.write(m.conn, m.state, tx.base); err != nil {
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
