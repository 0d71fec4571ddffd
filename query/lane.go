package query

import (
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A lane brings one argument's values to the body of a loop.
type lane struct {
	table    *world.Table
	column   world.Column // of the snapshot
	from, to int          // targets; to is -1 for a component
	record   bool         // the values are Records
	mut      bool
	live     bool // it or another argument of its type is Mut
	checked  bool // the body must be caught if it writes

	alloc     func(n int) raw.Ptr
	draft     column.Draft // rows, where they can be handed out as they are
	copies    raw.Ptr      // values, where they cannot
	originals raw.Ptr      // the rows that held values were copied from
	room      int          // in copies and originals
}

var pointerTables = sync.Pool{New: func() any { return new([maxBatch]raw.Ptr) }}

func (c *cursor) newLane(t Term) lane {
	table, _ := c.plan.snapshot.Table(t.ref) // bind has found it
	l := lane{table: table, column: c.plan.snapshot.Rows(table), record: t.ref.Type.GoType == nil}
	l.from, l.to = t.ends()
	return l
}

func (c *cursor) makeLanes() {
	c.lanes = make([]lane, len(c.spec.args))
	indirect := !c.paged
	for i, a := range c.spec.args {
		l, t := &c.lanes[i], c.spec.placed[i]
		*l = c.newLane(t)
		l.mut, l.checked, l.alloc = a.mut, !a.mut && c.tx.Checked(), a.alloc
		if indirect = indirect || t.optional; a.mut {
			c.drafted = append(c.drafted, l.table)
		}
	}
	for i := range c.lanes {
		l := &c.lanes[i]
		l.live = slices.Contains(c.drafted, l.table)
		if c.holds = c.holds || l.held(); indirect {
			c.pointers[i], _ = pointerTables.Get().(*[maxBatch]raw.Ptr)
		}
	}
}

// held reports whether the lane's values are copies that the loop must look at again.
func (l *lane) held() bool { return l.live || l.checked }

// plain reports whether a page's rows are an array of the argument's Go type.
func (l *lane) plain() bool { return !l.record && !l.table.Layout.Tail && l.to < 0 }

func (l *lane) key(c *cursor, i int) world.Key {
	if l.to < 0 {
		return world.Key{From: c.target(i, l.from)}
	}
	return world.Key{From: c.target(i, l.from), To: c.target(i, l.to)}
}

// reserve makes room to copy out a batch.
func (l *lane) reserve(n int) {
	if l.room < n {
		if l.room, l.copies = n, l.alloc(n); l.held() {
			l.originals = l.table.Layout.Alloc(n)
		}
	}
}

// valueAt returns value i of an array of the argument's Go type.
func (l *lane) valueAt(values raw.Ptr, i int) raw.Ptr {
	if l.record {
		return raw.Of(raw.At[world.Record](values, i))
	}
	return values.Add(i * l.table.Layout.HeadSize)
}

// readBlock returns the snapshot's values for a paged batch, as an array.
func (l *lane) readBlock(c *cursor) raw.Ptr {
	if !l.plain() {
		l.reserve(c.n)
		for i := range c.n {
			if row := l.column.Value(l.table, l.key(c, i)); !row.IsNil() {
				world.CopyOut(l.table.Layout, l.record, l.valueAt(l.copies, i), row)
			}
		}
		return l.copies
	}
	page := l.column.Page(c.block.Page)
	if page.Rows.Is(c.block.Rows) {
		return page.Values()
	}
	if c.n == 1 {
		return page.Row(c.block.Rows.First())
	}
	c.tx.Gather(l.table, page, c.block.Rows, &l.draft)
	return l.draft.Values
}

// readRows points at the snapshot's value for each row of the batch.
func (l *lane) readRows(c *cursor, pointers *[maxBatch]raw.Ptr) {
	for i := range c.n {
		pointers[i] = l.column.Value(l.table, l.key(c, i))
	}
	if l.record {
		l.reserve(c.n)
		for i, row := range pointers[:c.n] {
			if !row.IsNil() {
				pointers[i] = l.valueAt(l.copies, i)
				world.CopyOut(l.table.Layout, true, pointers[i], row)
			}
		}
	}
}

// draft copies the batch's live rows for each Mut, if they can be edited and stored a page at a time.
func (c *cursor) draft() bool {
	if !c.paged || !c.tx.CanDraft() {
		return false
	}
	var pages [maxArgs]*column.Page
	for i := range c.lanes {
		if l := &c.lanes[i]; l.held() {
			if !l.mut || !l.plain() {
				return false
			}
			if pages[i] = c.tx.Page(l.table, c.block.Page); !c.block.Rows.AndNot(pages[i].Rows).Empty() {
				return false
			}
		}
	}
	for i := range c.lanes {
		if l := &c.lanes[i]; l.mut {
			c.tx.Draft(l.table, pages[i], c.block.Rows, &l.draft)
			c.values[i] = l.draft.Values
			for row := 0; c.dense == 0 && row < c.n; row++ {
				c.pointers[i][row] = l.valueAt(l.draft.Values, row)
			}
		}
	}
	return true
}

// storeDrafts stores the drafts as far as the first n matches.
func (c *cursor) storeDrafts(n int, handOver bool) {
	visited := c.block
	if n < c.matches {
		visited.Rows = visited.Rows.Below(uint8(c.target(int(c.order[n]), 0)))
	}
	for i := range c.lanes {
		if l := &c.lanes[i]; l.mut {
			c.tx.StoreDraft(l.table, visited, &l.draft, handOver)
		}
	}
}

// keepOriginals notes what the drafted rows that the body has were copied from.
func (c *cursor) keepOriginals() {
	for i := range c.lanes {
		if l := &c.lanes[i]; l.mut {
			l.reserve(c.n)
			for _, row := range c.run() {
				if live := c.tx.Row(l.table, l.key(c, int(row))); !live.IsNil() {
					l.table.Layout.Copy(l.table.Layout.At(l.originals, int(row)), live, 1)
				}
			}
		}
	}
}

// hold copies out the values of the run, each from its live row if it should and can.
func (c *cursor) hold() {
	for i := range c.lanes {
		l := &c.lanes[i]
		if !l.held() {
			continue
		}
		l.reserve(c.n)
		c.values[i] = l.copies
		for _, row := range c.run() {
			if held := l.hold(c, int(row)); c.dense == 0 {
				c.pointers[i][row] = held
			}
		}
	}
}

func (l *lane) hold(c *cursor, i int) raw.Ptr {
	var row raw.Ptr
	k, layout := l.key(c, i), l.table.Layout
	if l.live {
		row = c.tx.Row(l.table, k)
	}
	if row.IsNil() {
		if row = l.column.Value(l.table, k); row.IsNil() {
			return row
		}
	}
	held := l.valueAt(l.copies, i)
	layout.Copy(layout.At(l.originals, i), row, 1)
	world.CopyOut(layout, l.record, held, row)
	return held
}

// putBack stores the held values that the body has edited.
func (c *cursor) putBack() {
	for i := range c.lanes {
		l := &c.lanes[i]
		for at := c.at; at < c.done && (l.mut || l.checked) && c.tx.Err() == nil; at++ {
			row := int(c.order[at])
			if c.dense == 0 && c.pointers[i][row].IsNil() {
				continue
			}
			k, held, original := l.key(c, row), l.valueAt(c.values[i], row), l.table.Layout.At(l.originals, row)
			if l.mut {
				c.tx.PutBack(l.table, k, l.record, held, original)
			} else if _, edited := c.tx.Edited(l.table, k, l.record, held, original); edited {
				c.tx.Fail(fault.New(fault.ErrReadOnly, "the loop wrote to %s, which it only reads; use Mut", l.table.Place(k)))
			}
		}
	}
}
