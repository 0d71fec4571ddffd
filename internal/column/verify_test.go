package column

import (
	"maps"
	"slices"

	"github.com/sqlecs/sqlecs/internal/raw"
)

func (v *version) keys() []rowKey { return slices.SortedFunc(maps.Keys(v.rows), compareRowKeys) }

// verify compares a version with its map: by lookups, by a scan, and by matching a block.
func (tr *trial) verify(a *Access, v *version) {
	keys := v.keys()
	for i := 0; i < len(keys); i += 1 + tr.IntN(len(keys)/20+1) {
		tr.verifyRecord(v, keys[i], v.tree.Record(a, keys[i].from, keys[i].to))
	}
	reader := v.tree.Reader(a)
	scanned := 0
	for r := range reader.Records() {
		if scanned == len(keys) {
			tr.Fatalf("the scan has a surplus row: %d to %d", r.From, r.To)
		}
		tr.verifyRecord(v, keys[scanned], r)
		scanned++
	}
	if scanned < len(keys) {
		tr.Fatalf("the scan lacks the row %v", keys[scanned])
	}
	if !v.tree.Shape.Links {
		tr.verifyMatches(&reader, v)
	}
}

func (tr *trial) verifyRecord(v *version, k rowKey, r Record) {
	if r.Value.IsNil() || k != (rowKey{r.From, r.To}) {
		tr.Fatalf("got the record %+v, want that of %v", r, k)
	}
	got := modelRow{*raw.As[int64](r.Value), r.Added, r.Changed}
	if got != v.rows[k] {
		tr.Fatalf("the row %v is %+v, want %+v", k, got, v.rows[k])
	}
	if !v.tree.Shape.Fields.Flat && raw.As[textRow](r.Value).Text != textOf(got.n) {
		tr.Fatalf("the row %v has the text of another", k)
	}
}

func (tr *trial) verifyMatches(reader *Reader, v *version) {
	since := Tick(tr.Int64N(int64(tr.live.tick) + 2))
	for ids := range slices.Chunk(tr.someIDs(), MaxRows) {
		b := BlockOf(ids)
		present, added, changed := reader.Present(&b), reader.AddedSince(&b, since), reader.ChangedSince(&b, since)
		for i, e := range ids {
			row, has := v.rows[rowKey{from: e}]
			got := [...]bool{reader.Has(e), present.Has(uint8(i)), added.Has(uint8(i)), changed.Has(uint8(i))}
			want := [...]bool{has, has, row.added > since, row.changed > since}
			if got != want {
				tr.Fatalf("whether entity %d is found, present, added and changed since %d: got %v, want %v", e, since, got, want)
			}
		}
	}
}

// maxDepth returns how deep a tree may be: twice the levels that the widest branches would need for every id.
// Ids that thin out by halves are the worst case, in which a level may narrow the span by as little as one bit.
func maxDepth(spread string) int {
	if spread == "geometric" {
		return int(everything.bits) + 1
	}
	return 12
}

// checkStructure checks what the package relies on in the loaded part of a tree.
func (tr *trial) checkStructure(t *Tree) {
	if t.root != nil {
		tr.checkNode(t.Shape, t.root, 1)
	}
}

// checkNode returns the latest tick of any loaded row below a node.
func (tr *trial) checkNode(s *Shape, n *node, depth int) (latest Tick) {
	if depth > tr.maxDepth || spanAt(n.first, n.bits) != n.span {
		tr.Fatalf("a node at depth %d has the span %v", depth, n.span)
	}
	if b := n.branch.Load(); b != nil {
		tr.checkSlots(n, b)
		for child := range b.children(AllIDs) {
			latest = max(latest, tr.checkNode(s, child, depth+1))
		}
	} else if l := n.leaf.Load(); l != nil {
		latest = tr.checkLeaf(s, n, l)
	}
	if Tick(n.latest.Load()) < latest {
		tr.Fatalf("the node of %v has the tick %d, and a row of tick %d", n.span, n.latest.Load(), latest)
	}
	return latest
}

func (tr *trial) checkSlots(n *node, b *branch) {
	if len(b.slots) > maxSlots {
		tr.Fatalf("the branch of %v has %d slots", n.span, len(b.slots))
	}
	want := make([]*node, len(b.slots))
	for child := range b.children(AllIDs) {
		if !n.covers(child.span) {
			tr.Fatalf("the node of %v has a child of %v", n.span, child.span)
		}
		for i := b.index(child.first); i <= b.index(child.last()); i++ {
			want[i] = child
		}
	}
	if !slices.Equal(b.slots, want) {
		tr.Fatalf("the branch of %v has a child in the wrong slots", n.span)
	}
}

func (tr *trial) checkLeaf(s *Shape, n *node, l *Leaf) (latest Tick) {
	if l.count != l.Rows.Len() || !l.Rows.AndNot(below[l.slots]).Empty() || l.slots > l.values.room || l.values.room > s.maxRows {
		tr.Fatalf("the leaf of %v has %d rows in %d slots, with room for %d of at most %d",
			n.span, l.count, l.slots, l.values.room, s.maxRows)
	}
	for slot := range l.slots {
		e := l.Entity(slot)
		want := -1
		if l.Rows.Has(uint8(slot)) {
			want = slot
			latest = max(latest, l.Changed(slot))
		}
		if !n.has(e) || slot > 0 && l.Entity(slot-1) >= e || l.Slot(e) != want {
			tr.Fatalf("the leaf of %v has entity %d in slot %d, and finds it in %d", n.span, e, slot, l.Slot(e))
		}
		if s.Links && want >= 0 {
			tr.checkLinks(e, l.linksAt(slot))
		}
	}
	return latest
}

func (tr *trial) checkLinks(from Entity, links *Links) {
	if ends := links.AppendEnds(nil); len(ends) == 0 || len(ends) != links.Len() {
		tr.Fatalf("entity %d has %d edges, and counts %d", from, len(ends), links.Len())
	}
	tr.checkStructure(links.tree())
}
