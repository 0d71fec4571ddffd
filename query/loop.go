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

// A loop is one call of All or Chunks. It fetches a batch of rows from the matcher, has each argument's buffer make
// that batch's values ready, and hands the rows to the body in runs. Within a run the body goes from row to row with no
// call into this package, which is what makes a loop fast.
//
// Rows and Read values come from the world as it was frozen when the loop began, so the body may change anything.
// A loop with no Mut has nothing to store, and each of its batches is one run.
//
// Mut promises more: the body sees the live value, and its edit is stored as the loop moves on. There are two ways to
// keep that promise.
//   - Holding always works. A run is one row, or one chunk. Its live values are copied just before the body gets them,
//     and put back just after if they differ.
//   - Drafting is faster, and serves a loop over one target. The live values of the whole batch are copied ahead, the
//     batch is one run, and the edits are compared and stored together at its end.
//
// Drafting stores edits late, and could miss a write to a row that it has copied ahead. Neither can show unless the
// body reaches a drafted table by other means, such as Get, Set or another query. The transaction watches for that, and
// first calls Settle, which stores the rows passed so far and has the rest of the batch held one row at a time.
type loop struct {
	// A window is laid over these three fields by an unsafe cast, so their order and sizes must match it.
	values   [maxArgs]raw.Ptr
	pointers [maxArgs]*[maxBatch]raw.Ptr
	dense    int // row i has its values in the arrays if i < dense, and otherwise behind the pointers

	at, end int          // indexes in order: of the row that the body has, and of the end of its run
	order   column.List  // the rows of the batch that match
	first   world.Entity // row i has the entity first + offsets[i], so consecutive ids can share one array
	offsets raw.Ptr      // an array of entities; nil until it is needed

	tx       *world.Tx
	frozen   *world.Frozen // the world as the loop began
	matcher  engine.Matcher
	inBlocks bool // there is one target, whose ids rise or are wanted in chunks

	spec    *spec
	stride  stride
	buffers []argBuffer
	drafted []*world.Table // the tables that Mut writes
	records []argBuffer    // for Row.Record, made when first needed
	holds   bool           // some buffer is held
	quick   []*argBuffer   // the held buffers, if stepQuickly can serve them
	closed  bool

	block   column.Block   // the batch, if the loop is inBlocks
	rows    []world.Entity // the batch, if it is not: one entity for each target of each row
	n       int            // the rows in the batch
	matches int            // how many of them match, and so are listed in order
	inOrder bool           // order is 0, 1, 2 and so on, and need not be filled in again
	done    int            // how many of the matches have been in a run
	phase   phase
	ownIDs  []world.Entity // the offsets, where no leaf has them
	userIDs []world.Entity // for Chunk.Entities
}

// A window is the first fields of a loop, seen with the types of its arguments. With it a row's Get is mere indexing,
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

// A phase says which copies the body is using.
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

// entity returns the entity of target 0 in row i of the batch.
func (l *loop) entity(i uint8) world.Entity {
	return l.first + *raw.At[world.Entity](l.offsets, int(i))
}

// run returns the rows of the present run, from the one that the body has now, as indexes in the batch.
func (l *loop) run() []uint8 { return l.order[l.at:l.done] }

func newLoop(spec *spec, tx *world.Tx, s stride) *loop {
	l := &loop{spec: spec, stride: s, offsets: consecutive, closed: true}
	l.tx = tx
	l.pointers = [maxArgs]*[maxBatch]raw.Ptr{noPointers, noPointers, noPointers, noPointers}
	return l
}

// startLoop starts a loop. After a failure it has no rows.
func (q core) startLoop(tx *store.Tx, s stride) *loop {
	l := newLoop(q.spec, inner(tx), s)
	if q.Err() == nil {
		for _, t := range q.spec.argTerms {
			l.tx.Resolve(t.ref) // which lays the table out for the argument's Go type
		}
	}
	l.frozen = q.open(l.tx, &l.matcher)
	if l.frozen == nil {
		return l
	}
	l.closed = false
	l.inBlocks = l.matcher.InBlocks()
	l.frozen.Attach(l, &l.end)
	if s == byChunks {
		if l.spec.targets > 1 || slices.ContainsFunc(q.spec.argTerms, Term.Optional) {
			l.tx.Fail(errors.New("query: Chunks and Parallel take one target and no Opt; use All"))
		}
		l.inBlocks = l.spec.targets == 1
	}
	l.makeBuffers(l.frozen)
	return l
}

// next ends the present run and begins another, and reports whether there is one.
func (l *loop) next() bool {
	if l.closed {
		return false
	}
	if l.quick != nil && l.phase == holding && l.done < l.matches && l.end > 0 && l.stepQuickly() {
		return true
	}
	l.endRun(l.matches)
	if l.done < l.matches && l.holds && l.stride == byRows && l.end > 0 { // a failure sets end to 0
		l.at = l.done
		l.holdRun(l.at + 1)
		return l.goesOn()
	}
	if l.tx.Err() != nil || l.frozen.Void() || !l.fetch() {
		l.close()
		return false
	}
	l.at = 0
	l.done = l.matches
	l.end = l.matches
	switch {
	case !l.holds: // the body only reads the frozen state
	case l.draft():
		l.phase = drafting
		l.tx.WatchDrafts(l, l.drafted)
	case l.stride == byChunks:
		l.holdRun(l.matches)
	default:
		l.holdRun(1)
	}
	return l.goesOn()
}

// goesOn closes the loop if a value could not be read, and reports whether it is still open.
func (l *loop) goesOn() bool {
	if l.tx.Failed() {
		l.close()
	}
	return !l.closed
}

// endRun stores the edits of the run that is ending. For a drafted run, visited is how many of the matches the body has
// seen.
func (l *loop) endRun(visited int) {
	phase := l.phase
	l.phase = reading
	if l.frozen.Void() {
		return // its edits went with the Try
	}
	switch phase {
	case drafting:
		l.tx.WatchDrafts(nil, nil)
		l.storeDrafts(visited, visited == l.matches)
	case holding:
		l.putBack()
		l.expire()
	case reading:
	}
}

// Settle ends drafting for this batch, because the body is about to reach a drafted table by other means. It stores the
// edits to the rows that the loop has passed. The present row, and each later one of the batch, is then held by itself.
func (l *loop) Settle() {
	if l.stride == byRows {
		l.done = l.at + 1
		l.end = min(l.end, l.done)
	}
	l.phase = holding
	l.keepOriginals()
	l.storeDrafts(l.at, false)
}

// StoreCurrent stores the edits to the rows that the body has, and goes on holding them. The loop has been settled.
func (l *loop) StoreCurrent() {
	if l.phase == holding {
		l.putBack()
		l.keepOriginals()
	}
}

// close ends the loop, at its end or at a break.
func (l *loop) close() {
	if l.closed {
		return
	}
	if l.stride == byRows {
		l.endRun(l.at + 1)
	} else {
		l.endRun(l.matches)
	}
	l.releaseBuffers()
	l.closed = true
	l.n = 0
	l.dense = 0
	l.matcher.Close()
}

// fetch gets the next batch, and points the buffers that only read at its values.
func (l *loop) fetch() bool {
	if l.inBlocks {
		l.fetchBlock()
	} else {
		l.fetchRows()
	}
	l.dense = 0
	l.matches = l.n
	if l.n == 0 {
		return false
	}
	if !l.inOrder {
		copy(l.order[:], everyRow)
		l.inOrder = true
	}
	if l.inBlocks && l.pointers[0] == noPointers {
		l.widen()
		l.dense = l.n
	}
	if l.offsets.IsNil() && l.stride == byRows {
		l.listOffsets()
	}
	for i := range l.buffers {
		switch buf := &l.buffers[i]; {
		case buf.held(): // its values are copied as the run begins
		case l.dense > 0:
			l.show(i, buf.draft.Read(l.tx, &buf.column, &l.block))
		default:
			buf.readRows(l)
		}
	}
	return true
}

func (l *loop) fetchBlock() {
	l.n = 0
	if l.matcher.NextBlock(&l.block) {
		l.startBlock()
	}
}

func (l *loop) startBlock() {
	l.n = l.block.Rows.Len()
	l.offsets = raw.Ptr{}
	l.userIDs = l.userIDs[:0]
}

// widen extends a batch to every slot of its block, including the rows that do not match, if each argument has a leaf
// with exactly those rows. The loop can then use the leaves' arrays as they are and step over the rows that do not
// match, which is quicker than gathering those that do.
func (l *loop) widen() {
	slots := l.block.Slots()
	if l.stride == byChunks || len(l.buffers) == 0 || l.n == slots || l.holds && slots >= 4*l.n {
		return // a draft would copy the rows that are stepped over too, which does not pay if few match
	}
	for i := range l.buffers {
		buf := &l.buffers[i]
		leaf := buf.column.Leaf(l.block.First())
		cheap := buf.draft.Part.Whole && (!buf.mut || !buf.draft.Part.Value.Deep)
		if !cheap || leaf.Len() != slots || !leaf.Sound() || !leaf.Same(&l.block.Keys) {
			return
		}
	}
	l.block.Rows.List(&l.order)
	l.inOrder = false
	l.block.Rows = column.Below(slots)
	l.n = slots
}

// listOffsets fills in the offsets of a block. A loop by chunks seldom needs them.
func (l *loop) listOffsets() {
	b := &l.block
	switch ids := b.Listed(); {
	case l.n == 1 || l.n == b.Slots() && ids == nil:
		l.first = b.Entity(b.Rows.First())
		l.offsets = consecutive
	case l.n == b.Slots():
		l.useIDs(ids)
	default:
		l.ownIDs = b.AppendEntities(l.ownIDs[:0], b.Rows)
		l.useIDs(l.ownIDs)
	}
}

func (l *loop) useIDs(ids []world.Entity) {
	l.first = 0
	l.offsets = raw.Of(&ids[0])
}

// fetchRows takes few rows at first and more each time, so that an early break wastes little.
func (l *loop) fetchRows() {
	want := min(maxBatch, 4*l.n+1)
	l.rows = l.matcher.NextRows(l.rows, want)
	l.ownIDs = l.ownIDs[:0]
	for i := 0; i < len(l.rows); i += l.spec.targets {
		l.ownIDs = append(l.ownIDs, l.rows[i])
	}
	l.n = len(l.ownIDs)
	if l.n > 0 {
		l.useIDs(l.ownIDs)
	}
}

// target returns the entity of a target in row i of the batch.
func (l *loop) target(i, target int) world.Entity {
	if !l.inBlocks {
		return l.rows[i*l.spec.targets+target]
	}
	return l.entityInBlock(i)
}

func (l *loop) entityInBlock(i int) world.Entity {
	if l.offsets.IsNil() {
		l.listOffsets()
	}
	return l.entity(uint8(i))
}
