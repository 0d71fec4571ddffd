package world

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
)

// A Tx is a transaction. Its calls return no errors: the first failure is kept, and later writes do nothing.
// It belongs to one goroutine, and so has no locks.
type Tx struct {
	state                // live
	access column.Access // how it reads and writes the cache
	world  *World
	ctx    context.Context
	base   *state  // as the transaction began; retained
	readTx *readTx // where cold leaves come from; nil in memory
	saved  *state  // what the file of readTx had as the transaction began
	past   *past   // nil unless it is the View of a snapshot

	sharesNamesWith *Tx // nil except during [Comparison.ShareNames]

	// What it may still do.
	writable bool
	done     bool
	err      error // the first failure, which a Try clears as it ends
	fatal    error // a failure that Try cannot confine

	// The earlier states that it holds, which its writes must leave alone.
	shared     bool       // another state has the tables slice, so it must be copied before a change
	frozen     []*Frozen  // of open loops and exports
	sealed     column.Gen // up to this generation, nodes stay frozen until the transaction ends
	tries      []*try     // from the outermost in
	replayPeer *state     // during a replay, the other side, which a sweep of the cache must count too

	// Loops: see loop_edits.go and parallel.go.
	draftingLoop Loop           // the loop that has drafts out, if any
	drafted      typeMask       // the tables that it has drafted
	expired      []expiredValue // under Checked
	lent         *atomic.Bool   // not nil while Parallel runs; set if the transaction is used all the same
	worker       bool           // it is the view of one of Parallel's goroutines

	// What it keeps to make the next search quicker.
	grids          heldGrids
	neighbourhoods []*Neighbourhood
	liveQueries    []liveQuery

	// Writes.
	writes      int64             // rises with each
	scratch     []scratch         // by slot
	oneEntity   [1]Entity         // a list of one entity that needs no allocation
	violations  []uniqueViolation // to be checked again as a Try or the Update ends
	onCommit    []func()
	onSaved     []func()      // only under write-behind
	history     []historyEdit // to be carried out as the Update commits
	observation observation
	lastID      Entity // the last that may be given out without asking the file

	fileTx   *fileTx     // the open write transaction on the file, if any
	recorded recordedSet // the rows that it has recorded in history, and not yet committed
	sql      sqlUse
}

func (w *World) newTx(ctx context.Context, s *state, rd *readTx) *Tx {
	tx := &Tx{state: *s, world: w, ctx: ctx, base: s, readTx: rd, shared: true}
	tx.access = column.Access{Owner: (*owner)(tx), Cache: &w.cache}
	return tx
}

// OrEnded returns tx or, for nil, a transaction that has ended.
func (tx *Tx) OrEnded() *Tx {
	if tx == nil {
		return new(Tx)
	}
	return tx
}

// allowWrites makes the transaction a writer whose first writes get the tick now.
func (tx *Tx) allowWrites(now Tick) {
	tx.writable = true
	tx.access.Now = now
	tx.sealed = tx.access.Freeze()
}

// Context returns the context that the transaction was begun with.
func (tx *Tx) Context() context.Context { return tx.ctx }

// Checked reports whether the world was opened with extra checks.
func (tx *Tx) Checked() bool { return tx.world.options.Checked }

// Err returns the transaction's failure, or nil.
func (tx *Tx) Err() error {
	tx.noteUse()
	if tx.err == nil && tx.checkOpen() {
		if err := tx.ctx.Err(); err != nil {
			tx.abort(err)
		}
	}
	return tx.err
}

// Failed reports whether the transaction has failed. Unlike Err, it does not look at the context.
func (tx *Tx) Failed() bool { return tx.err != nil }

// Fail records a failure, unless there is one already.
func (tx *Tx) Fail(err error) {
	tx.noteUse()
	if tx.err == nil {
		tx.err = err
		tx.stopLoops(len(tx.tries))
	}
}

// stopLoops ends the loops that began within depth or more calls of Try.
func (tx *Tx) stopLoops(depth int) {
	for _, f := range tx.frozen {
		if f.depth >= depth && f.stop != nil {
			*f.stop = 0
		}
	}
}

// abort records a failure that ends the whole transaction.
func (tx *Tx) abort(err error) {
	if cause := tx.ctx.Err(); cause != nil && !errors.Is(err, cause) {
		err = cause // SQLite only says "interrupted"
	}
	tx.Fail(err)
	if tx.fatal == nil {
		tx.fatal = err
		tx.stopLoops(0)
	}
}

// checkOpen reports whether the transaction is still running. If not, it records ErrTxDone.
func (tx *Tx) checkOpen() bool {
	if tx.done || tx.world == nil {
		tx.Fail(fault.ErrTxDone)
		return false
	}
	return true
}

// Writable reports whether the transaction may write, which it may not after a failure. In a View, asking is itself a
// failure, ErrReadOnly. To ask without that, use [Tx.Mutable].
func (tx *Tx) Writable() bool { return tx.writable && tx.err == nil || tx.refuseWrite() }

func (tx *Tx) refuseWrite() bool {
	tx.noteUse()
	if tx.err == nil && tx.checkOpen() {
		tx.Fail(fault.New(fault.ErrReadOnly, "a View cannot write; use Update"))
	}
	return false
}

// OnCommit arranges for f to run once the Update has succeeded.
func (tx *Tx) OnCommit(f func()) {
	if tx.Writable() && f != nil {
		tx.onCommit = append(tx.onCommit, f)
	}
}

// read returns the live entry of a table, or nil if the transaction cannot use that table.
func (tx *Tx) read(t *Table) *entry {
	if int(t.slot) >= len(tx.tables) || tx.tables[t.slot].Table != t || tx.drafted&t.mask != 0 {
		return tx.readSlow(t)
	}
	return &tx.tables[t.slot]
}

func (tx *Tx) readSlow(t *Table) *entry {
	if !tx.checkOpen() {
		return nil
	}
	if tx.drafted&t.mask != 0 {
		tx.settle()
	}
	if int(t.slot) >= len(tx.tables) || tx.tables[t.slot].Table != t {
		tx.Fail(fault.New(fault.ErrDefinition, "%v was altered while it was in use", t.Def()))
		return nil
	}
	return &tx.tables[t.slot]
}

// edit is read for a writer. The entry is good until the state is next frozen.
func (tx *Tx) edit(t *Table) *entry {
	if slot := int(t.slot); tx.writable && tx.err == nil && !tx.shared && tx.drafted&t.mask == 0 &&
		slot < len(tx.tables) && tx.tables[slot].Table == t {
		return &tx.tables[slot]
	}
	if !tx.Writable() || tx.read(t) == nil || tx.err != nil {
		return nil
	}
	tx.unshare()
	return &tx.tables[t.slot]
}

// unshare gives the transaction its own copy of the list of tables, if another state shares it.
func (tx *Tx) unshare() {
	if tx.shared {
		tx.tables = slices.Clone(tx.tables)
		tx.shared = false
	}
}

// noteChange must follow every write of a row. It records that the present tick has been used, and that the state has
// something to save.
func (tx *Tx) noteChange() {
	tx.tick = tx.access.Now
	tx.changed = tx.access.Gen()
	tx.writes++
}

// finish makes every later call an error.
func (tx *Tx) finish() {
	tx.closeSQL()
	tx.done = true
	tx.writable = false
	tx.tables = nil
	tx.WatchDrafts(nil, nil)
	tx.stopLoops(0)
	tx.releaseSearches()
}

// CacheLimit returns the world's limit on its cache, or 0.
func (tx *Tx) CacheLimit() int64 { return tx.world.options.CacheLimit }

var errNoFunc = fault.New(fault.ErrValue, "the function is nil")

// outcome returns the error with which a transaction's function ends. It joins the error that the function returned
// with the failure that the transaction recorded, which came first and is usually the cause.
func (tx *Tx) outcome(returned error) error {
	switch kept := tx.Err(); {
	case kept == nil || errors.Is(returned, kept):
		return returned
	case returned == nil:
		return kept
	default:
		return errors.Join(kept, returned)
	}
}

// end lets go of all that a transaction holds, and drops what it has not committed.
func (tx *Tx) end() {
	w := tx.world
	if tx.writable {
		w.lastTick = max(w.lastTick, tx.access.Now-1)
	}
	tx.finish()
	tx.access.ForgetRetired()
	if tx.fileTx != nil {
		w.file.Unlock()
	}
	w.endRead(tx.readTx)
	if tx.base != nil {
		w.release(tx.base)
	}
	tx.state = state{}
	tx.base = nil
	tx.readTx = nil
	tx.saved = nil
	tx.past = nil
	tx.observation = observation{}
	tx.fileTx = nil
	tx.access = column.Access{Owner: (*owner)(tx), Cache: &w.cache}
}
