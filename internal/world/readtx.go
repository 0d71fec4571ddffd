package world

import (
	"context"
	"sync"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// The moving read transaction.
//
// A state loads its leaves only when they are first needed, and by then the file may have changed. So each transaction
// has a readTx: a read transaction of SQLite, begun when the file was as the world's saved state has it. SQLite shows
// it that version for as long as it is open. A durable Update reads through its own write transaction instead.
//
// Under write-behind the world itself needs one between transactions. When another writer commits, only a read
// transaction from before that commit can show what the file had, and so what the other writer changed. That is the
// base read. It cannot simply stay open, because SQLite cannot shorten the WAL past an open reader. So it moves: each
// Update leaves its own readTx as the base read, and each checkpoint replaces it with a new one.
// A world that saves each Update has a base read too, for as long as it has snapshots in memory: see snapshot.go.
//
// Moving is safe because it happens only to a readTx whose file version the world has taken in. Between the two lie
// only this world's own commits, and those change no leaf that is still cold: a leaf is loaded before it is edited.
// If anyone else has written, the base read stays until their edits have been replayed.

// A readTx holds the file still for a transaction, so that cold leaves load as its state has them.
type readTx struct {
	mu     sync.Locker // guards conn and others; it is the same for all readTxs on one connection
	conn   *sqlite.Conn
	header dbfile.Header
	shared *dbfile.SharedRead // which others may be using too; nil if conn is the writer's

	// These say how much of the world's own work the file has, as conn sees it.
	savedGen   column.Gen // it has every leaf up to this generation
	indexedGen column.Gen // and every index entry up to this one
	savedTick  Tick       // and every removal up to this tick
	changed    column.Gen // state.changed of the state that it has

	leasedID Entity            // the last id that this world had reserved
	others   []dbfile.LeaseRow // the leases of other programs, once read
	users    int               // guarded by the world's mu
}

func newReadTx(r *dbfile.SharedRead) *readTx {
	return &readTx{mu: r.Conn(), conn: r.Conn(), header: r.Header(), shared: r, users: 1}
}

// readThroughWriter returns a readTx on the writer's own transaction.
func (w *World) readThroughWriter(h dbfile.Header) *readTx {
	return &readTx{mu: w.file.Conn(), conn: w.file.Conn(), header: h, users: 1}
}

// beginRead begins to read the file as it is now. Others may be using the readTx's connection.
func (w *World) beginRead(ctx context.Context) (*readTx, error) {
	r, err := w.file.ShareRead(ctx)
	if err != nil {
		return nil, err
	}
	return newReadTx(r), nil
}

// beginReadAlone is beginRead with a connection that no other readTx has. Until it passes the readTx on, the caller may
// use that without the readTx's mu.
func (w *World) beginReadAlone(ctx context.Context) (*readTx, error) {
	r, err := w.file.ReadAlone(ctx)
	if err != nil {
		return nil, err
	}
	return newReadTx(r), nil
}

// swapReads exchanges the SQLite read transactions behind two readTxs, if they show the same version of the file. No
// one but the caller may be using either readTx.
func swapReads(a, b *readTx) {
	if a.shared.SameVersion(b.shared) {
		a.shared, b.shared = b.shared, a.shared
		a.conn, b.conn = b.conn, a.conn
		a.mu, b.mu = b.mu, a.mu
	}
}

// registerRead records that rd shows the file as the state saved has it. From then on the cache drops no leaf that rd
// could not load again. The world's mu is held.
func (w *World) registerRead(rd *readTx, saved *state) {
	rd.savedGen = saved.gen
	rd.indexedGen = saved.gen
	rd.savedTick = rd.header.Tick
	rd.leasedID = w.behind.lease.LastID
	if w.writesBehind() {
		rd.savedTick = saved.tick
	}
	w.readTxs[rd] = struct{}{}
}

// endRead lets go of a readTx, which may be nil.
func (w *World) endRead(rd *readTx) {
	if rd == nil {
		return
	}
	w.mu.Lock()
	rd.users--
	last := rd.users == 0
	if last {
		delete(w.readTxs, rd)
	}
	w.mu.Unlock()
	if last && rd.shared != nil {
		w.file.LeaveRead(rd.shared)
	}
}

// reloadableGen returns the generation up to which every open transaction can load a leaf again.
func (w *World) reloadableGen() column.Gen {
	if w.inMemory() {
		return -1
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	floor := w.saved.gen
	for rd := range w.readTxs {
		floor = min(floor, rd.savedGen)
	}
	return floor
}

// moveBaseRead replaces the base read by a new one, so that a checkpoint can get past it.
// It does nothing if the file has outside edits that the world has yet to take in.
func (w *World) moveBaseRead(ctx context.Context) error {
	w.mu.Lock()
	none := w.baseRead == nil
	w.mu.Unlock()
	if none {
		return nil
	}
	rd, err := w.beginRead(context.WithoutCancel(ctx)) // a cancelled move would leave the checkpoint blocked
	if err != nil {
		return err
	}
	w.mu.Lock()
	if rd.header.Version == w.fileVersion && w.baseRead != nil {
		w.registerRead(rd, w.saved)
		rd = w.swapBaseRead(rd)
	}
	w.mu.Unlock()
	w.endRead(rd)
	return nil
}

// adoptAsBaseRead makes an Update's readTx the base read too, unless the base read is newer. That moves the base read
// forward without beginning another read transaction.
func (w *World) adoptAsBaseRead(rd *readTx) {
	w.mu.Lock()
	old := w.baseRead
	if w.closed || old != nil && old.savedGen > rd.savedGen {
		w.mu.Unlock()
		return
	}
	w.swapBaseRead(rd)
	rd.users++
	w.mu.Unlock()
	w.endRead(old)
}

// swapBaseRead makes rd, which may be nil, the base read, and returns the old one. The world's mu is held.
func (w *World) swapBaseRead(rd *readTx) (old *readTx) {
	old = w.baseRead
	w.baseRead = rd
	if rd == nil {
		w.file.SetBaseRead(nil)
	} else {
		w.file.SetBaseRead(rd.shared)
	}
	return old
}
