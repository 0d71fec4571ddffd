package column

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Link is an edge, seen from one end. In a column by targets only To is set.
type Link struct {
	To             Entity
	Added, Changed Tick
	Value          raw.Ptr // a row of the relation's layout
}

// Links is an entity's row in a relation's column: its edges, in the order of their other ends.
type Links struct {
	few  []Link       // immutable
	many Sorted[Link] // instead, once there are more than maxFew
}

const maxFew = 24

var (
	linksLayout = layout.Opaque[Links]()
	noLinks     = new(Links)
)

// Links returns the edges in a slot of a relation's page. They may be none, but are never nil.
func (p *Page) Links(slot uint8) *Links {
	if row := p.Row(slot); !row.IsNil() {
		return raw.As[Links](row)
	}
	return noLinks
}

// Links returns an entity's edges.
func (t *Tree) Links(a *Access, e Entity) *Links { return t.Page(a, PageOf(e)).Links(uint8(e)) }

// Len returns the number of edges.
func (l *Links) Len() int { return len(l.few) + l.many.Len() }

func (l *Links) search(to Entity) (int, bool) {
	return slices.BinarySearchFunc(l.few, to, func(l Link, to Entity) int { return cmp.Compare(l.To, to) })
}

// Find returns the edge to an entity.
func (l *Links) Find(to Entity) (Link, bool) {
	if l.many.tree != nil {
		return l.many.tree.Get(Link{To: to})
	}
	for _, link := range l.few {
		if link.To == to {
			return link, true
		}
	}
	return Link{}, false
}

// First returns the edge to the lowest entity.
func (l *Links) First() (Link, bool) {
	if len(l.few) > 0 {
		return l.few[0], true
	}
	for link := range l.many.From(Link{}) {
		return link, true
	}
	return Link{}, false
}

// All yields the edges in order.
func (l *Links) All() iter.Seq[Link] {
	if l.many.tree != nil {
		return l.many.tree.Scan
	}
	return slices.Values(l.few)
}

// AppendEnds appends the edges' other ends, rising.
func (l *Links) AppendEnds(ends []Entity) []Entity {
	if l.many.tree != nil {
		return l.appendMany(ends)
	}
	for i := range l.few {
		ends = append(ends, l.few[i].To)
	}
	return ends
}

func (l *Links) appendMany(ends []Entity) []Entity {
	for link := range l.many.tree.Scan {
		ends = append(ends, link.To)
	}
	return ends
}

func linkLess(a, b Link) bool { return a.To < b.To }

// linksOf takes over a list that is in order.
func linksOf(list []Link, gen Gen) Links {
	if len(list) <= maxFew {
		return Links{few: list}
	}
	tree := newBTree(linkLess)
	for _, link := range list {
		tree.Load(link)
	}
	return Links{many: Sorted[Link]{tree: tree, gen: gen}}
}

// Link adds an edge to an entity's row, or replaces the one with the same end.
func (t *Tree) Link(a *Access, from Entity, link Link) {
	row, added := t.Put(a, from)
	l := raw.As[Links](row)
	a.Charge(linkSize)
	if added {
		*l = Links{}
	}
	if l.many.tree != nil {
		l.many.Set(a, link, linkLess)
		return
	}
	i, found := l.search(link.To)
	rest := l.few[i:]
	if found {
		rest = rest[1:]
	}
	*l = linksOf(slices.Concat(l.few[:i], []Link{link}, rest), a.gen)
}

// Unlink removes an edge from an entity's row.
func (t *Tree) Unlink(a *Access, from, to Entity) {
	links := t.Links(a, from)
	if _, ok := links.Find(to); !ok {
		return
	}
	if links.Len() == 1 {
		t.Remove(a, PageOf(from), Only(uint8(from)))
		return
	}
	row, _ := t.Put(a, from)
	if l := raw.As[Links](row); l.many.tree != nil {
		l.many.Delete(a, Link{To: to})
	} else {
		i, _ := l.search(to)
		l.few = slices.Concat(l.few[:i], l.few[i+1:])
	}
}

// A Sorted is an ordered set that, like a [Tree], is a value whose copies are snapshots. The zero Sorted is empty.
type Sorted[T any] struct {
	tree *btree.BTreeG[T]
	gen  Gen
}

func newBTree[T any](less func(a, b T) bool) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(less, btree.Options{Degree: 16, NoLocks: true})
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

// Set adds an item, or replaces its equal. Every call must give the same order.
func (s *Sorted[T]) Set(a *Access, item T, less func(a, b T) bool) {
	if s.tree == nil {
		s.tree, s.gen = newBTree(less), a.gen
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
	if s.gen <= a.frozen {
		header := *s.tree // Copy writes to its receiver, which other goroutines may be reading
		s.tree, s.gen = header.Copy(), a.gen
	}
	return s.tree
}
