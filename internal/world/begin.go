package world

import (
	"context"
	"log/slog"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// begin starts a transaction on the state that goes with the file as it is now.
func (w *World) begin(ctx context.Context, isWriter bool, beginRead func() (*readTx, error)) (*Tx, error) {
	if w.inMemory() {
		return w.join(ctx, nil)
	}
	p, err := beginRead()
	if err != nil {
		return nil, err
	}
	if tx, err := w.join(ctx, p); tx != nil || err != nil {
		return tx, err
	}
	// Either this world is just committing, or someone else has written. With the lock, only the second remains.
	w.endRead(p)
	w.committing.Lock()
	defer w.committing.Unlock()
	if p, err = beginRead(); err != nil {
		return nil, err
	}
	if tx, err := w.join(ctx, p); tx != nil || err != nil {
		return tx, err
	}
	publish := isWriter || !w.writesBehind()
	if !publish && w.updateLock.TryLock() {
		defer w.updateLock.Unlock()
		publish = true
	}
	shared := p
	if shared.shared != nil { // catching up reads without the readTx's mu
		defer w.endRead(shared)
		if p, err = w.beginReadAlone(ctx); err != nil {
			return nil, err
		}
	}
	tx, err := w.catchUp(ctx, p, publish)
	if err != nil {
		w.endRead(p)
		return nil, err
	}
	if !publish { // every View does this until the Update ends, so none may keep a connection to itself
		swapReads(p, shared)
	}
	return tx, nil
}

// join returns a transaction on the current state, or nil if p has another version of the file.
func (w *World) join(ctx context.Context, p *readTx) (*Tx, error) {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		w.endRead(p)
		return nil, fault.ErrClosed
	}
	defer w.mu.Unlock()
	if p != nil && p.header.Version != w.fileVersion {
		return nil, nil
	}
	return w.txOn(ctx, w.current, w.saved, p), nil
}

// txOn returns a transaction on s, given that p has the file as saved has it. The world's mu is held.
func (w *World) txOn(ctx context.Context, s, saved *state, p *readTx) *Tx {
	tx := w.newTx(ctx, w.retain(s), p)
	tx.saved = saved
	if p != nil {
		w.registerRead(p, saved)
		p.changed = saved.changed
	}
	if w.durable() { // others reserve ticks and ids without changing the version
		tx.tick = p.header.Tick
		tx.next = p.header.LastID + 1
	}
	return tx
}

// unpublished is the count of merges in a state that a View has kept to itself.
const unpublished = -1

// catchUp takes in what other writers have done up to p. A View that meets them while an Update runs behind the file
// cannot publish the result, and keeps it to itself.
func (w *World) catchUp(ctx context.Context, p *readTx, publish bool) (*Tx, error) {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return nil, fault.ErrClosed
	}
	tx := w.newTx(ctx, w.retain(w.current), p)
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
	if w.writesBehind() {
		tx.allowWrites(tx.tick + 1)
		log := slog.New(slog.DiscardHandler) // whoever replays the edits for good reports on them
		if publish {
			tx.access.Now = max(tx.access.Now, w.lastTick+1)
			log = w.options.Logger
		}
		saved, err = tx.replay(saved, known, p, log)
	} else {
		tx.allowWrites(p.header.Tick)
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
		next.tick = tx.base.tick  // whoever replays these edits for good will stamp them later than this
		next.merges = unpublished // and this state, which no other follows from, must never be flushed
	}
	w.mu.Lock()
	fresh := w.txOn(ctx, next, saved, p)
	var oldBase *readTx
	if publish && !w.closed {
		w.current, w.saved, w.fileVersion = next, saved, p.header.Version
		w.restartObserversIfLost()
		if w.baseRead != nil && p.shared != nil {
			oldBase = w.swapBaseRead(p)
			p.users++
		}
		if w.writesBehind() && next.changed != tx.base.changed {
			w.behind.lag.add(next.changed)
		}
	}
	w.mu.Unlock()
	w.endRead(oldBase)
	if p.shared == nil { // p has the write lock, so a new read transaction is of the same version
		if err := w.moveBaseRead(ctx); err != nil {
			w.loseSnapshots(errNotPreserved(err))
		}
	}
	return fresh, nil
}
