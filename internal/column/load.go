package column

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Loading.
//
// A column starts as one cold node that covers every id. Loading a node asks SQLite whether its span has few enough
// rows for one leaf. If so, it reads them. If not, the node becomes a branch of narrower cold nodes, and no row is read
// yet. So the first lookup in a large table reads only the one leaf that it needs.

const (
	// mostListed is the most leaves whose spans one load finds. Each costs a count of its rows in the file.
	mostListed = 256
	// sampled is how many leaves are found before their number is estimated.
	sampled = 8
	// partBits says into how many equal parts a span with more leaves than that is cut.
	partBits = 5
)

// load gives a cold node its content: a leaf if the rows of its span fit in one, and otherwise a branch of cold nodes.
// After a failure, which aborts the transaction, it returns an empty leaf and leaves the node cold.
//
// Two transactions may load one node at once. They read the same rows, so either's result will do.
func (a *Access) load(s *Shape, n *node) (*branch, *Leaf) {
	l, err := a.Cache.unspill(a, s, n)
	var b *branch
	if l == nil && err == nil {
		err = a.Owner.Read(func(conn *sqlite.Conn) (err error) {
			b, l, err = loader{a, s, conn}.read(n)
			return err
		})
	}
	if err != nil {
		a.Owner.Abort(fmt.Errorf("read table %q: %w", s.Table, err))
		return nil, noRows
	}
	defer a.Cache.moves.Add(1)
	if b != nil {
		a.Charge(b.weight() + len(b.slots)*nodeOverhead)
		n.branch.CompareAndSwap(nil, b)
		return n.branch.Load(), nil
	}
	if a.Cache.Limited() {
		a.Charge(s.weigh(l))
		a.makeRoom(withinWrite) // before the leaf is in the tree, or it could be the one to go
	}
	n.latest.CompareAndSwap(unknownTick, int64(l.changed.latest()))
	n.leaf.CompareAndSwap(nil, l)
	return nil, l
}

// A loader reads one column from the file.
type loader struct {
	access *Access
	shape  *Shape
	conn   *sqlite.Conn
}

// read returns the content of a cold node, which is a branch or a leaf.
func (ld loader) read(n *node) (*branch, *Leaf, error) {
	if ld.shape.past != nil {
		return ld.readPast(n)
	}
	// A node that a writer made was a leaf before it went cold, and one of a single id cannot be divided.
	divisible := n.gen == 0 && n.bits > 0
	most := ld.shape.maxRows
	if divisible && !n.fitsInLeaf {
		surplus, err := ld.key(n.ids(), most)
		if err != nil {
			return nil, nil, err
		}
		if surplus != 0 {
			b, err := ld.divide(n.span, most)
			return b, nil, err
		}
	}
	l, fitting, err := ld.readLeaf(n.ids(), divisible)
	if l != nil || err != nil {
		return nil, l, err
	}
	b, err := ld.divide(n.span, fitting)
	return b, nil, err
}

// readLeaf reads the records of a range. If it may give up, it does so as soon as they prove too heavy for one leaf,
// and returns no leaf but how many records would fit.
func (ld loader) readLeaf(r Range, mayGiveUp bool) (l *Leaf, fitting int, err error) {
	rows, err := ld.conn.Prepare(ld.shape.rowsSQL, value.Int(int64(r.First)), value.Int(int64(r.Last)))
	if err != nil {
		return nil, 0, err
	}
	defer rows.Release()
	var b builder
	b.start(ld.access, ld.shape, 0, min(4, ld.shape.maxRows))
	for records, bytes := 0, 0; ; records++ {
		more, err := rows.Step()
		switch {
		case err != nil:
			return nil, 0, err
		case !more:
			b.moveToSlab()
			return b.finish(), 0, nil
		case mayGiveUp && bytes > leafBytes:
			return nil, max(1, records/2), nil
		}
		added, err := b.addColumns(rows)
		if err != nil {
			return nil, 0, err
		}
		bytes += added
	}
}

// key returns the key of the record that has a given number of records before it in a range, or 0 if there is none.
func (ld loader) key(r Range, before int) (Entity, error) {
	key, err := ld.conn.Int(ld.shape.keySQL, value.Int(int64(r.First)), value.Int(int64(r.Last)), value.Int(int64(before)))
	return Entity(key), err
}

// divide returns a branch of cold nodes for a span that has more than most records.
//
// It finds the span of one leaf after another, each as wide as it can be, by having SQLite skip rows with OFFSET. That
// is about ten times quicker than reading them, but still too slow for the first lookup in a large table. So if the
// first few leaves suggest that there are very many, it cuts the span into equal parts instead. Each part is divided
// when it is needed.
func (ld loader) divide(s span, most int) (*branch, error) {
	first, err := ld.key(s.ids(), 0)
	if err != nil {
		return nil, err
	}
	lastKey, err := ld.conn.Int(ld.shape.lastSQL, value.Int(int64(s.first)), value.Int(int64(s.last())))
	if err != nil {
		return nil, err
	}
	last := Entity(lastKey)
	var leaves []*node
	for next := first; next != 0; {
		n := len(leaves)
		// Compare the ids that each leaf has covered so far with those that each would have to cover.
		looksTooMany := n >= sampled && (next-first)/Entity(n) < (last-first)/mostListed
		if n == mostListed || looksTooMany {
			return equalParts(first, last, 0), nil
		}
		if n == sampled && most == ld.shape.maxRows {
			rest, err := ld.denseLeaves(leaves[n-1], Range{next, last})
			if rest != nil || err != nil {
				return newBranch(append(leaves, rest...), 0), err
			}
		}
		bits := s.bits - 1
		if n > 0 {
			bits = bitsApart(leaves[n-1].first, next)
		}
		leaf, err := ld.widestLeaf(spanAt(next, bits), next, most)
		if err != nil {
			return nil, err
		}
		leaves = append(leaves, leaf)
		next, err = ld.key(Range{leaf.last() + 1, s.last()}, 0)
		if err != nil {
			return nil, err
		}
	}
	if len(leaves) == 0 {
		return new(branch), nil
	}
	return newBranch(leaves, 0), nil
}

// denseLeaves is a short cut of divide for ids that have few gaps. It returns cold nodes of one width for the range r,
// which follows the leaf before. If the ids prove to be sparse, it returns nil.
//
// A component has at most one row for each id, so a span of maxRows ids always fits in a leaf and needs no counting.
// Only a few places are sampled for density. If there is a gap elsewhere, the leaves there are thin, which is slower
// but still right.
func (ld loader) denseLeaves(before *node, r Range) ([]*node, error) {
	most := ld.shape.maxRows
	width := Entity(most)
	count := (r.Last-r.First)/width + 1
	if ld.shape.Links || Entity(1)<<before.bits != width || count < 3*sampled || count >= mostListed {
		return nil, nil
	}
	for i := range Entity(sampled) {
		from := r.First + (count-3)*(i+1)/sampled*width
		surplus, err := ld.key(Range{from, from + 2*width - 1}, most)
		if surplus == 0 || err != nil {
			return nil, err
		}
	}
	var leaves []*node
	for s := spanAt(r.First, before.bits); s.first <= r.Last; s.first = s.last() + 1 {
		leaf := coldNode(s)
		leaf.fitsInLeaf = true
		leaves = append(leaves, leaf)
	}
	return leaves, nil
}

// widestLeaf returns a cold node for the widest part of a span that has its first key, and no more than most records.
func (ld loader) widestLeaf(s span, first Entity, most int) (*node, error) {
	surplus, err := ld.key(s.ids(), most)
	switch surplus {
	case 0: // the whole span fits
	case first: // one entity has that many edges
		s = spanAt(first, 0)
	default:
		s = spanAt(first, bitsApart(first, surplus))
	}
	n := coldNode(s)
	n.fitsInLeaf = true
	return n, err
}

// equalParts returns a branch of cold nodes of one size, which cover the ids from first to last. Each has at
// least 2^narrowest ids.
func equalParts(first, last Entity, narrowest uint8) *branch {
	bits := narrowest
	for (last-first)>>bits >= 1<<partBits {
		bits++
	}
	var parts []*node
	for s := spanAt(first, bits); s.first <= last; s.first = s.last() + 1 {
		parts = append(parts, coldNode(s))
	}
	return newBranch(parts, 0)
}
