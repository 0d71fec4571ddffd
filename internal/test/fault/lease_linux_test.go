package faulttest_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// startHolder starts a shell that has the file at path open, or none, until the test ends. It returns its pid.
func startHolder(t *testing.T, path string) int {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "sqlite3"), "-init", os.DevNull, path)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the context kills it
	_, err = fmt.Fprintln(in, "SELECT count(*) FROM sqlite_schema;")
	must(t, err)
	_, err = fmt.Fscan(out, new(int))
	must(t, err)
	return cmd.Process.Pid
}

func plantLease(t *testing.T, path string, pid int, renewed time.Time) {
	t.Helper()
	host, err := os.Hostname()
	must(t, err)
	shell(t, path, fmt.Sprintf("REPLACE INTO ecs_leases VALUES (1, '%s', %d, %d, 1000, 2000, 1)", host, pid, renewed.Unix()))
}

func TestALeaseIsLiveOnlyWhileItsHolderRuns(t *testing.T) {
	path := newPath(t)
	w := openPlant(t, path, store.Option{})
	update(t, w, func(tx *store.Tx) { tx.Spawn() })
	holder, stranger := startHolder(t, path), startHolder(t, ":memory:")
	for _, c := range []struct {
		name    string
		pid     int
		renewed time.Time
		live    bool
	}{
		{"its holder", holder, time.Now(), true},
		{"a process without the file", stranger, time.Now(), false},
		{"a later process with the file", holder, time.Now().Add(-time.Hour), false},
		{"an earlier run with this pid", os.Getpid(), time.Now().Add(-24 * time.Hour), false},
	} {
		plantLease(t, path, c.pid, c.renewed)
		same(t, "whether marks wait for "+c.name, markOf(t, w) == 1, c.live)
	}
}

func TestAnIdleProgramOfTheFirstFormatHoldsOffTheUpgrade(t *testing.T) {
	path := copyOf(t, format1)
	plantLease(t, path, startHolder(t, path), time.Now())
	wantError(t, openAndClose(t.Context(), path, nil), store.ErrBusy)
	plantLease(t, path, startHolder(t, ":memory:"), time.Now())
	must(t, openAndClose(t.Context(), path, nil))
}
