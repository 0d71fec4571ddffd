package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"
)

// Several goroutines can use one read transaction. Each either brackets its calls with Lock and Unlock, or has a guest
// from [Conn.Share], which does that by itself. A guest keeps apart what one user could spoil for another:
//
//   - It has the connection for one step of one statement at a time, so open rows hold no one up.
//   - It has its own list of open rows, so CloseRows closes no one else's.
//   - The userSQL flag and the progress handler are set and cleared within one step.
//   - It never calls sqlite3_interrupt, which would end every open statement. The progress handler watches its context.

// A guest is the part of a Conn that comes from [Conn.Share].
type guest struct {
	ctx   context.Context
	depth int // how many nested calls of run are using the connection
}

// Share returns a guest on the connection's read transaction, whose statements stop when ctx ends. It must be closed
// before the transaction ends. Its statements run through Conn.DB, Each, Exec, Int and Stream, and not through Prepare.
func (c *Conn) Share(ctx context.Context) *Conn {
	g := &Conn{connection: c.connection, openRows: map[*trackedRows]struct{}{}, guest: &guest{ctx: ctx}}
	g.DB = sqlx.NewDb(sql.OpenDB(sharedDriver{g}), "sqlite")
	return g
}

// Lock waits until no other goroutine is using the connection.
func (c *Conn) Lock() { c.inUse <- struct{}{} }

// Unlock lets the next goroutine use the connection.
func (c *Conn) Unlock() {
	if c.checkReadTx() != nil {
		c.lost.Store(true)
	}
	c.runCleanups()
	<-c.inUse
}

// Lost reports whether a shared read transaction has been ended by a failure. Any goroutine may call it.
func (c *Conn) Lost() bool { return c.lost.Load() }

// DependOn makes the connection fail once another's read transaction is lost. It is for a connection that takes no
// locks, and relies on that transaction to keep the file from changing.
func (c *Conn) DependOn(other *Conn) { c.dependsOn = other }

// ErrConnClosed refuses a statement on a connection that has been closed, which would use freed memory. It always
// means a mistake in the library.
var ErrConnClosed = errors.New("the connection to the file has been closed")

var errReadTxLost = errors.New("SQLite has ended the read transaction, after an I/O error or for lack of memory")

// checkReadTx returns an error if SQLite has ended the connection's read transaction after a failure. Without this
// check, the next statement would silently see a newer version of the file. It also refuses a closed connection, since
// every statement passes here.
func (c *Conn) checkReadTx() error {
	if c.closed {
		return ErrConnClosed
	}
	if c.reading && !c.InTransaction() || c.dependsOn != nil && c.dependsOn.Lost() {
		return errReadTxLost
	}
	return nil
}

// run makes a call that steps a statement. The call is ended early when ctx ends, or a guest's own context; either also
// ends a guest's wait for the connection.
func (c *Conn) run(ctx context.Context, call func() error) error {
	cancellable := ctx.Done() != nil
	if g := c.guest; g != nil {
		if g.depth == 0 {
			if err := c.lockOrCancel(ctx); err != nil {
				return err
			}
			defer c.Unlock()
		}
		g.depth++
		defer func() { g.depth-- }()
		cancellable = cancellable || g.ctx.Done() != nil
	}
	if err := c.checkReadTx(); err != nil {
		return err
	}
	if !cancellable {
		return call()
	}
	return c.Stoppable(func() error { return c.cancelled(ctx) }, call)
}

func (c *Conn) lockOrCancel(ctx context.Context) error {
	select {
	case c.inUse <- struct{}{}:
		return nil
	default:
	}
	select {
	case c.inUse <- struct{}{}:
		return nil
	case <-ctx.Done():
	case <-c.guest.ctx.Done():
	}
	return c.cancelled(ctx)
}

// cancelled returns the error of ctx, or else that of a guest's context.
func (c *Conn) cancelled(ctx context.Context) error {
	if err := ctx.Err(); err != nil || c.guest == nil {
		return err
	}
	return c.guest.ctx.Err()
}

// cleanUp makes a call that frees a statement, which must happen even if every context has ended. If another
// goroutine has the connection, a guest does not wait for it: the call is queued, and made at the next Unlock or
// Rollback.
func (c *Conn) cleanUp(call func()) {
	if c.guest == nil || c.guest.depth > 0 {
		call()
		return
	}
	select {
	case c.inUse <- struct{}{}:
		call()
		c.Unlock()
	default:
		c.cleanupsMu.Lock()
		defer c.cleanupsMu.Unlock()
		c.cleanups = append(c.cleanups, call)
	}
}

// runCleanups makes the calls that cleanUp has put off. The caller has the connection.
func (c *Conn) runCleanups() {
	c.cleanupsMu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.cleanupsMu.Unlock()
	for _, call := range cleanups {
		call()
	}
}
