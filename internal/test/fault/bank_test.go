package faulttest_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	Tag     struct{}
	Purse   struct{ Gold int64 }
	Ledger  struct{ Moves int64 }
	Receipt struct {
		Move int64 `ecs:",unique"`
		Note string
	}
)

// The bank is a world in which a torn Update shows: its gold adds up, and its one receipt is that of its last move.
var (
	bank    = schema.New()
	purse   = store.Define[Purse](bank, "purse")
	receipt = store.Define[Receipt](bank, "receipt", schema.Tracked)
	ledger  = store.DefineResource[Ledger](bank, "ledger")
	paidBy  = relations.Define[Tag](bank, "paid_by", schema.Tree, schema.Cascade)

	purses, receipts = query.New1(query.Read(purse)), query.New1(query.Read(receipt))
)

const accounts, opening = 600, 100 // the accounts span three pages

func found(tx *store.Tx) {
	for range accounts {
		tx.Spawn(purse.Of(Purse{opening}))
	}
	move(tx)
}

// move makes the next payment, which touches every kind of table, and returns its receipt.
func move(tx *store.Tx) store.Entity {
	n := ledger.Get(tx).Moves + 1
	from, to := store.Entity(1+n*7%accounts), store.Entity(1+n*331%accounts)
	purse.Edit(tx, from, func(p *Purse) { p.Gold -= n })
	for _, old := range receipts.Entities(tx) {
		tx.Despawn(old)
	}
	e := tx.Spawn(store.Named(fmt.Sprint("receipt ", n)), receipt.Of(Receipt{Move: n}), paidBy.To(from, Tag{}))
	ledger.Set(tx, Ledger{n})
	tx.Cursor("audit")
	purse.Edit(tx, to, func(p *Purse) { p.Gold += n })
	return e
}

func pay(tx *store.Tx) error {
	move(tx)
	return nil
}

// balance says why the bank is not as some whole move left it.
func balance(tx *store.Tx) error {
	var total int64
	for _, row := range purses.All(tx) {
		total += row.Get().Gold
	}
	n := ledger.Get(tx).Moves
	last := receipt.Find(tx, "move", n)
	if total != accounts*opening || receipts.Count(tx) != 1 || len(last) != 1 || len(paidBy.Targets(tx, last[0])) != 1 {
		return fmt.Errorf("after move %d there are %d gold and the receipts %v", n, total, receipts.Entities(tx))
	}
	return nil
}

func moves(t *testing.T, w *store.World) (n int64) {
	t.Helper()
	must(t, w.View(t.Context(), func(tx *store.Tx) error {
		n = ledger.Get(tx).Moves
		return balance(tx)
	}))
	return n
}

var must, shell = testkit.Must, testkit.Shell

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "world.db") }

// newBank returns the path of a closed bank that has had one move.
func newBank(t *testing.T) string {
	t.Helper()
	path := newPath(t)
	play(t, path, bank, found)
	return path
}

func open(t *testing.T, path string, s *schema.Schema, options ...store.Option) *store.World {
	t.Helper()
	w, err := store.Open(t.Context(), path, s, options...)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func update(t *testing.T, w *store.World, f func(*store.Tx)) {
	t.Helper()
	must(t, w.Update(t.Context(), func(tx *store.Tx) error { f(tx); return nil }))
}

func view(t *testing.T, w *store.World, f func(*store.Tx)) {
	t.Helper()
	must(t, w.View(t.Context(), func(tx *store.Tx) error { f(tx); return nil }))
}

// play is one run of a program: it opens a world, updates it, checks it and closes it.
func play(t *testing.T, path string, s *schema.Schema, f func(*store.Tx), options ...store.Option) {
	t.Helper()
	w := open(t, path, s, options...)
	update(t, w, f)
	agree(t, w, path)
	must(t, w.Close())
}

func export(t *testing.T, w *store.World) string {
	t.Helper()
	var text strings.Builder
	must(t, w.View(t.Context(), func(tx *store.Tx) error { return jsonl.Export(tx, &text) }))
	return text.String()
}

// stored returns what a program that has cached nothing finds in a file.
func stored(t *testing.T, path string) string {
	t.Helper()
	w := open(t, path, nil, store.ReadOnly())
	defer w.Close()
	return export(t, w)
}

// agree checks that a world is sound, and that memory and file hold the same.
func agree(t *testing.T, w *store.World, path string) {
	t.Helper()
	must(t, w.Check(t.Context()))
	same(t, "memory against the file", rows(export(t, w)), rows(stored(t, path)))
}

// rows cuts off an export's header, whose next id in the file includes those that are reserved.
func rows(export string) string {
	_, rest, _ := strings.Cut(export, "\n")
	return rest
}

// same compares two values as they print, and reports the first line that differs.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	a, b := strings.Split(fmt.Sprintln(got), "\n"), strings.Split(fmt.Sprintln(want), "\n")
	for i := range max(len(a), len(b)) {
		if got, want := a[min(i, len(a)-1)], b[min(i, len(b)-1)]; got != want {
			t.Fatalf("%s, line %d:\n got %s\nwant %s", what, i+1, got, want)
		}
	}
}

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("the error %q does not say %q", err, word)
		}
	}
}

// folder returns the files beside path, itself included. No world there may be open, or it would lose its locks.
func folder(t *testing.T, path string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(filepath.Dir(path), entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

// untouched checks that f changes no byte of a closed file, and leaves nothing beside it.
func untouched(t *testing.T, path string, f func()) {
	t.Helper()
	before := folder(t, path)
	f()
	after := folder(t, path)
	for name := range after {
		if was, ok := before[name]; !ok || was != after[name] {
			t.Fatalf("%s is new or has changed", name)
		}
	}
	if !maps.Equal(before, after) {
		t.Fatal("a file has gone")
	}
}

// refused returns the error of an Open that must fail and leave the file as it is.
func refused(t *testing.T, path string, s *schema.Schema, options ...store.Option) (err error) {
	t.Helper()
	untouched(t, path, func() {
		var w *store.World
		if w, err = store.Open(t.Context(), path, s, options...); err == nil {
			t.Fatalf("the file opened, and closed with %v", w.Close())
		}
	})
	return err
}

// copyOf copies a closed file.
func copyOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	path = newPath(t)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// inEachMode runs a test durably, and behind a flusher that waits to be asked.
func inEachMode(t *testing.T, test func(t *testing.T, mode store.Option)) {
	t.Helper()
	t.Run("durable", func(t *testing.T) { test(t, store.Option{}) })
	t.Run("write-behind", func(t *testing.T) { test(t, store.WriteBehind(time.Hour)) })
}

type hook = func(c *sqlite.Conn, sql string) error

var hooks sync.Map // by path, so that tests may run in parallel

// intercept shows h each statement on a file before it runs, until stop is called.
func intercept(t *testing.T, path string, h hook) (stop func()) {
	sqlite.Intercept.Store(new(func(c *sqlite.Conn, sql string) error {
		if h, ok := hooks.Load(c.Path()); ok {
			return h.(hook)(c, sql)
		}
		return nil
	}))
	hooks.Store(path, h)
	stop = func() { hooks.Delete(path) }
	t.Cleanup(stop)
	return stop
}

// openAndClose is all that a program does to migrate a world.
func openAndClose(ctx context.Context, path string, s *schema.Schema, options ...store.Option) error {
	w, err := store.Open(ctx, path, s, options...)
	return errors.Join(err, w.Close())
}

// The second version of the bank doubles the gold in a step, renames in another, and then changes by itself.
var (
	bank2 = schema.New()
	_     = store.Define[struct {
		Coins int32  `ecs:",index"`
		Owner string `ecs:",default=nobody"`
	}](bank2, "wallet", schema.Was("purse"))
	_ = store.Define[Tag](bank2, "frozen")

	bank2Steps = []store.Option{
		store.Migration(1, func(tx *store.Tx) error {
			for _, row := range query.New1(query.Mut(tx.Component("purse"))).All(tx) {
				p := *row.Get()
				p["gold"] = 2 * p["gold"].(int64)
			}
			return nil
		}),
		store.Migration(2, func(tx *store.Tx) error {
			tx.Rename("purse.gold", "coins")
			return nil
		}),
	}
)

// stages returns what a closed bank holds before its migration, after each step, and at the end.
func stages(t *testing.T, path string) []string {
	t.Helper()
	path = copyOf(t, path)
	all := []string{stored(t, path)}
	for i := range bank2Steps {
		must(t, openAndClose(t.Context(), path, nil, bank2Steps[:i+1]...))
		all = append(all, stored(t, path))
	}
	must(t, openAndClose(t.Context(), path, bank2, bank2Steps...))
	same(t, "the gold", shell(t, path, "SELECT sum(coins) FROM wallet WHERE owner = 'nobody'"), 2*accounts*opening)
	return append(all, stored(t, path))
}
