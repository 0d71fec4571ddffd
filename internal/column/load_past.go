package column

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// mostCandidates is the most rows whose ids are listed in order to divide a span of the past into leaves.
const mostCandidates = 2048

// AsOf returns the shape of the same column as a stored snapshot had it. The past does not change, so a [Cold] tree of
// that shape may load through any later version of the file.
func (s *Shape) AsOf(past *history.Past) *Shape {
	asOf := *s
	asOf.past = past
	return &asOf
}

// A pastLoader reads one column as of a stored snapshot.
//
// SQLite cannot count off the rows of the past as it does live ones, since they come from two tables. So the loader
// works with [history.Reader.Candidates]. A leaf that it plans may prove thin, or empty.
type pastLoader struct {
	loader
	reader history.Reader
}

// readPast is [loader.read] for a column of the past.
func (ld loader) readPast(n *node) (*branch, *Leaf, error) {
	reader, err := ld.shape.past.Open(ld.conn)
	if err != nil {
		return nil, nil, err
	}
	return pastLoader{ld, reader}.read(n)
}

func (ld pastLoader) read(n *node) (*branch, *Leaf, error) {
	divisible := n.gen == 0 && n.bits > 0
	most := ld.shape.maxRows
	fitsByWidth := !ld.shape.Links && n.last()-n.first < Entity(most)
	if divisible && !n.fitsInLeaf && !fitsByWidth {
		ids, err := ld.candidates(n.span, mostCandidates)
		switch {
		case errors.Is(err, history.ErrTooMany):
			b, err := ld.cutEqually(n.span)
			return b, nil, err
		case err != nil:
			return nil, nil, err
		case len(ids) > most:
			return coldLeaves(n.span, ids, most), nil, nil
		}
	}
	l, fitting, err := ld.readLeaf(n.span, divisible)
	if l != nil || err != nil {
		return nil, l, err
	}
	ids, err := ld.candidates(n.span, math.MaxInt)
	if err != nil {
		return nil, nil, err
	}
	if len(ids) == 1 { // one entity has all those edges
		return coldLeaves(spanAt(ids[0], 0), ids, 1), nil, nil
	}
	return coldLeaves(n.span, ids, min(fitting, len(ids)-1)), nil, nil
}

// cutEqually returns a branch of equal parts for a span that has too many candidates to list.
func (ld pastLoader) cutEqually(s span) (*branch, error) {
	// A component has one row for an id, so parts narrower than a leaf would gain nothing.
	var narrowest uint8
	if !ld.shape.Links {
		narrowest = uint8(bits.Len(MaxRows - 1))
	}
	first, last, err := ld.reader.Bounds(int64(s.first), int64(s.last()))
	if err != nil {
		return nil, err
	}
	return equalParts(Entity(first), Entity(last), narrowest), nil
}

// candidates returns, rising, the ids in a span that may have had a row.
func (ld pastLoader) candidates(s span, most int) ([]Entity, error) {
	var ids Set
	err := ld.reader.Candidates(int64(s.first), int64(s.last()), most, func(id int64) { ids.Add(Entity(id)) })
	return ids.Sorted(), err
}

// coldLeaves returns a branch of cold leaves for the ids in a span, with no more than most in each.
func coldLeaves(s span, ids []Entity, most int) *branch {
	var leaves []*node
	divide(s, ids, most, func(part span, _ []Entity) {
		n := coldNode(part)
		n.fitsInLeaf = true
		leaves = append(leaves, n)
	})
	return newBranch(leaves, 0)
}

var errTooHeavy = errors.New("the rows are too heavy for one leaf")

// readLeaf is [loader.readLeaf] for the past.
func (ld pastLoader) readLeaf(s span, mayGiveUp bool) (l *Leaf, fitting int, err error) {
	var b builder
	b.start(ld.access, ld.shape, 0, min(4, ld.shape.maxRows))
	var records, bytes int
	err = ld.reader.Rows(int64(s.first), int64(s.last()), func(row history.Row) error {
		if mayGiveUp && bytes > leafBytes {
			return errTooHeavy
		}
		added, err := b.addColumns(row)
		records++
		bytes += added
		return err
	})
	switch {
	case errors.Is(err, errTooHeavy):
		return nil, max(1, records/2), nil
	case err != nil:
		return nil, 0, err
	}
	return b.finish(), 0, nil
}

// unfitCause returns the cause of the [Damage] for a value of the past that its field cannot hold today.
func unfitCause(f *schema.Field, stored value.Value, cause error) error {
	if literal, marked := history.Unfit(f, stored); marked {
		cause = fmt.Errorf("field %q was %s, which does not fit %s", f.Name, fault.Brief(literal), value.TypeName(f))
	}
	return fault.New(fault.ErrMigration, "as of the snapshot, %w", cause)
}
