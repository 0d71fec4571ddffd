package world

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
)

// Write-behind.
//
// A commit to the file costs far more than a tick in memory. With Options.WriteBehind an Update only publishes its
// state as World.current, and returns. A goroutine, the flusher, waits for that interval, commits the difference
// between World.saved and World.current, and repeats. A row that was written a thousand times in between is saved once.
//
// States are immutable, so the flusher reads one while later Updates go on. It needs the file's write lock, and not the
// Update lock. Each flush is one SQLite transaction from one published state to another. So after a crash the file
// holds the world exactly as some Update left it, and only the Updates after that one are lost.
//
// Three things keep this safe beside other writers. New ids and ticks come from a lease, so no one else uses them
// (lease.go). A flush first checks, under the write lock, that the file is still at World.fileVersion; if it is not,
// the outside edits are replayed first (outside_diff.go). And an Update that needs the file itself is saved as it ends
// (filetx.go).
//
// A flush that fails loses nothing. The state stays in memory, the next Update reports the error, and the flusher tries
// again.

// writeBehind is what a world that writes behind keeps between its flushes. The world's mu guards it.
type writeBehind struct {
	lease   dbfile.Lease // the ids and ticks that Updates may hand out
	lag     lag          // the Updates that the file lacks
	onSaved savedQueue   // what is to be called once it has them
	failure error        // of the last flush, until it has been reported
}

// runFlusher saves the world behind its Updates, until ctx ends.
func (w *World) runFlusher(ctx context.Context) {
	rest := time.NewTimer(w.options.WriteBehind)
	beats := time.NewTicker(dbfile.Heartbeat)
	for {
		select {
		case <-ctx.Done():
			return
		case <-rest.C:
			w.flushBehind(ctx)
			rest.Reset(w.options.WriteBehind)
		case <-beats.C:
			if err := w.heartbeat(ctx); err != nil && ctx.Err() == nil {
				w.options.Logger.Warn("sqlecs: the world's lease could not be renewed", "reason", err)
			}
		}
	}
}

func doNothing(*Tx) error { return nil }

// flushBehind is one round of the flusher. It keeps a failure for the next Update to report.
func (w *World) flushBehind(ctx context.Context) {
	var err error
	if !w.unsaved() && w.updateLock.TryLock() {
		// An idle program runs an empty Update, which takes in outside edits and moves the base read.
		err = w.update(ctx, doNothing)
		w.updateLock.Unlock()
	}
	if err == nil {
		err = w.save(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return
	}
	if errors.Is(err, fault.ErrBusy) { // the save is only delayed, so no Update is to fail for it
		w.options.Logger.Warn("sqlecs: the world cannot be saved yet", "reason", err)
		return
	}
	w.options.Logger.Error("sqlecs: the world could not be saved", "error", err)
	w.mu.Lock()
	w.behind.failure = fmt.Errorf("save the world: %w", err)
	w.mu.Unlock()
}

func (w *World) takeFailure() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err = w.behind.failure
	w.behind.failure = nil
	return err
}

func (w *World) unsaved() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writesBehind() && w.current.changed != w.saved.changed
}

// Sync waits until the file has every Update that has returned.
func (w *World) Sync(ctx context.Context) error {
	if err := w.checkUsable(ctx, doNothing); err != nil {
		return err
	}
	_ = w.takeFailure() // this is the retry, and its outcome is the one that counts
	return w.save(ctx)
}

// errFileMoved says that a state cannot be used as it is: the file has changes that it lacks.
var errFileMoved = errors.New("the file has moved on")

// save flushes the current state, while Updates go on. If the file has outside edits, it replays them with an empty
// Update and tries again. The third time, that Update saves the world itself, under the write lock, so that a busy
// outside writer cannot hold it off for ever.
func (w *World) save(ctx context.Context) error {
	const tries = 3
	for try := 1; w.unsaved(); try++ {
		if err := w.flush(ctx, nil); !errors.Is(err, errFileMoved) {
			return err
		}
		err := w.withUpdateLock(ctx, func() error {
			return w.update(ctx, func(tx *Tx) error {
				if try == tries {
					tx.openFileTx()
				}
				return nil
			})
		})
		if err != nil || try == tries {
			return err
		}
	}
	if w.isClosed() { // then nothing is unsaved, even if Close had to give up
		return fault.ErrClosed
	}
	return nil
}

// flush commits a published state to the file, or the current one if target is nil. It returns errFileMoved if the file
// has outside edits that the state lacks, or is already ahead of the state.
func (w *World) flush(ctx context.Context, target *state) error {
	h, err := w.file.Lock(ctx, false)
	if err != nil {
		return err
	}
	defer w.file.Unlock()
	w.mu.Lock()
	if target == nil {
		target = w.current
	}
	ft := &fileTx{header: h, saved: w.saved}
	stale := h.Version != w.fileVersion || target.replays != w.current.replays || target.gen < w.saved.gen
	w.retain(target)
	defer w.release(target)
	if target.changed != ft.saved.changed {
		w.neverReuse(target)
	}
	w.mu.Unlock()
	switch {
	case target.changed == ft.saved.changed:
		return nil
	case stale:
		return errFileMoved
	}
	began := time.Now()
	tx := w.newTx(ctx, target, w.readThroughWriter(dbfile.Header{}))
	if err := tx.write(w.file.Conn(), ft.saved, target); err != nil {
		return err
	}
	err = w.commitFile(ctx, ft, target, false, func(saved func()) {
		w.mu.Lock()
		defer w.mu.Unlock()
		saved()
	})
	if err == nil {
		tx.rememberRecords()
		w.file.Checkpoint(ctx)
		w.lastFlush.Store(int64(time.Since(began)))
	}
	return err
}

// lag lists the Updates that the file lacks, in groups so that it stays small however long that lasts.
type lag []unsavedUpdates

type unsavedUpdates struct {
	changed column.Gen // of the last in the group
	since   time.Time  // of the first
	count   int
}

func (l *lag) add(changed column.Gen) {
	const mostGroups = 4096
	if last := len(*l) - 1; last >= mostGroups {
		(*l)[last].changed = changed
		(*l)[last].count++
		return
	}
	*l = append(*l, unsavedUpdates{changed, time.Now(), 1})
}

func (l *lag) saved(changed column.Gen) {
	for len(*l) > 0 && (*l)[0].changed <= changed {
		*l = (*l)[1:]
	}
}
