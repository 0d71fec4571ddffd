package column

import (
	"cmp"
	"iter"
	"slices"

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
//
// A few edges are a list, which every change copies. Many are a tree of their own, keyed by the other end, so that
// changing or saving one of a million edges costs no more than one of a thousand. That tree is never cold.
type Links struct {
	few  []Link // immutable
	many *node  // the root of the tree, once there are more than maxFew
	n    int
}

const maxFew = 24

var (
	linksLayout = layout.Opaque[Links]()
	linkLayout  = layout.Opaque[Link]()
	linkShape   = newShape("", linkLayout, linkLayout)
	noLinks     = new(Links)
)

func (l *Links) tree() *Tree { return &Tree{Shape: linkShape, root: l.many} }

func (l *Leaf) linksAt(slot int) *Links { return raw.As[Links](l.At(slot)) }

// Links returns an entity's edges in a relation's leaf. They may be none, but are never nil.
func (l *Leaf) Links(e Entity) *Links {
	if slot := l.Slot(e); slot >= 0 {
		return l.linksAt(slot)
	}
	return noLinks
}

// Links returns an entity's edges.
func (t *Tree) Links(a *Access, e Entity) *Links { return t.Leaf(a, e).Links(e) }

// Len returns the number of edges.
func (l *Links) Len() int { return l.n }

func (l *Links) search(to Entity) (int, bool) {
	return slices.BinarySearchFunc(l.few, to, func(l Link, to Entity) int { return cmp.Compare(l.To, to) })
}

// Find returns the edge to an entity.
func (l *Links) Find(to Entity) (Link, bool) {
	if l.many != nil {
		leaf := l.tree().Loaded(to)
		if slot := leaf.Slot(to); slot >= 0 {
			return *raw.As[Link](leaf.At(slot)), true
		}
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
	return l.firstOfMany()
}

func (l *Links) firstOfMany() (Link, bool) {
	for link := range l.allOfMany {
		return link, true
	}
	return Link{}, false
}

// All yields the edges in order.
func (l *Links) All() iter.Seq[Link] {
	return func(yield func(Link) bool) {
		for _, link := range l.few {
			if !yield(link) {
				return
			}
		}
		if l.many != nil {
			l.allOfMany(yield)
		}
	}
}

func (l *Links) allOfMany(yield func(Link) bool) {
	for n := range l.many.tips(AllIDs) {
		leaf := n.leaf.Load()
		for slot := range leaf.Rows.All() {
			if !yield(*raw.As[Link](leaf.At(int(slot)))) {
				return
			}
		}
	}
}

// AppendEnds appends the edges' other ends, rising.
func (l *Links) AppendEnds(ends []Entity) []Entity {
	if l.many != nil {
		return l.appendEndsOfMany(ends)
	}
	for i := range l.few {
		ends = append(ends, l.few[i].To)
	}
	return ends
}

// AppendNeighbours appends, in ascending order, the entities that a symmetric relation joins to e. Each edge is stored
// once, from its lesser end. So the edges into e come from ids up to e, and those out of it lead to ids from e on.
func AppendNeighbours(ends []Entity, e Entity, in, out *Links) []Entity {
	start := len(ends)
	ends = in.AppendEnds(ends)
	if last := len(ends) - 1; last >= start && ends[last] == e {
		ends = ends[:last] // an edge from e to itself is in out too
	}
	return out.AppendEnds(ends)
}

func (l *Links) appendEndsOfMany(ends []Entity) []Entity {
	for n := range l.many.tips(AllIDs) {
		leaf := n.leaf.Load()
		ends = leaf.AppendEntities(ends, leaf.Rows)
	}
	return ends
}

// linksOf takes over a list that is in order. If it needs a tree, that is of generation gen.
func linksOf(a *Access, list []Link, gen Gen) Links {
	if len(list) <= maxFew {
		return Links{few: list, n: len(list)}
	}
	ends := make([]Entity, len(list))
	for i := range list {
		ends[i] = list[i].To
	}
	b := new(builder)
	rest := list
	var nodes []*node
	divide(everything, ends, MaxRows, func(part span, members []Entity) {
		b.start(a, linkShape, gen, len(members))
		for _, link := range rest[:len(members)] {
			*raw.As[Link](b.addRow(link.To, 0, 0)) = link
		}
		rest = rest[len(members):]
		nodes = append(nodes, b.finishNode(part))
	})
	return Links{many: nodeOver(everything, nodes, gen), n: len(list)}
}

// Link adds an edge to an entity's row, or replaces the one with the same end.
func (t *Tree) Link(a *Access, from Entity, link Link) {
	row, isNew := t.Put(a, from)
	links := raw.As[Links](row)
	if isNew {
		*links = Links{}
	}
	before := links.n
	links.put(a, link)
	if links.n != before {
		t.membership = a.gen
	}
	if a.Cache.Limited() {
		t.Grew(a, from, t.Shape.weighLink(link))
	}
}

func (l *Links) put(a *Access, link Link) {
	if l.many == nil {
		i, found := l.search(link.To)
		rest := l.few[i:]
		if found {
			rest = rest[1:]
		}
		*l = linksOf(a, slices.Concat(l.few[:i], []Link{link}, rest), a.gen)
		return
	}
	many := l.tree()
	row, added := many.Put(a, link.To)
	*raw.As[Link](row) = link
	l.many = many.root
	if added {
		l.n++
	}
}

// Unlink removes an edge from an entity's row.
func (t *Tree) Unlink(a *Access, from, to Entity) {
	leaf := t.Leaf(a, from)
	links := leaf.Links(from)
	if _, ok := links.Find(to); !ok {
		return
	}
	if links.n == 1 {
		t.Remove(a, []Entity{from})
		return
	}
	if !leaf.Sound() {
		t.SetDamage(a, from, to, nil)
	}
	row, _ := t.Put(a, from)
	raw.As[Links](row).remove(a, to)
	t.membership = a.gen
}

func (l *Links) remove(a *Access, to Entity) {
	l.n--
	if l.many == nil {
		i, _ := l.search(to)
		l.few = slices.Concat(l.few[:i], l.few[i+1:])
		return
	}
	many := l.tree()
	many.Remove(a, []Entity{to})
	l.many = many.root
}
