package store_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A ward is a world whose observers write down what they are told.
type ward struct {
	*worldtest.World
	schema *schema.Schema
	hp     store.Component[int64]
	dead   store.Component[struct{}]
	near   relations.Relation[int64]
	told   []string
}

func newWard() *ward {
	s := schema.New()
	return &ward{
		schema: s,
		hp:     store.Define[int64](s, "hp"),
		dead:   store.Define[struct{}](s, "dead"),
		near:   relations.Define[int64](s, "near", schema.Symmetric),
	}
}

func (w *ward) tell(words ...any) { w.told = append(w.told, fmt.Sprint(words...)) }

func (w *ward) observers() store.Option {
	living := query.New(query.With(w.hp, 0), query.Without(w.dead, 0))
	return store.Observe(
		w.hp.OnAdd(func(_ *store.Tx, e store.Entity, v int64) { w.tell("add ", e, v) }),
		w.hp.OnChange(func(_ *store.Tx, e store.Entity, old, v int64) { w.tell("change ", e, old, v) }),
		w.hp.OnRemove(func(_ *store.Tx, e store.Entity, old int64) { w.tell("remove ", e, old) }),
		w.near.OnAdd(func(_ *store.Tx, edge relations.Edge, v int64) { w.tell("link ", edge, v) }),
		w.near.OnChange(func(_ *store.Tx, edge relations.Edge, old, v int64) { w.tell("relink ", edge, old, v) }),
		w.near.OnRemove(func(_ *store.Tx, edge relations.Edge, old int64) { w.tell("unlink ", edge, old) }),
		living.OnEnter(func(_ *store.Tx, e store.Entity) { w.tell("enter ", e) }),
		living.OnLeave(func(_ *store.Tx, e store.Entity) { w.tell("leave ", e) }),
	)
}

func (w *ward) expect(t *testing.T, f func(*store.Tx), want ...string) {
	t.Helper()
	w.told = nil
	w.Write(f)
	worldtest.Equal(t, w.told, want)
}

func nothing(*store.Tx) {}

func TestObserversAreToldOfTheNetChangeByEveryRoute(t *testing.T) {
	for mode, option := range map[string]store.Option{"durable": {}, "write-behind": store.WriteBehind(time.Hour)} {
		t.Run(mode, func(t *testing.T) {
			w := newWard()
			w.World = worldtest.Open(t, w.schema, w.observers(), option)
			w.expect(t, func(tx *store.Tx) {
				tx.Spawn(w.hp.Of(1))
				tx.Spawn(w.hp.Of(2), w.near.To(1, 5))
				tx.Despawn(tx.Spawn(w.hp.Of(3)))
			}, "add 1 1", "add 2 2", "link {1 2} 5", "enter 1", "enter 2")

			w.Reopen()
			w.expect(t, nothing)
			w.Reopen()
			testkit.Shell(t, w.Path, "UPDATE hp SET value = 9 WHERE entity = 2; UPDATE near SET value = 6")
			w.Read(nothing)
			w.expect(t, nothing, "change 2 2 9", "relink {1 2} 5 6")

			w.expect(t, func(tx *store.Tx) {
				for _, row := range query.New1(query.Mut(w.hp)).All(tx) {
					*row.Get() = 9
				}
				w.dead.Set(tx, 1, struct{}{})
			}, "change 1 1 9", "leave 1")

			w.expect(t, func(tx *store.Tx) {
				tx.Despawn(2)
				_ = tx.Try(func() error {
					tx.RunObservers()
					return worldtest.ErrUndo
				})
			}, "remove 2 9", "unlink {1 2} 6", "leave 2", "remove 2 9", "unlink {1 2} 6", "leave 2")
		})
	}
}

func TestAFailedUpdateLeavesOutsideEditsForTheNext(t *testing.T) {
	w := newWard()
	w.World = worldtest.Open(t, w.schema, w.observers())
	w.Write(func(tx *store.Tx) { tx.Spawn(w.hp.Of(1)) })
	testkit.Shell(t, w.Path, "UPDATE hp SET value = 2")
	w.Undo(func(tx *store.Tx) { tx.RunObservers() })
	w.expect(t, nothing, "change 1 1 2")
}

func TestObserversStartAfreshAfterARestore(t *testing.T) {
	w := newWard()
	w.World = worldtest.Open(t, w.schema, w.observers())
	backup := filepath.Join(t.TempDir(), "backup.db")
	w.Write(func(tx *store.Tx) { tx.Spawn(w.hp.Of(1)) })
	testkit.Must(t, w.Backup(t.Context(), backup))
	w.Write(func(tx *store.Tx) { w.hp.Set(tx, 1, 2) })
	testkit.Shell(t, w.Path, ".restore "+backup)
	w.expect(t, func(tx *store.Tx) { w.hp.Set(tx, 1, 3) }, "change 1 1 3")
}

func TestObserversSeeTheirOwnWritesUntilTheySettle(t *testing.T) {
	w := newWard()
	countDown := w.hp.OnChange(func(tx *store.Tx, e store.Entity, _, v int64) {
		if v == 13 {
			panic("unlucky")
		}
		w.hp.Set(tx, e, max(v-2, 0))
	})
	w.World = worldtest.Open(t, w.schema, store.Observe(countDown))
	w.Write(func(tx *store.Tx) { tx.Spawn(w.hp.Of(1)) })
	w.Write(func(tx *store.Tx) {
		w.hp.Set(tx, 1, 100)
		tx.RunObservers()
		worldtest.Equal(t, worldtest.Value(w.hp.Get(tx, 1)), 0)
	})

	worldtest.Fails(t, w.Attempt(func(tx *store.Tx) { w.hp.Set(tx, 1, 1000) }), store.ErrConflict, `"hp"`, "100 rounds")
	func() {
		defer func() { worldtest.Equal(t, recover(), any("unlucky")) }()
		_ = w.Attempt(func(tx *store.Tx) { w.hp.Set(tx, 1, 15) })
	}()
	w.Verify(func(tx *store.Tx) { worldtest.Equal(t, worldtest.Value(w.hp.Get(tx, 1)), 0) })
}

func TestOpenRefusesABadObserver(t *testing.T) {
	w := newWard()
	ignore := func(*store.Tx, store.Entity) {}
	for word, bad := range map[string]store.Observer{
		"nil":            w.hp.OnAdd(nil),
		"zero Observer":  {},
		"zero value":     query.Query{}.OnEnter(ignore),
		"another schema": query.New(query.With(newWard().hp, 0)).OnLeave(ignore),
		"2 targets":      query.New(query.Related(w.near, 0, 1)).OnEnter(ignore),
	} {
		_, err := store.Open(t.Context(), "", w.schema, store.Observe(bad))
		if err == nil || !strings.Contains(err.Error(), "observer 1") || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want %q", err, word)
		}
	}
}
