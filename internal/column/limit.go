package column

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// A Cache is what the transactions of one world share: the limit on their memory, if there is one.
//
// Each allocation is charged to a running total. When that nears the limit, the transaction that notices sweeps: it
// weighs the leaves that it can see, and evicts those that have been in memory longest. A leaf that every transaction
// could load from the file again is just dropped. Any other goes to the spill file. Either way its node goes cold, and
// so nothing outside this package has to know of the limit.
type Cache struct {
	limit int64 // 0 for none
	floor func() Gen
	used  atomic.Int64 // as of the last sweep, plus all that has been charged since
	moves atomic.Int64 // counts the loads and the sweeps
	slack atomic.Int64 // what the last sweep could not free, beyond its goal

	mu     sync.Mutex // guards what follows, and every sweepInfo
	sweeps int64
	spill  spiller
}

// A sweepInfo is what the sweeps know of one node.
type sweepInfo struct {
	neverDrop bool    // the file no longer has this leaf
	spilled   *extent // a copy of the leaf
	seen      int64   // the last sweep to visit it
	since     int64   // the first sweep to find the leaf in memory; 0 while it is not
	weight    int
}

// SetLimit bounds the cache. The function floor returns the newest generation whose leaves every open transaction could
// load from the file again. A sweep may drop those leaves, and must spill newer ones.
func (c *Cache) SetLimit(bytes int64, floor func() Gen) {
	c.limit = bytes
	c.floor = floor
}

// Limited reports whether the cache has a limit.
func (c *Cache) Limited() bool { return c.limit > 0 }

// Close removes the spill file. No transaction may be running.
func (c *Cache) Close() { c.spill.close() }

// Charge counts memory that has been added to the cache.
func (a *Access) Charge(bytes int) {
	if a.Cache.limit > 0 {
		a.Cache.used.Add(int64(bytes))
	}
}

func (n *node) needSweepInfo() *sweepInfo {
	if n.sweep == nil {
		n.sweep = new(sweepInfo)
	}
	return n.sweep
}

// resetSweepInfo forgets the weight and the spilled copy of a leaf that its owner is about to change.
func (n *node) resetSweepInfo() { n.sweep = nil }

// neverDrop notes that the file is about to lose the rows of a node, whose leaf is l. An older version may still need
// them, so from now on a sweep may spill the leaf but not drop it.
func (c *Cache) neverDrop(n *node, l *Leaf) {
	if c.limit == 0 || l == noRows {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	info := n.needSweepInfo()
	info.neverDrop = true
	if info.spilled == nil {
		n.leaf.CompareAndSwap(nil, l) // a sweep may have come between the load and now
	}
}

// unspill returns a node's leaf from the spill file, or nil if it is not there.
func (c *Cache) unspill(a *Access, s *Shape, n *node) (*Leaf, error) {
	if c.limit == 0 {
		return nil, nil
	}
	c.mu.Lock()
	l := n.leaf.Load()
	spilled := n.needSweepInfo().spilled
	c.mu.Unlock()
	if l != nil || spilled == nil {
		return l, nil
	}
	return spilled.read(a, s)
}

// A moment says when a sweep runs. In the middle of a write, the writer may hold a pointer to a leaf that it owns, so
// the sweep must not evict those.
type moment bool

const (
	betweenWrites moment = true
	withinWrite   moment = false
)

// makeRoom sweeps if the cache has grown too large.
func (a *Access) makeRoom(when moment) {
	// The collector lets the heap double, and SQLite needs some room too. So a sweep starts at 5/8 of the limit, and
	// frees memory down to 3/8.
	if c := a.Cache; c.limit > 0 && c.used.Load() > c.limit*5/8+c.slack.Load() {
		a.sweep(when, c.limit*3/8)
	}
}

// sweep evicts leaves until those that are left take no more than goal.
func (a *Access) sweep(when moment, goal int64) {
	c := a.Cache
	trees := slices.Collect(a.Owner.Trees())
	floor := c.floor()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweeps++
	isBeingWritten := func(n *node) bool { return when == withinWrite && a.gen != 0 && a.owns(n.gen) }
	s := census{number: c.sweeps, spared: isBeingWritten}
	for _, t := range trees {
		s.visit(t.Shape, t.root)
	}
	slices.SortStableFunc(s.evictable, func(x, y loadedNode) int {
		return cmp.Compare(x.node.sweep.since, y.node.sweep.since)
	})
	for _, r := range s.evictable {
		if s.bytes <= goal {
			break
		}
		if err := c.evict(r, floor); err != nil {
			a.Owner.Abort(err)
			break
		}
		s.bytes -= int64(r.node.sweep.weight)
	}
	c.used.Store(s.bytes)
	c.moves.Add(1)
	c.slack.Store(max(0, s.bytes-goal) * 5 / 4)
}

// A census is what one sweep has found in memory.
type census struct {
	number    int64
	spared    func(*node) bool
	bytes     int64
	evictable []loadedNode
}

type loadedNode struct {
	shape *Shape
	node  *node
}

func (s *census) visit(shape *Shape, n *node) {
	if n == nil || n.needSweepInfo().seen == s.number {
		return
	}
	n.sweep.seen = s.number
	s.bytes += nodeOverhead + sweepInfoOverhead
	if b := n.branch.Load(); b != nil {
		s.bytes += int64(b.weight())
		for child := range b.children(AllIDs) {
			s.visit(shape, child)
		}
		return
	}
	l := n.leaf.Load()
	if l == nil {
		return
	}
	if n.sweep.since == 0 {
		n.sweep.since = s.number
		n.sweep.weight = shape.weigh(l)
	}
	s.bytes += int64(n.sweep.weight)
	if !shape.memoryOnly() && !s.spared(n) {
		s.evictable = append(s.evictable, loadedNode{shape, n})
	}
}

// evict takes a leaf out of memory. It drops the leaf if the file has it, and otherwise spills it.
func (c *Cache) evict(r loadedNode, floor Gen) (err error) {
	info := r.node.sweep
	if r.node.gen <= floor && !info.neverDrop {
		info.spilled = nil
	} else if info.spilled == nil {
		info.spilled, err = c.spill.write(r.shape, r.node.leaf.Load())
		if err != nil {
			return err
		}
	}
	info.since = 0
	r.node.leaf.Store(nil)
	return nil
}
