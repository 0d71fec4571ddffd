package ingest

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/schema"
)

// An IDSet takes about a bit for each entity where ids lie close together. The zero IDSet is empty.
type IDSet struct {
	pages map[int64]*column.Bits
	page  int64
	last  *column.Bits // of that page
}

// Has reports whether e is in the set.
func (s *IDSet) Has(e schema.EntityID) bool {
	if page := column.PageOf(e); s.last == nil || s.page != page {
		s.page, s.last = page, s.pages[page]
	}
	return s.last != nil && s.last.Has(uint8(e))
}

// Add reports whether e is new to the set.
func (s *IDSet) Add(e schema.EntityID) bool {
	if s.Has(e) {
		return false
	}
	if s.last == nil {
		if s.pages == nil {
			s.pages = map[int64]*column.Bits{}
		}
		s.last = new(column.Bits)
		s.pages[s.page] = s.last
	}
	s.last.Add(uint8(e))
	return true
}
