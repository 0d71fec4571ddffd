// Package shiptest_test tests sqlecs as it is deployed: installed, released, and replicated by Litestream.
package shiptest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

const module = "github.com/sqlecs/sqlecs"

// bin is the folder for programs that several tests share.
var bin string

func TestMain(m *testing.M) {
	var err error
	if path := os.Getenv(writerPath); path != "" {
		err = write(path, os.Getenv(writerMode))
	} else if bin, err = os.MkdirTemp("", "shiptest"); err == nil {
		m.Run()
		err = os.RemoveAll(bin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var buildCommand = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", bin, module+"/cmd/sqlecs").CombinedOutput()
})

// sqlecs returns the path of the command, as the checkout builds it.
func sqlecs(t *testing.T) string {
	t.Helper()
	if out, err := buildCommand(); err != nil {
		t.Fatalf("go build: %v: %s", err, out)
	}
	return filepath.Join(bin, "sqlecs")
}

// A place is a folder to run programs in, and what to add to their environment.
type place struct {
	t   *testing.T
	dir string
	env []string
}

// outside returns an empty place outside the checkout.
func outside(t *testing.T, env ...string) place {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("these tests expect a Unix")
	}
	return place{t, t.TempDir(), env}
}

func (p place) path(name string) string { return filepath.Join(p.dir, name) }

func (p place) write(name string, content []byte) {
	p.t.Helper()
	testkit.Must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	testkit.Must(p.t, os.WriteFile(p.path(name), content, 0o666))
}

func (p place) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	return cmd
}

// run runs a program that must succeed, and returns its standard output, trimmed.
func (p place) run(name string, args ...string) string {
	p.t.Helper()
	var complaint strings.Builder
	cmd := p.command(name, args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%v: %v\n%s%s", cmd, err, out, &complaint)
	}
	return strings.TrimSpace(string(out))
}

// start runs a program until kill is called. It is an error if it has ended by then.
func (p place) start(cmd *exec.Cmd) (kill func()) {
	p.t.Helper()
	cmd.Stderr = p.t.Output()
	if cmd.Stdout == nil {
		cmd.Stdout = cmd.Stderr
	}
	cmd.Cancel = nil // the cleanup ends it
	testkit.Must(p.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // Wait tells whether it was too late
		if err := cmd.Wait(); cmd.ProcessState.Exited() {
			p.t.Errorf("%v ended by itself: %v", cmd, err)
		}
	})
	p.t.Cleanup(kill)
	return kill
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func fromCheckout(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	testkit.Must(t, err)
	return content
}

// examples returns the code blocks in one language of a page of the manual.
func examples(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(fromCheckout(t, page), -1) {
		blocks = append(blocks, string(m[1]))
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s example", page, language)
	}
	return blocks
}
