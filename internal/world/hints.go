package world

import (
	"iter"
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// A despawn has to find an entity's rows, and a world may have hundreds of tables to look in. So the column of living
// entities keeps a hint for each: a mask of the tables in which it may have a row or an end of an edge.
//
// A hint may show too much, but never too little. A bit is set before a row is added, and is never cleared. The file
// does not hold hints, so an entity that was loaded from it has none, and is looked for in every table. Rows that
// another writer has added bypass the hints too, so a state also has a mask of tables that count for every entity.

// A typeMask is a set of tables, in which those whose slots differ by a multiple of maskBits share a bit.
type typeMask uint64

const (
	maskBits           = 63
	hinted    typeMask = 1 << maskBits // set in a hint that can be trusted
	anyTables          = hinted - 1
)

func maskOfSlot(slot int) typeMask { return 1 << (slot % maskBits) }

// hint notes that an entity is about to have a row in some table, and reports whether the entity is alive.
func (tx *Tx) hint(e Entity, table typeMask) bool {
	living := &tx.tables[aliveSlot].rows
	leaf := living.Leaf(&tx.access, e)
	slot := leaf.Slot(e)
	if slot < 0 {
		return false
	}
	if hint := *raw.At[typeMask](leaf.Values(), slot); hint&(hinted|table) == hinted {
		*raw.As[typeMask](living.Amend(&tx.access, e, leaf, slot)) = hint | table
	}
	return true
}

// hintAll is hint for the entities of a batch. For many, it is cheaper to let the table count for all entities.
func (tx *Tx) hintAll(entities []Entity, table typeMask) {
	const many = 4096
	if len(entities) >= many {
		tx.unhinted |= table
	}
	for i := 0; i < len(entities) && tx.unhinted&table == 0; i++ {
		tx.hint(entities[i], table)
	}
}

// tablesOf returns the tables in which some entities may have rows, and whether any of them is alive.
func (tx *Tx) tablesOf(entities []Entity) (tables typeMask, anyAlive bool) {
	const few = 64 // for more, it is quicker to look in every table
	if len(entities) > few {
		return anyTables, true
	}
	for _, e := range entities {
		leaf := tx.tables[aliveSlot].rows.Leaf(&tx.access, e)
		slot := leaf.Slot(e)
		if slot < 0 {
			continue
		}
		hint := *raw.At[typeMask](leaf.Values(), slot)
		if hint&hinted == 0 {
			return anyTables, true
		}
		tables |= hint&anyTables | tx.unhinted
		anyAlive = true
	}
	return tables, anyAlive
}

// entriesIn yields the entries of a mask, but for that of the living.
func (s *state) entriesIn(mask typeMask) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for ; mask != 0; mask &= mask - 1 {
			for slot := bits.TrailingZeros64(uint64(mask)); slot < len(s.tables); slot += maskBits {
				if en := &s.tables[slot]; en.Table != nil && slot != aliveSlot && !yield(en) {
					return
				}
			}
		}
	}
}
