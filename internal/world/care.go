package world

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/verify"
)

// Stats are a world's counters. The store package documents each.
type Stats struct {
	CacheBytes  int64
	Reads       int64
	RowsWritten int64
	Unsaved     int
	Lag         time.Duration
}

// Stats returns the world's counters.
func (w *World) Stats() (stats Stats) {
	if w == nil || w.isClosed() {
		return stats
	}
	w.mu.Lock()
	s := w.retain(w.current)
	for _, group := range w.lag {
		stats.Unsaved += group.count
	}
	if len(w.lag) > 0 {
		stats.Lag = time.Since(w.lag[0].since)
	}
	w.mu.Unlock()
	defer w.release(s)
	for _, en := range s.tables {
		stats.CacheBytes += en.rows.Weigh() + en.back.Weigh()
	}
	stats.Reads, stats.RowsWritten = w.reads.Load(), w.rowsWritten.Load()
	return stats
}

// onFile runs f on a connection that has every Update so far, outside any transaction.
func (w *World) onFile(ctx context.Context, f func(*sqlite.Conn) error) error {
	if err := w.Sync(ctx); err != nil {
		return err
	}
	if w.inMemory() {
		return w.inTurn(ctx, func() error {
			if err := w.update(ctx, func(tx *Tx) error { tx.openSession(); return nil }); err != nil {
				return err
			}
			return interruptible(ctx, w.conn, f)
		})
	}
	c, err := sqlite.Open(ctx, w.path, w.mode)
	if err != nil {
		return err
	}
	return errors.Join(interruptible(ctx, c, f), c.Close())
}

func interruptible(ctx context.Context, c *sqlite.Conn, f func(*sqlite.Conn) error) error {
	stop := c.Watch(ctx)
	err := sqlite.Retry(ctx, func() error { return f(c) })
	if stop(); err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return errors.Join(err, c.Rollback())
}

// Problems verifies the file and every rule, and lists what is wrong.
func (w *World) Problems(ctx context.Context) (problems []verify.Problem, err error) {
	err = w.onFile(ctx, func(c *sqlite.Conn) error {
		if err := c.Exec("BEGIN"); err != nil {
			return err
		}
		problems, err = verify.Check(ctx, c)
		return errors.Join(err, c.Rollback())
	})
	return problems, err
}

// Check is Problems as one error.
func (w *World) Check(ctx context.Context) error {
	problems, err := w.Problems(ctx)
	if err != nil || len(problems) == 0 {
		return err
	}
	var list strings.Builder
	for _, p := range problems {
		fmt.Fprintf(&list, "\n  %v", p)
	}
	return fault.New(fault.ErrCorrupt, "the world breaks its rules; sqlecs check --fix repairs what it can:%s", list.String())
}

// Fix repairs what it can, and lists what it removed or reset. The world must be durable.
func (w *World) Fix(ctx context.Context) (fixed []verify.Problem, err error) {
	if err := w.conn.Begin(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.conn.Rollback()) }()
	if fixed, err = verify.Fix(ctx, w.conn); err != nil {
		return nil, err
	}
	return fixed, commitConn(ctx, w.conn)
}
