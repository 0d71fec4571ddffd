package query

import (
	"fmt"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A lane brings one argument's values to the body of a loop.
type lane struct {
	// Where the body finds the values: see the cursor's fields of the same names.
	values   raw.Ptr
	pointers *[maxBatch]raw.Ptr

	table    *world.Table
	column   world.Column // of the snapshot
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

func newLane(s *world.Frozen, t Term) lane {
	table, _ := s.Table(t.ref) // bind has found it
	l := lane{table: table, column: s.Rows(table), pointers: noPointers}
	l.from, l.to = t.ends()
	return l
}

func (c *cursor) makeLanes(s *world.Frozen) {
	c.lanes = make([]lane, len(c.spec.args))
	indirect := !c.inBlocks
	for i, a := range c.spec.args {
		l, t := &c.lanes[i], c.spec.placed[i]
		*l = newLane(s, t)
		l.mut = a.mut
		l.checked = !a.mut && c.tx.Checked()
		part, err := a.project(l.table)
		if err != nil {
			c.tx.Fail(fmt.Errorf("query: %w", err))
		}
		l.draft = world.Draft{Table: l.table, Part: part, Mover: a.mover}
		indirect = indirect || t.optional || l.to >= 0
		if a.mut {
			c.drafted = append(c.drafted, l.table)
		}
	}
	for i := range c.lanes {
		l := &c.lanes[i]
		l.live = slices.Contains(c.drafted, l.table)
		c.holds = c.holds || l.held()
		if indirect {
			l.pointers, _ = pointerTables.Get().(*[maxBatch]raw.Ptr)
		}
		if i < maxArgs {
			c.pointers[i] = l.pointers
		}
	}
	if c.holds && !c.inBlocks && !c.tx.Checked() {
		c.quick = c.bytewiseHeldLanes()
	}
}

// bytewiseHeldLanes returns the held lanes if each is a whole row that can be copied as bytes, and otherwise nil.
func (c *cursor) bytewiseHeldLanes() (held []*lane) {
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.held() {
			continue
		}
		if !l.table.Bytewise() || l.draft.Part == nil || !l.draft.Part.Whole {
			return nil
		}
		held = append(held, l)
	}
	return held
}

// stepQuickly is the short cut from one held row of a join to the next. It does what putBack and holdRun would, with a
// third of their work, and reports whether the loop goes on. If a row is out of the ordinary it leaves that to them.
func (c *cursor) stepQuickly() bool {
	width := c.spec.targets
	row := c.rows[c.at*width:]
	for _, l := range c.quick {
		if l.mut && !c.tx.PutBackBytes(l.table, row[l.from], l.pointers[uint8(c.at)], l.original(c.at)) {
			c.tx.PutBack(l.table, l.draft.Part, world.Key{From: row[l.from]}, l.pointers[uint8(c.at)], l.original(c.at))
		}
	}
	c.phase = reading
	if c.tx.Failed() {
		return false
	}
	next := c.at + 1
	row = row[width:]
	for _, l := range c.quick {
		live, size := c.tx.LiveBytes(l.table, row[l.from]), l.draft.Part.Size
		if live.IsNil() {
			return false
		}
		held := l.copies.Add(next * size)
		held.CopyBytes(live, size)
		l.pointers[uint8(next)] = held
		if l.mut {
			l.originals.Add(next*size).CopyBytes(live, size)
		}
	}
	c.phase = holding
	c.at = next
	c.done = next + 1
	c.end = next + 1
	return true
}

func (c *cursor) releaseLanes() {
	for i := range c.lanes {
		l := &c.lanes[i]
		if l.pointers != noPointers {
			clear(l.pointers[:])
			pointerTables.Put(l.pointers)
		}
		l.pointers = noPointers
	}
	c.pointers = [maxArgs]*[maxBatch]raw.Ptr{noPointers, noPointers, noPointers, noPointers}
}

// show gives the body an array of values for lane i.
func (c *cursor) show(i int, values raw.Ptr) {
	c.lanes[i].values = values
	if i < maxArgs {
		c.values[i] = values
	}
}

// held reports whether the lane's values are copies that are made as the loop reaches them.
func (l *lane) held() bool { return l.live || l.checked }

func (l *lane) key(c *cursor, i int) world.Key {
	if l.to < 0 {
		return world.Key{From: c.target(i, l.from)}
	}
	return world.Key{From: c.target(i, l.from), To: c.target(i, l.to)}
}

// reserve makes room to copy out a batch.
func (l *lane) reserve(n int) {
	if l.room >= n {
		return
	}
	l.room = n
	l.copies = l.draft.Part.Value.Alloc(n)
	if l.mut || l.checked {
		l.originals = l.table.Layout.Alloc(n)
	}
}

func (l *lane) original(row int) raw.Ptr { return l.table.Layout.At(l.originals, row) }

// readRows points at the snapshot's value for each row of the batch.
func (l *lane) readRows(c *cursor) {
	part := l.draft.Part
	if !part.InPlace {
		l.reserve(c.n)
	}
	if part.InPlace && l.to < 0 && !c.inBlocks {
		l.column.Point(l.pointers[:c.n], c.rows[l.from:], c.spec.targets, part.Offset)
		return
	}
	for i := range c.n {
		switch row := l.column.Value(l.table, l.key(c, i)); {
		case row.IsNil():
			l.pointers[i] = row
		case part.InPlace:
			l.pointers[i] = row.Add(part.Offset)
		default:
			l.pointers[i] = part.At(l.copies, i)
			part.CopyOut(l.pointers[i], row)
		}
	}
}

// draft copies the live values of the whole batch for each held lane, and reports whether it could.
func (c *cursor) draft() bool {
	if !c.inBlocks || !c.tx.CanDraft() {
		return false
	}
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.held() {
			continue
		}
		if l.to >= 0 {
			return false
		}
		values := l.draft.CopyLive(c.tx, &c.block)
		if values.IsNil() { // a row has gone since the loop began
			return false
		}
		c.show(i, values)
		for row := 0; c.dense == 0 && row < c.n; row++ {
			l.pointers[row] = l.draft.Part.At(values, row)
		}
	}
	return true
}

// storeDrafts stores the drafts as far as the first n matches.
func (c *cursor) storeDrafts(n int, handOver bool) {
	visited := c.n
	if n < c.matches {
		visited = int(c.order[n])
	}
	for i := range c.lanes {
		if l := &c.lanes[i]; l.mut && visited > 0 {
			l.draft.Compare(c.tx, &c.block, visited)
			l.draft.Store(c.tx, &c.block, visited, handOver)
		}
	}
}

// keepOriginals notes the live rows behind the values that the body has.
func (c *cursor) keepOriginals() {
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.mut {
			continue
		}
		l.reserve(c.n)
		for _, row := range c.run() {
			if live := c.tx.Row(l.table, l.key(c, int(row))); !live.IsNil() {
				l.table.Layout.Copy(l.original(int(row)), live, 1)
			}
		}
	}
}

// holdRun begins a run that lasts up to the match done, and copies out its values.
func (c *cursor) holdRun(done int) {
	c.phase = holding
	c.done = done
	c.end = done
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.held() {
			continue
		}
		if c.at == 0 && l.mut && c.tx.Checked() {
			l.room = 0 // the last batch's values are still being watched
		}
		if l.room < c.n || l.values != l.copies {
			l.reserve(c.n)
			c.show(i, l.copies)
		}
		for _, row := range c.run() {
			held := l.hold(c, int(row))
			if c.dense == 0 {
				l.pointers[row] = held
			}
		}
	}
}

// hold copies out the value of a row: the live one if it should and can, and otherwise the snapshot's.
func (l *lane) hold(c *cursor, i int) raw.Ptr {
	var row raw.Ptr
	k := l.key(c, i)
	if l.live {
		row = c.tx.Row(l.table, k)
	}
	if row.IsNil() {
		row = l.column.Value(l.table, k)
		if row.IsNil() {
			return row
		}
	}
	part := l.draft.Part
	held := part.At(l.copies, i)
	part.CopyOut(held, row)
	if l.mut || l.checked {
		l.table.Layout.Copy(l.original(i), row, 1)
	}
	return held
}

// putBack stores the held values that the body has edited.
func (c *cursor) putBack() {
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.mut && !l.checked {
			continue
		}
		for _, row := range c.run() {
			if c.tx.Failed() || c.dense == 0 && l.pointers[row].IsNil() {
				continue
			}
			k, held := l.key(c, int(row)), l.draft.Part.At(l.values, int(row))
			if l.mut {
				c.tx.PutBack(l.table, l.draft.Part, k, held, l.original(int(row)))
			} else {
				l.checkUnchanged(c.tx, k, held, l.original(int(row)))
			}
		}
	}
}

// checkUnchanged fails the transaction if the body has written to a value that it was only to read.
func (l *lane) checkUnchanged(tx *world.Tx, k world.Key, held, original raw.Ptr) {
	if _, edited := tx.Edited(l.table, l.draft.Part, k, held, original); edited {
		tx.Fail(fault.New(fault.ErrReadOnly, "the loop wrote to %s, which it only reads; use Mut", l.table.Place(k)))
	}
}

// expire has a checked transaction watch the Mut values of the run that is ending, which nothing may write to now.
func (c *cursor) expire() {
	if !c.tx.Checked() || c.tx.Failed() {
		return
	}
	for i := range c.lanes {
		l := &c.lanes[i]
		for at := c.at; l.mut && at < c.done; at++ {
			row := int(c.order[at])
			c.tx.Expire(l.table, l.draft.Part, l.key(c, row), l.draft.Part.At(l.values, row), l.original(row))
		}
	}
}
