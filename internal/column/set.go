package column

import (
	"maps"
	"slices"
)

// A Set is a set of entities. It takes about a bit for each where ids lie close together. The zero Set is empty.
type Set struct {
	words map[Entity]uint64 // by id / 64
	n     int
}

// Len returns the number of entities.
func (s *Set) Len() int { return s.n }

// Has reports whether e is in the set.
func (s *Set) Has(e Entity) bool { return s.words[e>>6]>>(e&63)&1 != 0 }

// Words returns how many groups of 64 ids the set takes memory for.
func (s *Set) Words() int { return len(s.words) }

// AppendLacking appends those of some ids that are not in the set. It is quickest if they rise. It may filter in place.
func (s *Set) AppendLacking(lacking, ids []Entity) []Entity {
	group := Entity(-1)
	var word uint64
	for _, e := range ids {
		if e>>6 != group {
			group = e >> 6
			word = s.words[group]
		}
		if word>>(e&63)&1 == 0 {
			lacking = append(lacking, e)
		}
	}
	return lacking
}

// Add puts e in the set, and reports whether it is new to it.
func (s *Set) Add(e Entity) bool {
	word, bit := s.words[e>>6], uint64(1)<<(e&63)
	if word&bit != 0 {
		return false
	}
	if s.words == nil {
		s.words = map[Entity]uint64{}
	}
	s.words[e>>6] = word | bit
	s.n++
	return true
}

// Remove takes e out of the set.
func (s *Set) Remove(e Entity) {
	if s.Has(e) {
		s.words[e>>6] &^= 1 << (e & 63)
		s.n--
	}
}

// Sorted returns the entities, rising.
func (s *Set) Sorted() []Entity {
	ids := make([]Entity, 0, s.n)
	for _, key := range slices.Sorted(maps.Keys(s.words)) {
		for bit := range bitsOf(s.words[key], 0, 0, 0).All() {
			ids = append(ids, key<<6|Entity(bit))
		}
	}
	return ids
}
