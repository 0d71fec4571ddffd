package column

import (
	"bytes"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// Keys gives an id to each slot of a leaf or a block. The ids rise.
//
// Keys are kept apart from values, so the versions of a leaf share them for as long as no row is added.
type Keys struct {
	first Entity   // the id of slot 0
	slots int      // how many there are
	list  *keyList // nil if the ids are consecutive
}

const (
	bucketBits = 9
	buckets    = 1 << bucketBits
)

// A keyList holds ids that are not consecutive, and finds the slot of one in a step or two.
//
// The ids from the first to the last are cut into buckets of 2^shift. There are more buckets than ids, so unless the
// ids are bunched together, the one that is wanted is at the start of its bucket or just after it.
type keyList struct {
	ids   []Entity
	last  Entity
	shift uint8
	gen   Gen

	// class remembers comparisons: two lists with the same class hold the same ids. It is 0 until the first.
	class atomic.Int64

	// start has, for each bucket up to that of the last id, the first slot whose id is in or after the bucket.
	start [buckets]uint8
}

var lastClass atomic.Int64

// keysOf returns the keys for some rising ids, of which there are at most [MaxRows]. It copies them.
func keysOf(ids []Entity, gen Gen) Keys {
	if len(ids) == 0 {
		return Keys{}
	}
	k := Keys{first: ids[0], slots: len(ids)}
	if !consecutive(ids) {
		k.list = &keyList{ids: slices.Clone(ids), gen: gen}
		k.list.index()
	}
	return k
}

func consecutive(ids []Entity) bool { return ids[len(ids)-1]-ids[0] == Entity(len(ids)-1) }

// index fills in the buckets.
func (l *keyList) index() {
	first := l.ids[0]
	l.last = l.ids[len(l.ids)-1]
	l.shift = uint8(max(0, bits.Len64(uint64(l.last-first))-bucketBits))

	// Count the ids of each bucket, and then turn the counts into running sums, eight to a multiplication.
	// A count or a sum can overflow its byte only at the last id, after which no bucket is used.
	clear(l.start[:])
	for _, e := range l.ids {
		l.start[l.bucket(e-first)]++
	}
	const everyByte = 0x0101010101010101
	var sum uint64
	for group := range slices.Chunk(l.start[:], 8) {
		counts := littleEndian.Uint64(group)
		littleEndian.PutUint64(group, (counts<<8+sum)*everyByte)
		sum += counts * everyByte >> 56
	}
}

func (l *keyList) bucket(offset Entity) int { return int(offset>>(l.shift&63)) & (buckets - 1) }

// Slots returns the number of slots.
func (k *Keys) Slots() int { return k.slots }

// Entity returns the id of a slot.
func (k *Keys) Entity(slot int) Entity {
	if k.list == nil {
		return k.first + Entity(slot)
	}
	return k.list.ids[slot]
}

// First returns the id of the first slot.
func (k *Keys) First() Entity { return k.first }

// Last returns the id of the last slot.
func (k *Keys) Last() Entity {
	if k.list == nil {
		return k.first + Entity(k.slots) - 1
	}
	return k.list.last
}

// Listed returns the id of every slot, or nil if the ids are consecutive. The slice must not be changed.
func (k *Keys) Listed() []Entity {
	if k.list == nil {
		return nil
	}
	return k.list.ids
}

// AppendEntities appends the ids of some slots.
func (k *Keys) AppendEntities(ids []Entity, slots Bits) []Entity {
	if slots.Is(below[k.slots]) {
		return k.appendRun(ids, 0, k.slots)
	}
	var list List
	return k.appendSlots(ids, slots.List(&list))
}

func (k *Keys) appendSlots(ids []Entity, chosen []uint8) []Entity {
	start := len(ids)
	ids = slices.Grow(ids, len(chosen))[:start+len(chosen)]
	if added := ids[start:]; k.list == nil {
		for i, slot := range chosen {
			added[i] = k.first + Entity(slot)
		}
	} else {
		for i, slot := range chosen {
			added[i] = k.list.ids[slot]
		}
	}
	return ids
}

func (k *Keys) appendRun(ids []Entity, from, to int) []Entity {
	if k.list != nil {
		return append(ids, k.list.ids[from:to]...)
	}
	start := len(ids)
	ids = slices.Grow(ids, to-from)[:start+to-from]
	e := k.first + Entity(from)
	for i := range ids[start:] {
		ids[start+i] = e + Entity(i)
	}
	return ids
}

// seek returns the first slot whose id is no less than e, or the number of slots if there is none.
func (k *Keys) seek(e Entity) int {
	switch {
	case e <= k.first:
		return 0
	case e > k.Last():
		return k.slots
	case k.list == nil:
		return int(e - k.first)
	}
	return k.list.seek(k.first, e)
}

// seek is [Keys.seek] for an id from first to last.
func (l *keyList) seek(first, e Entity) int {
	slot := l.near(first, e)
	if l.ids[slot] < e {
		return l.searchOn(slot, e)
	}
	return slot
}

// near returns the slot that seek is to give or, if that is more than two into its bucket, an earlier one.
func (l *keyList) near(first, e Entity) int {
	slot := int(l.start[l.bucket(e-first)])
	// The sign bit takes the place of a branch, which the CPU would guess wrong about half of the time.
	slot += int(uint64(l.ids[slot]-e) >> 63)
	return slot + int(uint64(l.ids[slot]-e)>>63)
}

// searchOn finishes what near began.
func (l *keyList) searchOn(slot int, e Entity) int {
	for steps := 0; l.ids[slot] < e; steps++ {
		if steps == 4 { // the ids are bunched together
			further, _ := slices.BinarySearch(l.ids[slot:], e)
			return slot + further
		}
		slot++
	}
	return slot
}

// find returns the slot of an id, or -1.
func (k *Keys) find(e Entity) int {
	l := k.list
	if l == nil {
		if uint64(e-k.first) < uint64(k.slots) {
			return int(e - k.first)
		}
		return -1
	}
	if e < k.first || e > l.last {
		return -1
	}
	if slot := l.seek(k.first, e); l.ids[slot] == e {
		return slot
	}
	return -1
}

// within returns the slots whose ids are in a range.
func (k *Keys) within(r Range) Bits { return Between(k.seek(r.First), k.seek(r.Last+1)) }

// Same reports whether both give every slot the same id. Lists that were found equal once are not compared again.
func (k *Keys) Same(other *Keys) bool {
	return k.first == other.first && k.slots == other.slots && (k.list == other.list || k.list.equal(other.list))
}

func (l *keyList) equal(other *keyList) bool {
	if l == nil || other == nil {
		return false
	}
	mine, theirs := l.class.Load(), other.class.Load()
	if mine == theirs && mine != 0 {
		return true
	}
	if !bytes.Equal(raw.BytesOf(l.ids), raw.BytesOf(other.ids)) {
		return false
	}
	class := max(mine, theirs) // so that three or more equal lists come to agree
	if class == 0 {
		class = lastClass.Add(1)
	}
	l.class.Store(class)
	other.class.Store(class)
	return true
}

// translate takes some slots of other, and returns the slots of k that have the same ids.
func (k *Keys) translate(other *Keys, slots Bits) (found Bits) {
	if k.Same(other) {
		return slots
	}
	all := slots.Is(below[other.slots])
	if all && k.list == nil && other.list != nil {
		for _, e := range other.list.ids[other.seek(k.first):other.seek(k.Last()+1)] {
			found.Add(uint8(e - k.first))
		}
		return found
	}
	mine := k.within(Range{other.first, other.Last()})
	if all && other.list == nil {
		return mine
	}
	// The side that has fewer ids in the common range looks each of them up in the other.
	var list List
	if theirs := slots.And(other.within(Range{k.first, k.Last()})); theirs.Len() <= mine.Len() {
		for _, slot := range theirs.List(&list) {
			if at := k.find(other.Entity(int(slot))); at >= 0 {
				found.Add(uint8(at))
			}
		}
		return found
	}
	for _, slot := range mine.List(&list) {
		if at := other.find(k.Entity(int(slot))); at >= 0 && slots.Has(uint8(at)) {
			found.Add(slot)
		}
	}
	return found
}

// insert gives a new slot to an id that the keys lack. Slot is where seek has put it.
func (k *Keys) insert(a *Access, slot int, e Entity) {
	switch {
	case k.slots == 0:
		k.first = e
	case k.list == nil && e == k.first+Entity(k.slots): // the ids stay consecutive
	default:
		k.insertInList(a, slot, e)
	}
	k.slots++
}

func (k *Keys) insertInList(a *Access, slot int, e Entity) {
	indexed := k.list != nil
	l := k.ownList(a)
	if slot == len(l.ids) {
		l.ids = append(l.ids, e)
	} else {
		l.ids = slices.Insert(l.ids, slot, e)
	}
	k.first = l.ids[0]
	switch {
	case consecutive(l.ids):
		k.list = nil
	case !indexed || slot == 0 || (e-k.first)>>l.shift >= buckets:
		l.index()
	case e > l.last:
		for b := l.bucket(l.last-k.first) + 1; b <= l.bucket(e-k.first); b++ {
			l.start[b] = uint8(slot)
		}
		l.last = e
	default:
		addOneToEach(l.start[l.bucket(e-k.first)+1 : l.bucket(l.last-k.first)+1])
	}
}

// addOneToEach works on eight bytes at a time. None of them may overflow.
func addOneToEach(counts []uint8) {
	for ; len(counts) >= 8; counts = counts[8:] {
		littleEndian.PutUint64(counts, littleEndian.Uint64(counts)+0x0101010101010101)
	}
	for i := range counts {
		counts[i]++
	}
}

// ownList returns the keys as a list that the writer may change.
func (k *Keys) ownList(a *Access) *keyList {
	old := k.list
	if old != nil && a.owns(old.gen) {
		if old.class.Load() != 0 {
			old.class.Store(0)
		}
		return old
	}
	room := capacityFor(k.slots + 1)
	l := &keyList{ids: k.appendRun(make([]Entity, 0, room), 0, k.slots), gen: a.gen}
	if old != nil {
		l.last = old.last
		l.shift = old.shift
		l.start = old.start
	}
	k.list = l
	a.Charge(k.weight())
	return l
}

// weight returns the bytes that the keys point to.
func (k *Keys) weight() int {
	if k.list == nil {
		return 0
	}
	return 8*cap(k.list.ids) + buckets + 64
}
