// Package column is the cache: for each type, pages of rows that load on first use and are copied on write.
//
// A [Tree] is a value, and a copy of it is a snapshot as long as the writer's [Access] is frozen. That one
// mechanism gives a loop its fixed rows, a View its world, a failed Update its rollback, and a commit its changes.
//
// A cold node holds what the file holds for every snapshot that shares it, so any of them may load it for all.
// A node that a write has replaced therefore never goes cold again.
package column

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/raw"
)

const (
	fanBits = 6
	fanSize = 1 << fanBits
	unknown = math.MaxInt64 // a node's latest tick, before anyone has looked
)

// A Gen says when a node was made. Generations only rise, and what came from the file has generation 0.
type Gen int64

// A Tree is one version of a column: a radix tree of pages, as deep as its largest id needs.
type Tree struct {
	Shape *Shape
	root  *node // a branch, or nil if the column is empty
	hot   hotPage
}

// A hotPage is the page that was last written, since the next write is usually to the same one.
type hotPage struct {
	page   *Page
	number int64
	gen    Gen // while the writer is at this generation, it may change the page without more ado
}

// A node is a branch, which has a fan, or a leaf, which has a page. Either is nil while the node is cold.
type node struct {
	fan    atomic.Pointer[fan]
	page   atomic.Pointer[Page]
	gen    Gen
	latest atomic.Int64 // no row below changed after this tick
	home   *residence   // only under a cache limit
}

type fan struct {
	shift uint8 // the bits of a page number that lie below one child; 0 if the children are leaves
	used  uint64
	kids  [fanSize]*node
}

func coldNode() *node {
	n := new(node)
	n.latest.Store(unknown)
	return n
}

// Cold returns the column as the file has it, with nothing loaded.
func Cold(s *Shape) Tree { return Tree{Shape: s, root: coldNode()} }

// Empty returns a column with no rows.
func Empty(s *Shape) Tree { return Tree{Shape: s} }

// Is reports whether two trees are the same version.
func (t *Tree) Is(o *Tree) bool { return t.root == o.root }

func (f *fan) index(page int64) int { return int(page>>(f.shift&63)) & (fanSize - 1) }

func (f *fan) covers(page int64) bool { return uint64(page)>>(f.shift&63) < fanSize }

// first returns the first page number under child i of the fan that covers page.
func (f *fan) first(page int64, i int) int64 {
	return page>>(f.shift+fanBits)<<(f.shift+fanBits) | int64(i)<<f.shift
}

func (f *fan) set(i int, kid *node) {
	if f.kids[i] = kid; kid == nil {
		f.used &^= 1 << i
	} else {
		f.used |= 1 << i
	}
}

// top returns the root's fan, which has no children if the column is empty.
func (t *Tree) top(a *Access) *fan {
	if t.root == nil {
		return noKids
	}
	if f := t.root.fan.Load(); f != nil {
		return f
	}
	return a.loadRoot(t.Shape, t.root)
}

var noKids = new(fan)

// below returns the fan of the branch that is child i of f, which covers page.
func (t *Tree) below(a *Access, f *fan, i int, page int64) *fan {
	if kid := f.kids[i].fan.Load(); kid != nil {
		return kid
	}
	return a.loadFan(t.Shape, f.kids[i], f.first(page, i), f.shift-fanBits)
}

// lowest returns the fan that has a page's leaf, or one with no children.
func (t *Tree) lowest(a *Access, page int64) *fan {
	f := t.top(a)
	if !f.covers(page) {
		return noKids
	}
	for f.shift > 0 {
		i := f.index(page)
		if f.kids[i] == nil {
			return noKids
		}
		f = t.below(a, f, i, page)
	}
	return f
}

// leaf returns the node of a page, or nil.
func (t *Tree) leaf(a *Access, page int64) *node { return t.lowest(a, page).kids[page&(fanSize-1)] }

func (t *Tree) open(a *Access, leaf *node, page int64) *Page {
	if leaf == nil {
		return noRows
	}
	if p := leaf.page.Load(); p != nil {
		return p
	}
	return a.loadPage(t.Shape, leaf, page)
}

// Page returns a page, which is empty if it does not exist or could not be loaded.
func (t *Tree) Page(a *Access, page int64) *Page {
	if t.hot.page != nil && t.hot.number == page {
		return t.hot.page
	}
	if p := t.Loaded(page); p != nil {
		return p
	}
	return t.open(a, t.leaf(a, page), page)
}

// Loaded is Page, but gives nil for a page that is cold. It is small enough to inline.
func (t *Tree) Loaded(page int64) *Page {
	for n, rest := t.root, uint64(page); n != nil; {
		f := n.fan.Load()
		if f == nil {
			return n.page.Load()
		}
		i := rest >> (f.shift & 63)
		if i >= fanSize {
			break
		}
		n, rest = f.kids[i], rest-i<<(f.shift&63)
	}
	return noRows
}

// Row returns an entity's row, or nil.
func (t *Tree) Row(a *Access, e Entity) raw.Ptr { return t.Page(a, PageOf(e)).Row(uint8(e)) }

// next returns the first page from page on, below the fan that covers it, that may have changed after since.
func (t *Tree) next(a *Access, f *fan, page int64, since Tick) (int64, bool) {
	start := f.index(page)
	for used := f.used >> start << start; used != 0; used &= used - 1 {
		i := bits.TrailingZeros64(used)
		if since != math.MinInt64 && Tick(f.kids[i].latest.Load()) <= since {
			continue
		}
		from := max(page, f.first(page, i))
		if f.shift == 0 {
			return from, true
		}
		below := t.below(a, f, i, page)
		if found, ok := t.next(a, below, from, since); ok {
			return found, true
		}
		if f.kids[i].latest.Load() == unknown && below != noKids {
			f.kids[i].latest.Store(below.latest())
		}
	}
	return 0, false
}

func (f *fan) latest() (t int64) {
	for used := f.used; used != 0; used &= used - 1 {
		t = max(t, f.kids[bits.TrailingZeros64(used)].latest.Load())
	}
	return t
}
