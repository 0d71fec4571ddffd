package dbfile

import (
	"context"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A pacer leaves the file's write lock free now and then. The sqlite3 shell only polls for it, ten times a second,
// and would otherwise never get in beside a writer that commits back to back.
type pacer struct {
	windowStart time.Time
	lockedAt    time.Time     // when the lock was last taken
	held        time.Duration // for how much of this window it has been held
}

const (
	paceWindow = 2 * time.Second
	pacePause  = 120 * time.Millisecond
)

// wait pauses once in each window, if the lock was free for less than a fifth of it.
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

// Lock begins a write transaction on [File.Conn], and returns the header as that has it.
//
// A patient caller waits for the other writers of this process however long they take, as an Update does for a flush.
// A flush must not be patient, since it may have been called from inside the Update that it waits for.
func (f *File) Lock(ctx context.Context, patient bool) (Header, error) {
	if err := f.writeLock.Lock(ctx, patient); err != nil {
		return Header{}, err
	}
	if f.closed {
		f.writeLock.Unlock()
		return Header{}, fault.ErrClosed
	}
	if !f.InMemory() {
		f.pacer.wait(ctx)
	}
	err := sqlite.Retry(ctx, func() error {
		err := f.conn.Exec("BEGIN IMMEDIATE")
		if err != nil && f.moveBaseRead != nil {
			f.renewReads(ctx) // whoever has SQLite's lock may be a checkpoint that waits for the base read
		}
		return err
	})
	f.pacer.lockedAt = time.Now()
	var h Header
	if err == nil {
		h, err = ReadHeader(f.conn)
	}
	if err != nil {
		f.Unlock()
	}
	return h, err
}

// Unlock rolls back whatever has not been committed, and releases the lock.
func (f *File) Unlock() {
	if err := f.conn.Rollback(); err != nil {
		f.options.Logger.Error("sqlecs: cannot roll back", "error", err)
	}
	f.pacer.held += time.Since(f.pacer.lockedAt)
	f.writeLock.Unlock()
}

// Commit runs COMMIT, which nothing may interrupt: it could then succeed and still report a failure.
func Commit(ctx context.Context, c *sqlite.Conn) error {
	return sqlite.Retry(context.WithoutCancel(ctx), func() error { return c.Exec("COMMIT") })
}
