package world

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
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
	shared bool       // another state has the tables slice, so it must be copied before a change
	frozen []*Frozen  // of open loops and exports
	sealed column.Gen // frozen for as long as the transaction lasts
	tries  []*try     // from the outermost in
	beside *state     // one more that a sweep of the cache should look at

	// Loops: see loop_edits.go and parallel.go.
	holder  Loop           // the loop that has drafts out, if any
	held    typeMask       // the tables that the holder has drafted
	expired []expiredValue // under Checked
	lent    *atomic.Bool   // not nil while Parallel runs; set if the transaction is used all the same
	worker  bool           // it is the view of one of Parallel's goroutines

	// What it keeps to make the next search quicker.
	grids          heldGrids
	neighbourhoods []*Neighbourhood
	liveQueries    []liveQuery

	// Writes.
	writes      int64             // rises with each
	scratch     []scratch         // by slot
	single      [1]Entity         // a list of one entity that needs no allocation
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

func (w *World) newTx(ctx context.Context, s *state, p *readTx) *Tx {
	tx := &Tx{state: *s, world: w, ctx: ctx, base: s, readTx: p, shared: true}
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
	if tx.err == nil && tx.open() {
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
	for _, s := range tx.frozen {
		if s.depth >= depth && s.stop != nil {
			*s.stop = 0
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

func (tx *Tx) open() bool {
	if tx.done || tx.world == nil {
		tx.Fail(fault.ErrTxDone)
		return false
	}
	return true
}

// Writable reports whether writes take effect. If this is a View, it fails.
func (tx *Tx) Writable() bool { return tx.writable && tx.err == nil || tx.refuseWrite() }

func (tx *Tx) refuseWrite() bool {
	tx.noteUse()
	if tx.err == nil && tx.open() {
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
	if int(t.slot) >= len(tx.tables) || tx.tables[t.slot].Table != t || tx.held&t.mask != 0 {
		return tx.readSlow(t)
	}
	return &tx.tables[t.slot]
}

func (tx *Tx) readSlow(t *Table) *entry {
	if !tx.open() {
		return nil
	}
	if tx.held&t.mask != 0 {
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
	if slot := int(t.slot); tx.writable && tx.err == nil && !tx.shared && tx.held&t.mask == 0 &&
		slot < len(tx.tables) && tx.tables[slot].Table == t {
		return &tx.tables[slot]
	}
	if !tx.Writable() || tx.read(t) == nil || tx.err != nil {
		return nil
	}
	tx.unshare()
	return &tx.tables[t.slot]
}

func (tx *Tx) unshare() {
	if tx.shared {
		tx.tables = slices.Clone(tx.tables)
		tx.shared = false
	}
}

// stamped notes that the current tick has been used.
func (tx *Tx) stamped() {
	tx.tick = tx.access.Now
	tx.changed = tx.access.Gen()
	tx.writes++
}

// freezeState returns the live state as one that later writes leave alone.
func (tx *Tx) freezeState() state {
	if tx.writable {
		tx.settle()
		tx.gen = tx.access.Freeze()
	}
	if !tx.shared { // even a View changes its list of tables, when it gives one a Go type
		tx.shared = true
	}
	return tx.state
}

// thaw frees what only the frozen states that have just ended were holding.
func (tx *Tx) thaw() {
	frozen := tx.sealed
	for _, s := range tx.frozen {
		frozen = max(frozen, s.gen)
	}
	for _, t := range tx.tries {
		frozen = max(frozen, t.before.gen)
	}
	tx.access.Thaw(frozen)
}

// seal is freezeState for a state that outlives every loop and Try. Later writes get a later tick.
func (tx *Tx) seal() *state {
	s := tx.sealWithinTick()
	tx.endTick()
	return s
}

// sealWithinTick is seal for a state whose ticks no one will compare with later ones.
func (tx *Tx) sealWithinTick() *state {
	s := tx.freezeState()
	tx.sealed = s.gen
	return &s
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

// owner is a Tx as the cache sees it.
type owner Tx

func (o *owner) Fail(err error) { (*Tx)(o).Fail(err) }

func (o *owner) Abort(err error) { (*Tx)(o).abort(err) }

func (o *owner) Read(read func(*sqlite.Conn) error) error {
	if o.done {
		return fault.ErrTxDone
	}
	if err := o.ctx.Err(); err != nil {
		return err
	}
	o.world.reads.Add(1)
	o.readTx.mu.Lock()
	defer o.readTx.mu.Unlock()
	return read(o.readTx.conn)
}

func (o *owner) Trees() iter.Seq[column.Tree] {
	o.world.mu.Lock()
	states := []*state{&o.state, o.base, o.world.current, o.world.saved}
	states = o.world.appendSnapshotStates(states)
	o.world.mu.Unlock()
	states = append(states, o.observation.seen...)
	for _, s := range o.frozen {
		states = append(states, &s.state)
	}
	for _, t := range o.tries {
		states = append(states, &t.before)
	}
	if o.fileTx != nil {
		states = append(states, o.fileTx.written)
	}
	if o.beside != nil {
		states = append(states, o.beside)
	}
	return func(yield func(column.Tree) bool) {
		for _, s := range states {
			for _, en := range s.tables {
				if en.Table != nil && (!yield(en.rows) || en.edges && !yield(en.back)) {
					return
				}
			}
		}
	}
}
