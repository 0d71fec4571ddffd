package dbfile

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A program renews its lease at each flush and, while it has nothing to flush, at each heartbeat. Where the system
// cannot say whether the holder of a lease is running, one that has not been renewed for leaseTerm is dead.
const (
	Heartbeat = 15 * time.Second
	leaseTerm = time.Minute
)

var (
	hostname = sync.OnceValue(func() string {
		name, _ := os.Hostname() // without one, every program seems to be on this host
		return name
	})
	started = time.Now().Truncate(time.Second)

	// endedLeases has as its keys the ids of this process's leases whose worlds are closed. The file may still list
	// one, if Close could not write, or if a copy that has it was restored.
	endedLeases sync.Map
)

// running reports whether the holder of a lease in a file of some format may still write.
// That a process has the holder's pid proves little, since pids are used again.
func (f *File) running(l LeaseRow, format int64) bool {
	renewedLately := time.Since(l.Renewed).Abs() < leaseTerm
	switch {
	case l.Host != hostname():
		return renewedLately
	case l.PID == os.Getpid(): // a container gives each run the same number
		_, ended := endedLeases.Load(l.ID)
		return !ended && !l.Renewed.Before(started)
	case !processExists(l.PID):
		return false
	}
	const rounding = 2 * time.Second // both times are known only to the second
	if start, known := processStart(l.PID); known && start.After(l.Renewed.Add(rounding)) {
		return false
	}
	if open, known := processHasOpen(l.PID, f.path); known {
		return open
	}
	return renewedLately || format == 1 // the programs that wrote format 1 have no heartbeat
}

func processExists(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return runtime.GOOS == "windows" || !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// RecordHeartbeat records in the open write transaction that the holder of the lease is still running.
func (l Lease) RecordHeartbeat(conn *sqlite.Conn) error {
	return conn.Exec("UPDATE ecs_leases SET renewed = unixepoch() WHERE id = ?", value.Int(l.row))
}

// RenewedLately reports whether a commit has made the next heartbeat needless.
func (l Lease) RenewedLately() bool { return time.Since(l.renewed) < Heartbeat/2 }

// Abandon tells the other worlds of this process that the holder of the lease has closed, whatever the file says.
func (l Lease) Abandon() {
	if l.row != 0 {
		endedLeases.Store(l.row, nil)
	}
}
