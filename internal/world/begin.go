package world

import (
	"context"
	"log/slog"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// begin starts a transaction on the state that goes with the file as it is now.
func (w *World) begin(ctx context.Context, isWriter bool, beginRead func() (*readTx, error)) (*Tx, error) {
	if w.inMemory() {
		return w.txOnCurrent(ctx, nil)
	}
	rd, err := beginRead()
	if err != nil {
		return nil, err
	}
	if tx, err := w.txOnCurrent(ctx, rd); tx != nil || err != nil {
		return tx, err
	}
	// Either this world is just committing, or someone else has written. With the lock, only the second remains.
	w.endRead(rd)
	w.committing.Lock()
	defer w.committing.Unlock()
	if rd, err = beginRead(); err != nil {
		return nil, err
	}
	if tx, err := w.txOnCurrent(ctx, rd); tx != nil || err != nil {
		return tx, err
	}
	publish := isWriter || !w.writesBehind()
	if !publish && w.updateLock.TryLock() {
		defer w.updateLock.Unlock()
		publish = true
	}
	shared := rd
	if shared.shared != nil { // catching up reads without the readTx's mu
		defer w.endRead(shared)
		if rd, err = w.beginReadAlone(ctx); err != nil {
			return nil, err
		}
	}
	tx, err := w.catchUp(ctx, rd, publish)
	if err != nil {
		w.endRead(rd)
		return nil, err
	}
	if !publish { // every View does this until the Update ends, so none may keep a connection to itself
		swapReads(rd, shared)
	}
	return tx, nil
}

// txOnCurrent returns a transaction on the current state, or nil if rd has another version of the file.
func (w *World) txOnCurrent(ctx context.Context, rd *readTx) (*Tx, error) {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		w.endRead(rd)
		return nil, fault.ErrClosed
	}
	defer w.mu.Unlock()
	if rd != nil && rd.header.Version != w.fileVersion {
		return nil, nil
	}
	return w.txOn(ctx, w.current, w.saved, rd), nil
}

// txOn returns a transaction on s, given that rd has the file as saved has it. The world's mu is held.
func (w *World) txOn(ctx context.Context, s, saved *state, rd *readTx) *Tx {
	tx := w.newTx(ctx, w.retain(s), rd)
	tx.saved = saved
	if rd != nil {
		w.registerRead(rd, saved)
		rd.changed = saved.changed
	}
	if w.durable() { // others reserve ticks and ids without changing the version
		tx.tick = rd.header.Tick
		tx.nextID = rd.header.LastID + 1
	}
	return tx
}

// unpublished is the count of merges in a state that a View has kept to itself.
const unpublished = -1

// catchUp takes in what other writers have done up to rd. A View that meets them while an Update runs behind the file
// cannot publish the result, and keeps it to itself.
func (w *World) catchUp(ctx context.Context, rd *readTx, publish bool) (*Tx, error) {
	// 1. Begin a private transaction on the current state. A replay reads the old rows through the base read.
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return nil, fault.ErrClosed
	}
	tx := w.newTx(ctx, w.retain(w.current), rd)
	w.neverReuse(w.current)
	saved := w.saved
	known := w.fileVersion
	if w.writesBehind() {
		tx.readTx = w.baseRead
		tx.readTx.users++
		defer w.endRead(tx.readTx)
	}
	w.mu.Unlock()
	defer w.release(tx.base)

	var err error
	tx.removals.clip()

	// 2. Make the new state.
	if w.writesBehind() {
		tx.allowWrites(tx.tick + 1)
		log := slog.New(slog.DiscardHandler) // whoever replays the edits for good reports on them
		if publish {
			tx.access.Now = max(tx.access.Now, w.lastTick+1)
			log = w.options.Logger
		}
		saved, err = tx.replay(saved, known, rd, log)
	} else {
		tx.allowWrites(rd.header.Tick)
		err = tx.refresh(known)
	}
	if err != nil {
		return nil, err
	}
	next := tx.seal()
	w.preserveTables(ctx, next)
	if !w.writesBehind() {
		saved = next
	}
	if !publish {
		next.tick = tx.base.tick   // whoever replays these edits for good will stamp them later than this
		next.replays = unpublished // and this state, which no other follows from, must never be flushed
	}
	// 3. Begin the caller's transaction on the new state, and publish that state if the caller may.
	w.mu.Lock()
	fresh := w.txOn(ctx, next, saved, rd)
	var oldBase *readTx
	if publish && !w.closed {
		w.current = next
		w.saved = saved
		w.fileVersion = rd.header.Version
		w.restartObserversIfLost()
		if w.baseRead != nil && rd.shared != nil {
			oldBase = w.swapBaseRead(rd)
			rd.users++
		}
		if w.writesBehind() && next.changed != tx.base.changed {
			w.behind.lag.add(next.changed)
		}
	}
	w.mu.Unlock()
	w.endRead(oldBase)
	if rd.shared == nil { // p has the write lock, so a new read transaction is of the same version
		if err := w.moveBaseRead(ctx); err != nil {
			w.loseSnapshots(errNotPreserved(err))
		}
	}
	return fresh, nil
}
