package history_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl/ddltest"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/test/testkit"
)

func types(w *ddltest.World) catalog.Catalog {
	w.T.Helper()
	c, err := catalog.Read(w.T.Context(), w.Conn)
	testkit.Must(w.T, err)
	return c
}

func trySave(w *ddltest.World, info history.Info) error {
	return w.Write(func() error { return history.Save(w.T.Context(), w.Conn, types(w), info) })
}

// save stores a snapshot, and returns its id.
func save(w *ddltest.World, name string) int64 {
	w.T.Helper()
	highest, err := w.Conn.Int("SELECT max(id) FROM entities")
	testkit.Must(w.T, err)
	testkit.Must(w.T, trySave(w, history.Info{Name: name, NextID: highest + 1}))
	id, err := history.Newest(w.Conn)
	testkit.Must(w.T, err)
	return id
}

func drop(w *ddltest.World, id int64) {
	w.T.Helper()
	testkit.Must(w.T, w.Write(func() error { return history.Drop(w.T.Context(), w.Conn, types(w), id) }))
}

func TestSaveListAndDrop(t *testing.T) {
	w := ddltest.New(t, "component health: hp int8", "relation child_of tree", "resource clock: day int32")
	const everything = "SELECT sql FROM sqlite_schema; SELECT * FROM ecs_world"
	before := w.Shell(everything)

	info := history.Info{ID: 1, Name: "a", Time: time.Unix(5, 6).UTC(), Tick: 7, NextID: 8, Step: 9}
	testkit.Must(t, trySave(w, info))
	if err := trySave(w, info); !errors.Is(err, fault.ErrUnique) {
		t.Errorf("a name in use gave %v", err)
	}
	list, err := history.List(w.Conn)
	if err != nil || !slices.Equal(list, []history.Info{info}) {
		t.Errorf("got %v, %v", list, err)
	}
	if _, err := testkit.TryShell(t, w.Path, "DELETE FROM ecs_snapshots"); err == nil {
		t.Error("the shell deleted a snapshot's row")
	}
	drop(w, 1)
	w.Want(everything, before)

	first := save(w, "a")
	w.Shell("INSERT INTO entities DEFAULT VALUES; INSERT INTO health (entity) VALUES (1); UPDATE health SET hp = 3")
	second := save(w, "b")
	for id, want := range map[int64]int64{first: 2, second: 0} {
		n, err := history.CountChanges(w.Conn, types(w), id)
		testkit.Must(t, err)
		changed, err := history.HasChanges(w.Conn, types(w), id)
		testkit.Must(t, err)
		if n != want || changed != (want > 0) {
			t.Errorf("snapshot %d has %d changes (%v), want %d", id, n, changed, want)
		}
	}
}
