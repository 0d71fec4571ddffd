package store

import (
	"github.com/sqlecs/sqlecs/internal/world"
)

// A Tx is a transaction: an Update's or a View's. It belongs to one goroutine, and ends when its function returns.
type Tx world.Tx

func (tx *Tx) inner() *world.Tx { return (*world.Tx)(tx).OrEnded() }

// Err returns the transaction's first failure, or nil.
func (tx *Tx) Err() error { return tx.inner().Err() }

// Try runs f as a nested transaction. If f returns an error or a call in it fails, Try undoes f's writes and returns
// that error, and the outer transaction goes on. A failure of the file, or the end of the context, fails the outer
// transaction too.
func (tx *Tx) Try(f func() error) error { return tx.inner().Try(f) }

// OnCommit arranges for f to be called once the Update has succeeded, just before Update returns. The next Update may
// already have begun, and f may begin one. If the Update or the enclosing Try fails, f is not called.
func (tx *Tx) OnCommit(f func()) { tx.inner().OnCommit(f) }

// OnSaved arranges for f to be called once the file has this Update and all earlier ones. If the Update or the
// enclosing Try fails, f is not called. Without [WriteBehind] it is the same as [Tx.OnCommit].
//
// Under WriteBehind the functions are called one at a time, in the order in which they were given, on another
// goroutine. They may use the world. [World.Close] waits for them, unless one of them is its caller.
func (tx *Tx) OnSaved(f func()) { tx.inner().OnSaved(f) }

// A Tick is an integer that orders writes. Every row carries the ticks at which it was added and last changed.
type Tick = world.Tick

// Mark returns a tick that is older than every later write. Pass it to a query's Since to see what has changed since
// this call. Writing a value equal to the stored one does not count as a change.
func (tx *Tx) Mark() Tick { return tx.inner().Mark() }

// Cursor stores a new mark under name, and returns the one that was stored before, or 0 the first time. The mark
// commits or rolls back with the Update, so code that processes the changes since the returned tick misses none, even
// across a restart.
func (tx *Tx) Cursor(name string) Tick { return tx.inner().Cursor(name) }

// SetCursor stores t, which is 0 or an earlier mark, under name. The removals after t are kept. So a server can set a
// cursor to the last mark that a client has acknowledged, and send the later removals again. A cursor may move back,
// but that does not bring back removals which have been discarded. A tick that is negative, or that the world has not
// reached, is [ErrValue].
func (tx *Tx) SetCursor(name string, t Tick) { tx.inner().SetCursor(name, t) }

// DropCursor forgets a cursor, and reports whether there was one. Removals are logged back to the oldest cursor,
// so drop one that is no longer read.
func (tx *Tx) DropCursor(name string) bool { return tx.inner().DropCursor(name) }
