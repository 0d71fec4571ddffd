package sqlite

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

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
