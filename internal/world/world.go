package world

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// Options say how a world is opened. The store package documents each.
type Options struct {
	ReadOnly    bool
	FullSync    bool
	Checked     bool
	WriteBehind time.Duration
	CacheLimit  int64
	Logger      *slog.Logger
	Steps       []Step
	History     HistoryOptions
	Observers   []Observer
	MustExist   bool  // a missing or empty file is an error, not a new world
	Err         error // a mistake in the options

	temporary bool // no one else will read the file before it is closed, so it needs no WAL, and is written only once
}

// A World is an open world. It is safe for concurrent use.
//
// Its locks are taken in this order: closing, updateLock, the file's write lock, committing, mu.
type World struct {
	// These do not change once the world is open.
	path     string // absolute, or empty in memory
	file     *dbfile.File
	options  Options
	program  *schema.Schema
	declared []*schema.Type // the program's types, once the file has them
	examined bool           // it has a file and no state: see Examine

	// These have locks of their own.
	cache    column.Cache
	results  keptResults
	grids    worldGrids
	recorded committedRecords

	// closing lets one Close run at a time. It guards tasks, which Close stops and may start again.
	closing sync.Mutex
	tasks   []*task

	// updateLock lets one Update run at a time. It guards the fields of this group.
	updateLock dbfile.Mutex
	pool       weak.Pointer[column.Pool] // memory that earlier Updates have freed
	lastTick   Tick                      // used by any Update, even one that failed

	// committing is held from a COMMIT until saved and fileVersion follow it, and while outside edits are taken in.
	// Whoever holds it and finds the file at another version knows that someone else has written.
	committing sync.Mutex

	// mu guards the fields of this group. It is held briefly, and never across a statement.
	mu          sync.Mutex
	current     *state               // what the next transaction sees
	saved       *state               // what the file has
	observed    *state               // what the observers have seen; nil if there are none
	fileVersion dbfile.Version       // the version of the file that matches saved
	readTxs     map[*readTx]struct{} // those in use, which decide what the cache may drop
	retained    retainedStates       // those in use, whose leaves must not be reused
	baseRead    *readTx              // the file as the cold leaves of saved and current have it: see readtx.go
	behind      writeBehind
	snapshots   openSnapshots
	history     autoHistory
	mirror      *mirror // the last that a world in memory made for SQL
	closed      bool

	programUpdating atomic.Bool  // the Update lock is held for the program, and not for the library's own work
	logEntries      atomic.Int64 // entries in the log of changes since it was last folded
	reads           atomic.Int64 // for Stats
	rowsWritten     atomic.Int64 // for Stats
	lastFlush       atomic.Int64 // for Stats, as a time.Duration
	memoryStep      atomic.Int64 // the last migration step of a world in memory
	memorySnapshots atomic.Int64 // how many snapshots a world in memory has stored
}

func (w *World) inMemory() bool { return w.path == "" }

// writesBehind reports whether Updates return before the file has them.
func (w *World) writesBehind() bool { return w.options.WriteBehind > 0 }

// durable reports whether each Update is a transaction on the file.
func (w *World) durable() bool { return !w.writesBehind() && !w.inMemory() }

func (w *World) isClosed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.closed || w.current == nil
}

// ErrNoContext is a nil context.
var ErrNoContext = fault.New(fault.ErrValue, "the context is nil; pass context.Background()")

// checkUsable returns the reason why a transaction cannot begin, or nil.
func (w *World) checkUsable(ctx context.Context, f func(*Tx) error) error {
	switch {
	case w == nil || w.isClosed():
		return fault.ErrClosed
	case f == nil:
		return errNoFunc
	case ctx == nil:
		return ErrNoContext
	}
	return ctx.Err()
}

// View runs f on the world as it is now. Later Updates do not show in it.
func (w *World) View(ctx context.Context, f func(*Tx) error) error {
	if err := w.checkUsable(ctx, f); err != nil {
		return err
	}
	tx, err := w.begin(ctx, false, func() (*readTx, error) { return w.beginRead(ctx) })
	if err != nil {
		return err
	}
	defer tx.end()
	return tx.outcome(f(tx))
}

// Update runs f as the one writer, and keeps all of its writes or none.
func (w *World) Update(ctx context.Context, f func(*Tx) error) error {
	if err := w.checkUsable(ctx, f); err != nil {
		return err
	}
	if w.options.ReadOnly {
		return fault.New(fault.ErrReadOnly, "the world was opened read-only")
	}
	if err := w.takeFailure(); err != nil {
		return err
	}
	return w.updateAndNotify(ctx, f)
}

// updateAndNotify runs f as an Update with its observers, and then calls the callbacks of OnCommit.
func (w *World) updateAndNotify(ctx context.Context, f func(*Tx) error) error {
	var ended *Tx // whose observers may add callbacks after f has returned
	err := w.withUpdateLock(ctx, func() error {
		w.programUpdating.Store(true)
		defer w.programUpdating.Store(false)
		return w.update(ctx, func(tx *Tx) error {
			ended = tx
			tx.startObservation()
			return f(tx)
		})
	})
	if err != nil {
		return err
	}
	for _, callback := range ended.onCommit {
		callback()
	}
	return nil
}

func (w *World) withUpdateLock(ctx context.Context, f func() error) error {
	if err := w.updateLock.Lock(ctx, false); err != nil {
		return err
	}
	defer w.updateLock.Unlock()
	return f()
}
