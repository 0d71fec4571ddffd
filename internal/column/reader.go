package column

import (
	"math"
	"math/bits"
)

// A Reader reads a tree that does not change. It remembers its last page and the branch above it,
// so that nearby pages are quick.
type Reader struct {
	tree   *Tree
	access *Access
	at     int64 // the number of page
	page   *Page
	branch int64 // at, less its last fanBits
	fan    *fan

	touched byte // keeps the compiler from dropping what prefetch reads
}

// Reader returns a reader of the tree.
func (t *Tree) Reader(a *Access) Reader {
	return Reader{tree: t, access: a, at: math.MinInt64, branch: math.MinInt64}
}

// Page returns a page. It may be empty, but is never nil.
func (r *Reader) Page(page int64) *Page {
	if page != r.at {
		r.seek(page)
	}
	return r.page
}

func (r *Reader) seek(page int64) {
	if page>>fanBits != r.branch {
		r.branch, r.fan = page>>fanBits, r.tree.lowest(r.access, page)
		if page == r.at+1 { // as in a scan
			r.prefetch()
		}
	}
	r.at, r.page = page, r.tree.open(r.access, r.fan.kids[page&(fanSize-1)], page)
}

// prefetch reads the start of each loaded page of the branch. A scan would wait for these cache misses one after
// another, three to a page; in one tight loop they overlap. The values of full pages lie in slabs, and need no help.
func (r *Reader) prefetch() {
	const line, lines = 64, 4
	var pages [fanSize]*Page
	n, touched := 0, byte(0)
	for used := r.fan.used; used != 0; used &= used - 1 {
		if p := r.fan.kids[bits.TrailingZeros64(used)].page.Load(); p != nil {
			pages[n&(fanSize-1)] = p
			n++
		}
	}
	for _, p := range pages[:n] {
		touched += byte(p.n) + byte(p.Rows.q.D)
	}
	for _, p := range pages[:n] {
		if bytes := p.values.Bytes(p.Len() * p.size); len(bytes) > 0 && p.cap < PageSize {
			for at := range lines {
				touched += bytes[min(at*line, len(bytes)-1)]
			}
		}
	}
	r.touched = touched
}

// Next returns the first page from page on that may have rows. It loads no page.
func (r *Reader) Next(page int64) (int64, bool) { return r.NextChanged(page, math.MinInt64) }

// NextChanged is Next for the pages in which a row may have been added or changed after since.
// It skips whole branches that have none.
func (r *Reader) NextChanged(page int64, since Tick) (int64, bool) {
	if since == math.MinInt64 && page>>fanBits == r.branch {
		if rest := r.fan.used >> (page & (fanSize - 1)); rest != 0 {
			return page + int64(bits.TrailingZeros64(rest)), true
		}
	}
	f := r.tree.top(r.access)
	if page = max(page, 0); !f.covers(page) {
		return 0, false
	}
	return r.tree.next(r.access, f, page, since)
}

// Has reports whether an entity has a row; in a relation, at least one edge.
func (r *Reader) Has(e Entity) bool { return r.Page(PageOf(e)).Rows.Has(uint8(e)) }

// Links returns an entity's edges in a relation's column.
func (r *Reader) Links(e Entity) *Links { return r.Page(PageOf(e)).Links(uint8(e)) }
