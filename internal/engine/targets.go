package engine

import (
	"math/bits"

	"github.com/sqlecs/sqlecs/internal/world"
)

// MaxTargets is the most targets that a query may have.
const MaxTargets = 16

// A tuple has an entity for each target that is bound so far.
type tuple [MaxTargets]world.Entity

// A targetSet has a bit for each of some targets.
type targetSet uint32

func (s targetSet) has(target int) bool { return s>>target&1 != 0 }

// last returns the greatest target of a set that is not empty.
func (s targetSet) last() int { return bits.Len32(uint32(s)) - 1 }

func (s targetSet) single() bool { return s&(s-1) == 0 }

// first returns the least target of a set that is not empty.
func (s targetSet) first() int { return bits.TrailingZeros32(uint32(s)) }
