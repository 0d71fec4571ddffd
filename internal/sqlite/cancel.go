package sqlite

import (
	"cmp"
	"context"
	"sync"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// progressInterval is how many instructions SQLite runs between two calls of a progress handler.
const progressInterval = 1000

// connections maps the handle of each open connection to its *connection, for the functions that SQLite calls back.
var connections sync.Map

// Stoppable calls read, and polls stop while that runs a statement. As soon as stop returns an error, the statement
// ends and Stoppable returns that error. A context's Err method is a typical stop.
//
// Unlike [Conn.Watch], it leaves the connection's other open statements, and its transaction, as they are.
func (c *Conn) Stoppable(stop, read func() error) error {
	if err := stop(); err != nil {
		return err
	}
	outer := c.stop
	c.stop = stop
	if outer == nil {
		lib.Xsqlite3_progress_handler(c.tls, c.handle, progressInterval, raw.Func(onProgress), c.handle)
	}
	defer func() {
		c.stop = outer
		if outer == nil {
			lib.Xsqlite3_progress_handler(c.tls, c.handle, 0, 0, 0)
		}
	}()
	if err := read(); err != nil {
		return cmp.Or(stop(), err) // SQLite only says "interrupted"
	}
	return nil
}

// onProgress returns 1 to end the running statement.
func onProgress(_ *libc.TLS, handle uintptr) int32 {
	found, _ := connections.Load(handle)
	if c, ok := found.(*connection); ok && c.stop() != nil {
		return 1
	}
	return 0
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
