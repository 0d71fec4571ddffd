package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/world"
)

// A Matcher gives the rows of one plan, from whichever engine: one at a time, in batches or as blocks.
// It must not be copied once it is open.
type Matcher struct {
	plan     *Plan
	inBlocks bool

	// The matches come from one of these four.
	scan   *scan
	join   *join
	stream *world.Stream
	listed []world.Entity // the rows that are left, end to end

	nextJoin func() *join // if not nil, it gives the joins that follow this one, and then nil

	row   tuple
	taken int            // rows read from the stream
	ids   []world.Entity // of the block that is being put together from rows
}

// Open starts on a plan over a frozen state of tx. It uses the SQL engine if that is wanted and able, and otherwise
// the cache engine. Text returns the query's text, under which the world may keep its sorted rows for the next run.
//
// The matcher takes over the frozen state, and Close releases it. If Open returns false, the transaction has failed
// and the matcher is closed already.
func (m *Matcher) Open(tx *world.Tx, p *Plan, wantSQL bool, text func() string) bool {
	m.plan = p
	ordered := len(p.orders()) > 0
	m.inBlocks = p.targets == 1 && !ordered
	switch {
	case wantSQL && !p.transient && tx.CanUseSQL():
		m.stream = tx.Stream(p.SQL(false), m.leaveSQL)
		if m.stream == nil {
			m.Close()
			return false
		}
	case m.inBlocks:
		m.scan = p.singleTargetScan()
	case ordered && p.canKeep():
		m.listed = p.keptRows(text())
	default:
		if walk := p.indexWalk(); walk != nil {
			m.openJoins(walk.next)
		} else {
			m.join = p.join()
		}
	}
	return true
}

// OpenOn is Open for the rows whose target 0 is one of some entities, in the order of that list. It uses the cache.
func (m *Matcher) OpenOn(p *Plan, entities []world.Entity) {
	m.plan = p
	entities = slices.Clone(entities)
	if p.pinned.Has(0) {
		entities = slices.DeleteFunc(entities, func(e world.Entity) bool { return e != p.pins[0] })
	}
	if p.targets == 1 {
		m.listed = slices.DeleteFunc(entities, func(e world.Entity) bool { return !p.Matches(e) })
		return
	}
	p.pinned |= 1
	m.openJoins(func() *join {
		if len(entities) == 0 || !p.proceed() {
			return nil
		}
		p.pins[0] = entities[0]
		entities = entities[1:]
		return p.join()
	})
}

func (m *Matcher) openJoins(next func() *join) {
	m.nextJoin = next
	m.join = next()
}

// InBlocks reports whether the plan has one target whose ids rise. Such a plan must be read with NextBlock.
// NextBlock serves any other plan of one target too, and NextRow and NextRows serve any other plan at all.
func (m *Matcher) InBlocks() bool { return m.inBlocks }

// leaveSQL carries on in the cache, because the file is about to change under the SELECT.
// The frozen state is the same, and so are the rows and their order.
func (m *Matcher) leaveSQL() {
	m.stream = nil
	m.join = m.plan.join()
	for range m.taken {
		m.join.next()
	}
}

// Close ends the run, and releases the frozen state.
func (m *Matcher) Close() {
	if m.stream != nil {
		m.stream.Close()
	}
	m.plan.frozen.Release()
}

// NextRow returns one entity for each target, or nil at the end. It is good until the next call.
func (m *Matcher) NextRow() []world.Entity {
	n := m.plan.targets
	switch {
	case m.join != nil:
		row, ok := m.join.next()
		for !ok && m.nextJoin != nil {
			m.join = m.nextJoin()
			if m.join == nil {
				break
			}
			row, ok = m.join.next()
		}
		if ok {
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

// NextRows returns up to n rows, end to end. They must not be changed. It may reuse the memory of its last result.
func (m *Matcher) NextRows(last []world.Entity, n int) []world.Entity {
	n *= m.plan.targets
	if m.join == nil && m.stream == nil {
		rows := m.listed[:min(n, len(m.listed))]
		m.listed = m.listed[len(rows):]
		return rows
	}
	rows := last[:0]
	for len(rows) < n {
		row := m.NextRow()
		if row == nil {
			break
		}
		rows = append(rows, row...)
	}
	return rows
}

// NextBlock sets b to the next block, and reports whether there is one.
func (m *Matcher) NextBlock(b *column.Block) bool {
	if m.scan != nil {
		ok := m.scan.next()
		*b = m.scan.block
		return ok
	}
	// The list may already have the entity that did not fit in the last block.
	n := len(m.ids)
	for ; n < column.MaxRows; n++ {
		row := m.NextRow()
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
	if next < last { // sorted rows may go back
		return true
	}
	// Where ids lie close together, a block ends where a leaf would, so that its values need not be copied.
	return len(ids) > column.MaxRows/2 && first/column.MaxRows == last/column.MaxRows && next/column.MaxRows != last/column.MaxRows
}

// Count reads all the rows, and returns how many there were.
func (m *Matcher) Count() (n int) {
	if m.scan != nil {
		for m.scan.next() {
			n += m.scan.block.Rows.Len()
		}
		return n
	}
	for m.NextRow() != nil {
		n++
	}
	return n
}

// Entities reads all the rows, and returns the entities of one target, each once, in the order of their first rows.
// It leaves out an absent one.
func (m *Matcher) Entities(target int) (entities []world.Entity) {
	if m.inBlocks {
		return m.allEntities()
	}
	if m.join != nil && m.nextJoin == nil {
		m.join.focus(target)
	}
	var seen column.Set
	for row := m.NextRow(); row != nil; row = m.NextRow() {
		if row[target] != 0 && seen.Add(row[target]) {
			entities = append(entities, row[target])
		}
	}
	return entities
}

// allEntities returns the matches of a run that is inBlocks.
func (m *Matcher) allEntities() []world.Entity {
	var blocks []column.Block
	n := 0
	for b := new(column.Block); m.NextBlock(b); {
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
