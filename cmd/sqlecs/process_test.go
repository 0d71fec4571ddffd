package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// everyTuple has more rows, in the sample world, than any test could wait for.
const everyTuple = "Entity(0), Entity(1), Entity(2), Entity(3), Entity(4), Entity(5), Entity(6), Entity(7)"

func newHarbor(t *testing.T) *desk {
	d := newDesk(t)
	d.expect(exitOK, "", "import w.db testdata/harbor.jsonl")
	return d
}

// interrupt starts sqlecs, and presses Ctrl-C once it is busy.
func (d *desk) interrupt(busy func(stdout io.Reader), args ...string) {
	d.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(d.Context(), "sqlecs", args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	testkit.Must(d, err)
	testkit.Must(d, cmd.Start())
	busy(stdout)
	testkit.Must(d, cmd.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, stdout)
	err = cmd.Wait()
	if cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(stderr.String(), "interrupted") {
		d.Errorf("%v ended with %v and %q", args, err, stderr.String())
	}
}

func TestCtrlCLeavesTheWorldAsItWas(t *testing.T) {
	d := newHarbor(t)
	before := d.read("w.db")
	opened := func(io.Reader) {
		for _, err := os.Stat("w.db-shm"); err != nil; _, err = os.Stat("w.db-shm") {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(50 * time.Millisecond) // it passes either way, but this lets the work begin
	}
	d.write("testdata/crowd.jsonl", strings.Repeat(`{"components":{"health":{}}}`+"\n", 1<<20))
	d.interrupt(opened, "import", "w.db", "testdata/crowd.jsonl")
	for _, engine := range []string{"sql", "cache"} {
		d.interrupt(opened, "query", "w.db", everyTuple, "--count", "--engine", engine)
	}
	d.interrupt(func(stdout io.Reader) { bufio.NewScanner(stdout).Scan() }, "query", "w.db", everyTuple)
	d.expectFiles("testdata w.db")
	if d.read("w.db") != before {
		t.Error("the world has changed")
	}
}

func TestAnImportUnderNohupOutlivesItsTerminal(t *testing.T) {
	d := newDesk(t)
	// The pipe opens for writing only once sqlecs has opened it, and so has set up its signals.
	d.shell(`mkfifo pipe; trap '' HUP; sqlecs import w.db pipe & exec 3>pipe
		kill -HUP $!; sleep 0.1; echo {} >&3; exec 3>&-; wait $!`)
}

func TestAnExportToADescriptorKeepsWhatItsFileHolds(t *testing.T) {
	d := newHarbor(t)
	d.shell("echo old > log; sqlecs export w.db -o /dev/stdout >> log")
	if got := d.read("log"); got != "old\n"+d.read("testdata/harbor.jsonl") {
		t.Errorf("the file holds %.80s", got)
	}
}

func TestAnExportWithNoRoomNamesItsFile(t *testing.T) {
	d := newHarbor(t)
	d.write("long.jsonl", `{"name":"`+strings.Repeat("x", 1<<18)+`"}`)
	d.expect(exitOK, "", "import w.db long.jsonl")
	if got := d.shell("ulimit -f 128; ! sqlecs export w.db -o out 2>&1"); !strings.Contains(got, "cannot write out:") {
		t.Errorf("got %q", got)
	}
	d.expectFiles("long.jsonl testdata w.db")
}

// restoredUnder returns a world that was open, and had lost its entity 1, when a backup was put in its place.
func restoredUnder(t *testing.T, options ...store.Option) (*desk, *store.World) {
	d := newHarbor(t)
	w, err := store.Open(t.Context(), "w.db", nil, options...)
	testkit.Must(t, err)
	d.shell("sqlecs backup w.db b.db")
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error { tx.Despawn(1); return nil }))
	testkit.Must(t, w.Sync(t.Context()))
	d.shell("sqlecs restore b.db w.db --force")
	return d, w
}

func TestARunningProgramGoesOnAfterARestore(t *testing.T) {
	d, w := restoredUnder(t)
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error { tx.SetName(tx.Clone(1), "twin"); return nil }))
	testkit.Must(t, w.Close())
	if got := d.shell("sqlecs check w.db && sqlecs query w.db position --count"); got != "ok\n31\n" {
		t.Errorf("got %q", got)
	}
}

func TestAProgramThatWritesBehindDoesNotWriteOverARestore(t *testing.T) {
	d, w := restoredUnder(t, store.WriteBehind(time.Millisecond))
	err := w.Update(t.Context(), func(tx *store.Tx) error { tx.Spawn(); return nil })
	err = errors.Join(err, w.Close())
	if !errors.Is(err, store.ErrSchemaChanged) {
		t.Errorf("the program was told: %v", err)
	}
	if got, want := d.shell("sqlecs export w.db"), d.read("testdata/harbor.jsonl"); got != want {
		t.Errorf("the world is now:\n%s", got)
	}
}

// shell runs a command line that must succeed, and returns its output.
func (d *desk) shell(line string) string {
	d.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(d.Context(), testkit.Program(d, "sh"), "-c", line)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		d.Fatalf("%s: %v\n%s", line, err, stderr.String())
	}
	return string(out)
}

// A game's six tables go in; both engines and the shell agree on a join; and a typed loop's edits reach the shell.
func TestARealGameFromEndToEnd(t *testing.T) {
	tables := testkit.Shared(t, "data/pokeapi")
	d := newDesk(t)
	testkit.Must(t, os.Symlink(tables, "game"))
	species, err := filepath.Glob("game/*_species.csv")
	testkit.Must(t, err)
	creature := strings.TrimSuffix(filepath.Base(species[0]), "_species.csv")
	d.shell(strings.ReplaceAll(`set -e
		sqlecs define w.db relation evolves_from --tree
		sqlecs import w.db game/CREATURE_species.csv --component species --key id:species \
			--link evolves_from=evolves_from_species_id:species
		sqlecs import w.db game/types.csv --component type --key id:type
		sqlecs import w.db game/type_efficacy.csv --relation damages --from damage_type_id:type --to target_type_id:type
		sqlecs import w.db game/CREATURE.csv --component creature --key id:creature --link is_a=species_id:species
		sqlecs import w.db game/CREATURE_types.csv --relation has_type --from CREATURE_id:creature --to type_id:type
		sqlecs import w.db game/items.csv --component item --key id:item
		sqlecs export w.db -o first.jsonl
		sqlecs import copy.db first.jsonl
		sqlecs export copy.db | cmp - first.jsonl`, "CREATURE", creature))

	const chains = " w.db 'species(0), evolves_from(0, 1), evolves_from(1, 2), species(2)'"
	want := d.shell("sqlite3 -csv w.db 'SELECT a.source, a.target, b.target FROM evolves_from a " +
		"JOIN evolves_from b ON b.source = a.target ORDER BY 1'")
	for _, line := range []string{
		"sqlecs query" + chains + " --format csv --engine sql | tail -n +2 | cut -d, -f1,3,4",
		"sqlecs query" + chains + " --format csv --engine cache | tail -n +2 | cut -d, -f1,3,4",
		"sqlecs explain" + chains + " | sqlite3 -csv w.db | cut -d, -f1-3",
	} {
		if got := d.shell(line); got != want || got == "" {
			t.Errorf("%s: got %d rows, want %d", line, strings.Count(got, "\n"), strings.Count(want, "\n"))
		}
	}

	doubled := testkit.Shell(t, "w.db", "SELECT 2 * sum(cost) FROM item")
	w, err := store.Open(t.Context(), "w.db", nil)
	testkit.Must(t, err)
	defer w.Close()
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		for _, row := range query.New1(query.Mut(store.DefineIn[struct{ Cost int64 }](tx, "item"))).All(tx) {
			row.Get().Cost *= 2
		}
		return nil
	}))
	if got := testkit.Shell(t, "w.db", "SELECT sum(cost) FROM item"); got != doubled {
		t.Errorf("the shell sums %s, want %s", got, doubled)
	}
}
