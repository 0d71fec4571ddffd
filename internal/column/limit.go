package column

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// Rough costs in bytes, beside the rows themselves.
const (
	pageOverhead = 192
	nodeOverhead = 112
	linkSize     = 40
)

// A limiter keeps the cache under a size. A page that the file has is dropped; any other goes to a spill file.
type limiter struct {
	limit int64 // 0 for none
	floor func() Gen
	used  atomic.Int64 // as of the last sweep, plus all that has been allocated since
	slack atomic.Int64 // what the last sweep could not free, beyond its goal

	mu     sync.Mutex // guards what follows, and every residence
	sweeps int64
	spill  spiller
}

// A residence is what the limiter knows of a leaf.
type residence struct {
	keep        bool    // the file no longer has this page
	spilled     *extent // a copy of the page
	since, seen int64   // the first and the last sweep to find it in memory
	weight      int
}

// SetLimit bounds the cache. Floor returns the generation up to which every transaction finds a page in its file.
func (c *Cache) SetLimit(bytes int64, floor func() Gen) { c.limit, c.floor = bytes, floor }

// Charge counts memory that a write has added to the cache.
func (a *Access) Charge(bytes int) { a.charged += bytes }

// Limited reports whether the cache has a limit.
func (c *Cache) Limited() bool { return c.limit > 0 }

func (n *node) residence() *residence {
	if n.home == nil {
		n.home = new(residence)
	}
	return n.home
}

// unspill forgets the copy of a page that its owner is about to change.
func (n *node) unspill() { n.home = nil }

// keep notes that the file will lose a leaf's page p, which from now on may be spilled but not dropped.
func (c *limiter) keep(leaf *node, p *Page) {
	if c.limit == 0 || leaf == nil || p == noRows {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r := leaf.residence()
	if r.keep = true; r.spilled == nil {
		leaf.page.CompareAndSwap(nil, p) // a sweep may have come between the load and now
	}
}

// restore returns a leaf's page from the spill file, or nil if it is not there.
func (c *limiter) restore(s *Shape, leaf *node) (*Page, error) {
	if c.limit == 0 {
		return nil, nil
	}
	c.mu.Lock()
	p, spilled := leaf.page.Load(), leaf.residence().spilled
	c.mu.Unlock()
	if p != nil || spilled == nil {
		return p, nil
	}
	return spilled.read(s)
}

// makeRoom sweeps if the cache has grown too large. The writer's own pages go only if it is between writes.
func (a *Access) makeRoom(betweenWrites bool) {
	if a.Cache.limit > 0 && a.charged > 0 {
		a.checkRoom(betweenWrites)
	}
}

func (a *Access) checkRoom(betweenWrites bool) {
	c := &a.Cache.limiter
	// The collector lets the heap double, and SQLite needs some room too.
	high, low := c.limit*5/8, c.limit*3/8
	used := c.used.Add(int64(a.charged))
	if a.charged = 0; used <= high+c.slack.Load() {
		return
	}
	trees, floor := slices.Collect(a.Owner.Trees()), c.floor()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweeps++
	a.renew()
	s := sweep{a: a, limiter: c, all: betweenWrites}
	for _, t := range trees {
		s.visit(t.Shape, t.root)
	}
	slices.SortStableFunc(s.found, func(x, y resident) int { return cmp.Compare(x.leaf.home.since, y.leaf.home.since) })
	for _, r := range s.found {
		if s.bytes <= low {
			break
		}
		if err := c.evict(r, floor); err != nil {
			a.Owner.Abort(err)
			break
		}
		s.bytes -= int64(r.leaf.home.weight)
	}
	c.used.Store(s.bytes)
	c.slack.Store(max(0, s.bytes-low) * 5 / 4)
}

type sweep struct {
	*limiter
	a     *Access
	all   bool
	bytes int64
	found []resident
}

type resident struct {
	shape *Shape
	leaf  *node
}

func (s *sweep) visit(shape *Shape, root *node) {
	for leaf := range root.leaves() {
		r := leaf.residence()
		if r.seen == s.sweeps {
			continue
		}
		r.seen, s.bytes = s.sweeps, s.bytes+nodeOverhead
		p := leaf.page.Load()
		if p == nil {
			continue
		}
		if r.since == 0 {
			r.since, r.weight = s.sweeps, shape.weigh(p)
		}
		s.bytes += int64(r.weight)
		if !shape.resident() && (s.all || leaf.gen <= s.a.frozen || s.a.gen == 0) {
			s.found = append(s.found, resident{shape, leaf})
		}
	}
}

func (c *limiter) evict(r resident, floor Gen) (err error) {
	home := r.leaf.home
	if r.leaf.gen <= floor && !home.keep {
		home.spilled = nil
	} else if home.spilled == nil {
		if home.spilled, err = c.spill.write(r.shape, r.leaf.page.Load()); err != nil {
			return err
		}
	}
	home.since = 0
	r.leaf.page.Store(nil)
	return nil
}

// leaves yields the leaves below the branch n, as far as they are known without loading.
func (n *node) leaves() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.eachLeaf(yield) }
}

func (n *node) eachLeaf(yield func(*node) bool) bool {
	if n == nil || n.fan.Load() == nil {
		return true
	}
	f := n.fan.Load()
	for used := f.used; used != 0; used &= used - 1 {
		kid := f.kids[bits.TrailingZeros64(used)]
		if f.shift == 0 && !yield(kid) || f.shift > 0 && !kid.eachLeaf(yield) {
			return false
		}
	}
	return true
}

// Weigh estimates the memory that the column's loaded pages take.
func (t *Tree) Weigh() (bytes int64) {
	for leaf := range t.root.leaves() {
		if p := leaf.page.Load(); p != nil {
			bytes += int64(t.Shape.weigh(p))
		}
	}
	return bytes
}

func (s *Shape) weigh(p *Page) int {
	bytes := pageOverhead + int(p.cap)*s.Row.Size
	for _, older := range []*spread{p.added.older, p.changed.older} {
		if older != nil {
			bytes += 8*cap(older.ticks) + 64
		}
	}
	if s.Row.Flat {
		return bytes
	}
	for r := range s.Records(p, 0, p.Rows) {
		if bytes += s.Fields.Weight(r.Value); s.Links {
			bytes += linkSize + s.Fields.Size
		}
	}
	return bytes
}
