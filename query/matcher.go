package query

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A matcher gives the matches of one run, from whichever engine: as rows or, if it is paged, as blocks.
type matcher struct {
	tx    *world.Tx
	plan  *plan
	paged bool // there is one target, whose ids rise or are wanted in chunks

	scan   *scan
	join   *join
	stream *world.Stream
	row    tuple
	taken  int          // rows read from the stream
	ahead  world.Entity // read, but for the next block
}

func (m *matcher) open(q core, tx *world.Tx) bool {
	if m.tx, m.plan = tx, q.bind(tx); m.plan == nil {
		return false
	}
	m.paged = m.plan.targets == 1 && len(m.plan.orders()) == 0
	switch {
	case q.engine == SQL && !m.plan.transient:
		if m.stream = tx.Stream(m.plan.sql(false), m.leaveSQL); m.stream == nil {
			m.close()
			return false
		}
	case m.paged:
		m.scan, _ = m.plan.pages()
	default:
		m.join = m.plan.join()
	}
	return true
}

// leaveSQL carries on in the cache, because the file is about to change under the SELECT.
// The snapshot is the same, and so are the rows and their order.
func (m *matcher) leaveSQL() {
	m.stream, m.join = nil, m.plan.join()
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
	if m.stream == nil {
		if row, ok := m.join.next(); ok {
			return row
		}
	} else if row := m.row[:m.plan.targets]; m.stream.Next(row) {
		m.taken++
		return row
	}
	return nil
}

func (m *matcher) nextBlock() (b world.Block, ok bool) {
	if m.scan != nil {
		b.Page, b.Rows, ok = m.scan.next()
		return b, ok
	}
	last := m.ahead
	if m.ahead != 0 {
		b, ok, m.ahead = world.BlockOf(m.ahead), true, 0
	}
	for row := m.nextRow(); row != nil; row = m.nextRow() {
		if ok && (column.PageOf(row[0]) != b.Page || row[0] < last) { // up and down may go back
			m.ahead = row[0]
			break
		}
		b.Page, ok, last = column.PageOf(row[0]), true, row[0]
		b.Rows.Add(uint8(row[0]))
	}
	return b, ok
}

// allEntities returns the matches of a paged run.
func (m *matcher) allEntities() []world.Entity {
	var blocks []world.Block
	n := 0
	for b, ok := m.nextBlock(); ok; b, ok = m.nextBlock() {
		blocks, n = append(blocks, b), n+b.Rows.Len()
	}
	if n == 0 {
		return nil
	}
	entities := make([]world.Entity, 0, n)
	for _, b := range blocks {
		entities = appendRows(entities, b.Page, b.Rows)
	}
	return entities
}
