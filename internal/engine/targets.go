package engine

import (
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/world"
)

// MaxTargets is the most targets that a query may have.
const MaxTargets = 16

// A tuple has an entity for each target that is bound so far.
type tuple [MaxTargets]world.Entity

// A TargetSet has a bit for each of some targets.
type TargetSet uint32

// Has reports whether a target is in the set.
func (s TargetSet) Has(target int) bool { return s>>target&1 != 0 }

// Single reports whether the set has no more than one target.
func (s TargetSet) Single() bool { return s&(s-1) == 0 }

// First returns the least target of a set that is not empty.
func (s TargetSet) First() int { return bits.TrailingZeros32(uint32(s)) }

// Last returns the greatest target of a set, or -1 if it is empty.
func (s TargetSet) Last() int { return bits.Len32(uint32(s)) - 1 }

// FirstGap returns the least target that the set lacks.
func (s TargetSet) FirstGap() int { return (^s).First() }

// RowTargets describes the targets in the rows of a query.
type RowTargets struct {
	Count    int       // they are numbered from 0 with no gap; those that are local to subqueries come after them
	Optional TargetSet // those that may be absent; each is the greater end of one optional edge
}
