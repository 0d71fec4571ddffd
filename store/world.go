package store

import (
	"context"
	"time"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A World is an open world. It is safe for concurrent use, and several processes may open one file.
type World world.World

func (w *World) inner() *world.World {
	if w == nil {
		return new(world.World) // which is closed
	}
	return (*world.World)(w)
}

// Open opens the world in the file at path, and creates it if there is none. With the path "" the world is in memory.
//
// Open makes the stored types match s, which may be nil. It runs the program's [Migration] steps first, and then
// makes any remaining changes that lose no data, such as adding a field. Types and fields that s lacks are kept. A
// change that would lose data is an error, and so is a file that is not a world; either leaves the file as it was.
func Open(ctx context.Context, path string, s *schema.Schema, options ...Option) (*World, error) {
	w, err := world.Open(ctx, path, s, applyOptions(options))
	return (*World)(w), err
}

// Update runs f as the world's one writer. If f returns an error or panics, or a call in it fails, memory and file
// are left as they were. Once Update returns nil the change survives the death of the process, unless the world was
// opened with [WriteBehind].
func (w *World) Update(ctx context.Context, f func(*Tx) error) error {
	return w.inner().Update(ctx, inner(f))
}

// View runs f on the world as it is now; later Updates do not show in it. It runs beside the writer and other Views,
// and blocks none of them.
func (w *World) View(ctx context.Context, f func(*Tx) error) error {
	return w.inner().View(ctx, inner(f))
}

func inner(f func(*Tx) error) func(*world.Tx) error {
	if f == nil {
		return nil
	}
	return func(tx *world.Tx) error { return f((*Tx)(tx)) }
}

// Sync waits until every Update that has returned is saved in the file. Without [WriteBehind] they always are.
func (w *World) Sync(ctx context.Context) error { return w.inner().Sync(ctx) }

// Close saves what is unsaved and closes the world. If it cannot save, it returns the error and leaves the world
// open, so that it can be called again. Closing a closed world does nothing.
func (w *World) Close() error { return w.inner().Close() }

// Backup writes a consistent copy of the world, with every Update so far, to a new file. Updates go on meanwhile.
// The copy is a world of its own, so this is also the way to fork one. Backup never overwrites.
func (w *World) Backup(ctx context.Context, path string) error { return w.inner().Backup(ctx, path) }

// Check verifies the file and every rule. If anything is wrong, it returns an [ErrCorrupt] that lists the tables and
// rows.
func (w *World) Check(ctx context.Context) error { return w.inner().Check(ctx) }

// Stats are a world's counters.
type Stats struct {
	CacheBytes  int64         // an estimate of the memory that the current world's loaded rows take
	Reads       int64         // runs of rows and index lookups read from the file since Open
	RowsWritten int64         // rows inserted, updated or deleted since Open
	Unsaved     int           // Updates that have returned and that the file lacks
	Lag         time.Duration // the age of the oldest of those
	LastFlush   time.Duration // how long the last save to the file took: a flush, or the commit of an Update
	WALBytes    int64         // the size of the write-ahead log, the file whose name ends in -wal
}

// Stats returns the world's counters.
func (w *World) Stats() Stats { return Stats(w.inner().Stats()) }
