package dbfile

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Every View, and every Update under write-behind, needs a read transaction on the file to load cold pages from.
// A connection costs two descriptors, and milliseconds to open, so transactions that begin at one version of the file
// share read transactions. One ends when its last user does.
//
// Joining. A read transaction notes the [sqlite.Version] at which it began. A newcomer reads the version afresh, and
// joins only if it is the same. Every commit changes the version before it returns, in whichever process and to
// whichever table, so the newcomer sees exactly what a read transaction of its own would. Where the version is unknown
// nothing is shared. Users take turns on a connection, so while few are open a newcomer takes another, up to one for
// each core.
//
// SQL. A user's SELECT may run for minutes, and must not keep others from their cold pages. A View that is alone on its
// read transaction closes that to newcomers, and runs SQL there. Any other gets a twin: a second read transaction on the
// same version, which SQLite can give for as long as the first is open. Once maxReaders connections are in use, Views
// share twins too, step by step; [sqlite.Conn.Share] keeps their statements apart.
//
// Nothing here waits for a user to end, so Views that wait for each other cannot deadlock. The price is that there is
// no hard bound: each version that is still being read has a connection, and perhaps a twin.

const (
	// maxReaders is how many connections may be in use before Views share them for SQL, and how many are kept idle.
	maxReaders = 16
	// maxSpread is how many may be in use before Views share them for cold pages, given that many cores.
	maxSpread = 8
)

// A sharedRead is a read transaction on the file.
type sharedRead struct {
	conn    *sqlite.Conn
	version sqlite.Version
	header  head

	twinOf    *sharedRead // nil unless this is a twin
	immutable bool        // the connection ignores the WAL, and so is of no use afterwards
	twinning  sync.Mutex  // held while a twin is chosen or begun

	// The world's mu guards these.
	users int
	twins []*sharedRead
}

// readers is a world's read transactions, and its connections that wait for one.
type readers struct {
	// beginning is held while a read transaction is begun for sharing, so that a crowd of newcomers begins only one.
	beginning lock
	spread    int // maxSpread, or fewer on a small machine

	// The world's mu guards these.
	joinable []*sharedRead // all of one version, which may no longer be the file's
	inUse    int
	idle     []*sqlite.Conn
	version  sqlite.Version // the last at which the head was read
	header   head
}

func (rs *readers) init() {
	rs.beginning.token = make(chan struct{}, 1)
	rs.spread = min(runtime.GOMAXPROCS(0), maxSpread)
}

// shareRead returns a read transaction on the file as it is now, which others may be using.
func (w *World) shareRead(ctx context.Context) (*sharedRead, error) {
	if r := w.joinRead(); r != nil {
		return r, nil
	}
	if err := w.readers.beginning.take(ctx, true); err != nil {
		return nil, err
	}
	defer w.readers.beginning.give()
	if r := w.joinRead(); r != nil {
		return r, nil
	}
	r, err := w.beginUnshared(ctx)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readers.joinable = slices.DeleteFunc(w.readers.joinable, func(old *sharedRead) bool { return !old.version.Is(r.version) })
	w.readers.joinable = append(w.readers.joinable, r)
	return r, nil
}

// joinRead joins an open read transaction on the file as it is now. It returns nil if a new one should be begun.
func (w *World) joinRead() *sharedRead {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := leastUsed(w.readers.joinable)
	if r == nil || !r.version.Is(r.conn.Version()) {
		return nil
	}
	onlyBase := r.users == 1 && w.baseRead != nil && w.baseRead.shared == r
	if !onlyBase && w.readers.inUse < w.readers.spread {
		return nil
	}
	r.users++
	return r
}

// leastUsed returns the working read transaction with the fewest users, or nil. The world's mu is held.
func leastUsed(list []*sharedRead) (least *sharedRead) {
	for _, r := range list {
		if !r.conn.Lost() && (least == nil || r.users < least.users) {
			least = r
		}
	}
	return least
}

// stopJoining has later transactions begin a new read transaction, so that those which are open now can end.
func (w *World) stopJoining() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readers.joinable = nil
}

// beginUnshared begins a read transaction on the file as it is now, for the caller alone.
func (w *World) beginUnshared(ctx context.Context) (*sharedRead, error) {
	conn, err := w.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := &sharedRead{conn: conn, users: 1}
	if r.version, err = conn.BeginRead(ctx); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	w.mu.Lock()
	r.header = w.readers.header
	haveHeader := r.version.Is(w.readers.version)
	w.mu.Unlock()
	if !haveHeader {
		if r.header, err = readHead(conn); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readers.version = r.version
	w.readers.header = r.header
	w.readers.inUse++
	return r, nil
}

// connect returns a connection that only reads.
func (w *World) connect(ctx context.Context) (*sqlite.Conn, error) {
	w.mu.Lock()
	if last := len(w.readers.idle) - 1; last >= 0 {
		c := w.readers.idle[last]
		w.readers.idle = w.readers.idle[:last]
		w.mu.Unlock()
		return c, nil
	}
	w.mu.Unlock()
	c, err := w.dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.Exec("PRAGMA query_only = ON"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// leaveRead ends one use of a read transaction, and with the last the transaction itself.
func (w *World) leaveRead(r *sharedRead) {
	w.mu.Lock()
	r.users--
	if r.users > 0 {
		w.mu.Unlock()
		return
	}
	w.readers.joinable = without(w.readers.joinable, r)
	if r.twinOf != nil {
		r.twinOf.twins = without(r.twinOf.twins, r)
	}
	w.mu.Unlock()

	reusable := r.conn.Rollback() == nil && !r.immutable
	w.mu.Lock()
	w.readers.inUse--
	keep := reusable && !w.closed && len(w.readers.idle) < maxReaders
	if keep {
		w.readers.idle = append(w.readers.idle, r.conn)
	}
	w.mu.Unlock()
	if !keep {
		_ = r.conn.Close() // it has nothing to save
	}
}

func without(list []*sharedRead, r *sharedRead) []*sharedRead {
	return slices.DeleteFunc(list, func(other *sharedRead) bool { return other == r })
}

// claimRead reports whether a View is alone on the read transaction of p. If so, no one else will join that.
func (w *World) claimRead(p *readTx) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := p.shared
	if p.users > 1 || r.users > 1 {
		return false
	}
	// In a crowd the version stays open to newcomers, or each of them in turn would begin a read transaction.
	if w.readers.inUse >= maxReaders && slices.Contains(w.readers.joinable, r) && r.version.Is(r.conn.Version()) {
		return false
	}
	w.readers.joinable = without(w.readers.joinable, r)
	return true
}

// shareTwin returns a read transaction for SQL on the version that r has. Others may come to use it too.
// The caller must leave it before it leaves r.
func (w *World) shareTwin(ctx context.Context, r *sharedRead) *sharedRead {
	r.twinning.Lock()
	defer r.twinning.Unlock()
	if twin := w.joinTwin(r); twin != nil {
		return twin
	}
	twin, err := w.beginTwin(ctx, r)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil { // taking turns with the cold loads is slower, but gives the same answers
		r.users++
		return r
	}
	r.twins = append(r.twins, twin)
	w.readers.inUse++
	return twin
}

// joinTwin joins an open twin of r. It returns nil if a new one should be begun.
func (w *World) joinTwin(r *sharedRead) *sharedRead {
	w.mu.Lock()
	defer w.mu.Unlock()
	twin := leastUsed(r.twins)
	if twin == nil || w.readers.inUse < maxReaders {
		return nil
	}
	twin.users++
	return twin
}

// beginTwin begins another read transaction on the version that r has.
func (w *World) beginTwin(ctx context.Context, r *sharedRead) (*sharedRead, error) {
	if !r.version.Known() {
		return nil, errors.New("the version of the file is unknown")
	}
	conn, err := w.connect(ctx)
	if err != nil {
		return nil, err
	}
	twin := &sharedRead{conn: conn, twinOf: r, users: 1}
	now, err := conn.BeginRead(ctx)
	if err == nil && now.Is(r.version) {
		return twin, nil
	}

	// The file has moved on. The version is still in the WAL, or else it is the database file without the WAL.
	if err == nil {
		err = conn.Rollback()
	}
	if err == nil && !r.conn.FileAloneHas(r.version) {
		if err = conn.BeginReadAt(ctx, r.version); err == nil {
			return twin, nil
		}
	}
	if err := errors.Join(err, conn.Close(), w.displaced()); err != nil {
		return nil, err
	}
	twin.immutable = true
	if twin.conn, err = sqlite.Open(ctx, w.path, sqlite.Immutable); err != nil {
		return nil, err
	}
	twin.conn.DependOn(r.conn)
	return twin, nil
}
