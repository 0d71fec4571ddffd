package schema

import (
	"errors"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
)

// A Schema is a set of types, known by name. One schema serves any number of open worlds.
// It is safe for concurrent use.
type Schema struct {
	mu     sync.RWMutex
	types  []*Type
	byName map[string]*Type
	errs   []error
}

// New returns an empty schema.
func New() *Schema { return &Schema{} }

// Add puts a type in the schema; store.Define and relations.Define call it for you.
// A mistake is kept for [Schema.Err], and so comes back from store.Open.
func (s *Schema) Add(t *Type) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := t.Err(); err != nil {
		s.errs = append(s.errs, err)
		return
	}
	key := names.Fold(t.Name)
	if first, ok := s.byName[key]; ok {
		s.errs = append(s.errs, fault.New(fault.ErrDefinition, "%v: the schema already has %v", t, first))
		return
	}
	if s.byName == nil {
		s.byName = map[string]*Type{}
	}
	s.byName[key] = t
	s.types = append(s.types, t)
}

// Types returns the types in the order in which they were added. They must not be changed.
func (s *Schema) Types() []*Type {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.types)
}

// Lookup returns the type of that name, ignoring case. If there is none, the error suggests the nearest.
func (s *Schema) Lookup(name string) (*Type, error) {
	if s != nil {
		s.mu.RLock()
		t := s.byName[names.Fold(name)]
		s.mu.RUnlock()
		if t != nil {
			return t, nil
		}
	}
	var known []string
	for _, t := range s.Types() {
		known = append(known, t.Name)
	}
	return nil, fault.New(fault.ErrUnknownType, "unknown type %s%s", fault.Brief(name), fault.Hint(name, known))
}

// Err returns the mistakes in the types that were added, or nil.
func (s *Schema) Err() error {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return errors.Join(s.errs...)
}
