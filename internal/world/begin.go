package world

import (
	"context"
	"log/slog"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// How a transaction begins.
//
// A transaction needs a state, and a readTx on the version of the file that goes with that state. Usually the file is
// still at World.fileVersion, and the current state is the one. Otherwise another writer has committed, and the world
// must first catch up: see outside_refresh.go.

// begin starts a transaction on the state that goes with the file as it is now. It calls beginRead, perhaps twice, for
// a readTx on the file. isWriter says that the caller holds the Update lock.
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
	// The file is at another version. Either this world is in the middle of a commit, or someone else has written.
	// Wait for any such commit to finish, and look again.
	w.endRead(rd)
	w.committing.Lock()
	defer w.committing.Unlock()
	if rd, err = beginRead(); err != nil {
		return nil, err
	}
	if tx, err := w.txOnCurrent(ctx, rd); tx != nil || err != nil {
		return tx, err
	}

	// Someone else has written.
	publish := isWriter || !w.writesBehind()
	if !publish && w.updateLock.TryLock() {
		defer w.updateLock.Unlock()
		publish = true
	}
	shared := rd
	if shared.shared != nil { // catchUp reads without locking the connection, so it needs one to itself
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
	if !publish {
		// Until the running Update ends, every new View comes this way. Each goes back to the shared connection, or a
		// crowd of Views would hold one connection each.
		swapReads(rd, shared)
	}
	return tx, nil
}

// txOnCurrent returns a transaction on the current state. If rd has another version of the file, it returns nil and no
// error.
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

// txOn returns a transaction on the state s, which loads through rd. The file that rd shows must match the state saved.
// The world's mu is held.
func (w *World) txOn(ctx context.Context, s, saved *state, rd *readTx) *Tx {
	tx := w.newTx(ctx, w.retain(s), rd)
	tx.saved = saved
	if rd != nil {
		w.registerRead(rd, saved)
		rd.changed = saved.changed
	}
	if w.durable() { // another program's lease moves these counters without changing the file's version
		tx.tick = rd.header.Tick
		tx.nextID = rd.header.LastID + 1
	}
	return tx
}

// unpublished is the value of state.replays in a state that one View has made for itself.
const unpublished = -1

// catchUp takes in what other writers have committed, up to the version that rd shows, and returns a transaction on the
// result. The caller holds committing.
//
// With publish, the result becomes the current state. Under write-behind only the holder of the Update lock may
// publish, since a running Update is about to replace the current state with its own. A View that cannot get that lock
// replays the edits for itself alone. The edits are replayed again later, by someone who can publish them.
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
		log := slog.New(slog.DiscardHandler) // dropped edits are reported by the replay that is published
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
		next.tick = tx.base.tick   // so a mark taken in this View is older than the published replay
		next.replays = unpublished // so flush refuses this state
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
