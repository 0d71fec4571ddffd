package world_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type (
	position struct{ X, Y float64 }
	note     struct{ Text string }
	weight   struct{ N int }
)

// editHistory runs edit on a connection of its own, as another process would, and returns the newest snapshot's id.
func editHistory(t testing.TB, w *worldtest.World, edit func(*sqlite.Conn, catalog.Catalog) error) int64 {
	t.Helper()
	testkit.Must(t, w.Sync(t.Context()))
	conn, err := sqlite.Open(t.Context(), w.Path, sqlite.ReadWrite)
	testkit.Must(t, err)
	testkit.Must(t, conn.Begin(t.Context()))
	c, err := catalog.Read(t.Context(), conn)
	testkit.Must(t, err)
	testkit.Must(t, edit(conn, c))
	id, err := history.Newest(conn)
	testkit.Must(t, errors.Join(err, conn.Exec("COMMIT"), conn.Close()))
	return id
}

func saveInFile(t testing.TB, w *worldtest.World, name string) int64 {
	t.Helper()
	return editHistory(t, w, func(conn *sqlite.Conn, c catalog.Catalog) error {
		highest, err := conn.Int("SELECT max(id) FROM entities")
		testkit.Must(t, err)
		return history.Save(t.Context(), conn, c, history.Info{Name: name, NextID: highest + 1})
	})
}

type columns = map[string]map[world.Key]string

func columnsAsOf(w *worldtest.World, id int64) (c columns) {
	w.Read(func(tx *store.Tx) { c = world.ColumnsAsOf((*world.Tx)(tx), id) })
	return c
}

// wantPast checks a snapshot against its copy, and that its recorded ranges cover what differs from now.
func wantPast(t *testing.T, w *worldtest.World, id int64, want, now columns) {
	t.Helper()
	got := columnsAsOf(w, id)
	w.Read(func(tx *store.Tx) {
		ranges, err := world.RecordedRanges((*world.Tx)(tx), id)
		testkit.Must(t, err)
		for name := range want {
			if !maps.Equal(got[name], want[name]) {
				t.Fatalf("column %s differs as of %d: %d records, want %d", name, id, len(got[name]), len(want[name]))
			}
			for _, k := range slices.AppendSeq(slices.Collect(maps.Keys(want[name])), maps.Keys(now[name])) {
				covers := func(r column.Range) bool { return r.First <= k.From && k.From <= r.Last }
				if want[name][k] != now[name][k] && !slices.ContainsFunc(ranges[name], covers) {
					t.Fatalf("column %s: no range since %d covers %v", name, id, k)
				}
			}
		}
	})
}

func TestCommitsKeepEverySnapshotExact(t *testing.T) {
	for name, options := range map[string][]store.Option{
		"durable":      nil,
		"write-behind": {store.WriteBehind(time.Hour), store.CacheLimit(1 << 20)},
	} {
		t.Run(name, func(t *testing.T) { testRandomCommits(t, options) })
	}
}

func testRandomCommits(t *testing.T, options []store.Option) {
	s := schema.New()
	positions := store.Define[position](s, "position")
	notes := store.Define[note](s, "note")
	likes := relations.Define[weight](s, "likes")
	childOf := relations.Define[struct{}](s, "child_of", schema.Tree)
	w := worldtest.Open(t, s, options...)
	r := rand.New(rand.NewPCG(3, 4))

	const entities = 5000
	w.Write(func(tx *store.Tx) {
		for e := range store.Entity(entities) {
			likes.Set(tx, tx.Spawn(positions.Of(position{X: float64(e)})), 1, weight{})
		}
	})
	edits := []func(tx *store.Tx, e store.Entity){
		func(tx *store.Tx, e store.Entity) { positions.Set(tx, e, position{Y: r.Float64()}) },
		func(tx *store.Tx, e store.Entity) { positions.Remove(tx, e) },
		func(tx *store.Tx, e store.Entity) { notes.Set(tx, e, note{strings.Repeat("x", r.IntN(4000))}) },
		func(tx *store.Tx, e store.Entity) { likes.Set(tx, e, store.Entity(1+r.IntN(2)), weight{r.Int()}) },
		func(tx *store.Tx, e store.Entity) { childOf.Set(tx, e, store.Entity(1+r.IntN(2)), struct{}{}) },
		func(tx *store.Tx, e store.Entity) { tx.SetName(e, []string{"", fmt.Sprint("n", r.Int())}[r.IntN(2)]) },
		func(tx *store.Tx, e store.Entity) { tx.Despawn(e) },
		func(tx *store.Tx, _ store.Entity) { tx.Spawn(positions.Of(position{})) },
	}
	editRuns := func(tx *store.Tx) {
		for _, edit := range edits {
			first := store.Entity(3 + r.IntN(600))
			for e := range store.Entity(r.IntN(80)) {
				if tx.Alive(first + e) {
					edit(tx, first+e)
				}
			}
		}
	}

	copies := map[int64]columns{}
	for round := range 4 {
		id := saveInFile(t, w, fmt.Sprint(round))
		copies[id] = columnsAsOf(w, 0)
		for range 3 {
			w.Undo(func(tx *store.Tx) {
				editRuns(tx)
				(*world.Tx)(tx).Conn() // this writes to the file
			})
			w.Write(func(tx *store.Tx) {
				worldtest.Equal(t, tx.Try(func() error {
					editRuns(tx)
					(*world.Tx)(tx).Conn()
					return worldtest.ErrUndo
				}), worldtest.ErrUndo)
			})
			w.Write(editRuns)
			testkit.Must(t, w.Sync(t.Context()))
		}
		if round == 2 {
			editHistory(t, w, func(conn *sqlite.Conn, c catalog.Catalog) error { return history.Drop(t.Context(), conn, c, id) })
			delete(copies, id)
			w.Write(editRuns)
		}
	}
	testkit.Shell(t, w.Path, "DELETE FROM entities WHERE id > 4000") // the past then lies beyond the live rows

	backup := filepath.Join(t.TempDir(), "backup.db")
	testkit.Must(t, w.Backup(t.Context(), backup))
	saveInFile(t, w, "lost in the restore")
	w.Write(editRuns)
	testkit.Must(t, w.Close())
	testkit.Must(t, world.Restore(t.Context(), backup, w.Path, true))
	w.Reopen()
	w.Write(editRuns)
	testkit.Must(t, w.Sync(t.Context()))
	now := columnsAsOf(w, 0)
	for id, want := range copies {
		wantPast(t, w, id, want, now)
	}
}

func TestAnOldValueThatNoLongerFitsFailsOnlyItsRow(t *testing.T) {
	type (
		wide   struct{ N float64 }
		narrow struct{ N float32 }
	)
	before := schema.New()
	values := store.Define[wide](before, "value")
	w := worldtest.Open(t, before)
	w.Write(func(tx *store.Tx) {
		tx.Spawn(values.Of(wide{0.1}))
		tx.Spawn(values.Of(wide{0.5}))
	})
	id := saveInFile(t, w, "wide")
	testkit.Shell(t, w.Path, "UPDATE value SET n = 1")
	testkit.Must(t, w.Close())

	after := schema.New()
	store.Define[narrow](after, "value")
	var err error
	w.World, err = store.Open(t.Context(), w.Path, after)
	testkit.Must(t, err)
	w.Read(func(tx *store.Tx) { worldtest.Equal(t, world.HasAsOf((*world.Tx)(tx), id, 2), true) })
	err = w.Attempt(func(tx *store.Tx) { world.HasAsOf((*world.Tx)(tx), id, 1) })
	worldtest.Fails(t, err, store.ErrMigration, "entity 1", "0.1", "float32")
}
