package column

import (
	"github.com/sqlecs/sqlecs/internal/raw"
)

// MaxRows is the most rows that a leaf or a block has.
const MaxRows = 256

// A Leaf holds the rows of one span of ids. It is changed only through its [Tree].
//
// It is a number of slots, each with an id, a value and two ticks. Removing a row leaves its slot in place, as a hole,
// so that nothing has to move. A leaf with no holes is packed. A [Reader] that scans packs each leaf that it meets.
type Leaf struct {
	// direct is the number of slots if the ids are consecutive and there is no hole or damage, and otherwise 0.
	// It lets the commonest lookup be one subtraction and one comparison.
	direct uint64
	Keys
	values array
	damage []Damage // immutable
	size   int      // of a value
	Rows   Bits     // the slots that are not holes
	count  int      // of Rows

	written        int // under a limit, the bytes that written values have pointed to since the leaf was last weighed
	added, changed stamps
}

// noRows stands for every leaf that does not exist.
var noRows = new(Leaf)

// Len returns the number of rows.
func (l *Leaf) Len() int { return l.count }

// Values returns the array of values, which has one for each slot.
func (l *Leaf) Values() raw.Ptr { return l.values.ptr }

// Direct is [Leaf.Slot] for the commonest case, and is small enough to inline. If ok is false, it does not know.
func (l *Leaf) Direct(e Entity) (slot int, ok bool) {
	return int(e - l.first), uint64(e-l.first) < l.direct
}

// Slot returns the slot of an entity's row, or -1 if it has none.
func (l *Leaf) Slot(e Entity) int {
	if uint64(e-l.first) < l.direct {
		return int(e - l.first)
	}
	return l.Search(e)
}

// Search is Slot without the short cut. It does by itself what [Keys.find] does, since each call costs here.
func (l *Leaf) Search(e Entity) int {
	slot := int(e - l.first)
	if list := l.list; list == nil {
		if uint64(e-l.first) >= uint64(l.slots) {
			return -1
		}
	} else {
		if e < l.first || e > list.last {
			return -1
		}
		slot = list.near(l.first, e)
		if list.ids[slot] != e {
			if slot = list.searchOn(slot, e); list.ids[slot] != e {
				return -1
			}
		}
	}
	if l.count < l.slots && !l.Rows.Has(uint8(slot)) {
		return -1
	}
	return slot
}

// At returns the value in a slot. Unless the leaf is [Leaf.Sound], the caller must look for damage.
func (l *Leaf) At(slot int) raw.Ptr { return l.values.ptr.Add(slot * l.size) }

// Added returns the tick at which a row was added.
func (l *Leaf) Added(slot int) Tick { return l.added.at(uint8(slot)) }

// Changed returns the tick at which a row was added or last changed.
func (l *Leaf) Changed(slot int) Tick { return l.changed.at(uint8(slot)) }

// AddedSince returns the rows that were added after t.
func (l *Leaf) AddedSince(t Tick) Bits { return l.added.since(l.Rows, t) }

// ChangedSince returns the rows that were added or changed after t. In a relation's leaf a row is an entity's
// [Links], which changes whenever one of them comes, changes or goes.
func (l *Leaf) ChangedSince(t Tick) Bits { return l.changed.since(l.Rows, t) }

func (l *Leaf) packed() bool { return l.count == l.slots }

// updateDirect must follow every change to the keys, the rows or the damage.
func (l *Leaf) updateDirect() {
	l.direct = 0
	if l.list == nil && l.packed() && l.Sound() {
		l.direct = uint64(l.slots)
	}
}

// tryAppend is the short cut of insert, for a row that goes at the end of a leaf to which the writer has just added
// another. It reports whether it could be taken. The row is then in the last slot, and is stamped as changed too.
func (l *Leaf) tryAppend(a *Access, e Entity) bool {
	slot := l.slots
	if slot == l.values.room || !a.owns(l.values.gen) || l.added.last != a.Now || l.changed.last != a.Now {
		return false
	}
	switch {
	case l.list == nil && e == l.first+Entity(slot):
		l.slots++
	case l.list != nil && e > l.list.last:
		l.Keys.insert(a, slot, e)
	default:
		return false
	}
	l.Rows.Add(uint8(slot))
	l.added.recent.Add(uint8(slot))
	l.changed.recent.Add(uint8(slot))
	l.count++
	l.updateDirect()
	return true
}

// insert adds a row to a leaf that the writer owns, and returns its slot.
// There must be a hole with its id, or room for another slot.
func (l *Leaf) insert(a *Access, s *Shape, e Entity) int {
	slot := l.seek(e)
	if slot < l.slots && l.Entity(slot) == e {
		l.ownValues(a, s)
	} else {
		l.openSlot(a, s, slot)
		l.Keys.insert(a, slot, e)
	}
	l.Rows.Add(uint8(slot))
	l.count++
	l.updateDirect()
	l.added.stampOne(a, l, slot)
	return slot
}

// openSlot moves all but the keys up by one, from slot on.
func (l *Leaf) openSlot(a *Access, s *Shape, slot int) {
	n := l.slots
	if n == l.values.room {
		a.replaceArray(&l.values, a.allocForNewRows(s.Row, l.roomToGrow(s)), s.Row, n)
	} else {
		a.ownArray(&l.values, s.Row, n, l.values.room)
	}
	if slot < n {
		s.Row.Copy(l.At(slot+1), l.At(slot), n-slot)
		l.Rows = l.Rows.openSlot(slot)
		l.added.openSlot(a, slot, n)
		l.changed.openSlot(a, slot, n)
	}
}

// roomToGrow returns how many values the leaf should have room for, as it gains a slot for which it has none.
func (l *Leaf) roomToGrow(s *Shape) int {
	const run = 4 // so many consecutive ids are taken for the start of a full leaf
	if l.list == nil && l.slots >= run {
		return s.maxRows
	}
	return min(max(2*l.slots, run), s.maxRows)
}

func (l *Leaf) ownValues(a *Access, s *Shape) {
	if !a.owns(l.values.gen) {
		a.ownArray(&l.values, s.Row, l.slots, l.slots)
	}
}

// remove turns some rows of a leaf that the writer owns into holes.
func (l *Leaf) remove(a *Access, s *Shape, rows Bits) {
	if !s.Row.Flat {
		l.ownValues(a, s)
		for slot := range rows.All() {
			s.Row.Forget(l.At(int(slot)))
		}
	}
	l.Rows = l.Rows.AndNot(rows)
	l.count = l.Rows.Len()
	if !l.Sound() {
		l.dropDamage(func(d Damage) bool { return l.Search(d.From) < 0 })
	}
	l.direct = 0
}
