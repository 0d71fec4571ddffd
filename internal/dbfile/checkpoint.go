package dbfile

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// SQLite appends each commit to the WAL. A checkpoint folds the WAL into the file, as far as the oldest reader allows.
// The next commit starts the WAL afresh only if all of it is folded in, and every open reader began after that.
// Beside Views that overlap, that moment never comes by itself, however short they are.
//
// So once the WAL is long, the writer holds back after a commit. The readers of older versions end, and the WAL can be
// folded in. Then the readers that began meanwhile end, and those that follow them read the file alone. That takes
// the time of two Views, and no View waits.
//
// The writer gives up after restartPatience. It does not wait again until a checkpoint has got past the place where it
// gave up, which shows that the readers who were in the way have ended. So a View that stays open costs one wait.
//
// The File runs every checkpoint itself. SQLite would do so within COMMIT, where it would hold up the transactions
// that wait to learn the new version; and beside an old reader it would try in vain after every commit.
const (
	checkpointEvery = 4 << 20 // bytes that the WAL grows by between two checkpoints
	longWAL         = 8 << 20 // bytes that it grows by before the writer waits
	restartPatience = 250 * time.Millisecond
)

// A checkpointer is what a world remembers of its WAL. Lengths are in pages.
type checkpointer struct {
	// The file's writeLock guards these.
	pageSize int64
	length   int64 // after the last commit
	triedAt  int64 // the length at the last checkpoint
	gaveUpAt int64 // the length at the last wait that was in vain

	// waitingReaders counts the transactions that hold a read transaction while they wait for the write lock or flush.
	// They cannot end before the checkpoint does, so it is no use to wait for them.
	waitingReaders atomic.Int32
}

// Checkpoint keeps the WAL short. The caller has just committed, and still has the write lock.
// On an error the WAL only grows, and a later commit tries again.
func (f *File) Checkpoint(ctx context.Context) {
	f.pacer.held += time.Since(f.pacer.lockedAt)
	defer func() { f.pacer.lockedAt = time.Now() }()
	f.renewReads(ctx)

	c := &f.checkpointer
	wal, err := runCheckpoint(f.conn, "NOOP")
	if err == nil && c.pageSize == 0 {
		c.pageSize, err = f.conn.Int("PRAGMA page_size")
	}
	if err != nil {
		return
	}
	if restarted := wal.length <= c.length; restarted {
		c.triedAt = 0
		c.gaveUpAt = 0
	}
	c.length = wal.length
	if (wal.length-c.triedAt)*c.pageSize < checkpointEvery {
		return
	}

	c.triedAt = wal.length
	if wal, err = runCheckpoint(f.conn, "PASSIVE"); err != nil {
		return
	}
	f.renewReads(ctx)
	stillBlocked := c.gaveUpAt > 0 && wal.folded <= c.gaveUpAt
	if !stillBlocked && (c.length-c.gaveUpAt)*c.pageSize >= longWAL {
		f.awaitRestart(ctx)
	}
}

// CheckpointForOthers keeps the WAL short while only other programs commit. Their own checkpoints cannot fold in the
// whole WAL, because each comes just after a commit that this File's base read has yet to pass. It waits for no one,
// and blocks no other program.
func (f *File) CheckpointForOthers(ctx context.Context) {
	if !f.writeLock.TryLock() {
		return
	}
	defer f.writeLock.Unlock()
	if f.closed {
		return
	}
	wal, err := runCheckpoint(f.conn, "NOOP")
	if err != nil {
		return
	}
	pageSize, err := f.conn.Int("PRAGMA page_size")
	if err != nil || wal.length*pageSize < checkpointEvery {
		return
	}
	if _, err := runCheckpoint(f.conn, "PASSIVE"); err == nil {
		f.renewReads(ctx)
	}
}

// awaitRestart waits, for restartPatience at most, until the next commit can start the WAL afresh.
func (f *File) awaitRestart(ctx context.Context) {
	const longestPause = 16 * time.Millisecond
	c := &f.checkpointer
	deadline := time.Now().Add(restartPatience)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		wal, err := runCheckpoint(f.conn, "RESTART") // which does not wait by itself
		switch {
		case err == nil && !wal.blocked:
			c.triedAt = 0
			c.gaveUpAt = 0
			return
		case err != nil || ctx.Err() != nil || c.waitingReaders.Load() > 0:
			return
		case time.Now().After(deadline):
			c.gaveUpAt = c.length
			return
		}
		f.renewReads(ctx)
		time.Sleep(min(pause, time.Until(deadline)))
	}
}

// WALBytes returns the size of the WAL on the disk, or 0 if there is none.
func (f *File) WALBytes() int64 {
	if f.InMemory() {
		return 0
	}
	path, err := filepath.EvalSymlinks(f.path) // SQLite keeps the WAL beside the real file
	if err != nil {
		return 0
	}
	info, err := os.Stat(path + "-wal")
	if err != nil {
		return 0
	}
	return info.Size()
}

// A walStatus is the outcome of a checkpoint.
type walStatus struct {
	blocked        bool  // a reader or another writer was in the way
	length, folded int64 // in pages; -1 without a WAL
}

func runCheckpoint(conn *sqlite.Conn, mode string) (wal walStatus, err error) {
	err = conn.Each("PRAGMA wal_checkpoint("+mode+")", nil, func(row *sqlite.Stmt) error {
		wal = walStatus{blocked: row.Int(0) != 0, length: row.Int(1), folded: row.Int(2)}
		return nil
	})
	return wal, err
}

// ReaderWaits says that the caller is about to wait for the write lock while it holds a read transaction, so that no
// checkpoint waits for it in turn. The caller must call [File.ReaderResumes] afterwards.
func (f *File) ReaderWaits() { f.checkpointer.waitingReaders.Add(1) }

// ReaderResumes undoes [File.ReaderWaits].
func (f *File) ReaderResumes() { f.checkpointer.waitingReaders.Add(-1) }
