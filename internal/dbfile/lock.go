package dbfile

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A lock is a fair mutex whose wait can end.
type lock struct {
	token chan struct{}
	taken atomic.Int64
}

func (l *lock) try() bool {
	select {
	case l.token <- struct{}{}:
		l.taken.Add(1)
		return true
	default:
		return false
	}
}

// take waits for as long as ctx lasts and, unless patient, for as long as the lock keeps changing hands.
// So a goroutine that waits for itself gets an error.
func (l *lock) take(ctx context.Context, patient bool) error {
	if err := ctx.Err(); err != nil || l.try() {
		return err
	}
	if !patient {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		go l.cancelIfStuck(ctx, cancel)
	}
	// A channel serves its senders in order. To leave this select, even for a moment, is to go to the back.
	select {
	case l.token <- struct{}{}:
		l.taken.Add(1)
		return nil
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), errStuck) {
			return errStuck
		}
		return ctx.Err()
	}
}

var errStuck = fault.New(fault.ErrBusy, "another Update has had the world for %v; "+
	"if this call is inside it, use that transaction, or Try", sqlite.Patience)

// cancelIfStuck ends a wait once the lock has stayed with one holder for [sqlite.Patience].
func (l *lock) cancelIfStuck(ctx context.Context, cancel context.CancelCauseFunc) {
	for {
		seen := l.taken.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(sqlite.Patience):
		}
		if l.taken.Load() == seen {
			cancel(errStuck)
			return
		}
	}
}

func (l *lock) give() { <-l.token }

// A pacer leaves the file's write lock free now and then. The sqlite3 shell only polls for it, ten times a second,
// and would otherwise never get in beside a writer that commits back to back.
type pacer struct {
	windowStart, lockedAt time.Time
	held                  time.Duration
}

const (
	paceWindow = 2 * time.Second
	pacePause  = 120 * time.Millisecond
)

func (p *pacer) wait(ctx context.Context) {
	window := time.Since(p.windowStart)
	if window < paceWindow {
		return
	}
	if window-p.held < window/5 {
		select {
		case <-ctx.Done():
		case <-time.After(pacePause):
		}
	}
	p.windowStart = time.Now()
	p.held = 0
}

// lockFile begins a write transaction on the world's connection, and returns where the file stands.
// An Update waits for a flush however long that takes; a flush may be called from inside the Update that it waits for.
func (w *World) lockFile(ctx context.Context, isWriter bool) (head, error) {
	if err := w.file.take(ctx, isWriter); err != nil {
		return head{}, err
	}
	if w.isClosed() {
		w.file.give()
		return head{}, fault.ErrClosed
	}
	if !w.inMemory() {
		w.pacer.wait(ctx)
	}
	err := sqlite.Retry(ctx, func() error {
		err := w.conn.Exec("BEGIN IMMEDIATE")
		if err != nil && w.writesBehind() {
			w.moveBaseRead(ctx) // whoever has the lock may be a checkpoint that waits for the old readTx
		}
		return err
	})
	w.pacer.lockedAt = time.Now()
	var h head
	if err == nil {
		h, err = readHead(w.conn)
	}
	if err != nil {
		w.unlockFile()
	}
	return h, err
}

// unlockFile rolls back whatever has not been committed.
func (w *World) unlockFile() {
	if err := w.conn.Rollback(); err != nil {
		w.options.Logger.Error("sqlecs: cannot roll back", "error", err)
	}
	w.pacer.held += time.Since(w.pacer.lockedAt)
	w.file.give()
}
