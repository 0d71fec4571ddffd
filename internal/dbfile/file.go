package dbfile

import (
	"context"
	"errors"
	"log/slog"
	"runtime"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// Options say how a file is opened.
type Options struct {
	ReadOnly  bool
	MustExist bool // a missing or empty file is an error, not a new world
	FullSync  bool // each commit waits for the disk
	Temporary bool // no one else will read the file before it is closed, so it needs no WAL
	Logger    *slog.Logger
}

// A File is the database of one world. Once it is open, it is safe for concurrent use.
type File struct {
	// These do not change once the file is open.
	path       string // absolute, or empty in memory
	options    Options
	mode       sqlite.Mode // of further connections
	identities []identity  // of the database and its WAL

	// moveBaseRead asks the world to replace its base read. It is nil if there is none.
	moveBaseRead func(context.Context)

	// writeLock is held from Lock to Unlock. It guards the fields of this group.
	writeLock    Mutex
	conn         *sqlite.Conn // the one that writes
	closed       bool
	pacer        pacer
	writer       writerID
	checkpointer checkpointer

	readers readers // has locks of its own, which are taken after writeLock
}

// New returns the file at an absolute path, or a database in memory if that is empty. It is not yet open.
func New(path string, options Options) *File {
	f := &File{path: path, options: options, mode: sqlite.ReadWrite, writeLock: NewMutex()}
	f.readers.beginning = NewMutex()
	f.readers.spread = min(runtime.GOMAXPROCS(0), maxSpread)
	return f
}

// InMemory reports whether the database has no file. It then has no connection but [File.Conn].
func (f *File) InMemory() bool { return f.path == "" }

// Conn returns the connection that writes. Once the file is shared, only the caller of [File.Lock] may use it.
func (f *File) Conn() *sqlite.Conn { return f.conn }

// Close waits for the write lock, calls release, and closes the connections.
// A read transaction that is still in use goes on, and closes its connection as it ends.
func (f *File) Close(release func()) error {
	if err := f.writeLock.Lock(context.Background(), true); err != nil {
		return err
	}
	defer f.writeLock.Unlock()
	f.closed = true
	if release != nil {
		release()
	}
	err := f.readers.close()
	return errors.Join(err, f.conn.Close()) // the writer goes last, so that it can fold the WAL into the file
}

// Connect opens a further connection to the world's file. Once that is closed, it is [fault.ErrClosed].
func (f *File) Connect(ctx context.Context) (*sqlite.Conn, error) {
	displaced := f.Displaced()
	if f.readers.isClosed() { // asked second, since closing removes the WAL, which then looks displaced
		return nil, fault.ErrClosed
	}
	if displaced != nil {
		return nil, displaced
	}
	return sqlite.Open(ctx, f.path, f.mode)
}
