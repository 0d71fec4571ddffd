package column

// Rough costs in bytes, beside the rows themselves.
const (
	nodeOverhead      = 64
	residenceOverhead = 48
	leafOverhead      = 320
	linkOverhead      = 48
)

// Weigh estimates the memory that the loaded part of the column takes.
func (t *Tree) Weigh() int64 { return t.Shape.weighNode(t.root) }

func (s *Shape) weighNode(n *node) (bytes int64) {
	if n == nil {
		return 0
	}
	if l := n.leaf.Load(); l != nil {
		return int64(nodeOverhead + s.weigh(l))
	}
	if b := n.branch.Load(); b != nil {
		bytes = int64(b.weight())
		for child := range b.children(AllIDs) {
			bytes += s.weighNode(child)
		}
	}
	return bytes
}

func (b *branch) weight() int { return nodeOverhead + 8*cap(b.slots) }

// weigh estimates the memory that a leaf takes.
func (s *Shape) weigh(l *Leaf) int {
	ticks := l.added.each.room + l.changed.each.room
	return leafOverhead + l.Keys.weight() + l.values.room*l.size + ticks*tickLayout.Size + s.weighValues(l)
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
