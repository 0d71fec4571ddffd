package query

import (
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

const (
	maxArgs  = 4
	maxBatch = column.PageSize
)

// A stride is how much of a batch the body of a loop gets at once.
type stride bool

const (
	byRows   stride = false
	byChunks stride = true
)

// A cursor is a running loop. It fetches a batch of rows, a page's worth, and hands them out in runs.
//
// If the loop edits nothing, the whole batch is one run. So it is if the edits can be drafted: the live page is copied
// ahead, and compared and stored in one go when the run ends. If the body touches a drafted table, Settle cuts the
// run short. From there on, and in loops that cannot draft, each run is one row that is held by itself.
type cursor struct {
	// These three lie as a window does.
	values   [maxArgs]raw.Ptr
	pointers [maxArgs]*[maxBatch]raw.Ptr
	dense    int // below this, a row's values are in the arrays; else they are behind the pointers

	at, end int         // the place in order of the row that the body has, and the end of its run
	order   column.List // the rows of the batch that match
	first   world.Entity
	offsets *[maxBatch]world.Entity // from first, of each row's target 0

	matcher
	spec    *spec
	stride  stride
	lanes   []lane
	drafted []*world.Table // the tables that Mut writes
	records []lane         // for Row.Record, made when first needed
	holds   bool           // some lane is held
	closed  bool

	block   world.Block    // the batch, if it is paged
	rows    []world.Entity // the batch, if it is not: one entity for each target of each row
	n       int            // the rows in the batch
	matches int            // how many of them are in order
	done    int            // how many of those have been in a run
	phase   phase
	own     *[maxBatch]world.Entity // offsets, for a batch that is no full page
	ids     []world.Entity          // for Chunk.Entities
}

// A window is the start of a cursor, seen with the types of its arguments. With it a row's Get is mere indexing,
// and so is cheap enough to be inlined.
type window[A, B, C, D any] struct {
	a     *[maxBatch]A
	b     *[maxBatch]B
	c     *[maxBatch]C
	d     *[maxBatch]D
	pa    *[maxBatch]*A
	pb    *[maxBatch]*B
	pc    *[maxBatch]*C
	pd    *[maxBatch]*D
	dense int
}

// A phase says what the present run has out.
type phase uint8

const (
	reading  phase = iota // nothing that must be put back
	drafting              // the drafts of whole pages
	holding               // copies of the rows from at to done
)

var (
	noPointers = new([maxBatch]raw.Ptr)
	everyRow   = column.Full.List(new(column.List))
	fullPage   = func() (offsets [maxBatch]world.Entity) {
		for i := range offsets {
			offsets[i] = world.Entity(i)
		}
		return offsets
	}()
)

func (c *cursor) entity(i uint8) world.Entity { return c.first + c.offsets[i] }

// run returns the rows that the body has.
func (c *cursor) run() []uint8 { return c.order[c.at:c.done] }

// loop starts a loop. After a failure it has no rows.
func (q core) loop(tx *store.Tx, s stride) *cursor {
	c := &cursor{spec: q.spec, stride: s, offsets: &fullPage, closed: true}
	c.tx, c.pointers = inner(tx), [maxArgs]*[maxBatch]raw.Ptr{noPointers, noPointers, noPointers, noPointers}
	if q.Err() == nil {
		for _, t := range q.spec.placed {
			c.tx.Resolve(t.ref) // which lays the table out for the argument's Go type
		}
	}
	if !c.open(q, c.tx) {
		return c
	}
	c.closed = false
	c.plan.snapshot.StopOnFailure(&c.end)
	if s == byChunks {
		if c.plan.targets > 1 || slices.ContainsFunc(q.spec.placed, Term.Optional) {
			c.tx.Fail(errors.New("query: Chunks takes one target and no Opt; use All"))
		}
		c.paged = c.plan.targets == 1
	}
	c.makeLanes()
	return c
}

// next ends the present run and begins another, and reports whether there is one.
func (c *cursor) next() bool {
	if c.closed {
		return false
	}
	if c.endRun(c.matches); c.tx.Err() != nil || c.plan.snapshot.Void() || c.done == c.matches && !c.fetch() {
		c.close()
		return false
	}
	c.at = c.done
	switch {
	case !c.holds:
		c.done = c.matches
	case c.done == 0 && c.draft():
		c.phase, c.done = drafting, c.matches
		c.tx.Hold(c, c.drafted)
	default:
		if c.phase, c.done = holding, c.at+1; c.stride == byChunks {
			c.done = c.matches
		}
		c.hold()
	}
	if c.end = c.done; c.tx.Err() != nil { // a page did not load
		c.close()
	}
	return !c.closed
}

// endRun stores the run's edits. If it was drafted, the body has had its first visited rows.
func (c *cursor) endRun(visited int) {
	phase := c.phase
	if c.plan.snapshot.Void() {
		phase = reading // its edits went with the Try
	}
	switch c.phase = reading; phase {
	case drafting:
		c.tx.Hold(nil, nil)
		c.storeDrafts(visited, visited == c.matches)
	case holding:
		c.putBack()
	case reading:
	}
}

// Settle stores the drafted rows that the loop has passed, and holds the present one by itself.
func (c *cursor) Settle() {
	if c.stride == byRows {
		c.done, c.end = c.at+1, min(c.end, c.at+1)
	}
	c.phase = holding
	c.keepOriginals()
	c.storeDrafts(c.at, false)
}

// close ends the loop, at its end or at a break.
func (c *cursor) close() {
	if c.closed {
		return
	}
	if c.stride == byRows {
		c.endRun(c.at + 1)
	} else {
		c.endRun(c.matches)
	}
	for i := range c.lanes {
		if c.pointers[i] != noPointers {
			clear(c.pointers[i][:])
			pointerTables.Put(c.pointers[i])
		}
		c.pointers[i] = noPointers
	}
	c.closed, c.n, c.dense = true, 0, 0
	c.matcher.close()
}

// fetch gets the next batch, and points the lanes that only read at its values.
func (c *cursor) fetch() bool {
	if c.done = 0; c.paged {
		c.fetchBlock()
	} else {
		c.fetchRows()
	}
	if c.dense, c.matches = 0, copy(c.order[:], everyRow[:c.n]); c.n == 0 {
		return false
	}
	if c.paged && c.pointers[0] == noPointers {
		c.widen()
		c.dense = c.n
	}
	if c.offsets == nil && c.stride == byRows {
		c.listOffsets()
	}
	for i := range c.lanes {
		switch l := &c.lanes[i]; {
		case l.held():
		case c.dense > 0:
			c.values[i] = l.readBlock(c)
		default:
			l.readRows(c, c.pointers[i])
		}
	}
	return true
}

func (c *cursor) fetchBlock() {
	var ok bool
	if c.block, ok = c.nextBlock(); !ok {
		c.n = 0
		return
	}
	c.n, c.first, c.offsets, c.ids = c.block.Rows.Len(), column.EntityAt(c.block.Page, 0), nil, c.ids[:0]
}

// widen makes a batch of its whole page where every lane has the same rows there. A loop by rows can then step
// over those that do not match, which is quicker than gathering the others.
func (c *cursor) widen() {
	if c.stride == byChunks || len(c.lanes) == 0 || c.n == maxBatch {
		return
	}
	rows := c.lanes[0].column.Page(c.block.Page).Rows
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.plain() || l.table.Layout.Deep && l.mut || !l.column.Page(c.block.Page).Rows.Is(rows) {
			return
		}
	}
	if n := rows.Len(); n > c.n && (!c.holds || n < 4*c.n) { // a draft costs as much for a row that is stepped over
		rows.Ranks(c.block.Rows, &c.order)
		c.block.Rows, c.n = rows, n
	}
}

// listOffsets fills in the offsets of a block. A loop by chunks seldom needs them.
func (c *cursor) listOffsets() {
	if c.n == maxBatch {
		c.offsets = &fullPage
		return
	}
	if c.n == 1 { // as in a pinned query, which should not pay for a table
		c.first, c.offsets = column.EntityAt(c.block.Page, c.block.Rows.First()), &fullPage
		return
	}
	if c.own == nil {
		c.own = new([maxBatch]world.Entity)
	}
	c.offsets = c.own
	var list column.List
	for i, slot := range c.block.Rows.List(&list) {
		c.own[uint8(i)] = world.Entity(slot)
	}
}

// fetchRows takes few rows at first and more each time, so that an early break wastes little.
func (c *cursor) fetchRows() {
	want := min(maxBatch, 4*c.n+1)
	if c.own == nil {
		c.own = new([maxBatch]world.Entity)
	}
	for c.n, c.rows, c.offsets = 0, c.rows[:0], c.own; c.n < want; c.n++ {
		row := c.nextRow()
		if row == nil {
			return
		}
		c.own[c.n], c.rows = row[0], append(c.rows, row...)
	}
}

// target returns the entity of a target in row i of the batch.
func (c *cursor) target(i, target int) world.Entity {
	if !c.paged {
		return c.rows[i*c.spec.targets+target]
	}
	if c.offsets == nil {
		c.listOffsets()
	}
	return c.entity(uint8(i))
}
