package column

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// An Owner is the transaction behind an [Access].
type Owner interface {
	// Read lends a connection on which cold nodes are as the owner's versions have them.
	Read(func(*sqlite.Conn) error) error
	// Fail records that the transaction has read a damaged value.
	Fail(error)
	// Abort records a failure to load or to spill. The leaf in question then reads as empty.
	Abort(error)
	// Trees yields every version of every column that the owner can see.
	Trees() iter.Seq[Tree]
}

// A Gen is a generation, which says when a node or an array was made. Generations only rise, across all worlds.
// What came from the file has generation 0.
type Gen int64

var lastGen atomic.Int64

func newGen() Gen { return Gen(lastGen.Add(1)) }

// An Access is one transaction's way into the cache. It belongs to one goroutine.
//
// Generations tell a writer what it may change in place. Whatever it makes gets its present generation, and
// [Access.Freeze] starts a new one. So what is newer than the last freeze is in no other version, and is the writer's
// own. Anything older is copied first.
type Access struct {
	Owner Owner
	Cache *Cache
	Pool  *Pool // nil unless memory is to be reused
	Now   Tick  // the stamp for writes

	gen    Gen // of what the writer makes now; 0 in a reader
	frozen Gen // up to this generation, something may be in another version
	begun  Gen // the last generation before this writer's first

	writes []write // the batch in which its next entries of a version's list go: see version.go
	slabs  slabs
}

// Freeze makes everything so far immutable, and returns the newest generation in it. A writer begins with it.
func (a *Access) Freeze() Gen {
	if a.gen == 0 {
		a.gen = Gen(lastGen.Load())
		a.begun = a.gen
	}
	a.frozen = a.gen
	a.gen = newGen()
	return a.frozen
}

// Gen returns the generation of what the writer makes now.
func (a *Access) Gen() Gen { return a.gen }

func (a *Access) owns(gen Gen) bool { return gen > a.frozen }

// Thaw undoes the freezes after the generation gen, once no other version holds anything newer than that. The writer
// may change such nodes in place again, and those that it has replaced are free for reuse. The generation must be one
// of this writer's.
func (a *Access) Thaw(gen Gen) {
	a.frozen = gen
	if a.Pool != nil {
		a.Pool.recycle(&a.Pool.retiredNew, gen)
	}
}

// ForgetRetired makes sure that what the writer has replaced so far is not reused. Call it when that memory may still
// be needed: when the writer goes back to an earlier version, or ends without publishing its own.
func (a *Access) ForgetRetired() {
	if p := a.Pool; p != nil {
		p.retiredOld = slices.Delete(p.retiredOld, 0, len(p.retiredOld))
		p.retiredNew = slices.Delete(p.retiredNew, 0, len(p.retiredNew))
	}
}
