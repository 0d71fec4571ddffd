// Package testkit holds what the tests of several packages share: outside programs and outside data.
package testkit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Program returns the path of an installed program. Without it the test is skipped, or in CI fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		lacks(t, name)
	}
	return path
}

// Pandas returns the path of a Python that has pandas. Without one the test is skipped, or in CI fails.
func Pandas(t testing.TB) string {
	t.Helper()
	const check = "import importlib.util, sys; sys.exit(importlib.util.find_spec('pandas') is None)"
	for _, python := range []string{"python3", "/usr/bin/python3"} { // the second has the system's packages
		if exec.CommandContext(t.Context(), python, "-c", check).Run() == nil {
			return python
		}
	}
	lacks(t, "pandas")
	return ""
}

func lacks(t testing.TB, name string) {
	t.Helper()
	if os.Getenv("SQLECS_CI") != "" {
		t.Fatalf("%s must be installed in CI", name)
	}
	t.Skipf("%s is not installed", name)
}

// TryShell runs SQL or dot commands in the stock sqlite3 shell, with no setting but a timeout, and returns what it
// printed, trimmed. The error holds the shell's complaint.
func TryShell(t testing.TB, path, script string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Program(t, "sqlite3"), "-init", os.DevNull, "-bail", "-cmd", ".timeout 5000", path)
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &complaint
	out, err := cmd.Output()
	if err != nil {
		err = errors.Join(errors.New(strings.TrimSpace(complaint.String())), err)
	}
	return strings.TrimSpace(string(out)), err
}

// Shell is [TryShell] for a script that must succeed.
func Shell(t testing.TB, path, script string) string {
	t.Helper()
	out, err := TryShell(t, path, script)
	if err != nil {
		t.Fatalf("sqlite3: %s: %v", script, err)
	}
	return out
}

// start is the folder of the package under test. A test may leave it.
var start, _ = os.Getwd()

// Root returns the folder that holds go.mod.
func Root() string {
	for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return start
}

// Shared returns the path of third-party test data, which lies beside the checkout. Without it the test is skipped.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the third-party data %s is absent", name)
	}
	return path
}

// Must stops the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Seeds returns how many seeds a random test runs: one, or as many as SQLECS_LONG says.
func Seeds() int {
	n, _ := strconv.Atoi(os.Getenv("SQLECS_LONG"))
	return max(n, 1)
}
