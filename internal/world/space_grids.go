package world

import (
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/spatial"
)

// The grids behind searches by distance.
//
// A grid belongs to the world and not to a state. It knows which column.Version it shows, and a transaction may search
// it only if that is the version which the transaction has. So a grid is right after a rollback, an outside edit or in
// a snapshot, though none of those knows of grids.
//
// A transaction holds the grids that it has used, and searches them with no lock. Any number may hold one, and a grid is
// changed only while none does. When a transaction needs a grid for a version, it takes the first of these:
//
//  1. a grid that shows that version;
//  2. a grid that no one holds and that is a few writes away. The rows that were written are added to it;
//  3. none, for the first few searches, which scan the column. Filling a grid costs several scans, and a version that is
//     searched only once or twice would not repay that;
//  4. a grid that is filled anew.
//
// Filling reads the whole column, so it is done without the space's mutex, and a reader of an old version does not hold
// up the writer. Only those who want that very grid wait for it, as the workers of a Parallel loop do.

const (
	scansBeforeGrid = 4
	gridsPerRadius  = 3 // for the writer, the readers of the last version, and an older one
	gridsForThePast = 5 // at most this many more, one for each open snapshot
	gridsPerSpace   = 16
	mostSpaces      = 16
)

// spaceGrids is the grids of one space.
type spaceGrids struct {
	space Space

	mu      sync.Mutex
	grids   []*sharedGrid // the last one used comes first
	filling []*sharedGrid // those being filled, which are not in grids meanwhile
	filled  sync.Cond     // on mu; signals that one has left filling
	scans   int           // since a grid was last filled
	written []column.Range
}

// A sharedGrid has an entry for every point of one version of a column.
type sharedGrid struct {
	spatial.Grid
	version       column.Version
	hasOldEntries bool // of other versions, so each match must be checked
	holders       int  // guarded by the mu of its spaceGrids
}

// worldGrids is the grids of a world.
type worldGrids struct {
	mu     sync.Mutex
	spaces []*spaceGrids // the last one used comes first
}

func (w *worldGrids) of(space *Space) *spaceGrids {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.spaces, func(s *spaceGrids) bool { return s.space == *space })
	if i < 0 {
		i = min(len(w.spaces), mostSpaces-1)
		added := &spaceGrids{space: *space}
		added.filled.L = &added.mu
		w.spaces = append(w.spaces[:i], added)
	}
	moveToFront(w.spaces, i)
	return w.spaces[0]
}

func moveToFront[T any](list []T, i int) {
	moved := list[i]
	copy(list[1:], list[:i])
	list[0] = moved
}

// heldGrids is the grids that a transaction, or one of its frozen states, holds.
type heldGrids []heldGrid

type heldGrid struct {
	from *spaceGrids
	grid *sharedGrid
}

// gridFor returns a grid for searches of a column within a radius, or nil if the caller is to scan.
func (h *heldGrids) gridFor(c pointColumn, radius float64) *sharedGrid {
	var wanted heldGrid
	for i, held := range *h {
		if held.from.space == *c.space && held.grid.Suits(radius) {
			if held.grid.version == c.rows.Version() {
				return held.grid
			}
			wanted = held
			*h = slices.Delete(*h, i, i+1)
			break
		}
	}
	if wanted.from == nil {
		c.rows.Shape.Trace()
		wanted.from = c.tx.world.grids.of(c.space)
	}
	wanted.grid = wanted.from.exchange(wanted.grid, c, radius)
	if wanted.grid == nil {
		return nil
	}
	if len(*h) == gridsPerSpace {
		h.release()
	}
	*h = append(*h, wanted)
	return wanted.grid
}

func (h *heldGrids) release() {
	for _, held := range *h {
		held.from.mu.Lock()
		held.grid.holders--
		held.from.mu.Unlock()
	}
	*h = nil
}

// exchange takes back a grid, which may be nil, and hands out one for a column, or nil.
func (s *spaceGrids) exchange(old *sharedGrid, c pointColumn, radius float64) *sharedGrid {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old != nil {
		old.holders--
	}
	serves := func(g *sharedGrid) bool { return g.version == c.rows.Version() && g.Suits(radius) }
	for slices.ContainsFunc(s.filling, serves) {
		s.filled.Wait()
	}
	i := slices.IndexFunc(s.grids, serves)
	if i < 0 {
		i = s.catchUp(c, radius)
	}
	if i < 0 {
		s.scans++
		if s.scans <= scansBeforeGrid {
			return nil
		}
		s.scans = 0
		filled := s.fill(c, radius)
		i = len(s.grids)
		s.grids = append(s.grids, filled)
	}
	grid := s.grids[i]
	if c.tx.Failed() && grid.holders == 0 { // rows may be missing from it
		s.grids = slices.Delete(s.grids, i, i+1)
		return nil
	}
	grid.holders++
	moveToFront(s.grids, i)
	s.trim(c.tx.CacheLimit())
	return grid
}

// catchUp brings a grid that is a few writes away to a column's version. It returns the grid's index, or -1.
func (s *spaceGrids) catchUp(c pointColumn, radius float64) int {
	for i, g := range s.grids {
		if g.holders > 0 || !g.Suits(radius) {
			continue
		}
		var near bool
		s.written, near = g.version.AppendWritten(s.written[:0], c.rows.Version(), g.Room())
		if !near {
			continue
		}
		for _, ids := range s.written {
			c.each(ids, g.Add)
		}
		g.version = c.rows.Version()
		g.hasOldEntries = true
		return i
	}
	return -1
}

// fill returns a grid of a column. The caller holds mu, which fill lets go of while it reads.
func (s *spaceGrids) fill(c pointColumn, radius float64) *sharedGrid {
	g := s.takeSpare(radius, gridsPerRadius+min(c.tx.world.openSnapshotCount(), gridsForThePast))
	g.Reset(c.space.Metric, radius)
	g.version = c.rows.Version()
	g.hasOldEntries = false

	s.filling = append(s.filling, g)
	s.mu.Unlock()
	defer func() { // loading a row may run the program's own decoder, and so may panic
		s.mu.Lock()
		s.filling = slices.DeleteFunc(s.filling, func(other *sharedGrid) bool { return other == g })
		s.filled.Broadcast()
	}()
	c.each(column.AllIDs, g.Collect)
	g.Finish()
	return g
}

// takeSpare returns a grid to fill. If enough suit the radius, it takes the oldest that no one holds out of the list.
func (s *spaceGrids) takeSpare(radius float64, enough int) *sharedGrid {
	suiting := 0
	oldest := -1
	for i, g := range s.grids {
		if !g.Suits(radius) {
			continue
		}
		suiting++
		if g.holders == 0 {
			oldest = i
		}
	}
	if oldest < 0 || suiting < enough {
		return new(sharedGrid)
	}
	g := s.grids[oldest]
	s.grids = slices.Delete(s.grids, oldest, oldest+1)
	return g
}

func (w *World) openSnapshotCount() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.snapshots.all)
}

// trim forgets the grids that were used longest ago, if there are too many. It never forgets the first.
func (s *spaceGrids) trim(cacheLimit int64) {
	bytes := int64(0)
	for i, g := range s.grids {
		bytes += g.Bytes()
		tooLarge := cacheLimit > 0 && bytes > cacheLimit/4
		if i == gridsPerSpace || i > 0 && tooLarge {
			s.grids = slices.Delete(s.grids, i, len(s.grids))
			return
		}
	}
}
