package world

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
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
	MustExist   bool  // a missing or empty file is an error, not a new world
	Err         error // a mistake in the options

	temporary bool // no one else will read the file before it is closed, so it needs no WAL, and is written only once
}

// A World is an open world. It is safe for concurrent use.
type World struct {
	path       string // absolute, or empty in memory
	identities []identity
	mode       sqlite.Mode
	options    Options
	program    *schema.Schema
	declared   []*schema.Type // the program's types, once the file has them
	cache      column.Cache
	results    keptResults
	examined   bool // it has a file and no state: see Examine

	writerLock lock // one Update at a time; guards what follows
	pool       weak.Pointer[column.Pool]
	lastTick   Tick // used by any Update, even one that failed

	file   lock // guards what follows
	conn   *sqlite.Conn
	pacer  pacer
	writer writerID

	// committing is held from a COMMIT until saved and edition follow it, and while outside edits are taken in.
	committing sync.Mutex
	closing    sync.Mutex
	flusher    *flusher // guarded by closing

	mu          sync.Mutex // guards what follows
	current     *state     // what the next transaction sees
	saved       *state     // what the file has
	fileVersion edition    // of the file that has saved
	baseRead    *readTx    // under write-behind, the file as the cold pages of saved and current have it
	lease       lease
	lag         lag
	failure     error // of the last flush, until it has been reported
	mirror      *mirror
	readTxs     map[*readTx]struct{}
	retained    map[column.Gen]int
	closed      bool

	readers      readers
	checkpointer checkpointer

	logged             atomic.Int64 // entries in the log of changes since it was last folded
	reads, rowsWritten atomic.Int64
	memoryVersion      atomic.Int64 // the last migration step of a world in memory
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

// usable says why a transaction cannot begin.
func (w *World) usable(ctx context.Context, f func(*Tx) error) error {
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

// View runs f on a snapshot.
func (w *World) View(ctx context.Context, f func(*Tx) error) error {
	if err := w.usable(ctx, f); err != nil {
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
	if err := w.usable(ctx, f); err != nil {
		return err
	}
	if w.options.ReadOnly {
		return fault.New(fault.ErrReadOnly, "the world was opened read-only")
	}
	if err := w.takeFailure(); err != nil {
		return err
	}
	var onCommit []func()
	err := w.withWriterLock(ctx, func() error {
		return w.update(ctx, func(tx *Tx) error {
			defer func() { onCommit = tx.onCommit }()
			return f(tx)
		})
	})
	for i := 0; err == nil && i < len(onCommit); i++ {
		onCommit[i]()
	}
	return err
}

func (w *World) withWriterLock(ctx context.Context, f func() error) error {
	if err := w.writerLock.take(ctx, false); err != nil {
		return err
	}
	defer w.writerLock.give()
	return f()
}

// Close saves what is unsaved and closes the world. If it cannot save, the world stays open for another try.
// A View that is still running may finish.
func (w *World) Close() error {
	if w == nil {
		return nil
	}
	w.closing.Lock()
	defer w.closing.Unlock()
	if w.isClosed() {
		return nil
	}
	w.flusher.stop()
	ctx := context.Background()
	err := w.withWriterLock(ctx, func() error {
		var err, astray error
		if w.unsaved() {
			astray = w.displaced() // the last save still goes to the file, which may turn up elsewhere
		}
		if w.writesBehind() {
			err = w.update(ctx, (*Tx).endLease)
		}
		switch hopeless := errors.Is(err, fault.ErrSchemaChanged) || errors.Is(err, errDisplaced); {
		case !w.unsaved():
			err = astray // a lease that could not be given back only leaves a gap in the ids
		case err != nil && !hopeless:
			return err
		}
		return errors.Join(err, w.shutDown(ctx))
	})
	if !w.isClosed() {
		w.startFlusher()
	}
	return err
}

// shutDown closes the connections. The writer's goes last, so that it can fold the WAL into the file.
func (w *World) shutDown(ctx context.Context) error {
	if err := w.file.take(ctx, true); err != nil {
		return err
	}
	defer w.file.give()
	w.mu.Lock()
	readers := w.readers.idle
	base := w.baseRead
	mirror := w.mirror
	w.closed = true
	w.readers.idle = nil
	w.baseRead = nil
	w.mirror = nil
	w.current = &state{}
	w.saved = &state{gen: -1}
	w.closeCacheIfUnused()
	w.mu.Unlock()
	w.endRead(base)
	if l := w.currentLease(); l.row != 0 {
		endedLeases.Store(l.row, nil)
	}
	if mirror != nil {
		readers = append(readers, mirror.conn)
	}
	var errs []error
	for _, c := range append(readers, w.conn) {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}

// closeCacheIfUnused removes the spill file once the world is closed and its last View has ended. The world's mu is held.
func (w *World) closeCacheIfUnused() {
	if w.closed && len(w.retained) == 0 {
		w.cache.Close()
	}
}
