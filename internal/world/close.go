package world

import (
	"context"
	"errors"

	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
)

// Close saves what is unsaved and closes the world. If it cannot save, the world stays open for another try.
// A View that is still running may finish.
func (w *World) Close() error {
	if w == nil {
		return nil
	}
	defer w.awaitOnSaved() // with no lock held, as the callbacks may use the world
	w.closing.Lock()
	defer w.closing.Unlock()
	if w.isClosed() {
		return nil
	}
	w.stopTasks()
	ctx := context.Background()
	err := w.withUpdateLock(ctx, func() error {
		var err, displaced error
		if w.unsaved() {
			displaced = w.file.Displaced() // the last save still goes to the file, which may turn up elsewhere
		}
		if w.writesBehind() {
			err = w.update(ctx, (*Tx).endLease)
		}
		hopeless := errors.Is(err, fault.ErrSchemaChanged) || errors.Is(err, dbfile.ErrDisplaced)
		switch {
		case !w.unsaved():
			err = displaced // a lease that could not be given back only leaves a gap in the ids
		case err != nil && !hopeless:
			return err
		}
		return errors.Join(err, w.shutDown())
	})
	if !w.isClosed() {
		w.startTasks()
	}
	return err
}

// shutDown lets go of the states and closes the file, without saving.
func (w *World) shutDown() error {
	return w.file.Close(func() {
		w.mu.Lock()
		w.closed = true
		baseRead := w.swapBaseRead(nil)
		w.closeSnapshots()
		w.observed = nil
		mirror := w.mirror
		w.mirror = nil
		w.current = &state{}
		w.saved = &state{gen: -1}
		w.closeCacheIfUnused()
		w.mu.Unlock()

		w.endRead(baseRead)
		w.currentLease().Abandon()
		w.discardMirror(mirror)
	})
}

// closeCacheIfUnused removes the spill file once the world is closed and its last View has ended. The world's mu is
// held.
func (w *World) closeCacheIfUnused() {
	if w.closed && len(w.retained.byGen) == 0 {
		w.cache.Close()
	}
}
