package column

// Rough costs in bytes, beside the rows themselves.
const (
	nodeOverhead      = 64
	sweepInfoOverhead = 48
	leafOverhead      = 320
	linkOverhead      = 48
)

// Weigh estimates the memory that the loaded part of a frozen version takes. Each node remembers its weight, so the
// cost follows what has been written, loaded or evicted since the last time.
func (t *Tree) Weigh(c *Cache) int64 { return t.Shape.weighNode(t.root, c.moves.Load()) }

// A weighing is a node's weight. That of a branch holds only until the next leaf moves into or out of memory.
type weighing struct{ bytes, moves int64 }

func (s *Shape) weighNode(n *node, moves int64) (bytes int64) {
	if n == nil {
		return 0
	}
	l, b := n.leaf.Load(), n.branch.Load()
	if w := n.weighed.Load(); w != nil && (l != nil || w.moves == moves && b != nil) {
		return w.bytes
	}
	switch {
	case l != nil && s.Row.Flat:
		return int64(nodeOverhead + s.weigh(l))
	case l != nil:
		bytes = int64(nodeOverhead + s.weigh(l))
	case b != nil:
		bytes = int64(b.weight())
		for child := range b.children(AllIDs) {
			bytes += s.weighNode(child, moves)
		}
	default:
		return 0
	}
	n.weighed.Store(&weighing{bytes, moves})
	return bytes
}

func (b *branch) weight() int { return nodeOverhead + 8*cap(b.slots) }

// weigh estimates the memory that a leaf takes.
func (s *Shape) weigh(l *Leaf) int {
	ticks := l.added.each.room + l.changed.each.room
	return leafOverhead + l.weight() + l.values.room*l.size + ticks*tickLayout.Size + s.weighValues(l)
}

// weighValues estimates the memory that a leaf's values point to.
func (s *Shape) weighValues(l *Leaf) (bytes int) {
	if s.Row.Flat {
		return 0
	}
	for slot := range l.Rows.All() {
		if s.Links {
			bytes += s.weighLinks(l.linksAt(int(slot)))
		} else {
			bytes += s.Row.Weight(l.At(int(slot)))
		}
	}
	return bytes
}

// weighLinks goes by the first few edges, so that its cost does not follow their number.
func (s *Shape) weighLinks(links *Links) int {
	bytes, weighed := 0, 0
	for link := range links.All() {
		bytes += s.weighLink(link)
		weighed++
		if weighed == maxFew {
			return bytes / weighed * links.Len()
		}
	}
	return bytes
}

func (s *Shape) weighLink(link Link) int {
	return linkOverhead + s.Fields.Size + s.Fields.Weight(link.Value)
}
