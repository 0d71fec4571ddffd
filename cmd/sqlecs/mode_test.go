//go:build unix

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func TestFilesMadeFromAPrivateWorldArePrivate(t *testing.T) {
	folder := t.TempDir()
	run := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sqlecs", args...)
		cmd.Dir = folder
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v: %s", args, err, out)
		}
	}
	run("define", "w.db", "component", "pin", "code:int32")
	testkit.Must(t, os.Chmod(filepath.Join(folder, "w.db"), 0o600))
	run("backup", "w.db", "backup.db")
	run("restore", "backup.db", "restored.db")
	run("export", "w.db", "-o", "all.jsonl.gz")
	run("export", "w.db", "-o", "pin.csv", "--format", "csv", "--type", "pin")

	entries, err := os.ReadDir(folder)
	testkit.Must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		testkit.Must(t, err)
		if info.Mode() != fs.FileMode(0o600) {
			t.Errorf("%s has the mode %v", entry.Name(), info.Mode())
		}
	}
}
