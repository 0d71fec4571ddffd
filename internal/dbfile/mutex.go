package dbfile

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// A Mutex is a lock that serves its waiters in order, and whose wait can be cancelled.
type Mutex struct {
	token chan struct{} // full while the lock is held
	taken atomic.Int64  // how many times it has been taken
}

// NewMutex returns a Mutex that is not held.
func NewMutex() Mutex { return Mutex{token: make(chan struct{}, 1)} }

// TryLock takes the lock if it is free, and reports whether it was.
func (m *Mutex) TryLock() bool {
	select {
	case m.token <- struct{}{}:
		m.taken.Add(1)
		return true
	default:
		return false
	}
}

// Lock waits for the lock until ctx ends. Unless patient is set, it also gives up with ErrBusy once a single holder has
// kept the lock for [sqlite.Patience]. So a goroutine that waits for itself, as in a nested Update, gets an error and
// not a deadlock.
func (m *Mutex) Lock(ctx context.Context, patient bool) error {
	if err := ctx.Err(); err != nil || m.TryLock() {
		return err
	}
	if !patient {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		go m.cancelIfStuck(ctx, cancel)
	}
	// A channel serves its senders in order. To leave this select, even for a moment, is to go to the back.
	select {
	case m.token <- struct{}{}:
		m.taken.Add(1)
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
func (m *Mutex) cancelIfStuck(ctx context.Context, cancel context.CancelCauseFunc) {
	for {
		seen := m.taken.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(sqlite.Patience):
		}
		if m.taken.Load() == seen {
			cancel(errStuck)
			return
		}
	}
}

// Unlock releases the lock.
func (m *Mutex) Unlock() { <-m.token }
