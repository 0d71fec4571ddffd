package world

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
)

// Snapshots in memory.
//
// A state never changes, so a snapshot is little more than a pointer to one. The hard part is its cold nodes. They load
// from the file, the file moves on, and a read transaction for each snapshot would make the WAL grow without end.
//
// So the world keeps one rule: each cold node of a snapshot has the same rows in the file as it is now. Whoever is about
// to break that rule first loads the node, and marks it never to be loaded again.
//
//   - A write does so by itself, since it loads a leaf before it replaces it. So does the replay of an outside edit.
//   - A world that saves each Update takes in an outside edit without loading anything, and by then the file has lost
//     the old rows. So while it has snapshots it holds a base read (readtx.go), and preserves the ranges through that.
//   - A table that is dropped, changed or laid out anew no longer shares nodes with the snapshots. It is preserved whole.
//   - A restore changes everything at once. The snapshots are lost, and say so.
//
// The View of a snapshot is then an ordinary View with another state put in: see snapshot_view.go.

// A Snapshot is the world as it was at one moment. It is safe for concurrent use.
type Snapshot struct {
	world *World
	info  history.Info // only a stored snapshot has an id, a name and a time

	// The world's mu guards these.
	state *state // retained; for a stored snapshot, what its Views have loaded, or nil
	err   error  // why it can no longer be used
}

// stored reports whether the snapshot was loaded by its name.
func (s *Snapshot) stored() bool { return s.info.ID != 0 }

// openSnapshots is what a world knows of its snapshots. The world's mu guards it.
type openSnapshots struct {
	all      map[*Snapshot]struct{}
	inMemory int         // how many of them are not stored ones
	lost     bool        // the past was lost after the current state was published
	timer    *time.Timer // runs followFile; nil while nothing needs it
}

// holdsPast reports whether a snapshot or an observer may need what the file loses. The world's mu is held.
func (w *World) holdsPast() bool { return w.snapshots.inMemory > 0 || w.observed != nil }

// followEvery is how often a world with snapshots moves its base read, even if it is idle.
const followEvery = 500 * time.Millisecond

var (
	errSnapshotClosed   = fault.New(fault.ErrClosed, "the snapshot has been closed")
	errNoSnapshot       = fault.New(fault.ErrValue, "the snapshot is nil, or was not made by a world")
	errForeignSnapshot  = fault.New(fault.ErrValue, "the snapshot belongs to another world")
	errSnapshotRestored = fault.New(fault.ErrSchemaChanged,
		"the world's file has been restored or repaired since the snapshot was taken")
)

// Snapshot returns the world as the last Update left it. It does not wait for an Update of the program.
//
// Under write-behind, a View cannot publish outside edits while the Update lock is held. The flusher takes that lock
// briefly and at any time, so Snapshot waits it out. Otherwise it could miss an edit that was made before it was called.
func (w *World) Snapshot(ctx context.Context) (*Snapshot, error) {
	for {
		s := &Snapshot{world: w}
		err := w.View(ctx, func(tx *Tx) error { // which takes in outside edits
			s.info = history.Info{NextID: int64(tx.NextID()), Step: tx.Version()}
			if tx.replays == unpublished && !w.programUpdating.Load() {
				return errFileMoved
			}
			return nil
		})
		if err == nil {
			err = w.holdCurrent(ctx, s)
		}
		switch {
		case err == nil:
			return s, nil
		case !errors.Is(err, errFileMoved):
			return nil, err
		}
		time.Sleep(100 * time.Microsecond)
	}
}

// holdCurrent gives a new snapshot the current state. It returns errFileMoved if the file has an outside edit that the
// world has yet to take in. It holds committing, so that no outside edit is taken in before the snapshot is registered,
// and so can be preserved.
func (w *World) holdCurrent(ctx context.Context, s *Snapshot) error {
	w.committing.Lock()
	defer w.committing.Unlock()
	var rd *readTx
	if w.durable() {
		var err error
		rd, err = w.beginRead(ctx)
		if err != nil {
			return err
		}
		defer w.endRead(rd)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
		return fault.ErrClosed
	case rd != nil && rd.header.Version != w.fileVersion:
		return errFileMoved
	}
	s.state = w.retain(w.current.withoutStored())
	if rd != nil { // another program's lease moves these counters without changing the file's version
		s.state.tick = rd.header.Tick
		s.state.nextID = rd.header.LastID + 1
	}
	s.info.NextID = max(s.info.NextID, int64(s.state.nextID))
	w.addSnapshot(s)
	if rd != nil && w.baseRead == nil {
		w.registerRead(rd, w.saved)
		w.swapBaseRead(rd)
		rd.users++
	}
	return nil
}

// addSnapshot makes a snapshot known to the world, whose mu is held.
func (w *World) addSnapshot(s *Snapshot) {
	open := &w.snapshots
	if open.all == nil {
		open.all = map[*Snapshot]struct{}{}
	}
	open.all[s] = struct{}{}
	if s.stored() {
		return
	}
	open.inMemory++
	if open.timer == nil && !w.inMemory() {
		open.timer = time.AfterFunc(followEvery, w.followFile)
	}
}

// followFile takes in outside edits and moves the base read past them, so that the WAL can be folded in.
// It runs again for as long as the world holds the past.
func (w *World) followFile() {
	w.followFileOnce()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.holdsPast() {
		w.snapshots.timer = nil
		return
	}
	w.snapshots.timer.Reset(followEvery)
}

func (w *World) followFileOnce() {
	if !w.closing.TryLock() { // so that Close leaves no connection open behind it
		return
	}
	defer w.closing.Unlock()
	if w.isClosed() { // the timer can fire after Close
		return
	}
	ctx := context.Background()
	_ = w.View(ctx, doNothing) // the program's next transaction meets the same failure
	_ = w.moveBaseRead(ctx)    // after a failure the old base read stays, and is still right
	if !w.options.ReadOnly {
		w.file.CheckpointForOthers(ctx)
	}
}

// Close lets go of the snapshot's memory. A View of it that is running may finish.
func (s *Snapshot) Close() error {
	if s == nil || s.world == nil {
		return nil
	}
	w := s.world
	w.mu.Lock()
	s.end(errSnapshotClosed)
	baseRead := w.takeUnusedBaseRead()
	w.mu.Unlock()
	w.endRead(baseRead)
	return nil
}

// end makes every later use of the snapshot an error. The world's mu is held.
func (s *Snapshot) end(reason error) {
	w := s.world
	if s.err != nil {
		return
	}
	s.err = reason
	delete(w.snapshots.all, s)
	if !s.stored() {
		w.snapshots.inMemory--
		w.releaseLocked(s.state)
	}
	s.state = nil
}

// takeUnusedBaseRead returns the base read, for the caller to end, if nothing needs it. The world's mu is held.
func (w *World) takeUnusedBaseRead() *readTx {
	if w.writesBehind() || w.holdsPast() {
		return nil
	}
	return w.swapBaseRead(nil)
}

// closeSnapshots closes them all, as the world closes. Its mu is held.
func (w *World) closeSnapshots() {
	for s := range w.snapshots.all {
		s.end(fault.ErrClosed)
	}
}

// loseSnapshots ends the snapshots in memory, which can no longer be read exactly. The observers start afresh.
func (w *World) loseSnapshots(reason error) {
	w.mu.Lock()
	w.snapshots.lost = true
	for s := range w.snapshots.all {
		if !s.stored() {
			s.end(reason)
		}
	}
	baseRead := w.takeUnusedBaseRead()
	w.mu.Unlock()
	w.endRead(baseRead)
}

// loseSnapshotsOfFormat1 ends the snapshots in memory of a file of format 1, whose types another program has changed.
// That format gives the id of a dropped field to the next new one, so a snapshot could not tell the two apart.
func (w *World) loseSnapshotsOfFormat1() {
	w.mu.Lock()
	ofFormat1 := w.baseRead != nil && w.baseRead.header.Format == 1
	w.mu.Unlock()
	if ofFormat1 {
		w.loseSnapshots(fault.New(fault.ErrSchemaChanged,
			"an older program has changed the world's types since the snapshot was taken"))
	}
}

// appendSnapshotStates appends the states that snapshots hold. The world's mu is held.
func (w *World) appendSnapshotStates(states []*state) []*state {
	for s := range w.snapshots.all {
		if s.state != nil {
			states = append(states, s.state)
		}
	}
	if w.observed != nil {
		states = append(states, w.observed)
	}
	for _, stored := range w.current.stored {
		states = append(states, stored.state)
	}
	return states
}

// preserve loads some ranges of the current state through the base read, before the world moves on to a file that has
// other rows there. The snapshots share those nodes, and so keep the old rows. The caller holds committing.
func (w *World) preserve(ctx context.Context, touches []touch) {
	w.mu.Lock()
	if len(touches) == 0 || !w.holdsPast() || w.baseRead == nil {
		w.mu.Unlock()
		return
	}
	tx := w.newTx(context.WithoutCancel(ctx), w.retain(w.current), w.baseRead)
	tx.readTx.users++
	w.mu.Unlock()
	defer tx.end()

	for _, t := range touches {
		for _, en := range tx.touchedEntries(t) {
			en.side(t.side).Preserve(&tx.access, t.Range)
		}
	}
	if tx.err != nil {
		w.loseSnapshots(errNotPreserved(tx.err))
	}
}

func errNotPreserved(cause error) error {
	return fmt.Errorf("the snapshot could not keep rows that the file was about to lose: %w", cause)
}

// preserveTables preserves the tables of the current state that the next one lacks or has in another form.
// The caller holds committing.
func (w *World) preserveTables(ctx context.Context, next *state) {
	w.mu.Lock()
	current := w.current
	needed := w.holdsPast()
	w.mu.Unlock()
	if !needed {
		return
	}
	var touches []touch
	for slot, en := range current.tables {
		if en.Table != nil && (slot >= len(next.tables) || next.tables[slot].Table != en.Table) {
			touches = append(touches, touch{en.ID, bySources, column.AllIDs}, touch{en.ID, byTargets, column.AllIDs})
		}
	}
	w.preserve(ctx, touches)
}
