package engine

import "github.com/sqlecs/sqlecs/internal/world"

// A stopMemo remembers the first stop above some entities, or 0 if there is none.
//
// Most answers are cheap to find again, and are worth remembering only if that costs less than a map does. They go in
// slots: each entity has one, which a later entity may take over. That serves well, since a parent is usually older
// than its child, and so was asked about before it. The few answers that must not be lost go in a map.
type stopMemo struct {
	slots []stopSlot // its length is 0 or a power of two
	noted int
	kept  map[world.Entity]world.Entity
}

type stopSlot struct{ entity, stop world.Entity }

func (m *stopMemo) slotOf(e world.Entity) *stopSlot { return &m.slots[int(e)&(len(m.slots)-1)] }

// above returns the stop above e, if it is remembered.
func (m *stopMemo) above(e world.Entity) (stop world.Entity, ok bool) {
	if len(m.slots) > 0 {
		if slot := m.slotOf(e); slot.entity == e {
			return slot.stop, true
		}
	}
	stop, ok = m.kept[e]
	return stop, ok
}

// note remembers the stop above e, perhaps only for a while.
func (m *stopMemo) note(e, stop world.Entity) {
	const fewest, most = 64, 1 << 20
	m.noted++
	if m.noted < fewest {
		return
	}
	if m.noted > len(m.slots) && len(m.slots) < most {
		old := m.slots
		m.slots = make([]stopSlot, max(4*len(old), fewest))
		for _, slot := range old {
			*m.slotOf(slot.entity) = slot
		}
	}
	*m.slotOf(e) = stopSlot{e, stop}
}

// keep remembers the stop above e for the whole run.
func (m *stopMemo) keep(e, stop world.Entity) {
	if m.kept == nil {
		m.kept = map[world.Entity]world.Entity{}
	}
	m.kept[e] = stop
}
