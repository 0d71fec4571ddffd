package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// TestMain puts sqlecs on the PATH of every test.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"sqlecs": main}) }

func TestScripts(t *testing.T) {
	testkit.Program(t, "sqlite3")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HARBOR", filepath.Join(testkit.Root(), "testdata", "harbor.jsonl"))
			env.Setenv("FORMAT1", filepath.Join(testkit.Root(), "testdata", "format1.db"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "holds": holds},
	})
}

// exits is "exits CODE ARG...": it runs sqlecs, which must end with that code and, unless it is 0, say why.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("sqlecs", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
		err = nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] || code != 0 && ts.ReadFile("stderr") == "" {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// holds is "holds FOLDER NAME...": the folder has those files and no others, hidden ones included.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var got []string
	for _, e := range entries {
		got = append(got, e.Name())
	}
	if !slices.Equal(got, args[1:]) {
		ts.Fatalf("the folder holds %q", got)
	}
}
