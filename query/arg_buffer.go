package query

import (
	"fmt"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// An argBuffer brings one argument's values to the body of a loop.
type argBuffer struct {
	// Where the body finds the values: see the loop's fields of the same names.
	values   raw.Ptr
	pointers *[maxBatch]raw.Ptr

	table    *world.Table
	column   world.Column // of the frozen state
	from, to int          // targets; to is -1 for a component
	mut      bool
	live     bool // it or another argument of its type is Mut
	checked  bool // the body must be caught if it writes

	draft     world.Draft // the values of a whole block
	copies    raw.Ptr     // the values of single rows, where they cannot be handed out in place
	originals raw.Ptr     // the rows that held values were copied from
	room      int         // in copies and originals
}

var pointerTables = sync.Pool{New: func() any { return new([maxBatch]raw.Ptr) }}

func newArgBuffer(s *world.Frozen, t Term) argBuffer {
	table, _ := s.Table(t.ref) // binding the query has found it already
	buf := argBuffer{table: table, column: s.Rows(table), pointers: noPointers}
	buf.from, buf.to = t.ends()
	return buf
}

func (l *loop) makeBuffers(s *world.Frozen) {
	l.buffers = make([]argBuffer, len(l.spec.args))
	indirect := !l.inBlocks
	for i, a := range l.spec.args {
		buf := &l.buffers[i]
		t := l.spec.argTerms[i]
		*buf = newArgBuffer(s, t)
		buf.mut = a.mut
		buf.checked = !a.mut && l.tx.Checked()
		part, err := a.project(buf.table)
		buf.draft = world.Draft{Table: buf.table, Part: part, Mover: a.mover}
		if err != nil {
			l.tx.Fail(fmt.Errorf("query: %w", err))
		} else if part.Value.Mover != nil {
			buf.draft.Mover = part.Value.Mover
		}
		indirect = indirect || t.optional || buf.to >= 0
		if a.mut {
			l.drafted = append(l.drafted, buf.table)
		}
	}
	for i := range l.buffers {
		buf := &l.buffers[i]
		buf.live = slices.Contains(l.drafted, buf.table)
		l.holds = l.holds || buf.held()
		if indirect {
			buf.pointers, _ = pointerTables.Get().(*[maxBatch]raw.Ptr)
		}
		if i < maxArgs {
			l.pointers[i] = buf.pointers
		}
	}
	if l.holds && l.stride == byRows && !l.tx.Checked() {
		l.quick = l.bytewiseHeldBuffers()
	}
}

// bytewiseHeldBuffers returns the held buffers if each is a whole row that can be copied as bytes, and otherwise nil.
func (l *loop) bytewiseHeldBuffers() (held []*argBuffer) {
	for i := range l.buffers {
		buf := &l.buffers[i]
		if !buf.held() {
			continue
		}
		if !buf.table.Bytewise() || buf.draft.Part == nil || !buf.draft.Part.Whole {
			return nil
		}
		held = append(held, buf)
	}
	return held
}

// stepQuickly is the short cut from one held row to the next. It does what putBack and holdRun would, with a third of
// their work. It returns false if it meets anything unusual, and the caller then takes the ordinary way.
func (l *loop) stepQuickly() bool {
	if first := l.quick[0]; first.values != first.copies { // the row was drafted
		return false
	}
	row := int(l.order[uint8(l.at)])
	for _, buf := range l.quick {
		if !buf.mut {
			continue
		}
		offset := row * buf.draft.Part.Size
		if !l.tx.PutBackBytes(buf.table, l.target(row, buf.from), buf.copies.Add(offset), buf.originals.Add(offset)) {
			l.store(buf, row, buf.copies.Add(offset))
		}
	}
	l.phase = reading
	if l.tx.Failed() {
		return false
	}
	next := int(l.order[uint8(l.at+1)])
	for _, buf := range l.quick {
		live := l.tx.LiveBytes(buf.table, l.target(next, buf.from))
		size := buf.draft.Part.Size
		if live.IsNil() {
			return false
		}
		held := buf.copies.Add(next * size)
		held.CopyBytes(live, size)
		if l.dense == 0 {
			buf.pointers[uint8(next)] = held
		}
		if buf.mut {
			buf.originals.Add(next*size).CopyBytes(live, size)
		}
	}
	l.phase = holding
	l.at++
	l.done = l.at + 1
	l.end = l.done
	return true
}

func (l *loop) releaseBuffers() {
	for i := range l.buffers {
		buf := &l.buffers[i]
		if buf.pointers != noPointers {
			clear(buf.pointers[:])
			pointerTables.Put(buf.pointers)
		}
		buf.pointers = noPointers
	}
	l.pointers = [maxArgs]*[maxBatch]raw.Ptr{noPointers, noPointers, noPointers, noPointers}
}

// show gives the body an array of values for buffer i.
func (l *loop) show(i int, values raw.Ptr) {
	l.buffers[i].values = values
	if i < maxArgs {
		l.values[i] = values
	}
}

// held reports whether the body gets copies of the buffer's values, made as the loop reaches them. Otherwise it gets
// the values of the frozen state.
func (buf *argBuffer) held() bool { return buf.live || buf.checked }

func (buf *argBuffer) key(l *loop, i int) world.Key {
	if buf.to < 0 {
		return world.Key{From: l.target(i, buf.from)}
	}
	return world.Key{From: l.target(i, buf.from), To: l.target(i, buf.to)}
}

// reserve makes room to copy out a batch.
func (buf *argBuffer) reserve(n int) {
	if buf.room >= n {
		return
	}
	buf.room = n
	buf.copies = buf.draft.Part.Value.Alloc(n)
	if buf.mut || buf.checked {
		buf.originals = buf.table.Layout.Alloc(n)
	}
}

func (buf *argBuffer) original(row int) raw.Ptr { return buf.table.Layout.At(buf.originals, row) }

// readRows points at the frozen state's value for each row of the batch.
func (buf *argBuffer) readRows(l *loop) {
	part := buf.draft.Part
	if !part.InPlace {
		buf.reserve(l.n)
	}
	if part.InPlace && buf.to < 0 {
		if l.inBlocks {
			buf.draft.Point(&buf.column, &l.block, buf.pointers[:l.n])
		} else {
			buf.column.Point(buf.pointers[:l.n], l.rows[buf.from:], l.spec.targets, part.Offset)
		}
		return
	}
	for i := range l.n {
		switch row := buf.column.Value(buf.table, buf.key(l, i)); {
		case row.IsNil():
			buf.pointers[i] = row
		case part.InPlace:
			buf.pointers[i] = row.Add(part.Offset)
		default:
			buf.pointers[i] = part.At(buf.copies, i)
			part.CopyOut(buf.pointers[i], row)
		}
	}
}

// draft copies the live values of the whole batch for each held buffer, and reports whether it could.
func (l *loop) draft() bool {
	if !l.inBlocks || !l.tx.CanDraft() {
		return false
	}
	for i := range l.buffers {
		buf := &l.buffers[i]
		if !buf.held() {
			continue
		}
		if buf.to >= 0 {
			return false
		}
		values := buf.draft.CopyLive(l.tx, &l.block)
		if values.IsNil() { // a row has gone since the loop began
			return false
		}
		l.show(i, values)
		for row := 0; l.dense == 0 && row < l.n; row++ {
			buf.pointers[row] = buf.draft.Part.At(values, row)
		}
	}
	return true
}

// storeDrafts stores the drafts as far as the first n matches.
func (l *loop) storeDrafts(n int, handOver bool) {
	visited := l.n
	if n < l.matches {
		visited = int(l.order[n])
	}
	for i := range l.buffers {
		if buf := &l.buffers[i]; buf.mut && visited > 0 {
			buf.draft.Compare(l.tx, &l.block, visited)
			buf.draft.Store(l.tx, &l.block, visited, handOver)
		}
	}
}

// keepOriginals copies the live rows of the present run, so that putBack can later tell what the body has edited.
func (l *loop) keepOriginals() {
	for i := range l.buffers {
		buf := &l.buffers[i]
		if !buf.mut {
			continue
		}
		buf.reserve(l.n)
		for _, row := range l.run() {
			if live := l.tx.Row(buf.table, buf.key(l, int(row))); !live.IsNil() {
				buf.table.Layout.Copy(buf.original(int(row)), live, 1)
			}
		}
	}
}

// holdRun begins a run from the match l.at up to the match done, and copies out the values of its rows.
func (l *loop) holdRun(done int) {
	l.phase = holding
	l.done = done
	l.end = done
	for i := range l.buffers {
		buf := &l.buffers[i]
		if !buf.held() {
			continue
		}
		if l.at == 0 && buf.mut && l.tx.Checked() {
			buf.room = 0 // the last batch's values are still being watched
		}
		if buf.room < l.n || buf.values != buf.copies {
			buf.reserve(l.n)
			l.show(i, buf.copies)
		}
		for _, row := range l.run() {
			held := buf.hold(l, int(row))
			if l.dense == 0 {
				buf.pointers[row] = held
			}
		}
	}
}

// hold copies out the value of row i. That is the live value if the buffer is live and the row still exists, and
// otherwise the value in the frozen state.
func (buf *argBuffer) hold(l *loop, i int) raw.Ptr {
	var row raw.Ptr
	k := buf.key(l, i)
	if buf.live {
		row = l.tx.Row(buf.table, k)
	}
	if row.IsNil() {
		row = buf.column.Value(buf.table, k)
		if row.IsNil() {
			return row
		}
	}
	part := buf.draft.Part
	held := part.At(buf.copies, i)
	part.CopyOut(held, row)
	if buf.mut || buf.checked {
		buf.table.Layout.Copy(buf.original(i), row, 1)
	}
	return held
}

// putBack stores the held values that the body has edited.
func (l *loop) putBack() {
	for i := range l.buffers {
		buf := &l.buffers[i]
		if !buf.mut && !buf.checked {
			continue
		}
		for _, row := range l.run() {
			if l.tx.Failed() || l.dense == 0 && buf.pointers[row].IsNil() {
				continue
			}
			held := buf.draft.Part.At(buf.values, int(row))
			if buf.mut {
				l.store(buf, int(row), held)
			} else {
				checkUnchanged(l.tx, buf.table, buf.draft.Part, buf.key(l, int(row)), held, buf.original(int(row)))
			}
		}
	}
}

// store puts back a Mut value of a row.
func (l *loop) store(buf *argBuffer, row int, held raw.Ptr) {
	k := buf.key(l, row)
	for i := 0; &l.buffers[i] != buf; i++ {
		earlier := &l.buffers[i]
		if earlier.mut && earlier.overlaps(buf) && buf.table.SameKey(earlier.key(l, row), k) &&
			earlier.edited(l, row) && buf.edited(l, row) {
			first, second := earlier.from, buf.from
			if first == second {
				first, second = earlier.to, buf.to
			}
			l.tx.Fail(fault.New(fault.ErrConflict, "%s fills two Mut arguments of one row, and both were edited; "+
				"to keep their targets apart, add the term %d != %d", buf.table.Place(k), first, second))
			return
		}
	}
	l.tx.PutBack(buf.table, buf.draft.Part, k, held, buf.original(row))
}

// overlaps reports whether two buffers may hold the same field of one row.
func (buf *argBuffer) overlaps(other *argBuffer) bool {
	a, b := buf.draft.Part.Field, other.draft.Part.Field
	return buf.table == other.table && (a < 0 || b < 0 || a == b)
}

// edited reports whether the body has changed a Mut value of a row.
func (buf *argBuffer) edited(l *loop, row int) bool {
	_, edited := l.tx.Edited(buf.table, buf.draft.Part, buf.key(l, row), buf.draft.Part.At(buf.values, row), buf.original(row))
	return edited
}

// checkUnchanged fails the transaction if the body has written to a value that it was only to read.
func checkUnchanged(tx *world.Tx, t *world.Table, part *layout.Projection, k world.Key, held, original raw.Ptr) {
	if _, edited := tx.Edited(t, part, k, held, original); edited {
		tx.Fail(fault.New(fault.ErrReadOnly, "the loop wrote to %s, which it only reads; use Mut", t.Place(k)))
	}
}

// expire tells a Checked transaction to watch the Mut values of the run that is ending. A later write to one of them,
// through a pointer that the body kept, then fails the Update.
func (l *loop) expire() {
	if !l.tx.Checked() || l.tx.Failed() {
		return
	}
	for i := range l.buffers {
		buf := &l.buffers[i]
		for at := l.at; buf.mut && at < l.done; at++ {
			row := int(l.order[at])
			l.tx.Expire(buf.table, buf.draft.Part, buf.key(l, row), buf.draft.Part.At(buf.values, row), buf.original(row))
		}
	}
}
