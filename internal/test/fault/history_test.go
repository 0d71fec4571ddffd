package faulttest_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlecs/sqlecs/internal/sqlite"
	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/jsonl"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func snapshotOf(t *testing.T, w *store.World) *store.Snapshot {
	t.Helper()
	s, err := w.Snapshot(t.Context())
	must(t, err)
	return s
}

func filesIn(t *testing.T, folder string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func TestAFailedForkLeavesNoFile(t *testing.T) {
	s := snapshotOf(t, open(t, newBank(t), bank))
	folder := t.TempDir()
	path := filepath.Join(folder, "fork.db")

	_, err := s.Fork(t.Context(), path, store.Migration(1, func(*store.Tx) error { return wt.ErrUndo }))
	wt.Fails(t, err, wt.ErrUndo)
	same(t, "the files after a step failed", filesIn(t, folder), "[]")

	func() {
		defer func() { same(t, "the panic", recover(), "oops") }()
		_, _ = s.Fork(t.Context(), path, store.Migration(1, func(*store.Tx) error { panic("oops") }))
	}()
	same(t, "the files after a step panicked", filesIn(t, folder), "[]")

	// The context ends at the fork's first statement on its own file.
	ctx, cancel := context.WithCancel(t.Context())
	sqlite.Intercept.Store(new(func(c *sqlite.Conn, _ string) error {
		if c.Path() == path {
			cancel()
		}
		return nil
	}))
	_, err = s.Fork(ctx, path)
	sqlite.Intercept.Store(nil)
	wt.Fails(t, err, context.Canceled)
	same(t, "the files after the context ended", filesIn(t, folder), "[]")

	fork, err := s.Fork(t.Context(), path)
	must(t, err)
	must(t, fork.Close())
	_, err = s.Fork(t.Context(), path)
	wt.Fails(t, err, os.ErrExist)
	same(t, "the moves in the fork that was in the way", moves(t, open(t, path, bank)), 1)
}

func TestAForkInMemoryRecordsItsSteps(t *testing.T) {
	s := snapshotOf(t, open(t, newBank(t), bank))
	fork, err := s.Fork(t.Context(), "", store.Migration(3, pay), store.Migration(5, pay))
	must(t, err)
	defer fork.Close()
	same(t, "the moves", moves(t, fork), 3)
	header, _, _ := strings.Cut(export(t, fork), "\n")
	same(t, "whether the export has the last step", strings.Contains(header, `"version":5`), true)
}

func defineInts(tx *store.Tx, name string, fields ...string) {
	def := schema.Type{Name: name, Kind: schema.Component}
	for _, field := range fields {
		def.Fields = append(def.Fields, schema.Field{Name: field, Type: schema.Int64})
	}
	tx.Define(def)
}

// In each case other programs drop what has the highest id and add something, while this one is not looking.
func TestWhatIsAddedHasNoPastOfWhatWasDropped(t *testing.T) {
	withTax := schema.New()
	store.Define[struct{ Count, Tax int64 }](withTax, "stock")
	cases := map[string]struct {
		drop    string
		program *schema.Schema
		add     func(*store.Tx)
		want    string
	}{
		"a field":          {"stock.price", nil, func(tx *store.Tx) { defineInts(tx, "stock", "tax") }, "map[count:300 tax:0]"},
		"a field, by Open": {"stock.price", withTax, func(*store.Tx) {}, "map[count:300 tax:0]"},
		"the same name":    {"stock.price", nil, func(tx *store.Tx) { defineInts(tx, "stock", "price") }, "map[count:300 price:0]"},
		"a type":           {"stock", nil, func(tx *store.Tx) { defineInts(tx, "stock", "count", "price") }, "map[]"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, mode store.Option) {
				path := newPath(t)
				w := open(t, path, nil, mode)
				update(t, w, func(tx *store.Tx) {
					defineInts(tx, "stock", "count", "price")
					tx.Spawn(tx.Component("stock").Of(store.Record{"count": 300, "price": 7}))
				})
				s := snapshotOf(t, w)
				play(t, path, nil, func(tx *store.Tx) { tx.Drop(c.drop) })
				play(t, path, c.program, c.add)
				update(t, w, func(tx *store.Tx) {
					same(t, "the present", wt.Value(tx.Component("stock").Get(tx, 1)), c.want)
					tx.Revert(s)
					same(t, "the past", wt.Value(tx.Component("stock").Get(tx, 1)), c.want)
				})
			})
		})
	}
}

// A program of the first release gives out the id of a dropped field again, so its changes of type cannot be followed.
func TestAChangeOfTypeInTheFirstFormatEndsASnapshot(t *testing.T) {
	path := copyOf(t, format1)
	s := snapshotOf(t, open(t, path, nil, store.ReadOnly()))
	shell(t, path, "UPDATE ecs_world SET catalog = random(), version = version + 1")
	wt.Fails(t, s.View(t.Context(), func(*store.Tx) error { return nil }), store.ErrSchemaChanged)
}

func TestABackupOfAWorldInMemoryHasItsSnapshots(t *testing.T) {
	w := open(t, "", bank)
	steps := []func(*store.Tx){
		func(*store.Tx) {},
		found,
		func(tx *store.Tx) {
			move(tx)
			tx.SetName(1, "first")
			defineInts(tx, "extra", "a", "b")
			tx.Component("extra").Set(tx, 1, store.Record{"a": 1, "b": 2})
		},
		func(tx *store.Tx) {
			move(tx)
			tx.SetName(1, "")
			tx.Drop("extra.b")
			defineInts(tx, "extra", "c")
		},
	}
	for i, step := range steps {
		update(t, w, func(tx *store.Tx) {
			step(tx)
			tx.SaveSnapshot(string(rune('a' + i)))
		})
	}
	must(t, w.Update(t.Context(), pay))
	path := newPath(t)
	must(t, w.Backup(t.Context(), path))

	copied := open(t, path, bank)
	must(t, copied.Check(t.Context()))
	must(t, copied.Update(t.Context(), pay)) // which the snapshots must not show
	exportAt := func(w *store.World, name string) string {
		s, err := w.LoadSnapshot(t.Context(), name)
		must(t, err)
		var text strings.Builder
		err = s.View(t.Context(), func(tx *store.Tx) error { return jsonl.Export(tx, &text) })
		must(t, errors.Join(err, s.Close()))
		return text.String()
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		same(t, "snapshot "+name, exportAt(copied, name), exportAt(w, name))
	}
}
