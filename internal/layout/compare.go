package layout

import (
	"bytes"
	"reflect"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A comparer lists the parts of a row that count as its value. It leaves out padding, whose bytes are arbitrary.
type comparer struct {
	spans   []span // compared bit for bit, so NaN equals itself
	strings []int
	others  []*field

	mask raw.Ptr // for a small row that has only spans, a row in which their bits are set; otherwise nil
}

type span struct{ offset, size int }

func (c *comparer) addSpan(offset, size int) {
	if last := len(c.spans) - 1; last >= 0 && c.spans[last].offset+c.spans[last].size == offset {
		c.spans[last].size += size
	} else if size > 0 {
		c.spans = append(c.spans, span{offset, size})
	}
}

// covers reports whether every byte of a row of that size counts.
func (c *comparer) covers(size int) bool { return len(c.spans) == 1 && c.spans[0].size == size }

// makeMask gives the comparer its mask, if it can have one.
func (c *comparer) makeMask(size int) {
	const largeRow = 128 // bytes, past which it pays to stop at a row's first difference
	if size == 0 || size > largeRow || len(c.strings) > 0 || len(c.others) > 0 {
		return
	}
	c.mask = raw.Words(size)
	for _, s := range c.spans {
		copy(c.mask.Bytes(size)[s.offset:], bytes.Repeat([]byte{0xff}, s.size))
	}
}

func (c *comparer) addField(f *field) {
	switch f.form {
	case asRich, asValue:
		c.others = append(c.others, f)
	default:
		c.addAll(f.goType, f.offset)
	}
}

// addAll adds the whole of a Go value, shallowly.
func (c *comparer) addAll(t reflect.Type, offset int) {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		c.strings = append(c.strings, offset)
	case kind == reflect.Struct:
		for f := range t.Fields() {
			c.addAll(f.Type, offset+int(f.Offset))
		}
	case kind == reflect.Array && t.Elem().Kind() > reflect.Complex128:
		for i := range t.Len() {
			c.addAll(t.Elem(), offset+i*int(t.Elem().Size()))
		}
	default:
		c.addSpan(offset, int(t.Size()))
	}
}

// Same reports whether two rows hold the same value. What the file does not hold does not count.
func (l *Layout) Same(a, b raw.Ptr) bool {
	for _, s := range l.compare.spans {
		if !bytes.Equal(a.Add(s.offset).Bytes(s.size), b.Add(s.offset).Bytes(s.size)) {
			return false
		}
	}
	for _, offset := range l.compare.strings {
		if *raw.As[string](a.Add(offset)) != *raw.As[string](b.Add(offset)) {
			return false
		}
	}
	for _, f := range l.compare.others {
		if !f.same(a.Add(f.offset), b.Add(f.offset)) {
			return false
		}
	}
	return true
}

// identical reports whether two values of a field are the same bit for bit, or point to flat values that are.
// It is quick, and false for many that are equal.
func (f *field) identical(a, b raw.Ptr) bool {
	if f.indirect != nil {
		return f.indirect.Same(a, b)
	}
	return a.SameBytes(b, f.size)
}

func (f *field) same(a, b raw.Ptr) bool {
	if f.form == asValue {
		return *raw.As[value.Value](a) == *raw.As[value.Value](b)
	}
	if f.identical(a, b) {
		return true
	}
	x, y := a.Value(f.goType), b.Value(f.goType)
	if reflect.DeepEqual(x.Addr().Interface(), y.Addr().Interface()) {
		return true
	}
	// Unequal Go values may still be one stored value: a time in two zones, a pointer to NaN.
	xv, xErr := f.encode(x)
	yv, yErr := f.encode(y)
	if xErr != nil || yErr != nil || xv != yv {
		return false
	}
	// Two different values may encode alike because the encoding loses something. They must count as different, so
	// that the write reaches Admit, which refuses it.
	return !f.text && f.def.Type != schema.JSON || survived(x, y) && survived(y, x)
}

// SameHidden reports whether two rows agree in the fields that are not stored. [Layout.Same] compares the others.
func (l *Layout) SameHidden(a, b raw.Ptr) bool {
	if !l.Hidden {
		return true
	}
	for _, s := range l.hidden {
		if !bytes.Equal(a.Add(s.offset).Bytes(s.size), b.Add(s.offset).Bytes(s.size)) {
			return false
		}
	}
	return true
}

// findHidden lists the bytes of the head that belong to a Go field but to no stored one.
func (l *Layout) findHidden() {
	var all, hidden comparer
	all.addAll(l.Head, 0)
	for _, offset := range all.strings {
		all.spans = append(all.spans, span{offset, int(reflect.TypeFor[string]().Size())})
	}
	stored := make([]bool, l.Size)
	for _, f := range l.fields {
		for i := range int(f.goType.Size()) {
			stored[f.offset+i] = true
		}
	}
	for _, s := range all.spans {
		for at := s.offset; at < s.offset+s.size; at++ {
			if !stored[at] {
				hidden.addSpan(at, 1)
			}
		}
	}
	l.hidden = hidden.spans
}

// Diff sets bit i of changed for each of the first n rows, at most 256, in which two arrays are not the Same.
func (l *Layout) Diff(a, b raw.Ptr, n int, changed *[4]uint64) {
	if bytes.Equal(a.Bytes(n*l.Size), b.Bytes(n*l.Size)) {
		return
	}
	mask := l.compare.mask
	size := l.Size
	switch {
	case mask.IsNil():
		for i := range n {
			if !l.Same(l.At(a, i), l.At(b, i)) {
				changed[i>>6] |= 1 << (i & 63)
			}
		}
	case size%8 == 0:
		diff[uint64](a, b, n, raw.Slice[uint64](mask, size/8), changed)
	case size%4 == 0:
		diff[uint32](a, b, n, raw.Slice[uint32](mask, size/4), changed)
	default:
		diff[uint8](a, b, n, mask.Bytes(size), changed)
	}
}

// A word is a unit in which rows are compared.
type word interface{ uint8 | uint32 | uint64 }

// allDiffer is a short cut for the usual tick, which changes the same field of every row. It finds a word in which the
// first row differs, and reports whether every row differs in that word.
func allDiffer[W word](a, b raw.Ptr, n int, mask []W) bool {
	at := 0
	for at < len(mask) && xor[W](a, b, at)&mask[at] == 0 {
		at++
	}
	if at == len(mask) {
		return false
	}
	counts := mask[at]
	differs := func(at int) bool { return xor[W](a, b, at)&counts != 0 }
	step, end := len(mask), n*len(mask)
	for at+3*step < end && differs(at) && differs(at+step) && differs(at+2*step) && differs(at+3*step) {
		at += 4 * step
	}
	for at < end && differs(at) {
		at += step
	}
	return at >= end
}

// diff is Diff for rows that have a mask. No branch in its loop depends on the values: where some entities move and
// others rest, the CPU would guess wrong at every other row.
func diff[W word](a, b raw.Ptr, n int, mask []W, changed *[4]uint64) {
	if allDiffer(a, b, n, mask) {
		for i := 0; i*64 < n; i++ {
			changed[i] = ^uint64(0) >> max(0, 64*(i+1)-n)
		}
		return
	}
	// A row's first and last words are compared outside the inner loop, so a row of one or two words never enters it.
	last := len(mask) - 1
	firstMask, lastMask := mask[0], mask[last]
	for start := 0; start < n; start += 64 {
		var rows uint64 // a bit for each, the last row's shifted furthest
		for i := min(start+64, n) - 1; i >= start; i-- {
			at := i * len(mask)
			difference := xor[W](a, b, at)&firstMask | xor[W](a, b, at+last)&lastMask
			for w := 1; w < last; w++ {
				difference |= xor[W](a, b, at+w) & mask[w]
			}
			rows = rows<<1 | oneIfNonzero(uint64(difference))
		}
		changed[start/64] = rows
	}
}

// xor returns the bits in which a word of one array differs from that word of another.
func xor[W word](a, b raw.Ptr, at int) W { return *raw.At[W](a, at) ^ *raw.At[W](b, at) }

// oneIfNonzero needs no branch, because either a nonzero number or its negation has the top bit set.
func oneIfNonzero(x uint64) uint64 { return (x | -x) >> 63 }
