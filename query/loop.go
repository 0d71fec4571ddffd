package query

import (
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

const (
	maxArgs  = 4 // of a query that is not a list
	maxBatch = column.MaxRows
)

// A stride is how much of a batch the body of a loop gets at once.
type stride bool

const (
	byRows   stride = false
	byChunks stride = true
)

// A cursor is a running loop. It fetches a batch of rows, and hands them to the body in runs.
//
// If the loop edits nothing, the whole batch is one run. So it is if the edits can be drafted: the live values are
// copied ahead, and are compared and stored in one go when the run ends. If the body touches a drafted table by other
// means, Settle cuts the run short. From there on, and in loops that cannot draft, each run is one row. Its values are
// held: copied from the live rows just before the body gets them, and put back just after.
type cursor struct {
	// A window is laid over these three fields by an unsafe cast, so their order and sizes must match it.
	values   [maxArgs]raw.Ptr
	pointers [maxArgs]*[maxBatch]raw.Ptr
	dense    int // below this, a row's values are in the arrays; else they are behind the pointers

	at, end int         // the place in order of the row that the body has, and the end of its run
	order   column.List // the rows of the batch that match
	first   world.Entity
	offsets raw.Ptr // an array with the distance from first to each row's target 0; nil until it is needed

	tx       *world.Tx
	frozen   *world.Frozen // the world as the loop began
	matcher  engine.Matcher
	inBlocks bool // there is one target, whose ids rise or are wanted in chunks

	spec    *spec
	stride  stride
	lanes   []lane
	drafted []*world.Table // the tables that Mut writes
	records []lane         // for Row.Record, made when first needed
	holds   bool           // some lane is held
	quick   []*lane        // the held lanes, if stepQuickly can serve them
	closed  bool

	block   column.Block   // the batch, if the loop is inBlocks
	rows    []world.Entity // the batch, if it is not: one entity for each target of each row
	n       int            // the rows in the batch
	matches int            // how many of them are in order
	inOrder bool           // order is known to list every row
	done    int            // how many of the matches have been in a run
	phase   phase
	ownIDs  []world.Entity // the offsets, where no leaf has them
	userIDs []world.Entity // for Chunk.Entities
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
	drafting              // the drafts of a whole block
	holding               // copies of the rows from at to done
)

var (
	noPointers = new([maxBatch]raw.Ptr)
	everyRow   = column.Below(maxBatch).List(new(column.List))

	// consecutive is the offsets of ids that follow each other.
	consecutive = func() raw.Ptr {
		offsets := make([]world.Entity, maxBatch)
		for i := range offsets {
			offsets[i] = world.Entity(i)
		}
		return raw.Of(&offsets[0])
	}()
)

func (c *cursor) entity(i uint8) world.Entity {
	return c.first + *raw.At[world.Entity](c.offsets, int(i))
}

// run returns the rows that the body has.
func (c *cursor) run() []uint8 { return c.order[c.at:c.done] }

func newCursor(spec *spec, tx *world.Tx, s stride) *cursor {
	c := &cursor{spec: spec, stride: s, offsets: consecutive, closed: true}
	c.tx = tx
	c.pointers = [maxArgs]*[maxBatch]raw.Ptr{noPointers, noPointers, noPointers, noPointers}
	return c
}

// loop starts a loop. After a failure it has no rows.
func (q core) loop(tx *store.Tx, s stride) *cursor {
	c := newCursor(q.spec, inner(tx), s)
	if q.Err() == nil {
		for _, t := range q.spec.placed {
			c.tx.Resolve(t.ref) // which lays the table out for the argument's Go type
		}
	}
	c.frozen = q.open(c.tx, &c.matcher)
	if c.frozen == nil {
		return c
	}
	c.closed = false
	c.inBlocks = c.matcher.InBlocks()
	c.frozen.Attach(c, &c.end)
	if s == byChunks {
		if c.spec.targets > 1 || slices.ContainsFunc(q.spec.placed, Term.Optional) {
			c.tx.Fail(errors.New("query: Chunks and Parallel take one target and no Opt; use All"))
		}
		c.inBlocks = c.spec.targets == 1
	}
	c.makeLanes(c.frozen)
	return c
}

// next ends the present run and begins another, and reports whether there is one.
func (c *cursor) next() bool {
	if c.closed {
		return false
	}
	if c.quick != nil && c.phase == holding && c.done < c.matches && c.end > 0 && c.stepQuickly() {
		return true
	}
	c.endRun(c.matches)
	if c.done < c.matches && c.holds && c.stride == byRows && c.end > 0 { // which a failure would have cleared
		c.at = c.done
		c.holdRun(c.at + 1)
		return c.goesOn()
	}
	if c.tx.Err() != nil || c.frozen.Void() || !c.fetch() {
		c.close()
		return false
	}
	c.at = 0
	c.done = c.matches
	c.end = c.matches
	switch {
	case !c.holds:
	case c.draft():
		c.phase = drafting
		c.tx.Hold(c, c.drafted)
	case c.stride == byChunks:
		c.holdRun(c.matches)
	default:
		c.holdRun(1)
	}
	return c.goesOn()
}

// goesOn closes the loop if a value could not be read, and reports whether it is still open.
func (c *cursor) goesOn() bool {
	if c.tx.Failed() {
		c.close()
	}
	return !c.closed
}

// endRun stores the run's edits. If it was drafted, the body has had its first visited rows.
func (c *cursor) endRun(visited int) {
	phase := c.phase
	c.phase = reading
	if c.frozen.Void() {
		return // its edits went with the Try
	}
	switch phase {
	case drafting:
		c.tx.Hold(nil, nil)
		c.storeDrafts(visited, visited == c.matches)
	case holding:
		c.putBack()
		c.expire()
	case reading:
	}
}

// Settle stores the drafted rows that the loop has passed, and holds the present one by itself.
func (c *cursor) Settle() {
	if c.stride == byRows {
		c.done = c.at + 1
		c.end = min(c.end, c.done)
	}
	c.phase = holding
	c.keepOriginals()
	c.storeDrafts(c.at, false)
}

// Flush stores the edits to the rows that the body has, and goes on holding them. The loop has been settled.
func (c *cursor) Flush() {
	if c.phase == holding {
		c.putBack()
		c.keepOriginals()
	}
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
	c.releaseLanes()
	c.closed = true
	c.n = 0
	c.dense = 0
	c.matcher.Close()
}

// fetch gets the next batch, and points the lanes that only read at its values.
func (c *cursor) fetch() bool {
	if c.inBlocks {
		c.fetchBlock()
	} else {
		c.fetchRows()
	}
	c.dense = 0
	c.matches = c.n
	if c.n == 0 {
		return false
	}
	if !c.inOrder {
		copy(c.order[:], everyRow)
		c.inOrder = true
	}
	if c.inBlocks && c.pointers[0] == noPointers {
		c.widen()
		c.dense = c.n
	}
	if c.offsets.IsNil() && c.stride == byRows {
		c.listOffsets()
	}
	for i := range c.lanes {
		switch l := &c.lanes[i]; {
		case l.held():
		case c.dense > 0:
			c.show(i, l.draft.Read(c.tx, &l.column, &c.block))
		default:
			l.readRows(c)
		}
	}
	return true
}

func (c *cursor) fetchBlock() {
	c.n = 0
	if c.matcher.NextBlock(&c.block) {
		c.startBlock()
	}
}

func (c *cursor) startBlock() {
	c.n = c.block.Rows.Len()
	c.offsets = raw.Ptr{}
	c.userIDs = c.userIDs[:0]
}

// widen makes a batch of all the slots of its block, where every lane has a leaf with just those. A loop by rows can
// then step over the rows that do not match, which is quicker than gathering the others.
func (c *cursor) widen() {
	slots := c.block.Slots()
	if c.stride == byChunks || len(c.lanes) == 0 || c.n == slots || c.holds && slots >= 4*c.n {
		return // a draft costs as much for a row that is stepped over
	}
	for i := range c.lanes {
		l := &c.lanes[i]
		leaf := l.column.Leaf(c.block.First())
		cheap := l.draft.Part.Whole && !(l.mut && l.draft.Part.Value.Deep)
		if !cheap || leaf.Len() != slots || !leaf.Sound() || !leaf.Same(&c.block.Keys) {
			return
		}
	}
	c.block.Rows.List(&c.order)
	c.inOrder = false
	c.block.Rows = column.Below(slots)
	c.n = slots
}

// listOffsets fills in the offsets of a block. A loop by chunks seldom needs them.
func (c *cursor) listOffsets() {
	b := &c.block
	switch ids := b.Listed(); {
	case c.n == 1 || c.n == b.Slots() && ids == nil:
		c.first = b.Entity(b.Rows.First())
		c.offsets = consecutive
	case c.n == b.Slots():
		c.useIDs(ids)
	default:
		c.ownIDs = b.AppendEntities(c.ownIDs[:0], b.Rows)
		c.useIDs(c.ownIDs)
	}
}

func (c *cursor) useIDs(ids []world.Entity) {
	c.first = 0
	c.offsets = raw.Of(&ids[0])
}

// fetchRows takes few rows at first and more each time, so that an early break wastes little.
func (c *cursor) fetchRows() {
	want := min(maxBatch, 4*c.n+1)
	c.rows = c.matcher.NextRows(c.rows, want)
	c.ownIDs = c.ownIDs[:0]
	for i := 0; i < len(c.rows); i += c.spec.targets {
		c.ownIDs = append(c.ownIDs, c.rows[i])
	}
	c.n = len(c.ownIDs)
	if c.n > 0 {
		c.useIDs(c.ownIDs)
	}
}

// target returns the entity of a target in row i of the batch.
func (c *cursor) target(i, target int) world.Entity {
	if !c.inBlocks {
		return c.rows[i*c.spec.targets+target]
	}
	if c.offsets.IsNil() {
		c.listOffsets()
	}
	return c.entity(uint8(i))
}
