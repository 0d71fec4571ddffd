package query

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A matcher gives the matches of one run, from whichever engine: as rows or, if it is inBlocks, as blocks.
type matcher struct {
	tx       *world.Tx
	plan     *plan
	inBlocks bool // there is one target, whose ids rise or are wanted in chunks

	// The matches come from one of these four.
	scan   *scan
	join   *join
	stream *world.Stream
	listed []world.Entity // the rows that are left, end to end

	row   tuple
	taken int            // rows read from the stream
	ids   []world.Entity // of the block that is being put together from rows
}

func (m *matcher) open(q core, tx *world.Tx) bool {
	m.tx = tx
	m.plan = q.bind(tx)
	if m.plan == nil {
		return false
	}
	ordered := len(m.plan.orders()) > 0
	m.inBlocks = m.plan.targets == 1 && !ordered
	switch {
	case q.engine == SQL && !m.plan.transient && tx.CanUseSQL():
		m.stream = tx.Stream(m.plan.sql(false), m.leaveSQL)
		if m.stream == nil {
			m.close()
			return false
		}
	case m.inBlocks:
		m.scan = m.plan.soleScan()
	case ordered && m.plan.canKeep():
		m.listed = m.plan.keptRows(q.spec.text())
	default:
		m.join = m.plan.join()
	}
	return true
}

// leaveSQL carries on in the cache, because the file is about to change under the SELECT.
// The snapshot is the same, and so are the rows and their order.
func (m *matcher) leaveSQL() {
	m.stream = nil
	m.join = m.plan.join()
	for range m.taken {
		m.join.next()
	}
}

func (m *matcher) close() {
	if m.stream != nil {
		m.stream.Close()
	}
	m.plan.snapshot.Release()
}

// nextRow returns one entity for each target, or nil at the end. It is good until the next call.
func (m *matcher) nextRow() []world.Entity {
	n := m.plan.targets
	switch {
	case m.join != nil:
		if row, ok := m.join.next(); ok {
			return row
		}
	case m.stream != nil:
		if m.stream.Next(m.row[:n]) {
			m.taken++
			return m.row[:n]
		}
	case len(m.listed) > 0:
		row := m.listed[:n]
		m.listed = m.listed[n:]
		return row
	}
	return nil
}

// nextRows returns up to n rows, end to end. They must not be changed. It may reuse the memory of its last result.
func (m *matcher) nextRows(last []world.Entity, n int) []world.Entity {
	n *= m.plan.targets
	if m.join == nil && m.stream == nil {
		rows := m.listed[:min(n, len(m.listed))]
		m.listed = m.listed[len(rows):]
		return rows
	}
	rows := last[:0]
	for len(rows) < n {
		row := m.nextRow()
		if row == nil {
			break
		}
		for _, e := range row {
			rows = append(rows, e)
		}
	}
	return rows
}

// nextBlock sets b to the next block, and reports whether there is one.
func (m *matcher) nextBlock(b *column.Block) bool {
	if m.scan != nil {
		ok := m.scan.next()
		*b = m.scan.block
		return ok
	}
	// The list may already have the entity that did not fit in the last block.
	n := len(m.ids)
	for ; n < column.MaxRows; n++ {
		row := m.nextRow()
		if row == nil {
			break
		}
		m.ids = append(m.ids, row[0])
		if n > 0 && endsBlock(m.ids[:n], row[0]) {
			break
		}
	}
	*b = column.BlockOf(m.ids[:n])
	m.ids = slices.Delete(m.ids, 0, n)
	return n > 0
}

// endsBlock reports whether an entity should begin a new block, and not follow some others.
func endsBlock(ids []world.Entity, next world.Entity) bool {
	first, last := ids[0], ids[len(ids)-1]
	if next < last { // up and down may go back
		return true
	}
	// Where ids lie close together, a block ends where a leaf would, so that its values need not be copied.
	return len(ids) > column.MaxRows/2 && first/column.MaxRows == last/column.MaxRows && next/column.MaxRows != last/column.MaxRows
}

// allEntities returns the matches of a run that is inBlocks.
func (m *matcher) allEntities() []world.Entity {
	var blocks []column.Block
	n := 0
	for b := new(column.Block); m.nextBlock(b); {
		blocks = append(blocks, *b)
		n += b.Rows.Len()
	}
	if n == 0 {
		return nil
	}
	entities := make([]world.Entity, 0, n)
	for i := range blocks {
		entities = blocks[i].AppendEntities(entities, blocks[i].Rows)
	}
	return entities
}
