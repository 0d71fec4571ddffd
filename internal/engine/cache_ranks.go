package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
)

// ranks gives each of some values of one field a small number that sorts as the value does. Equal values get the same
// one, and null and NaN get 0.
func ranks(values []value.Value) []int32 {
	items := make([]ranked, 0, len(values))
	textual := false
	for i, v := range values {
		if !v.IsMissing() {
			items = append(items, ranked{sortingBits(v), int32(i)})
			textual = v.Kind() >= value.KindText
		}
	}
	compare := func(a, b ranked) int { return cmp.Compare(a.bits, b.bits) }
	if textual {
		compare = func(a, b ranked) int {
			if a.bits != b.bits {
				return cmp.Compare(a.bits, b.bits)
			}
			return value.Compare(values[a.index], values[b.index])
		}
	}
	slices.SortFunc(items, compare)

	result := make([]int32, len(values))
	rank := int32(0)
	for i, item := range items {
		if i == 0 || compare(items[i-1], item) != 0 {
			rank++
		}
		result[item.index] = rank
	}
	return result
}

type ranked struct {
	bits  uint64
	index int32
}

// sortingBits returns a number that sorts as a value does. For text it is the first eight bytes, so it may tie wrongly.
func sortingBits(v value.Value) (bits uint64) {
	const sign = 1 << 63
	switch v.Kind() {
	case value.KindInt:
		return v.Uint() ^ sign
	case value.KindUint:
		return v.Uint()
	case value.KindFloat:
		if math.Signbit(v.Float()) {
			return ^v.Uint()
		}
		return v.Uint() | sign
	}
	for i := range min(len(v.Text()), 8) {
		bits |= uint64(v.Text()[i]) << (56 - 8*i)
	}
	return bits
}
