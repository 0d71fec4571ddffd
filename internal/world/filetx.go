package world

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
)

// A fileTx is an Update's write transaction on the file. A durable Update has one from the start. Any other opens
// one when it needs the file (for SQL, a change of types, or more ids), and is then saved as it ends.
type fileTx struct {
	header  dbfile.Header  // as the fileTx began
	saved   *state         // what the file had then
	known   dbfile.Version // of the file that matches saved; only for a fileTx that is opened during an Update
	written *state         // what it has now
	stale   bool           // another writer committed after the Update began: see takeInOutsideEdits
	forced  bool           // commit even if no state has changed
	closing bool           // give back the lease
	readTx  *readTx        // if stale, the file with the outside edits
}

// openFileTx gives the Update a fileTx, unless it has one, by taking the file's write lock. After a failure, which
// aborts the transaction, it returns false.
func (tx *Tx) openFileTx() bool {
	if tx.fileTx != nil || tx.fatal != nil {
		return tx.fatal == nil
	}
	w := tx.world
	w.file.ReaderWaits()
	h, err := w.file.Lock(tx.ctx, true)
	w.file.ReaderResumes()
	if err != nil {
		tx.abort(err)
		return false
	}
	w.mu.Lock()
	tx.fileTx = &fileTx{
		header:  h,
		saved:   w.saved,
		known:   w.fileVersion,
		written: w.saved,
		stale:   h.Version != w.fileVersion,
		forced:  true,
	}
	w.mu.Unlock()
	if h.Format != catalog.Format {
		tx.abort(errRestored)
	} else if tx.fileTx.stale {
		tx.exec("SAVEPOINT stale")
	}
	return tx.fatal == nil
}

// exec runs a statement in the fileTx. A failure aborts the transaction.
func (tx *Tx) exec(sql string) {
	if err := tx.world.file.Conn().Exec(sql); err != nil {
		tx.abort(err)
	}
}

// writeToFileTx writes the live world into the fileTx, uncommitted, and reports whether that worked.
func (tx *Tx) writeToFileTx() bool {
	tx.settle()
	if tx.Err() != nil || !tx.openFileTx() {
		return false
	}
	ft := tx.fileTx
	if ft.written.changed == tx.changed {
		return true
	}
	tx.interruptStreams()
	tx.setSavepoints()
	live := tx.seal()
	if tx.fatal != nil {
		return false
	}
	if err := tx.write(tx.world.file.Conn(), ft.written, live); err != nil {
		if len(tx.tries) > 0 && isRefusal(err) {
			tx.Fail(err) // the Try's savepoint undoes it
		} else {
			tx.abort(err)
		}
		return false
	}
	tx.noteWritten(live)
	if tx.world.durable() {
		tx.tidyIndexes()
	}
	return true
}

// noteWritten records that the fileTx now has the state s. A durable Update reads through its fileTx, so the file's
// indexes now cover s for it.
func (tx *Tx) noteWritten(s *state) {
	tx.fileTx.written = s
	if tx.world.durable() {
		tx.readTx.indexedGen = s.gen
	}
}

// commitFileTx writes what the fileTx still lacks, commits it, and publishes the state.
func (tx *Tx) commitFileTx() error {
	w := tx.world
	ft := tx.fileTx
	began := time.Now()
	if ft.stale {
		if err := tx.takeInOutsideEdits(); err != nil {
			return err
		}
	}
	if w.writesBehind() {
		tx.skipOthersTicks()
	}
	next := tx.seal()
	if err := tx.write(w.file.Conn(), ft.written, next); err != nil {
		return err
	}
	if err := w.editHistoryInFile(tx.ctx, next, tx.history); err != nil {
		return err
	}
	if err := w.commitFile(tx.ctx, ft, next, true, func(saved func()) { tx.publish(next, saved) }); err != nil {
		return err
	}
	tx.rememberRecords()
	if !w.inMemory() && !ft.closing {
		w.endRead(tx.readTx)
		tx.readTx = nil
		w.file.Checkpoint(tx.ctx)
		w.lastFlush.Store(int64(time.Since(began)))
	}
	return nil
}

// skipOthersTicks moves the Update past the ticks that other writers have used, if its lease is about to get a new
// block of ticks. That block must begin after theirs.
func (tx *Tx) skipOthersTicks() {
	lease := tx.world.currentLease()
	fileTick := tx.fileTx.header.Tick
	othersAreAhead := fileTick > tx.tick && fileTick != lease.LastTick
	if lease.LowOnTicks(tx.tick) && othersAreAhead {
		tx.tick = fileTick
		tx.changed = tx.access.Gen()
	}
}

// takeInOutsideEdits ends the staleness of a fileTx, just before it commits.
//
// Under write-behind an Update begins without the write lock, so another writer may commit before the Update opens its
// fileTx. The rows that the Update has written for its own SQL may then have overwritten that writer's. So they are
// rolled back here, the outside edits are replayed into the Update's state, and the caller writes the difference
// afresh.
func (tx *Tx) takeInOutsideEdits() error {
	w := tx.world
	ft := tx.fileTx
	tx.exec("ROLLBACK TO stale")
	tx.forgetRecords()
	if tx.fatal != nil {
		return tx.fatal
	}
	if !sameCatalog(&tx.state, ft.saved) && ft.header.Version.Catalog != tx.readTx.header.Version.Catalog {
		return errOvertaken
	}
	theirs, err := w.beginReadAlone(tx.ctx)
	if err != nil {
		return err
	}
	if err := w.checkNotRestored(theirs, ft.known); err != nil { // a flush may have followed the Update's own readTx
		w.endRead(theirs)
		return err
	}
	tx.seal()
	ft.written, err = tx.replay(ft.saved, tx.readTx.header.Version, theirs, w.options.Logger)
	w.mu.Lock()
	w.registerRead(theirs, ft.saved)
	w.mu.Unlock()
	w.endRead(tx.readTx)
	tx.readTx = theirs
	ft.readTx = theirs
	return err
}

// commitFile commits a fileTx in which the state next has been written. It also renews the lease, and saves an
// automatic snapshot if one is due. isWriter says that no Update is running ahead of next, which is false for a flush.
//
// After the COMMIT it calls publish, which must lock the world's mu and call saved. So a caller can change
// World.current under the same lock as World.saved, and no transaction sees one without the other.
func (w *World) commitFile(ctx context.Context, ft *fileTx, next *state, isWriter bool, publish func(saved func())) error {
	var l dbfile.Lease
	var err error
	if w.writesBehind() {
		if l, err = w.renewLease(ft, next, isWriter); err != nil {
			return err
		}
	}
	if err := w.saveAutomatically(ctx, next); err != nil {
		return err
	}
	h, err := dbfile.ReadHeader(w.file.Conn())
	if err != nil {
		return err
	}
	if h, err = w.file.NumberCommit(h); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.file.Displaced(); err != nil && !ft.closing {
		return err
	}

	// A transaction that sees the new version of the file waits here until the world has it too.
	w.committing.Lock()
	defer w.committing.Unlock()
	if err := dbfile.Commit(ctx, w.file.Conn()); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	if isWriter {
		w.preserveTables(ctx, next)
	}
	var oldBase *readTx
	publish(func() {
		w.saved = next
		w.fileVersion = h.Version
		w.behind.lease = l
		w.behind.failure = nil
		w.behind.lag.saved(next.changed)
		w.releaseOnSaved(next.changed)
		if ft.readTx != nil {
			oldBase = w.swapBaseRead(ft.readTx)
			ft.readTx.users++
		}
	})
	w.endRead(oldBase)
	return nil
}

// isRefusal reports whether an error is the file's answer to a change of types, and no failure of the file itself.
func isRefusal(err error) bool {
	return errors.Is(err, fault.ErrMigration) || errors.Is(err, fault.ErrDefinition)
}
