package column

import (
	"math"

	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Tick orders writes. Every row carries the ticks at which it was added and last changed.
type Tick int64

// Always is earlier than every tick.
const Always Tick = math.MinInt64

// stamps holds a tick for each slot of a leaf, usually without an array.
//
// The rows that were written last share one tick, and all the other rows often share another. A loop that moves every
// entity, for example, leaves them all with one tick. Only a leaf with more than two different ticks needs the array.
type stamps struct {
	recent Bits  // the slots that were stamped last
	last   Tick  // their tick
	rest   Tick  // the tick of the other slots or, if there is an array, no less than any tick in it
	each   array // if not nil, a tick for each slot that is not recent
}

var tickLayout = layout.Opaque[Tick]()

func (s *stamps) ticks() []Tick { return raw.Slice[Tick](s.each.ptr, s.each.room) }

func (s *stamps) at(slot uint8) Tick {
	switch {
	case s.recent.Has(slot):
		return s.last
	case int(slot) < s.each.room:
		return s.ticks()[slot]
	}
	return s.rest
}

// latest is no less than any row's tick.
func (s *stamps) latest() Tick { return max(s.last, s.rest) }

// since returns those of some rows whose tick is later than t.
func (s *stamps) since(rows Bits, t Tick) (later Bits) {
	if s.last > t {
		later = rows.And(s.recent)
	}
	if s.rest <= t {
		return later
	}
	others := rows.AndNot(s.recent)
	if s.each.room == 0 {
		return later.Or(others)
	}
	ticks := s.ticks()
	for slot := range others.All() {
		if ticks[slot] > t {
			later.Add(slot)
		}
	}
	return later
}

// stamp gives the writer's tick to some of the rows of a leaf.
func (s *stamps) stamp(a *Access, l *Leaf, rows Bits) {
	if s.each.room == 0 && rows.Is(s.recent) { // as in every tick but the first
		s.last = a.Now
		return
	}
	if s.last != a.Now {
		s.advance(a, l, rows)
	}
	s.recent = s.recent.Or(rows)
}

// stampOne is stamp for one row.
func (s *stamps) stampOne(a *Access, l *Leaf, slot int) {
	if s.last != a.Now {
		s.advance(a, l, Between(slot, slot+1))
	}
	s.recent.Add(uint8(slot))
}

// advance starts a new set of recent rows, for the writer's tick. The rows of the old set keep their tick, in rest or
// in the array, unless they are among those about to be stamped.
func (s *stamps) advance(a *Access, l *Leaf, stamped Bits) {
	unstamped := l.Rows.AndNot(stamped)
	leaving := unstamped.And(s.recent)
	switch {
	case leaving.Is(unstamped):
		a.retireArray(tickLayout, s.each)
		s.each = array{}
		s.rest = s.last
	case !leaving.Empty():
		ticks := s.own(a, l.slots)
		for slot := range leaving.All() {
			ticks[slot] = s.last
		}
		s.rest = max(s.rest, s.last)
	}
	s.recent = Bits{}
	s.last = a.Now
}

// own returns the array for the writer to change, with room for n slots. It makes one if there is none.
func (s *stamps) own(a *Access, n int) []Tick {
	had := s.each.room
	a.ownArray(&s.each, tickLayout, had, max(had, n))
	ticks := s.ticks()
	for slot := had; slot < len(ticks); slot++ {
		ticks[slot] = s.rest
	}
	return ticks
}

// openSlot moves the ticks from slot on up by one, to make room for a new slot among the n that there were.
func (s *stamps) openSlot(a *Access, slot, n int) {
	s.recent = s.recent.openSlot(slot)
	if slot < s.each.room {
		ticks := s.own(a, n+1)
		copy(ticks[slot+1:n+1], ticks[slot:n])
	}
}

// gather writes down the ticks of some rows, whose slots are listed too.
func (s *stamps) gather(ticks []Tick, rows Bits, slots []uint8) {
	ticks = ticks[:len(slots)]
	if rows.AndNot(s.recent).Empty() {
		fill(ticks, s.last)
		return
	}
	var all [MaxRows]Tick
	listed := copy(all[:], s.ticks())
	fill(all[listed:], s.rest)
	for slot := range s.recent.All() {
		all[slot] = s.last
	}
	for i, slot := range slots {
		ticks[i] = all[slot]
	}
}

func fill[T any](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}

// stampsOf returns the stamps of a new leaf, given the tick of each slot.
func (b *builder) stampsOf(ticks []Tick) stamps {
	s := stamps{last: ticks[0], rest: ticks[0]}
	for _, t := range ticks {
		if t != s.last && t != s.rest {
			if s.last != s.rest {
				return b.stampsInArray(ticks)
			}
			s.last = max(s.last, t)
			s.rest = min(s.rest, t)
		}
	}
	if s.last == s.rest {
		s.recent = below[len(ticks)]
		return s
	}
	for slot, t := range ticks {
		if t == s.last {
			s.recent.Add(uint8(slot))
		}
	}
	return s
}

func (b *builder) stampsInArray(ticks []Tick) stamps {
	s := stamps{each: b.alloc(tickLayout, len(ticks))}
	copy(s.ticks(), ticks)
	for _, t := range ticks {
		s.rest = max(s.rest, t)
	}
	return s
}
