package column

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// Bits is a set of the slots of one leaf or block. It is a struct because the compiler keeps no array in registers.
type Bits struct{ q raw.Quad }

func bitsOf(a, b, c, d uint64) Bits { return Bits{raw.Quad{A: a, B: b, C: c, D: d}} }

var below = func() (sets [MaxRows + 1]Bits) {
	for n := range MaxRows {
		sets[n+1] = sets[n]
		sets[n+1].Add(uint8(n))
	}
	return sets
}()

// Below returns the slots that are less than n.
func Below(n int) Bits { return below[n] }

// Between returns the slots from from up to, but not including, to.
func Between(from, to int) Bits { return below[to].AndNot(below[from]) }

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

// First returns the lowest slot, or [MaxRows] if the set is empty.
func (b Bits) First() int {
	switch {
	case b.q.A != 0:
		return bits.TrailingZeros64(b.q.A)
	case b.q.B != 0:
		return 64 + bits.TrailingZeros64(b.q.B)
	case b.q.C != 0:
		return 128 + bits.TrailingZeros64(b.q.C)
	}
	return 192 + bits.TrailingZeros64(b.q.D)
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

// Runs yields each run of consecutive slots as its first slot and the slot after its last.
func (b Bits) Runs() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		from := -1
		for edge := range b.differFrom(b.shiftedUp()).All() {
			if from < 0 {
				from = int(edge)
				continue
			}
			if !yield(from, int(edge)) {
				return
			}
			from = -1
		}
		if from >= 0 {
			yield(from, MaxRows)
		}
	}
}

func (b Bits) differFrom(o Bits) Bits {
	return bitsOf(b.q.A^o.q.A, b.q.B^o.q.B, b.q.C^o.q.C, b.q.D^o.q.D)
}

// shiftedUp returns the set with 1 added to each slot.
func (b Bits) shiftedUp() Bits {
	return bitsOf(b.q.A<<1, b.q.B<<1|b.q.A>>63, b.q.C<<1|b.q.B>>63, b.q.D<<1|b.q.C>>63)
}

// openSlot returns the set as it is after a new slot has been inserted at slot. The later slots move up by one, and the
// new one is not in the set.
func (b Bits) openSlot(slot int) Bits {
	return b.And(below[slot]).Or(b.AndNot(below[slot]).shiftedUp())
}

// Words returns the set as four words, for a function that fills it in. The lowest bit is slot 0.
func (b *Bits) Words() *[4]uint64 { return b.q.Words() }

// slotFlags has a 1 or a 0 for each slot. Filling it in and packing it is the quick way to make a large set of [Bits],
// because setting bits one by one makes the CPU wait for each before the next.
type slotFlags [MaxRows]uint8

// bits packs the flags, eight to a multiplication.
func (m *slotFlags) bits() (set Bits) {
	for i := range set.Words() {
		var word uint64
		for at := 56; at >= 0; at -= 8 {
			word = word<<8 | littleEndian.Uint64(m[64*i+at:])*0x0102040810204080>>56
		}
		set.Words()[i] = word
	}
	return set
}

// A List is room for the slots of a set, and for the eight bytes that [Bits.List] writes at a time.
type List [MaxRows + 8]uint8

// bitPositions has, for each byte, the numbers of its set bits, packed one to a byte.
var bitPositions = func() (table [256]uint64) {
	for b := range table {
		for bit := 7; bit >= 0; bit-- {
			if b&(1<<bit) != 0 {
				table[b] = table[b]<<8 | uint64(bit)
			}
		}
	}
	return table
}()

// bitCounts has the number of set bits in each byte. Asking the CPU would first test, each time, that it can answer.
var bitCounts = func() (table [256]uint8) {
	for b := range table {
		table[b] = uint8(bits.OnesCount8(uint8(b)))
	}
	return table
}()

// List returns the slots, rising, in l. It takes eight at a step and has no branch to mispredict,
// which makes it several times faster than All.
func (b Bits) List(l *List) []uint8 {
	n, first := 0, uint64(0)
	for _, word := range b.q.Words() {
		for range 8 {
			binary.LittleEndian.PutUint64(l[uint8(n):][:8], bitPositions[uint8(word)]+first)
			n += int(bitCounts[uint8(word)])
			word >>= 8
			first += 0x0808080808080808
		}
	}
	return l[:n]
}
