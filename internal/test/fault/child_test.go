package faulttest_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

// roles are what the test binary can do as a child process, to the world at a path.
var roles = map[string]func(ctx context.Context, path string) error{
	"pay": func(ctx context.Context, path string) error { return payForever(ctx, path) },
	"pay behind": func(ctx context.Context, path string) error {
		return payForever(ctx, path, store.WriteBehind(time.Millisecond))
	},
	"save":             saveForever,
	"upgrade and save": upgradeAndSave,
	"create":           func(ctx context.Context, path string) error { return openAndClose(ctx, path, bank, bank2Steps...) },
	"migrate":          func(ctx context.Context, path string) error { return openAndClose(ctx, path, bank2, bank2Steps...) },
	"pay often": func(ctx context.Context, path string) error {
		w, err := store.Open(ctx, path, bank)
		for i := 0; err == nil && i < often; i++ {
			err = w.Update(ctx, pay)
		}
		return errors.Join(err, w.Close())
	},
}

const often = 50

func TestMain(m *testing.M) {
	role := roles[os.Getenv("SQLECS_ROLE")]
	if role == nil {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin) // its end is the signal to start
	if err := role(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// payForever prints each move once its Update has returned, and the last move that it knows to be saved.
func payForever(ctx context.Context, path string, options ...store.Option) error {
	w, err := store.Open(ctx, path, bank, options...)
	for saved := int64(0); err == nil; {
		var n int64
		var e store.Entity
		var mark store.Tick
		err = w.Update(ctx, func(tx *store.Tx) error {
			e, n, mark = move(tx), ledger.Get(tx).Moves, tx.Mark()
			return nil
		})
		if err == nil && n%64 == 0 {
			err = w.Sync(ctx)
		}
		if err == nil && (options == nil || n%64 == 0) {
			saved = n
		}
		if err == nil {
			_, err = fmt.Println(n, saved, int64(e), int64(mark))
		}
	}
	return err
}

// A child is a process that is ready to play its role.
type child struct {
	*exec.Cmd
	start     io.Closer
	out       *bufio.Scanner
	complaint strings.Builder
}

func newChild(t *testing.T, role, path string) *child {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	c := &child{Cmd: exec.CommandContext(t.Context(), self, path)}
	c.Env, c.Stderr = append(os.Environ(), "SQLECS_ROLE="+role, "GORACE=atexit_sleep_ms=0"), &c.complaint
	c.start, err = c.StdinPipe()
	must(t, err)
	out, err := c.StdoutPipe()
	must(t, err)
	must(t, c.Start())
	if c.out = bufio.NewScanner(out); !c.out.Scan() {
		t.Fatal(c.Wait(), c.complaint.String())
	}
	return c
}

// finish waits for the child's end, and returns the last line that it printed. It may have been killed, but not failed.
func (c *child) finish(t *testing.T) (last string, err error) {
	t.Helper()
	for c.out.Scan() {
		last = c.out.Text()
	}
	if err = c.Wait(); c.complaint.Len() > 0 {
		t.Fatalf("the child failed: %v: %s", err, &c.complaint)
	}
	return last, err
}

func (c *child) killAfter(t *testing.T, delay time.Duration) (last string) {
	t.Helper()
	defer time.AfterFunc(delay, func() { _ = c.Process.Kill() }).Stop() // it may have ended by itself
	last, _ = c.finish(t)
	return last
}

// race starts some children at the same moment, and waits for all to succeed. It returns how long that took.
func race(t *testing.T, path string, roles ...string) time.Duration {
	t.Helper()
	var children []*child
	for _, role := range roles {
		children = append(children, newChild(t, role, path))
	}
	began := time.Now()
	for _, c := range children {
		must(t, c.start.Close())
	}
	for _, c := range children {
		_, err := c.finish(t)
		must(t, err)
	}
	return time.Since(began)
}

func rounds(few int) int {
	if os.Getenv("SQLECS_LONG") != "" {
		return 200
	}
	return few
}
