package dbfile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Every View, and every Update under write-behind, needs a read transaction on the file to load cold leaves from.
// A connection costs two descriptors, and milliseconds to open, so transactions that begin at one version of the file
// share read transactions. One ends when its last user does.
//
// Joining. A read transaction notes the [sqlite.Version] at which it began. A newcomer reads the version afresh, and
// joins only if it is the same. Every commit changes the version before it returns, in whichever process and to
// whichever table, so the newcomer sees exactly what a read transaction of its own would. Where the version is unknown
// nothing is shared. Users take turns on a connection, so while few are open a newcomer takes another, up to one for
// each core.
//
// SQL. A user's SELECT may run for minutes, and must not keep others from loading leaves. A View that is alone on its
// read transaction closes that to newcomers, and runs SQL there. Any other gets a twin: a second read transaction on
// the same version, which SQLite can give for as long as the first is open. Once maxReaders connections are in use,
// Views share twins too, step by step; [sqlite.Conn.Share] keeps their statements apart.
//
// Nothing here waits for a user to end, so Views that wait for each other cannot deadlock. The price is that there is
// no hard bound: each version that is still being read has a connection, and perhaps a twin.

const (
	// maxReaders is how many connections may be in use before Views share them for SQL, and how many are kept idle.
	maxReaders = 16
	// maxSpread is how many may be in use before Views share them to load leaves. It is lower with fewer cores.
	maxSpread = 8
)

// A SharedRead is a read transaction on the file. Each of its users ends its use with [File.LeaveRead].
type SharedRead struct {
	conn    *sqlite.Conn
	version sqlite.Version
	header  Header

	twinOf    *SharedRead // nil unless this is a twin
	immutable bool        // the connection ignores the WAL, and so is of no use afterwards
	twinning  sync.Mutex  // held while a twin is chosen or begun

	// readers.mu guards these.
	users int
	twins []*SharedRead
}

// readers is a file's read transactions, and its connections that wait for one.
type readers struct {
	// beginning is held while a read transaction is begun for sharing, so that a crowd of newcomers begins only one.
	beginning Mutex
	spread    int // maxSpread, or fewer on a small machine

	base atomic.Pointer[SharedRead] // see [File.SetBaseRead]

	// mu guards what follows. No other lock of this package is taken while it is held.
	mu       sync.Mutex
	joinable []*SharedRead // all of one version, which may no longer be the file's
	inUse    int           // connections
	idle     []*sqlite.Conn
	version  sqlite.Version // the last at which the header was read
	header   Header         // as it was then
	closed   bool
}

// close closes the idle connections, and has the others closed as their read transactions end.
func (rs *readers) close() error {
	rs.mu.Lock()
	idle := rs.idle
	rs.idle = nil
	rs.closed = true
	rs.mu.Unlock()
	var errs []error
	for _, conn := range idle {
		errs = append(errs, conn.Close())
	}
	return errors.Join(errs...)
}

func (rs *readers) isClosed() bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.closed
}

// Conn returns the connection. While others may be using the read transaction, lock it around each use.
func (r *SharedRead) Conn() *sqlite.Conn { return r.conn }

// Header returns the file's header as the read transaction has it.
func (r *SharedRead) Header() Header { return r.header }

// SameVersion reports whether two read transactions are known to see the same bytes.
func (r *SharedRead) SameVersion(other *SharedRead) bool { return r.version.Is(other.version) }

// SetBaseRead names the read transaction that the world holds between its transactions: see world/readtx.go. The world
// loads nothing through it meanwhile, so a new transaction joins it rather than take another connection.
func (f *File) SetBaseRead(r *SharedRead) { f.readers.base.Store(r) }

// OnBaseReadInTheWay sets the function that replaces the base read by a newer one, so that a checkpoint can pass.
// It must be set before the file is shared. It is called with the write lock held.
func (f *File) OnBaseReadInTheWay(move func(context.Context)) { f.moveBaseRead = move }

// ShareRead returns a read transaction on the file as it is now, which others may be using.
func (f *File) ShareRead(ctx context.Context) (*SharedRead, error) {
	if r := f.joinRead(); r != nil {
		return r, nil
	}
	if err := f.readers.beginning.Lock(ctx, true); err != nil {
		return nil, err
	}
	defer f.readers.beginning.Unlock()
	if r := f.joinRead(); r != nil {
		return r, nil
	}
	r, err := f.ReadAlone(ctx)
	if err != nil {
		return nil, err
	}
	f.readers.mu.Lock()
	defer f.readers.mu.Unlock()
	f.readers.joinable = slices.DeleteFunc(f.readers.joinable, func(old *SharedRead) bool { return !old.version.Is(r.version) })
	f.readers.joinable = append(f.readers.joinable, r)
	return r, nil
}

// joinRead joins an open read transaction on the file as it is now. It returns nil if a new one should be begun.
func (f *File) joinRead() *SharedRead {
	f.readers.mu.Lock()
	defer f.readers.mu.Unlock()
	r := leastUsed(f.readers.joinable)
	if r == nil || !r.version.Is(r.conn.Version()) {
		return nil
	}
	atRest := r.users == 1 && f.readers.base.Load() == r
	if !atRest && f.readers.inUse < f.readers.spread {
		return nil
	}
	r.users++
	return r
}

// leastUsed returns the working read transaction with the fewest users, or nil. readers.mu is held.
func leastUsed(list []*SharedRead) (least *SharedRead) {
	for _, r := range list {
		if !r.conn.Lost() && (least == nil || r.users < least.users) {
			least = r
		}
	}
	return least
}

// renewReads stops new transactions from joining the open read transactions, and moves the base read. The open ones can
// then end, and no longer hold a checkpoint back.
func (f *File) renewReads(ctx context.Context) {
	f.readers.mu.Lock()
	f.readers.joinable = nil
	f.readers.mu.Unlock()
	if f.moveBaseRead != nil {
		f.moveBaseRead(ctx)
	}
}

// ReadAlone begins a read transaction on the file as it is now, for the caller alone.
func (f *File) ReadAlone(ctx context.Context) (*SharedRead, error) {
	conn, err := f.idleConn(ctx)
	if err != nil {
		return nil, err
	}
	r := &SharedRead{conn: conn, users: 1}
	if r.version, err = conn.BeginRead(ctx); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	f.readers.mu.Lock()
	r.header = f.readers.header
	haveHeader := r.version.Is(f.readers.version)
	f.readers.mu.Unlock()
	if !haveHeader {
		if r.header, err = ReadHeader(conn); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	f.readers.mu.Lock()
	defer f.readers.mu.Unlock()
	f.readers.version = r.version
	f.readers.header = r.header
	f.readers.inUse++
	return r, nil
}

// idleConn returns a connection that only reads.
func (f *File) idleConn(ctx context.Context) (*sqlite.Conn, error) {
	f.readers.mu.Lock()
	if last := len(f.readers.idle) - 1; last >= 0 {
		c := f.readers.idle[last]
		f.readers.idle = f.readers.idle[:last]
		f.readers.mu.Unlock()
		return c, nil
	}
	f.readers.mu.Unlock()
	c, err := f.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.Exec("PRAGMA query_only = ON"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// LeaveRead ends one use of a read transaction, and with the last the transaction itself.
func (f *File) LeaveRead(r *SharedRead) {
	f.readers.mu.Lock()
	r.users--
	if r.users > 0 {
		f.readers.mu.Unlock()
		return
	}
	f.readers.joinable = without(f.readers.joinable, r)
	if r.twinOf != nil {
		r.twinOf.twins = without(r.twinOf.twins, r)
	}
	f.readers.mu.Unlock()

	reusable := r.conn.Rollback() == nil && !r.immutable
	f.readers.mu.Lock()
	f.readers.inUse--
	keep := reusable && !f.readers.closed && len(f.readers.idle) < maxReaders
	if keep {
		f.readers.idle = append(f.readers.idle, r.conn)
	}
	f.readers.mu.Unlock()
	if !keep {
		_ = r.conn.Close() // it has nothing to save
	}
}

func without(list []*SharedRead, r *SharedRead) []*SharedRead {
	return slices.DeleteFunc(list, func(other *SharedRead) bool { return other == r })
}

// ClaimRead tries to reserve r for the caller alone, and reports whether it could. If so, no one else will join r.
func (f *File) ClaimRead(r *SharedRead) bool {
	f.readers.mu.Lock()
	defer f.readers.mu.Unlock()
	if r.users > 1 {
		return false
	}
	// In a crowd the version stays open to newcomers, or each of them in turn would begin a read transaction.
	if f.readers.inUse >= maxReaders && slices.Contains(f.readers.joinable, r) && r.version.Is(r.conn.Version()) {
		return false
	}
	f.readers.joinable = without(f.readers.joinable, r)
	return true
}

// ShareTwin returns a read transaction for SQL on the version that r has. Others may come to use it too.
// The caller must leave it before it leaves r.
func (f *File) ShareTwin(ctx context.Context, r *SharedRead) *SharedRead {
	r.twinning.Lock()
	defer r.twinning.Unlock()
	if twin := f.joinTwin(r); twin != nil {
		return twin
	}
	twin, err := f.beginTwin(ctx, r)
	f.readers.mu.Lock()
	defer f.readers.mu.Unlock()
	if err != nil { // taking turns with the cold loads is slower, but gives the same answers
		r.users++
		return r
	}
	r.twins = append(r.twins, twin)
	f.readers.inUse++
	return twin
}

// joinTwin joins an open twin of r. It returns nil if a new one should be begun.
func (f *File) joinTwin(r *SharedRead) *SharedRead {
	f.readers.mu.Lock()
	defer f.readers.mu.Unlock()
	twin := leastUsed(r.twins)
	if twin == nil || f.readers.inUse < maxReaders {
		return nil
	}
	twin.users++
	return twin
}

// beginTwin begins another read transaction on the version that r has.
func (f *File) beginTwin(ctx context.Context, r *SharedRead) (*SharedRead, error) {
	if !r.version.Known() {
		return nil, errors.New("the version of the file is unknown")
	}
	conn, err := f.idleConn(ctx)
	if err != nil {
		return nil, err
	}
	twin := &SharedRead{conn: conn, twinOf: r, users: 1}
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
	if err := errors.Join(err, conn.Close(), f.Displaced()); err != nil {
		return nil, err
	}
	twin.immutable = true
	if twin.conn, err = sqlite.Open(ctx, f.path, sqlite.Immutable); err != nil {
		return nil, err
	}
	twin.conn.DependOn(r.conn)
	return twin, nil
}
