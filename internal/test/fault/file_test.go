package faulttest_test

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/store"
)

// crashed returns a copy of a database, and of some of its side files, as they are at the end of a script.
func crashed(t *testing.T, path, script string, sides ...string) string {
	t.Helper()
	s := newSession(t, path)
	s.run(script)
	copied := newPath(t)
	for _, side := range append(sides, "") {
		content, err := os.ReadFile(path + side)
		must(t, err)
		must(t, os.WriteFile(copied+side, content, 0o600))
	}
	return copied
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	const (
		notes = "CREATE TABLE notes (body); INSERT INTO notes VALUES (randomblob(100000));"
		wal   = "PRAGMA journal_mode = WAL;"
		newer = "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1);"
	)
	holding := func(content string) string {
		path := newPath(t)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	after := func(path, script string) string {
		shell(t, path, script)
		return path
	}
	for name, path := range map[string]string{
		"text":              holding(strings.Repeat("dear diary\n", 1000)),
		"a short text":      holding("hi"),
		"one byte":          holding("\n"),
		"a database":        after(newPath(t), notes),
		"one in WAL mode":   after(newPath(t), wal+notes),
		"one with entities": after(newPath(t), "CREATE TABLE entities (id, name); CREATE TABLE goose_db_version (id)"),
		"one with its id":   after(newPath(t), "PRAGMA application_id = 7"),
		"a hot WAL":         crashed(t, newPath(t), wal+notes, "-wal"),
		"a hot journal": crashed(t, newPath(t),
			notes+"PRAGMA cache_size = 1; BEGIN; UPDATE notes SET body = randomblob(200000);", "-journal"),
		"newer":           after(newBank(t), newer),
		"newer, in a WAL": crashed(t, newBank(t), newer, "-wal"),
	} {
		t.Run(name, func(t *testing.T) {
			want := store.ErrNotWorld
			if strings.HasPrefix(name, "newer") {
				want = store.ErrNewer
			}
			for _, option := range []store.Option{{}, store.ReadOnly(), store.WriteBehind(time.Hour)} {
				wantError(t, refused(t, path, bank, option), want, path, "sqlecs")
			}
		})
	}
}

func TestAHotWALWithItsIndexIsNotFolded(t *testing.T) {
	path := crashed(t, newPath(t), "PRAGMA journal_mode = WAL; CREATE TABLE notes (body);", "-wal", "-shm")
	before := folder(t, path)
	wantError(t, openAndClose(t.Context(), path, bank), store.ErrNotWorld)
	after := folder(t, path)
	before["world.db-shm"] = after["world.db-shm"] // every reader writes to the index
	same(t, "the files are as they were", maps.Equal(before, after), true)
}

func TestAWorldCopiedWithItsWALOpensWhole(t *testing.T) {
	path := crashed(t, newBank(t), "UPDATE entities SET name = 'rich' WHERE id = 1;", "-wal")
	play(t, path, bank, func(tx *store.Tx) { same(t, "the name", tx.Name(1), "rich") })
}

func TestWhatIsNoFile(t *testing.T) {
	path := newPath(t)
	wantError(t, refused(t, path, bank, store.ReadOnly()), fs.ErrNotExist)
	wantError(t, openAndClose(t.Context(), filepath.Join(path, "below.db"), bank), fs.ErrNotExist, "folder")
	wantError(t, openAndClose(t.Context(), filepath.Dir(path), bank), store.ErrNotWorld)
	wantError(t, openAndClose(t.Context(), path+"\x00", bank), nil)
	must(t, os.WriteFile(path, nil, 0o600))
	wantError(t, refused(t, path, bank, store.ReadOnly()), store.ErrNotWorld, "empty")
	play(t, path, bank, found)
}

func TestPathsAreOnlyPaths(t *testing.T) {
	names := []string{"a b.db", "50%.db", "%41.db", "#1.db", "wörld's;&=.db"}
	if runtime.GOOS != "windows" {
		names = append(names, "what?mode=memory", ":memory:", "file:w.db", `back\slash`)
	}
	for _, name := range names {
		t.Chdir(t.TempDir())
		w := open(t, name, bank)
		here, err := filepath.Abs(name)
		must(t, err)
		t.Chdir(t.TempDir()) // the world stays where it was opened
		update(t, w, found)
		must(t, w.Backup(t.Context(), here+" copy"))
		agree(t, w, here+" copy")
		must(t, w.Close())
		same(t, "the files", slices.Sorted(maps.Keys(folder(t, here))), []string{name, name + " copy"})
	}
}

func TestAWorldInMemoryIsOneDatabaseOfItsOwn(t *testing.T) {
	w, other := open(t, "", bank), open(t, "", bank)
	update(t, w, found)
	for w, want := range map[*store.World]int{w: accounts, other: 0} {
		view(t, w, func(tx *store.Tx) {
			var n int
			must(t, tx.SQL().GetContext(t.Context(), &n, "SELECT count(*) FROM purse"))
			same(t, "the purses", n, want)
			wantError(t, tx.SQL().GetContext(t.Context(), &n, `SELECT "gould" FROM purse`), nil, "no such column")
		})
	}
}

func TestADumpIsTheSameWorld(t *testing.T) {
	original, path := newBank(t), newPath(t)
	var last store.Entity
	play(t, original, bank, func(tx *store.Tx) { last = tx.Spawn(); tx.Despawn(last) })
	shell(t, path, shell(t, original, ".dump"))
	untouched(t, path, func() { same(t, "read-only", stored(t, path), stored(t, original)) })
	play(t, path, bank, func(tx *store.Tx) { same(t, "the next id", move(tx), last+1) })
	const marks = "PRAGMA journal_mode; PRAGMA application_id"
	same(t, "the marks", shell(t, path, marks), shell(t, original, marks))
	shell(t, path, "DELETE FROM entities WHERE id IN (SELECT target FROM paid_by)")
	same(t, "the receipts after a cascade", shell(t, path, "SELECT count(*) FROM receipt"), 0)
}

func TestOpeningAnUnchangedWorldWritesNothing(t *testing.T) {
	path := newBank(t)
	untouched(t, path, func() {
		w := open(t, path, bank)
		must(t, w.Update(t.Context(), balance))
		must(t, w.Close())
	})
}

func TestAWorldWhoseFileHasGoneSaysSo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be moved")
	}
	inEachMode(t, func(t *testing.T, mode store.Option) {
		path := newBank(t)
		w := open(t, path, bank, mode)
		save := func() error { return cmp.Or(w.Update(t.Context(), pay), w.Sync(t.Context())) }
		for _, name := range []string{path, path + "-wal"} {
			must(t, save())
			must(t, os.Rename(name, name+" moved"))
			wantError(t, save(), fs.ErrNotExist, name, "moved")
			must(t, os.WriteFile(name, nil, 0o600))
			wantError(t, save(), fs.ErrNotExist, name, "replaced")
			wantError(t, w.Check(t.Context()), fs.ErrNotExist)
			must(t, os.Rename(name+" moved", name))
		}
		must(t, save())
		agree(t, w, path)
	})
}

func TestCloseSavesAWorldThatHasLostItsWAL(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	path := newBank(t)
	w := open(t, path, bank, store.WriteBehind(time.Hour))
	must(t, w.Update(t.Context(), pay))
	must(t, os.Remove(path+"-wal"))
	wantError(t, w.Close(), fs.ErrNotExist, "-wal")
	wantError(t, w.Update(t.Context(), pay), store.ErrClosed)
	same(t, "the moves", moves(t, open(t, path, bank)), 2)
}

func TestANilContextIsAnError(t *testing.T) {
	var none context.Context
	for _, path := range []string{"", newPath(t)} {
		wantError(t, openAndClose(none, path, bank), store.ErrValue, "context")
		w := open(t, path, bank)
		for _, err := range []error{
			w.Update(none, pay), w.View(none, balance), w.Sync(none), w.Check(none), w.Backup(none, newPath(t)),
		} {
			wantError(t, err, store.ErrValue, "context")
		}
	}
}
