package world

import (
	"math"
	"weak"

	"github.com/sqlecs/sqlecs/internal/column"
)

// Reusing the memory of leaves.
//
// A tick replaces every leaf that it writes, and the next tick is much quicker if it can use that memory again. But
// older states may still have those leaves: the state of a View, or of a snapshot.
//
// Generations tell which states may. A leaf can be in a state only if the state's generation is no less than the leaf's.
// So as an Update publishes its state, each leaf that it has replaced goes one of three ways:
//
//   - If the leaf is newer than every other state in use, it goes to the pool at once.
//   - If it may be in a state that is used without being retained, such as the one that the file has, it is left to
//     the collector.
//   - Otherwise it waits with the newest retained state. Once that is released, a later Update gives the leaf to the
//     pool, or passes it on to the next older retained state that may have it.
//
// The last is safe because an old state can be reached only through someone who retains it. Whoever is about to break
// that rule must first call [World.neverReuse].

// retainedStates is what a world knows of the states that are in use. The world's mu guards it.
type retainedStates struct {
	byGen    map[column.Gen]retention
	released []releasedLeaves
	lasting  column.Gen // no leaf up to this generation may be reused
}

// A retention stands for the states of one generation.
type retention struct {
	users   int
	waiting []*column.Retired
}

// releasedLeaves have waited with a state that is no longer in use. Like the pool, they are held only weakly.
type releasedLeaves struct {
	leaves weak.Pointer[column.Retired]
	from   column.Gen // of that state
}

// retain keeps a state's leaves from being reused until release. The world's mu is held.
func (w *World) retain(s *state) *state {
	r := w.retained.byGen[s.gen]
	r.users++
	w.retained.byGen[s.gen] = r
	return s
}

// release undoes retain.
func (w *World) release(s *state) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.releaseLocked(s)
}

// releaseLocked is release for a caller that holds the world's mu.
func (w *World) releaseLocked(s *state) {
	r := w.retained.byGen[s.gen]
	r.users--
	if r.users > 0 {
		w.retained.byGen[s.gen] = r
		return
	}
	delete(w.retained.byGen, s.gen)
	for _, leaves := range r.waiting {
		w.retained.released = append(w.retained.released, releasedLeaves{weak.Make(leaves), s.gen})
	}
	w.closeCacheIfUnused()
}

// neverReuse makes sure that no leaf of a state is ever reused. Call it for a state that will be used without being
// retained: one that is about to become the saved state, or from which anything but an Update makes another. The
// world's mu is held.
func (w *World) neverReuse(s *state) {
	all := &w.retained
	all.lasting = max(all.lasting, s.gen)
	if s == w.current { // which has none of the leaves that are waiting
		return
	}
	all.released = nil
	for gen, r := range all.byGen {
		all.byGen[gen] = retention{users: r.users}
	}
}

// reuseLeaves disposes of what an Update has replaced, as it publishes the current state. The world's mu is held.
func (w *World) reuseLeaves(a *column.Access) {
	all := &w.retained
	for _, released := range all.released {
		if leaves := released.leaves.Value(); leaves != nil {
			all.recycle(a.Pool, leaves, all.newestUpTo(released.from))
		}
	}
	all.released = all.released[:0]

	lasting := all.lasting
	for _, stored := range w.current.stored {
		lasting = max(lasting, stored.state.gen)
	}
	for _, older := range []*state{w.saved, w.observed} {
		if older != nil && older != w.current {
			lasting = max(lasting, older.gen)
		}
	}
	all.recycle(a.Pool, a.TakeRetired(lasting), all.newestUpTo(math.MaxInt64))
}

// recycle gives the pool those of some leaves that are newer than a retained state. The others wait with that state.
func (all *retainedStates) recycle(pool *column.Pool, leaves *column.Retired, holder column.Gen) {
	if anyLeft := pool.Recycle(leaves, holder); anyLeft {
		r := all.byGen[holder]
		r.waiting = append(r.waiting, leaves)
		all.byGen[holder] = r
	}
}

// newestUpTo returns the newest generation of a retained state that is no newer than limit, or 0 if there is none.
func (all *retainedStates) newestUpTo(limit column.Gen) (newest column.Gen) {
	for gen := range all.byGen {
		if gen <= limit {
			newest = max(newest, gen)
		}
	}
	return newest
}

// takePool returns the memory that earlier Updates have freed. Between Updates the world holds it only weakly, so a
// world that has shrunk, or has stopped ticking, gives it back at the next collection.
func (w *World) takePool() *column.Pool {
	pool := w.pool.Value()
	if pool == nil {
		pool = new(column.Pool)
		w.pool = weak.Make(pool)
	}
	return pool
}
