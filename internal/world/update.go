package world

import (
	"context"

	"github.com/sqlecs/sqlecs/internal/value"
)

// maxUnsavedRemovals bounds the one part of a state that grows with time and not with the world.
const maxUnsavedRemovals = 1 << 21

// update runs f as an Update. The caller has the Update lock.
func (w *World) update(ctx context.Context, f func(*Tx) error) error {
	tx, err := w.beginUpdate(ctx)
	if err != nil {
		return err
	}
	defer tx.end()
	err = f(tx)
	tx.settle()
	if err == nil {
		tx.storeOpenLoops(0)
		tx.RunObservers()
		tx.storeOpenLoops(0)
		tx.checkExpired()
		tx.checkUnique(0)
	}
	if err := tx.outcome(err); err != nil {
		return err
	}
	return tx.commit()
}

// beginUpdate starts an Update. A durable one takes the file's write lock first, so that no one can overtake it.
func (w *World) beginUpdate(ctx context.Context) (*Tx, error) {
	beginRead := func() (*readTx, error) { return w.beginRead(ctx) }
	if w.durable() {
		h, err := w.lockUpgraded(ctx)
		if err != nil {
			return nil, err
		}
		beginRead = func() (*readTx, error) { return w.readThroughWriter(h), nil }
	}
	tx, err := w.begin(ctx, true, beginRead)
	if err != nil {
		if w.durable() {
			w.file.Unlock()
		}
		return nil, err
	}
	tx.lastID = value.MaxEntity
	if !w.cache.Limited() {
		tx.access.Pool = w.takePool()
	}
	if w.durable() {
		saved := tx.state
		tx.fileTx = &fileTx{header: tx.readTx.header, saved: &saved, written: &saved}
	}
	tx.allowWrites(max(tx.tick, w.lastTick) + 1)
	if tx.readTx != nil {
		tx.tidyIndexes()
		tx.removals.stored = removalsAfter(tx.removals.stored, tx.readTx.savedTick)
	}
	if w.writesBehind() {
		w.adoptAsBaseRead(tx.readTx)
		l := w.currentLease()
		tx.lastID = l.LastID
		if l.LowOnTicks(tx.tick) || len(tx.removals.stored) > maxUnsavedRemovals {
			tx.openFileTx()
		}
	}
	return tx, nil
}

// commit ends an Update that has not failed.
func (tx *Tx) commit() error {
	w := tx.world
	tx.closeSQL()
	if tx.changed != tx.base.changed {
		tx.prune()
	}
	if w.writesBehind() && !sameCatalog(&tx.state, tx.base) {
		// The file may refuse a change of types, and the Update has to learn that before it returns.
		if !tx.openFileTx() {
			return tx.fatal
		}
	}
	if w.inMemory() {
		tx.editHistoryInMemory()
	}
	if ft := tx.fileTx; ft != nil && (ft.forced || tx.changed != ft.saved.changed || len(tx.history) > 0) {
		return tx.commitFileTx()
	}
	next := tx.seal()
	if !sameTables(tx.base, next) {
		w.committing.Lock()
		defer w.committing.Unlock()
		w.preserveTables(tx.ctx, next)
	}
	tx.publish(next, func() {
		if w.durable() {
			w.saved = next
		}
	})
	return nil
}

// publish makes an Update's state the current one, and calls also under the same lock. It then hands the leaves that
// the Update replaced to reuse.go.
func (tx *Tx) publish(next *state, also func()) {
	w := tx.world
	w.release(tx.base)
	w.mu.Lock()
	if w.writesBehind() && next.changed != tx.base.changed {
		w.behind.lag.add(next.changed)
	}
	w.current = next
	tx.base = nil
	also()
	tx.noteObserved(next)
	w.queueOnSaved(tx.onSaved)
	if tx.access.Pool != nil && len(tx.frozen) == 0 { // a loop that was left open may still point into its leaves
		w.reuseLeaves(&tx.access)
	}
	w.mu.Unlock()
}
