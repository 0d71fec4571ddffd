package column

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// Bits is a set of the slots of one page. It is a struct because the compiler keeps no array in registers.
type Bits struct{ q raw.Quad }

func bitsOf(a, b, c, d uint64) Bits { return Bits{raw.Quad{A: a, B: b, C: c, D: d}} }

// Full holds every slot.
var Full = bitsOf(^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0))

// Only returns the set of one slot.
func Only(slot uint8) Bits {
	s := uint(slot) // a shift by more than 63 gives 0, and so does one by a difference that has wrapped around
	return bitsOf(1<<s, 1<<(s-64), 1<<(s-128), 1<<(s-192))
}

// Has reports whether slot is in the set.
func (b *Bits) Has(slot uint8) bool { return b.q.Words()[slot>>6]&(1<<(slot&63)) != 0 }

// Add puts slot in the set.
func (b *Bits) Add(slot uint8) { b.q.Words()[slot>>6] |= 1 << (slot & 63) }

// Remove takes slot out of the set.
func (b *Bits) Remove(slot uint8) { b.q.Words()[slot>>6] &^= 1 << (slot & 63) }

// And returns the slots in both sets.
func (b Bits) And(o Bits) Bits { return bitsOf(b.q.A&o.q.A, b.q.B&o.q.B, b.q.C&o.q.C, b.q.D&o.q.D) }

// AndNot returns the slots in b but not in o.
func (b Bits) AndNot(o Bits) Bits {
	return bitsOf(b.q.A&^o.q.A, b.q.B&^o.q.B, b.q.C&^o.q.C, b.q.D&^o.q.D)
}

// Or returns the slots in either set.
func (b Bits) Or(o Bits) Bits { return bitsOf(b.q.A|o.q.A, b.q.B|o.q.B, b.q.C|o.q.C, b.q.D|o.q.D) }

// Empty reports whether the set has no slots.
func (b Bits) Empty() bool { return b.q.A|b.q.B|b.q.C|b.q.D == 0 }

// Is is ==, without the call that the compiler would make.
func (b Bits) Is(o Bits) bool { return (b.q.A^o.q.A)|(b.q.B^o.q.B)|(b.q.C^o.q.C)|(b.q.D^o.q.D) == 0 }

// Len returns the number of slots.
func (b Bits) Len() int {
	return bits.OnesCount64(b.q.A) + bits.OnesCount64(b.q.B) + bits.OnesCount64(b.q.C) + bits.OnesCount64(b.q.D)
}

// Rank returns how many of the set's slots lie below slot.
func (b *Bits) Rank(slot uint8) int {
	words := b.q.Words()
	n := bits.OnesCount64(words[slot>>6] & (1<<(slot&63) - 1))
	for _, word := range words[:slot>>6] {
		n += bits.OnesCount64(word)
	}
	return n
}

// endsBefore reports whether every slot of the set is less than slot. It is much quicker than Rank.
func (b *Bits) endsBefore(slot uint8) bool {
	words := b.q.Words()
	later := words[slot>>6] >> (slot & 63)
	for w := slot>>6 + 1; w < 4; w++ {
		later |= words[w]
	}
	return later == 0
}

// All yields the slots, rising.
func (b Bits) All() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for w, word := range [...]uint64{b.q.A, b.q.B, b.q.C, b.q.D} {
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
	words := b.q.Words()
	words[slot>>6] &= 1<<(slot&63) - 1
	clear(words[slot>>6+1:])
	return b
}

// A List is room for the slots of a set, and for the eight bytes that [Bits.List] writes at a time.
type List [PageSize + 8]uint8

// listed has, for each byte, the numbers of its set bits, packed one to a byte.
var listed = func() (table [256]uint64) {
	for b := range table {
		for bit := 7; bit >= 0; bit-- {
			if b&(1<<bit) != 0 {
				table[b] = table[b]<<8 | uint64(bit)
			}
		}
	}
	return table
}()

// List returns the slots, rising, in l. It takes eight at a step and has no branch to mispredict,
// which makes it several times faster than All.
func (b Bits) List(l *List) []uint8 {
	n, first := 0, uint64(0)
	for _, word := range b.q.Words() {
		for range 8 {
			binary.LittleEndian.PutUint64(l[uint8(n):][:8], listed[uint8(word)]+first)
			n += bits.OnesCount8(uint8(word))
			word, first = word>>8, first+0x0808080808080808
		}
	}
	return l[:n]
}

// pick returns the slots of b whose ranks are in the set ranks.
func (b Bits) pick(ranks Bits) (picked Bits) {
	switch n := b.Len(); {
	case n == PageSize:
		return ranks
	case n == ranks.Len():
		return b
	}
	var l List
	slots := b.List(&l)
	for rank := range ranks.All() {
		picked.Add(slots[rank])
	}
	return picked
}

// Ranks returns, in l, the ranks in b of the slots of a subset.
func (b Bits) Ranks(subset Bits, l *List) []uint8 {
	if b.Is(Full) {
		return subset.List(l)
	}
	n := 0
	for rank, slot := range b.List(l) {
		if l[n] = uint8(rank); subset.Has(slot) {
			n++
		}
	}
	return l[:n]
}
