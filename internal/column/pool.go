package column

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// The memory of nodes and arrays goes round in three steps. A write that replaces one retires it. It stays retired
// while an older version may still have it. Then it is recycled into the [Pool], for a later write to take. Package
// world decides when the last step is safe: see world/reuse.go.

// An array is the values, or the ticks, of a leaf. The versions of a leaf share one until a writer changes it.
type array struct {
	ptr  raw.Ptr
	room int // in rows
	gen  Gen
}

// sizeStep is what the room of an array is rounded up to, so that a few sizes serve all leaves.
const sizeStep = 16

// capacityFor returns the room of an array for n rows. Few rows may be large ones, so they get no room to spare.
func capacityFor(n int) int {
	if n < sizeStep {
		return n
	}
	return (n + sizeStep - 1) / sizeStep * sizeStep
}

// A Pool keeps the memory that no version holds any longer. A tick replaces as many leaves as the tick before it
// freed, and reusing them is several times faster than leaving them to the collector.
type Pool struct {
	nodes  []*node // each with a leaf
	arrays map[*layout.Layout]*freeArrays

	// What the present writer has replaced: things from before it began, and things that it made itself. The first can
	// be reused no sooner than its end, and are kept apart so that the end of each loop need not look through them.
	retiredOld, retiredNew []retiree
	spare                  *Retired // empty, with room from its last use

	// The last entry of arrays that was used, since a loop uses the same one for each leaf.
	lastLayout *layout.Layout
	lastFree   *freeArrays
}

// freeArrays are those of one layout, by their room in steps.
type freeArrays [MaxRows/sizeStep + 1][]raw.Ptr

func (p *Pool) free(l *layout.Layout, room int) *[]raw.Ptr {
	if l != p.lastLayout {
		if p.arrays == nil {
			p.arrays = map[*layout.Layout]*freeArrays{}
		}
		if p.arrays[l] == nil {
			p.arrays[l] = new(freeArrays)
		}
		p.lastLayout = l
		p.lastFree = p.arrays[l]
	}
	return &p.lastFree[room/sizeStep]
}

// A retiree is a node, or else an array, that the writer has replaced.
type retiree struct {
	array
	layout *layout.Layout
	node   *node
}

// Retired is memory that a writer has replaced, and that older versions may still have.
type Retired struct{ list []retiree }

// TakeRetired returns the memory that the writer has replaced. It leaves out everything up to the generation lasting,
// which must never be reused.
func (a *Access) TakeRetired(lasting Gen) *Retired {
	p := a.Pool
	r := p.spare
	p.spare = nil
	if r == nil {
		r = new(Retired)
	}
	r.list, p.retiredOld = p.retiredOld, r.list
	r.list = append(r.list, p.retiredNew...)
	r.list = slices.DeleteFunc(r.list, func(old retiree) bool { return old.gen <= lasting })
	a.ForgetRetired()
	return r
}

// Recycle adds to the pool the part of some retired memory that is newer than gen, and reports whether any is left in
// r. If none is, r must not be used again.
func (p *Pool) Recycle(r *Retired, gen Gen) (anyLeft bool) {
	p.recycle(&r.list, gen)
	switch {
	case len(r.list) == 0:
		p.spare = r
	case len(r.list) < cap(r.list)/4: // or an old snapshot would hold on to a whole tick's list for each of its leaves
		roomy := r.list
		r.list = slices.Clone(roomy)
		p.spare = &Retired{slices.Delete(roomy, 0, len(roomy))}
	}
	return len(r.list) > 0
}

// recycle takes in the retirees that are newer than gen, and leaves the others in the list.
func (p *Pool) recycle(retired *[]retiree, gen Gen) {
	for _, r := range slices.Backward(*retired) { // so that the next tick draws them in the same order
		switch {
		case r.gen <= gen: // it stays retired
		case r.node != nil:
			p.nodes = append(p.nodes, r.node)
		default:
			free := p.free(r.layout, r.room)
			*free = append(*free, r.ptr)
		}
	}
	*retired = slices.DeleteFunc(*retired, func(r retiree) bool { return r.gen > gen })
}

// retire notes something that is in an older version, and no longer in the writer's.
func (a *Access) retire(r retiree) {
	switch {
	case a.Pool == nil || r.gen == 0 || a.owns(r.gen): // it is left to the collector
	case r.gen <= a.begun:
		a.Pool.retiredOld = append(a.Pool.retiredOld, r)
	default:
		a.Pool.retiredNew = append(a.Pool.retiredNew, r)
	}
}

// retireNode notes that a write has replaced a node, which may be nil, whose leaf is l.
func (a *Access) retireNode(n *node, l *Leaf) {
	if n == nil || l == noRows {
		return
	}
	a.Cache.neverDrop(n, l)
	a.retire(retiree{array: array{gen: n.gen}, node: n})
}

func (a *Access) retireArray(l *layout.Layout, old array) {
	if old.room >= sizeStep && l.Size > 0 {
		a.retire(retiree{array: old, layout: l})
	}
}

// allocNode returns a node of the writer's own, with a leaf of any content.
func (a *Access) allocNode(s span) (*node, *Leaf) {
	var n *node
	if a.Pool != nil {
		n = pop(&a.Pool.nodes)
		if nodes := a.Pool.nodes; len(nodes) >= 2 { // as for a scan: see position.prefetch
			raw.Of(nodes[len(nodes)-1].leaf.Load()).Prefetch(raw.SizeOf[Leaf]())
			raw.Of(nodes[len(nodes)-2]).Prefetch(1)
		}
	}
	if n == nil {
		n = new(node)
		n.leaf.Store(new(Leaf))
		a.Charge(nodeOverhead + leafOverhead)
	}
	n.span = s
	n.gen = a.gen
	if n.weighed.Load() != nil {
		n.weighed.Store(nil)
	}
	return n, n.leaf.Load()
}

// allocArray returns an array of the writer's own, of any content, with room for at least n rows.
func (a *Access) allocArray(l *layout.Layout, n int) array {
	room := capacityFor(n)
	memory := a.takeFromPool(l, room)
	if memory.IsNil() {
		memory = l.Alloc(room)
		a.Charge(room * l.Size)
	}
	return array{ptr: memory, room: room, gen: a.gen}
}

// allocForNewRows is allocArray for a leaf that is growing.
func (a *Access) allocForNewRows(l *layout.Layout, n int) array {
	if n < MaxRows || !a.usesSlabs(l) {
		return a.allocArray(l, n)
	}
	memory := a.takeFromPool(l, MaxRows)
	if memory.IsNil() {
		memory = a.cutFromSlab(l)
	}
	return array{ptr: memory, room: MaxRows, gen: a.gen}
}

// takeFromPool returns the memory of a free array with some room, or nil if there is none.
func (a *Access) takeFromPool(l *layout.Layout, room int) raw.Ptr {
	if a.Pool == nil || room < sizeStep {
		return raw.Ptr{}
	}
	free := a.Pool.free(l, room)
	memory := pop(free)
	if n := len(*free); n > 0 {
		(*free)[n-1].Prefetch(256)
	}
	return memory
}

// ownArray sees that an array is the writer's own and has some room. Its first used rows are kept.
func (a *Access) ownArray(arr *array, l *layout.Layout, used, room int) {
	if a.owns(arr.gen) && arr.room >= room {
		return
	}
	a.replaceArray(arr, a.allocArray(l, room), l, used)
}

// replaceArray puts a fresh array in the place of another, and keeps the first used rows.
func (a *Access) replaceArray(arr *array, fresh array, l *layout.Layout, used int) {
	if used > 0 {
		l.Copy(fresh.ptr, arr.ptr, used)
	}
	a.retireArray(l, *arr)
	*arr = fresh
}

// pop takes the top off a stack, or returns the zero value if that is empty.
func pop[T any](stack *[]T) (top T) {
	last := len(*stack) - 1
	if last < 0 {
		return top
	}
	top = (*stack)[last]
	clear((*stack)[last:])
	*stack = (*stack)[:last]
	return top
}
