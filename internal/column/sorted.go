package column

import (
	"iter"

	"github.com/tidwall/btree"
)

// A Sorted is an ordered set that, like a [Tree], is a value whose copies stay as they are once the writer has frozen.
// The zero Sorted is empty.
type Sorted[T any] struct {
	tree *btree.BTreeG[T]
	gen  Gen
}

// Len returns the number of items.
func (s *Sorted[T]) Len() int {
	if s.tree == nil {
		return 0
	}
	return s.tree.Len()
}

// From yields the items from least on, in order.
func (s *Sorted[T]) From(least T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if s.tree != nil {
			s.tree.Ascend(least, yield)
		}
	}
}

// Before yields the items up to greatest, from that one backwards.
func (s *Sorted[T]) Before(greatest T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if s.tree != nil {
			s.tree.Descend(greatest, yield)
		}
	}
}

// Set adds an item, or replaces its equal. Every call must give the same order.
func (s *Sorted[T]) Set(a *Access, item T, less func(a, b T) bool) {
	if s.tree == nil {
		s.tree = btree.NewBTreeGOptions(less, btree.Options{Degree: 16, NoLocks: true})
		s.gen = a.gen
	}
	s.own(a).Set(item)
}

// Delete removes an item, if it is there.
func (s *Sorted[T]) Delete(a *Access, item T) {
	if s.tree != nil {
		s.own(a).Delete(item)
	}
}

func (s *Sorted[T]) own(a *Access) *btree.BTreeG[T] {
	if !a.owns(s.gen) {
		header := *s.tree // Copy writes to its receiver, which other goroutines may be reading
		s.tree = header.Copy()
		s.gen = a.gen
	}
	return s.tree
}
