package column

import (
	"math/bits"
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// An Entity is a row's key.
type Entity = schema.EntityID

// A Range is the ids from First to Last, both included.
type Range struct{ First, Last Entity }

// AllIDs is the range of every id.
var AllIDs = Range{0, value.MaxEntity}

// From returns the range of the ids from first on.
func From(first Entity) Range { return Range{first, value.MaxEntity} }

func (r Range) overlaps(other Range) bool { return r.First <= other.Last && other.First <= r.Last }

func (r Range) intersect(other Range) Range {
	return Range{max(r.First, other.First), min(r.Last, other.Last)}
}

// A span is the range of 2^bits ids that starts at first, which is a multiple of that size.
type span struct {
	first Entity
	bits  uint8
}

// everything is the span of every id.
var everything = spanOver(0, value.MaxEntity)

// spanAt returns the span of a given size that has e in it.
func spanAt(e Entity, bits uint8) span { return span{e >> bits << bits, bits} }

// spanOver returns the smallest span that has both ids in it.
func spanOver(a, b Entity) span { return spanAt(a, uint8(bits.Len64(uint64(a^b)))) }

// bitsApart returns the size of the widest spans that keep two different ids apart.
func bitsApart(a, b Entity) uint8 { return spanOver(a, b).bits - 1 }

func (s span) last() Entity { return s.first + 1<<(s.bits&63) - 1 }

func (s span) ids() Range { return Range{s.first, s.last()} }

func (s span) has(e Entity) bool { return uint64(e-s.first)>>(s.bits&63) == 0 }

func (s span) covers(other span) bool { return s.bits >= other.bits && s.has(other.first) }

// parent returns the span of twice the size that s is a half of.
func (s span) parent() span { return spanAt(s.first, s.bits+1) }

// sibling returns the other half of the parent.
func (s span) sibling() span { return span{s.first ^ 1<<s.bits, s.bits} }

// divide halves a span until no part has more than most of the ids, which rise and lie in the span.
// It calls visit, in order, on each part that has any.
func divide(s span, ids []Entity, most int, visit func(part span, ids []Entity)) {
	if len(ids) <= most {
		visit(s, ids)
		return
	}
	first, last := ids[0], ids[len(ids)-1]
	bits := bitsApart(first, last)
	upper := spanAt(last, bits)
	middle, _ := slices.BinarySearch(ids, upper.first)
	divide(spanAt(first, bits), ids[:middle], most, visit)
	divide(upper, ids[middle:], most, visit)
}

// countUpTo returns how many of some rising ids are no greater than last.
func countUpTo(ids []Entity, last Entity) int {
	if len(ids) == 0 || ids[len(ids)-1] <= last {
		return len(ids)
	}
	if most := last - ids[0] + 1; most < Entity(len(ids)) {
		ids = ids[:max(most, 0)] // no id comes twice
	}
	n, _ := slices.BinarySearch(ids, last+1)
	return n
}

// union merges two lists of rising ids.
func union(a, b []Entity) []Entity {
	all := make([]Entity, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		e := min(a[0], b[0])
		all = append(all, e)
		if a[0] == e {
			a = a[1:]
		}
		if b[0] == e {
			b = b[1:]
		}
	}
	return append(append(all, a...), b...)
}
