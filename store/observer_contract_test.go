package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// watch returns observers that tell the ward of all that happens to a component.
func watch[T any](w *ward, c store.Component[T]) store.Option {
	return store.Observe(
		c.OnAdd(func(_ *store.Tx, e store.Entity, v T) { w.tell("add ", e, v) }),
		c.OnChange(func(_ *store.Tx, e store.Entity, old, v T) { w.tell("change ", e, old, v) }),
		c.OnRemove(func(_ *store.Tx, e store.Entity, old T) { w.tell("remove ", e, old) }),
	)
}

func withEachWayOfSaving(t *testing.T, test func(t *testing.T, w *ward, saving store.Option)) {
	t.Run("durable", func(t *testing.T) { test(t, newWard(), store.Option{}) })
	t.Run("write-behind", func(t *testing.T) { test(t, newWard(), store.WriteBehind(time.Hour)) })
}

// elsewhere runs an Update as another process would, which knows none of the program's types.
func (w *ward) elsewhere(t *testing.T, f func(*store.Tx)) {
	t.Helper()
	testkit.Must(t, w.Sync(t.Context()))
	other, err := store.Open(t.Context(), w.Path, nil)
	testkit.Must(t, err)
	updateOf(t, other, f)
	testkit.Must(t, other.Close())
}

func addField(tx *store.Tx, component string) {
	field := schema.Field{Name: "extra", Type: schema.Int64}
	tx.Define(schema.Type{Name: component, Kind: schema.Component, Fields: []schema.Field{field}})
}

func TestNoObserverRunsInAMigrationStep(t *testing.T) {
	w := newWard()
	w.World = worldtest.Open(t, w.schema)
	testkit.Must(t, w.Close())
	step := store.Migration(1, func(tx *store.Tx) error {
		tx.Spawn(w.hp.Of(1))
		tx.RunObservers()
		return nil
	})
	var err error
	w.World.World, err = store.Open(t.Context(), w.Path, w.schema, w.observers(), step)
	testkit.Must(t, err)
	worldtest.Equal(t, w.told, nil)
	w.expect(t, func(tx *store.Tx) { w.hp.Set(tx, 1, 2) }, "change 1 1 2")
}

func TestObserversOfATransientTypeAndOfRecords(t *testing.T) {
	withEachWayOfSaving(t, func(t *testing.T, w *ward, saving store.Option) {
		glow := store.Define[int64](w.schema, "glow", schema.Transient)
		stats := store.Define[store.Record](w.schema, "stats", schema.Field{Name: "a", Type: schema.Int64})
		w.World = worldtest.Open(t, w.schema, watch(w, glow), watch(w, stats), saving)
		w.expect(t, func(tx *store.Tx) { tx.Spawn(glow.Of(1), stats.Of(store.Record{"a": 1})) }, "add 1 1", "add 1 map[a:1]")
		w.expect(t, func(tx *store.Tx) {
			glow.Set(tx, 1, 2)
			stats.Set(tx, 1, store.Record{"a": 2})
		}, "change 1 1 2", "change 1 map[a:1] map[a:2]")
		testkit.Must(t, w.Sync(t.Context()))
		testkit.Shell(t, w.Path, "DELETE FROM entities")
		w.expect(t, nothing, "remove 1 2", "remove 1 map[a:2]")
	})
}

func TestAnObserverCannotWriteThroughItsArguments(t *testing.T) {
	type sack struct {
		Items []int
		Seal  []byte
	}
	spoil := func(sacks ...sack) {
		for _, s := range sacks {
			s.Items[0] = -1
			s.Seal[0] = 0
		}
	}
	w := newWard()
	sacks := store.Define[sack](w.schema, "sack")
	w.World = worldtest.Open(t, w.schema, store.Observe(
		sacks.OnAdd(func(_ *store.Tx, _ store.Entity, v sack) { spoil(v) }),
		sacks.OnChange(func(_ *store.Tx, _ store.Entity, old, v sack) { spoil(old, v) }),
		sacks.OnRemove(func(_ *store.Tx, _ store.Entity, old sack) { spoil(old) }),
	), watch(w, sacks))
	w.expect(t, func(tx *store.Tx) { tx.Spawn(sacks.Of(sack{[]int{1}, []byte{1}})) }, "add 1 {[1] [1]}")
	w.expect(t, func(tx *store.Tx) { sacks.Set(tx, 1, sack{[]int{2}, []byte{2}}) }, "change 1 {[1] [1]} {[2] [2]}")
	w.expect(t, func(tx *store.Tx) { tx.Despawn(1) }, "remove 1 {[2] [2]}")
}

func TestObserversAcrossChangesOfType(t *testing.T) {
	withEachWayOfSaving(t, func(t *testing.T, w *ward, saving store.Option) {
		w.World = worldtest.Open(t, w.schema, w.observers(), saving)
		w.Write(func(tx *store.Tx) {
			tx.Spawn(w.hp.Of(1))
			tx.Spawn(w.hp.Of(1))
		})
		w.Reopen()
		w.expect(t, func(tx *store.Tx) {
			addField(tx, "hp")
			w.hp.Set(tx, 1, 2)
		}, "change 1 1 2")
		w.expect(t, func(tx *store.Tx) { tx.Component("hp").Set(tx, 1, store.Record{"value": 2, "extra": 1}) })
		w.expect(t, func(tx *store.Tx) {
			w.hp.Set(tx, 1, 3)
			tx.Drop("hp.extra")
		}, "change 1 2 3")

		w.expect(t, func(tx *store.Tx) { tx.Rename("hp", "life") })
		w.expect(t, func(tx *store.Tx) { w.near.Set(tx, 1, 2, 7) }, "link {1 2} 7")
		w.expect(t, func(tx *store.Tx) {
			tx.Rename("life", "hp")
			w.hp.Set(tx, 1, 4)
		}, "change 1 3 4")
		w.expect(t, func(tx *store.Tx) { tx.Drop("hp") })
		w.expect(t, func(tx *store.Tx) { tx.Despawn(2) }, "unlink {1 2} 7")
	})
}

func TestObserversAcrossChangesOfTypeFromOutside(t *testing.T) {
	withEachWayOfSaving(t, func(t *testing.T, w *ward, saving store.Option) {
		w.World = worldtest.Open(t, w.schema, w.observers(), saving)
		w.Write(func(tx *store.Tx) {
			tx.Spawn(w.hp.Of(1))
			tx.Spawn(w.hp.Of(1))
		})
		w.Reopen()
		w.elsewhere(t, func(tx *store.Tx) {
			addField(tx, "hp")
			tx.Component("hp").Set(tx, 1, store.Record{"value": 2})
		})
		w.expect(t, nothing, "change 1 1 2")

		w.elsewhere(t, func(tx *store.Tx) { tx.Drop("hp.extra") })
		w.expect(t, func(tx *store.Tx) { w.hp.Set(tx, 1, 3) }, "change 1 2 3")
		w.elsewhere(t, func(tx *store.Tx) { tx.Rename("hp", "life") })
		w.expect(t, func(tx *store.Tx) { w.near.Set(tx, 1, 2, 7) }, "link {1 2} 7")
		w.elsewhere(t, func(tx *store.Tx) { tx.Drop("life") })
		w.expect(t, func(tx *store.Tx) { tx.Despawn(2) }, "unlink {1 2} 7")
	})
}

func TestAForkHasItsOwnObservers(t *testing.T) {
	for _, path := range []string{"", filepath.Join(t.TempDir(), "fork.db")} {
		w := newWard()
		glow := store.Define[int64](w.schema, "glow", schema.Transient)
		w.World = worldtest.Open(t, w.schema, w.observers())
		w.Write(func(tx *store.Tx) { tx.Spawn(w.hp.Of(1), glow.Of(5)) })
		w.told = nil
		snapshot, err := w.Snapshot(t.Context())
		testkit.Must(t, err)

		var own ward
		fork, err := snapshot.Fork(t.Context(), path, watch(&own, w.hp), watch(&own, glow))
		testkit.Must(t, err)
		updateOf(t, fork, func(tx *store.Tx) { tx.Despawn(1) })
		testkit.Must(t, fork.Close())
		worldtest.Equal(t, w.told, nil)
		w.expect(t, func(tx *store.Tx) { w.hp.Set(tx, 1, 2) }, "change 1 1 2")
		worldtest.Equal(t, own.told, []string{"remove 1 1", "remove 1 5"})
	}
}

func updateOf(t *testing.T, w *store.World, f func(*store.Tx)) {
	t.Helper()
	testkit.Must(t, w.Update(t.Context(), func(tx *store.Tx) error {
		f(tx)
		return nil
	}))
}

func TestAnObserversOnCommitRunsOnceAndOnlyOnSuccess(t *testing.T) {
	w := newWard()
	w.World = worldtest.Open(t, w.schema, store.Observe(w.hp.OnAdd(func(tx *store.Tx, e store.Entity, _ int64) {
		tx.OnCommit(func() { w.tell("born ", e) })
	})))
	w.Undo(func(tx *store.Tx) {
		tx.Spawn(w.hp.Of(1))
		tx.RunObservers()
	})
	worldtest.Equal(t, w.told, nil)
	var e store.Entity
	w.Write(func(tx *store.Tx) {
		e = tx.Spawn(w.hp.Of(1))
		_ = tx.Try(func() error {
			tx.RunObservers()
			return worldtest.ErrUndo
		})
	})
	worldtest.Equal(t, w.told, []string{fmt.Sprint("born ", e)})
}

func TestObserversAndAValueThatCannotBeDecoded(t *testing.T) {
	withEachWayOfSaving(t, func(t *testing.T, w *ward, saving store.Option) {
		type purse struct{ Coins []int }
		purses := store.Define[purse](w.schema, "purse")
		owners := query.New(query.With(purses, 0))
		w.World = worldtest.Open(t, w.schema, watch(w, purses), saving,
			store.Observe(owners.OnLeave(func(_ *store.Tx, e store.Entity) { w.tell("leave ", e) })))
		w.Write(func(tx *store.Tx) { tx.Spawn(purses.Of(purse{[]int{1}})) })
		spoil := func() {
			testkit.Must(t, w.Sync(t.Context()))
			testkit.Shell(t, w.Path, `UPDATE purse SET coins = '["gold"]'`)
		}

		spoil()
		worldtest.Fails(t, w.Attempt(nothing), nil, "purse", "coins", "entity 1")
		w.expect(t, func(tx *store.Tx) { purses.Set(tx, 1, purse{[]int{2}}) }, "change 1 {[1]} {[2]}")

		spoil()
		w.Reopen() // so that the observers start from the damage
		w.expect(t, nothing)
		w.expect(t, func(tx *store.Tx) { tx.Despawn(1) }, "remove 1 {[]}", "leave 1")
	})
}

func TestAnIdleWorldWithObserversDoesNotHoldTheWAL(t *testing.T) {
	w := newWard()
	w.World = worldtest.Open(t, w.schema, w.observers())
	w.Write(func(tx *store.Tx) { tx.Spawn(w.hp.Of(1)) })
	w.Reopen()
	testkit.Shell(t, w.Path, "UPDATE hp SET value = 2")

	// The checkpoint waits for every reader of the WAL, so it succeeds only if the world moves its own.
	for try := 0; !strings.HasPrefix(testkit.Shell(t, w.Path, "PRAGMA wal_checkpoint(TRUNCATE)"), "0|"); try++ {
		if try == 3 {
			t.Fatal("the world still holds the WAL")
		}
	}
	info, err := os.Stat(w.Path + "-wal")
	testkit.Must(t, err)
	worldtest.Equal(t, info.Size(), 0)
	w.expect(t, nothing, "change 1 1 2")
}
