package world

import (
	"context"
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A session is an Update's write transaction on the file. A durable Update has one from the start. Any other opens
// one when it needs the file (for SQL, a change of types, or more ids), and is then saved as it ends.
type session struct {
	head    head    // as it began
	saved   *state  // what the file had then
	known   edition // of the file that has saved; only for a session that is opened during an Update
	written *state  // what it has now
	stale   bool    // another writer got in after the Update began, so what is written is only for SQL to read
	forced  bool    // commit even if no state has changed
	closing bool    // give back the lease
	pin     *pin    // if stale, the file with the outside edits
}

// openSession sees that the Update has a session, and reports whether it has.
func (tx *Tx) openSession() bool {
	if tx.session != nil || tx.fatal != nil {
		return tx.fatal == nil
	}
	w := tx.world
	w.checkpointer.pinnedWriters.Add(1)
	h, err := w.lockFile(tx.ctx, true)
	w.checkpointer.pinnedWriters.Add(-1)
	if err != nil {
		tx.abort(err)
		return false
	}
	w.mu.Lock()
	tx.session = &session{
		head: h, saved: w.saved, known: w.edition, written: w.saved, stale: h.edition != w.edition, forced: true,
	}
	w.mu.Unlock()
	if h.format != catalog.Format {
		tx.abort(errRestored)
	} else if tx.session.stale {
		tx.exec("SAVEPOINT stale")
	}
	return tx.fatal == nil
}

func (tx *Tx) exec(sql string) {
	if err := tx.world.conn.Exec(sql); err != nil {
		tx.abort(err)
	}
}

// sync writes the live world into the session, uncommitted, and reports whether that worked.
func (tx *Tx) sync() bool {
	if tx.settle(); tx.Err() != nil || !tx.openSession() {
		return false
	}
	s := tx.session
	if s.written.changed == tx.changed {
		return true
	}
	tx.interruptStreams()
	tx.setSavepoints()
	live := tx.seal()
	if tx.fatal != nil {
		return false
	}
	if err := tx.write(tx.world.conn, s.written, live); err != nil {
		if len(tx.tries) > 0 && isRefusal(err) {
			tx.Fail(err) // the Try's savepoint undoes it
		} else {
			tx.abort(err)
		}
		return false
	}
	if tx.wrote(live); tx.world.durable() {
		tx.tidyIndexes()
	}
	return true
}

// wrote notes what the session has. A durable Update reads through the session too.
func (tx *Tx) wrote(s *state) {
	if tx.session.written = s; tx.world.durable() {
		tx.pin.indexed = s.gen
	}
}

func (tx *Tx) endSavepoint(t *try, kept bool) {
	if !kept {
		tx.interruptStreams()
		tx.exec("ROLLBACK TO try")
		tx.wrote(t.written)
	}
	if tx.fatal == nil {
		tx.exec("RELEASE try")
	}
}

func (tx *Tx) commitSession() error {
	w, s := tx.world, tx.session
	if s.stale {
		if err := tx.takeInOutsideEdits(); err != nil {
			return err
		}
	}
	if w.behind() && w.leased().lowOnTicks(tx.tick) && s.head.tick > tx.tick && s.head.tick != w.leased().lastTick {
		tx.tick, tx.changed = s.head.tick, tx.access.Gen() // the next block of ticks begins after the other writers'
	}
	next := tx.seal()
	if err := tx.write(w.conn, s.written, next); err != nil {
		return err
	}
	if err := w.commitFile(tx.ctx, s, next, true, func(saved func()) { tx.publish(next, saved) }); err != nil {
		return err
	}
	if !w.inMemory() && !s.closing {
		w.unpin(tx.pin)
		tx.pin = nil
		w.checkpoint(tx.ctx)
	}
	return nil
}

// takeInOutsideEdits replays, at the end of an Update, what others committed between its start and its session's.
func (tx *Tx) takeInOutsideEdits() error {
	w, s := tx.world, tx.session
	if tx.exec("ROLLBACK TO stale"); tx.fatal != nil {
		return tx.fatal
	}
	if !sameCatalog(&tx.state, s.saved) && s.head.catalog != tx.pin.head.catalog {
		return errOvertaken
	}
	theirs, err := w.probeAlone(tx.ctx)
	if err != nil {
		return err
	}
	if err := w.mustFollow(theirs, s.known); err != nil { // a flush may have followed the Update's own pin
		w.unpin(theirs)
		return err
	}
	tx.seal()
	s.written, err = tx.replay(s.saved, tx.pin.head.edition, theirs, w.options.Logger)
	w.mu.Lock()
	w.anchor(theirs, s.saved)
	w.mu.Unlock()
	w.unpin(tx.pin)
	tx.pin, s.pin = theirs, theirs
	return err
}

// commitFile commits a session in which the state next has been written. Publish must call saved with mu held.
func (w *World) commitFile(ctx context.Context, s *session, next *state, hasTurn bool, publish func(saved func())) error {
	l, err := w.leased(), error(nil)
	if w.behind() {
		if l, err = l.renew(w.conn, s, next, hasTurn); err != nil {
			return err
		}
	}
	h, err := readHead(w.conn)
	if err != nil {
		return err
	}
	if h, err = w.markCommit(h); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.displaced(); err != nil && !s.closing {
		return err
	}
	w.committing.Lock()
	defer w.committing.Unlock()
	if err := commitConn(ctx, w.conn); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	var oldBase *pin
	publish(func() {
		w.saved, w.edition, w.lease, w.failure = next, h.edition, l, nil
		if w.lag.saved(next.changed); s.pin != nil {
			oldBase, w.base = w.base, s.pin
			s.pin.users++
		}
	})
	w.unpin(oldBase)
	return nil
}

// isRefusal reports whether an error is the file's answer to a change of types, and no failure of the file itself.
func isRefusal(err error) bool {
	return errors.Is(err, fault.ErrMigration) || errors.Is(err, fault.ErrDefinition)
}

// commitConn runs COMMIT, which nothing may interrupt: it could then succeed and still report a failure.
func commitConn(ctx context.Context, c *sqlite.Conn) error {
	return sqlite.Retry(context.WithoutCancel(ctx), func() error { return c.Exec("COMMIT") })
}
