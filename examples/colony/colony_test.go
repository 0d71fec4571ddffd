package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const asProgram = "COLONY_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// advance runs a small colony for some more ticks, and returns its path. With the path "" it starts a new one.
func advance(t *testing.T, path string, ticks int) string {
	t.Helper()
	if path == "" {
		path = filepath.Join(t.TempDir(), "colony.db")
	}
	testkit.Must(t, run(t.Context(), settings{path: path, ticks: ticks, population: 1000}, io.Discard))
	return path
}

// saved checks a colony's file, and returns its tick, its census and its export.
func saved(t *testing.T, path string) (now int, c Census, export string) {
	t.Helper()
	w, err := store.Open(t.Context(), path, types, store.ReadOnly())
	testkit.Must(t, err)
	defer func() { testkit.Must(t, w.Close()) }()
	testkit.Must(t, w.Check(t.Context()))
	var text strings.Builder
	testkit.Must(t, w.View(t.Context(), func(tx *store.Tx) error {
		now = clock.Get(tx).Tick
		c = census.Get(tx)
		if n := villagers.Count(tx); n != 1000+c.Births-c.Deaths {
			t.Errorf("%d villagers, but the census has %+v", n, c)
		}
		return jsonl.Export(tx, &text)
	}))
	return now, c, text.String()
}

// start runs the program in a process of its own, and returns once its file has passed a tick.
func start(t *testing.T, path string, tick int) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-world", path, "-rate", "500")
	cmd.Env = append(os.Environ(), asProgram+"=1")
	cmd.Stdout = &out
	cmd.Stderr = &out
	testkit.Must(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if now, _, _ := saved(t, path); now > tick {
			return cmd, &out
		}
	}
	_ = cmd.Process.Kill()
	t.Fatalf("the colony did not pass tick %d: %v: %s", tick, cmd.Wait(), &out)
	return nil, nil
}

func TestAReopenChangesNothing(t *testing.T) {
	now, c, straight := saved(t, advance(t, "", 200))
	if now != 200 || c.Births == 0 || c.Weddings == 0 || c.Deaths == 0 {
		t.Fatalf("too little has happened by tick %d: %+v", now, c)
	}
	if _, _, resumed := saved(t, advance(t, advance(t, "", 100), 100)); resumed != straight {
		t.Error("200 ticks export differently from 100, a reopen and 100 more")
	}
}

func TestAKilledColonyGoesOn(t *testing.T) {
	path := advance(t, "", 1)
	now := 1
	for round := range 3 {
		cmd, _ := start(t, path, now+100)
		testkit.Must(t, cmd.Process.Kill())
		_ = cmd.Wait() // it reports the kill
		var export string
		now, _, export = saved(t, path)
		if round > 0 {
			continue // a crash skips the ids that were reserved, so from here on an unbroken run differs
		}
		_, _, unbroken := saved(t, advance(t, "", now))
		_, got, _ := strings.Cut(export, "\n") // less the header, which has the next id
		if _, want, _ := strings.Cut(unbroken, "\n"); got != want {
			t.Errorf("killed after tick %d, the colony differs from one that stopped there", now)
		}
	}
	if later, _, _ := saved(t, advance(t, path, 50)); later != now+50 {
		t.Errorf("50 ticks after %d, the clock says %d", now, later)
	}
}

func TestCtrlCSavesAndStops(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send the signal")
	}
	path := advance(t, "", 1)
	cmd, out := start(t, path, 10)
	testkit.Must(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if !strings.Contains(out.String(), "sqlecs serve "+path) {
		t.Errorf("it does not say how to watch: %s", out)
	}
	w, err := store.Open(t.Context(), path, types)
	testkit.Must(t, err)
	defer w.Close()
	var file strings.Builder
	testkit.Must(t, report(t.Context(), w, &file))
	if !strings.HasSuffix(out.String(), file.String()) {
		t.Errorf("the file has %sbut the program said:\n%s", &file, out)
	}
}

func TestTheColonyTakesInTheShellsDeletions(t *testing.T) {
	path := advance(t, "", 1)
	testkit.Shell(t, path, "DELETE FROM entities WHERE id IN (SELECT entity FROM villager LIMIT 30) OR name = 'honey'")
	if _, c, _ := saved(t, advance(t, path, 1)); c.Deaths < 30 {
		t.Errorf("the census has %+v", c)
	}
	advance(t, path, 200) // foragers reach the groves that grew honey
}

func TestTheColonyOutlivesItsFounders(t *testing.T) {
	const population = fewestVillagers
	ctx := t.Context()
	w, err := store.Open(ctx, "", types, store.Checked())
	testkit.Must(t, err)
	defer w.Close()
	testkit.Must(t, w.Update(ctx, func(tx *store.Tx) error { return foundColony(tx, population) }))
	for now := range longestLife + year {
		testkit.Must(t, w.Update(ctx, func(tx *store.Tx) error {
			if n := villagers.Count(tx); n < population*3/4 || n > population*5/4 {
				t.Fatalf("%d villagers at tick %d", n, now)
			}
			return tick(tx)
		}))
	}
	grandchildren := query.New(query.Related(childOf, 0, 1), query.Related(childOf, 1, 2))
	testkit.Must(t, w.View(ctx, func(tx *store.Tx) error {
		if grandchildren.Count(tx) == 0 {
			t.Error("no one has a living grandparent")
		}
		return nil
	}))
	testkit.Must(t, w.Check(ctx))
}
