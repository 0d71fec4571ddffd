package faulttest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// A session is a shell that stays open until the test ends.
type session struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Scanner
}

func newSession(t *testing.T, path string) *session {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "sqlite3"), "-init", os.DevNull, "-bail", path)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context's end has killed it
	return &session{t, in, bufio.NewScanner(out)}
}

func (s *session) run(script string) string {
	s.t.Helper()
	_, err := fmt.Fprintln(s.in, script+"\nSELECT 'done';")
	must(s.t, err)
	var lines []string
	for s.out.Scan() {
		if s.out.Text() == "done" {
			return strings.Join(lines, " ")
		}
		lines = append(lines, s.out.Text())
	}
	s.t.Fatalf("the shell gave up on %s", script)
	return ""
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestAnUpdateWaitsForTheShellsLockAndThenGivesUp(t *testing.T) {
	t.Parallel()
	path := newBank(t)
	w, s := open(t, path, bank), newSession(t, path)
	s.run("BEGIN IMMEDIATE; UPDATE entities SET name = 'first' WHERE id = 1;")
	wantError(t, w.Update(briefly(t), pay), context.DeadlineExceeded)
	wantError(t, openAndClose(briefly(t), path, bank2), context.DeadlineExceeded)
	wantError(t, w.Update(t.Context(), pay), store.ErrBusy, "another process")

	// Whatever only reads goes on.
	same(t, "the moves", moves(t, open(t, path, bank)), 1)
	must(t, w.Backup(t.Context(), newPath(t)))
	agree(t, w, path)

	done := make(chan error)
	go func() { done <- w.Update(t.Context(), pay) }()
	s.run("COMMIT;")
	must(t, <-done)
	view(t, w, func(tx *store.Tx) { same(t, "the shell's edit", tx.Name(1), "first") })
	same(t, "the moves", moves(t, w), 2)
	agree(t, w, path)
}

func TestWriteBehindTicksThroughTheShellsLock(t *testing.T) {
	path := newBank(t)
	w, s := open(t, path, bank, store.WriteBehind(time.Millisecond)), newSession(t, path)
	s.run(".timeout 5000\nBEGIN IMMEDIATE;")
	for range 10 {
		must(t, w.Update(t.Context(), pay))
	}
	wantError(t, w.Sync(briefly(t)), context.DeadlineExceeded)
	same(t, "unsaved", w.Stats().Unsaved, 10)
	s.run("ROLLBACK;")
	agree(t, w, path)
	same(t, "the moves", s.run("SELECT moves FROM ledger;"), 11)
}

func TestALongReadAndCommitsDoNotWaitForEachOther(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w, s := open(t, path, bank, mode), newSession(t, path) // with no timeout, any wait would fail the shell
		same(t, "the read begins", s.run("BEGIN; SELECT moves FROM ledger;"), 1)
		for range 20 {
			must(t, w.Update(t.Context(), payAtLength)) // past the length at which the WAL would be folded
			must(t, w.Sync(t.Context()))
		}
		same(t, "the read goes on", s.run("SELECT moves, sum(gold) FROM ledger, purse;"), "1|60000")
		must(t, w.Close())
		same(t, "the next read", s.run("COMMIT; SELECT moves FROM ledger;"), 21)
	})
}

// Closing any descriptor of a file drops all of a process's POSIX locks on it. A shell would then think itself the
// last user, and delete the WAL from under the program.
func TestNothingInTheLibraryDropsItsOwnLocks(t *testing.T) {
	path := newBank(t)
	w := open(t, path, bank)
	must(t, w.Update(t.Context(), pay))
	must(t, openAndClose(t.Context(), path, bank))
	must(t, w.Backup(t.Context(), newPath(t)))
	wantError(t, w.Backup(t.Context(), path), os.ErrExist)
	agree(t, w, path)
	shell(t, path, "SELECT moves FROM ledger")
	must(t, w.Update(t.Context(), pay))
	same(t, "the moves", shell(t, path, "SELECT moves FROM ledger"), 3)
}

func TestCommitsThatChangeNothingOfTheWorldCostNoReload(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		before, reads := moves(t, w), w.Stats().Reads
		shell(t, path, "CREATE TABLE _replica (n); INSERT INTO _replica VALUES (1); VACUUM; ANALYZE")
		same(t, "the moves", moves(t, w), before)
		same(t, "the reads, of which Find always makes one", w.Stats().Reads, reads+1)
		must(t, w.Update(t.Context(), pay))
		agree(t, w, path)
	})
}
