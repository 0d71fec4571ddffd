package main

import (
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

// buildCommand builds sqlecs, and returns a function that runs it and returns its output.
func buildCommand(t *testing.T) func(args ...string) string {
	program := filepath.Join(t.TempDir(), "sqlecs.exe")
	output := func(name string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		testkit.Must(t, err)
		return string(out)
	}
	output(testkit.Program(t, "go"), "build", "-o", program, filepath.Join(testkit.Root(), "cmd", "sqlecs"))
	return func(args ...string) string { return output(program, args...) }
}

func TestOneWreckedVillageIsBroughtBackWhileTheColonyRuns(t *testing.T) {
	sqlecs := buildCommand(t)
	path := advance(t, "", 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- run(ctx, settings{path: path, rate: 50, history: time.Hour}, io.Discard) }()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(sqlecs("history", path), "auto-"); {
		if time.Now().After(deadline) {
			t.Fatal("the colony saved no snapshot")
		}
	}

	testkit.Shell(t, path, `DELETE FROM entities WHERE id IN (SELECT source FROM belongs_to
		WHERE target IN (SELECT id FROM entities WHERE name IN ('ashby', 'dunmere')))`)
	damage := sqlecs("diff", path, "--from", "0s")
	if n := strings.Count(damage, " ashby"); n < 100 || !strings.Contains(damage, "removed  belongs_to") {
		t.Errorf("the diff names ashby %d times", n)
	}
	sqlecs("revert", path, "0s", "--query", "belongs_to(0, @ashby)")
	stop()
	testkit.Must(t, <-done)

	sqlecs("check", path)
	residents := func(village string) int {
		return strings.Count(sqlecs("query", path, "villager, belongs_to(0, @"+village+")", "--format", "jsonl"), "\n")
	}
	if back, left := residents("ashby"), residents("dunmere"); back < 100 || left > 50 {
		t.Errorf("ashby has %d villagers, and dunmere %d", back, left)
	}
}
