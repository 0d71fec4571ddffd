package sqlite

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// Patience is how long anything waits for a lock before it reports [fault.ErrBusy].
const Patience = 5 * time.Second

// Retry calls try again while it finds the file locked, until ctx ends or [Patience] runs out.
func Retry(ctx context.Context, try func() error) error {
	err := try()
	if !errors.Is(err, fault.ErrBusy) {
		return err
	}
	for deadline := time.Now().Add(Patience); errors.Is(err, fault.ErrBusy); err = try() {
		if time.Now().After(deadline) {
			return fault.New(fault.ErrBusy, "another process has kept the world locked for %v", Patience)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(2 * time.Millisecond)): // uneven, so as not to keep step with a ticking writer
		}
	}
	return err
}

// Begin starts a write transaction, waiting for the lock as [Retry] does.
func (c *Conn) Begin(ctx context.Context) error {
	return Retry(ctx, func() error { return c.Exec("BEGIN IMMEDIATE") })
}

// Watch interrupts the connection's statements from when ctx ends until stop is called.
// It does nothing for a guest, which watches the context that it was given.
func (c *Conn) Watch(ctx context.Context) (stop func()) {
	if ctx.Done() == nil || c.guest != nil {
		return func() {}
	}
	stopped := make(chan struct{})
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(done)
		tls := libc.NewTLS()
		defer tls.Close()
		for { // SQLite forgets an interrupt that arrives between statements
			lib.Xsqlite3_interrupt(tls, c.handle)
			select {
			case <-stopped:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if !cancel() {
			close(stopped)
			<-done
		}
	}
}
