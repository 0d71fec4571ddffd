package sqlite

import (
	"context"
	"errors"
	"math/bits"
	"sync/atomic"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/raw"
)

// A Version identifies the state of a database in WAL mode. Every commit by any process changes it, and so does every
// checkpoint that makes progress. The zero Version is an unknown one.
//
// It is the start of the WAL index, the shared memory in the -shm file, which SQLite lays out alike in all its releases
// so that they can work on one file together: see sqlite.org/walformat.html. Reading it takes no lock and no system
// call.
type Version struct {
	header       [headerWords]uint32 // a commit ends by writing this; it holds a count of commits and a checksum
	checkpointed uint32              // how many of the WAL's frames have been copied to the database
	known        bool
}

// Offsets in the WAL index, in words of 32 bits.
const (
	headerWords      = 12
	framesWord       = 4 // the length of the WAL
	saltWord         = 8 // changes whenever the WAL restarts
	checkpointedWord = 24
	indexWords       = checkpointedWord + 1
)

// Known reports whether v is a version at all.
func (v Version) Known() bool { return v.known }

// Is reports whether v and other are known to be the same.
func (v Version) Is(other Version) bool { return v.known && v == other }

// Version returns where the database stands now, whatever transaction the connection is in. It is unknown before the
// first [Conn.BeginRead], and for a database without a WAL index. Any goroutine may call it while the connection is
// open.
func (c *Conn) Version() Version {
	if c.walIndex == nil {
		return Version{known: c.mode == Immutable || c.mode == Unlocked} // no one may write to those
	}
	v := Version{known: true}
	v.checkpointed = atomic.LoadUint32(&c.walIndex[checkpointedWord]) // first, because a restart resets it last
	for i := range v.header {
		v.header[i] = atomic.LoadUint32(&c.walIndex[i])
	}
	return v
}

// BeginRead starts a read transaction on the database as it is now, and returns its version.
// That is unknown if a commit came at the same moment.
func (c *Conn) BeginRead(ctx context.Context) (Version, error) {
	if err := Retry(ctx, c.findWALIndex); err != nil {
		return Version{}, err
	}
	if err := c.Exec("BEGIN"); err != nil {
		return Version{}, err
	}
	before := c.Version()
	if err := Retry(ctx, c.startReading); err != nil {
		return Version{}, err
	}
	c.reading = true
	if c.Version().header != before.header {
		return Version{}, nil
	}
	return before, nil
}

// startReading reads from the database. SQLite chooses the version that a transaction sees at its first read, not at
// BEGIN.
func (c *Conn) startReading() error { return c.Exec("PRAGMA schema_version") }

// BeginReadAt starts a read transaction on an earlier version. Another connection must have a transaction open on
// that version, and [Conn.FileAloneHas] must be false of it.
func (c *Conn) BeginReadAt(ctx context.Context, v Version) error {
	// An sqlite3_snapshot is a copy of the header. The name of the schema follows it here.
	const snapshotSize, schema = 4 * headerWords, "main\x00"
	snapshot := c.tls.Alloc(snapshotSize + len(schema))
	defer c.tls.Free(snapshotSize + len(schema))
	*at[[headerWords]uint32](snapshot) = v.header
	copy(libc.GoBytes(snapshot+snapshotSize, len(schema)), schema)

	if err := c.Exec("BEGIN"); err != nil {
		return err
	}
	err := Retry(ctx, func() error { // it is busy during a checkpoint
		return c.check(lib.Xsqlite3_snapshot_open(c.tls, c.handle, snapshot+snapshotSize, snapshot))
	})
	c.reading = err == nil
	return err
}

// FileAloneHas reports whether the database file, without its WAL, holds exactly the version v, on which the
// connection has a transaction open. If so, the file cannot change until that transaction ends, since no checkpoint
// passes a reader, and it may be opened as [Immutable] for that long. Any goroutine may call it.
//
// That is so when the WAL has been folded in up to v. It is also so when the WAL has restarted since, which SQLite
// allows only if every reader began with all of it folded in.
func (c *Conn) FileAloneHas(v Version) bool {
	now := c.Version()
	return now.checkpointed == v.header[framesWord] || now.header[saltWord] != v.header[saltWord]
}

// findWALIndex asks SQLite, once, where it has mapped the WAL index. The mapping lasts as long as the connection,
// whose lock on the file keeps anyone from taking that out of WAL mode.
func (c *Conn) findWALIndex() error {
	if c.walIndexSought || c.mode != ReadWrite && c.mode != ReadOnly {
		return nil
	}
	inWAL := false
	err := c.Each("PRAGMA journal_mode", nil, func(row *Stmt) error {
		inWAL = row.Column(0).Text() == "wal"
		return nil
	})
	if err != nil || !inWAL {
		return err // to ask for the index of any other database would make one
	}
	c.walIndexSought = true

	const pointerSize, regionSize = bits.UintSize / 8, 32 << 10
	out := c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)
	if lib.Xsqlite3_file_control(c.tls, c.handle, 0, lib.SQLITE_FCNTL_FILE_POINTER, out) != lib.SQLITE_OK {
		return errors.New("SQLite does not give access to its open file")
	}
	file := *at[uintptr](out)
	methods := at[lib.Tsqlite3_io_methods](at[lib.Tsqlite3_file](file).FpMethods)
	type shmMap = func(tls *libc.TLS, file uintptr, region, size, extend int32, out uintptr) int32
	rc := raw.FuncAt[shmMap](methods.FxShmMap)(c.tls, file, 0, regionSize, 0, out)
	if region := *at[uintptr](out); region != 0 && (rc == lib.SQLITE_OK || rc == lib.SQLITE_READONLY) {
		c.walIndex = at[[indexWords]uint32](region)
	}
	return nil
}

// at returns the T at an address in SQLite's memory.
func at[T any](address uintptr) *T { return raw.As[T](raw.Of(&libc.GoBytes(address, 1)[0])) }
