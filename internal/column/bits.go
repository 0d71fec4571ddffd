package column

import (
	"iter"
	"math/bits"
)

// Bits is a set of the slots of one page.
type Bits [4]uint64

// Full holds every slot.
var Full = Bits{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

// Only returns the set of one slot.
func Only(slot uint8) (b Bits) {
	b.Add(slot)
	return b
}

// Has reports whether slot is in the set.
func (b *Bits) Has(slot uint8) bool { return b[slot>>6]&(1<<(slot&63)) != 0 }

// Add puts slot in the set.
func (b *Bits) Add(slot uint8) { b[slot>>6] |= 1 << (slot & 63) }

// Remove takes slot out of the set.
func (b *Bits) Remove(slot uint8) { b[slot>>6] &^= 1 << (slot & 63) }

// And returns the slots in both sets.
func (b Bits) And(o Bits) Bits { return Bits{b[0] & o[0], b[1] & o[1], b[2] & o[2], b[3] & o[3]} }

// AndNot returns the slots in b but not in o.
func (b Bits) AndNot(o Bits) Bits {
	return Bits{b[0] &^ o[0], b[1] &^ o[1], b[2] &^ o[2], b[3] &^ o[3]}
}

// Or returns the slots in either set.
func (b Bits) Or(o Bits) Bits { return Bits{b[0] | o[0], b[1] | o[1], b[2] | o[2], b[3] | o[3]} }

// Empty reports whether the set has no slots.
func (b Bits) Empty() bool { return b[0]|b[1]|b[2]|b[3] == 0 }

// Len returns the number of slots.
func (b Bits) Len() int {
	return bits.OnesCount64(b[0]) + bits.OnesCount64(b[1]) + bits.OnesCount64(b[2]) + bits.OnesCount64(b[3])
}

// Rank returns how many of the set's slots lie below slot.
func (b *Bits) Rank(slot uint8) int {
	n := bits.OnesCount64(b[slot>>6] & (1<<(slot&63) - 1))
	for _, word := range b[:slot>>6] {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the slots, rising.
func (b Bits) All() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(uint8(w<<6 | bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// First returns the lowest slot of a set that is not empty.
func (b Bits) First() uint8 {
	for slot := range b.All() {
		return slot
	}
	return 0
}

// Below returns the set's slots that are less than slot.
func (b Bits) Below(slot uint8) Bits {
	b[slot>>6] &= 1<<(slot&63) - 1
	clear(b[slot>>6+1:])
	return b
}

// pick returns the slots of b whose ranks are in the set ranks.
func (b Bits) pick(ranks Bits) (picked Bits) {
	switch n := b.Len(); {
	case n == PageSize:
		return ranks
	case n == ranks.Len():
		return b
	}
	var rank uint8
	for slot := range b.All() {
		if ranks.Has(rank) {
			picked.Add(slot)
		}
		rank++
	}
	return picked
}

// ranksOf undoes pick: it returns the ranks in b of the slots of a subset.
func (b Bits) ranksOf(subset Bits) (ranks Bits) {
	if b == Full {
		return subset
	}
	var rank uint8
	for slot := range b.All() {
		if subset.Has(slot) {
			ranks.Add(rank)
		}
		rank++
	}
	return ranks
}
