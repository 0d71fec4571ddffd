package store_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// withOldStock runs a test on an open world, with no schema of its own, whose entity 1 has a stock of 300 at the price
// of 7 and an edge to entity 2. It has a snapshot in memory and a stored one, of which nothing is loaded.
func withOldStock(t *testing.T, test func(t *testing.T, w *store.World, path string, inMemory, stored *store.Snapshot)) {
	for mode, option := range map[string]store.Option{"durable": {}, "write-behind": store.WriteBehind(time.Hour)} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := schema.New()
			stock := store.Define[struct{ Count, Price int64 }](s, "stock")
			trades := relations.Define[struct{}](s, "trades", schema.Symmetric)
			first := worldtest.Open(t, s)
			first.Write(func(tx *store.Tx) {
				trades.Set(tx, tx.Spawn(stock.Of(struct{ Count, Price int64 }{300, 7})), tx.Spawn(), struct{}{})
				tx.SaveSnapshot("old")
			})
			path := t.TempDir() + "/stock.db"
			testkit.Must(t, first.Backup(t.Context(), path))
			w := openAt(t, path, nil, option)
			test(t, w, path, takeSnapshot(t, w), loadSnapshot(t, w, "old"))
		})
	}
}

// runOnce is one run of another program on the file.
func runOnce(t *testing.T, path string, s *schema.Schema, f func(*store.Tx), options ...store.Option) {
	t.Helper()
	w := openAt(t, path, s, options...)
	mustWrite(t, w, f)
	testkit.Must(t, w.Close())
}

func stockIn(tx *store.Tx, name string) store.Record {
	return worldtest.Value(tx.Component(name).Get(tx, 1))
}

func TestSnapshotsFollowRenamesAndNewFields(t *testing.T) {
	withOldStock(t, func(t *testing.T, w *store.World, path string, inMemory, stored *store.Snapshot) {
		runOnce(t, path, nil, func(tx *store.Tx) {
			tx.Rename("stock.price", "cost")
			tx.Rename("stock", "wares")
			wares := tx.DefineComponent("wares", schema.Field{Name: "count", Type: schema.Int64},
				schema.Field{Name: "cost", Type: schema.Int64}, schema.Field{Name: "tax", Type: schema.Int64, Default: 5})
			wares.Set(tx, 1, store.Record{"count": 1, "cost": 2, "tax": 3})
		})
		want := store.Record{"count": int64(300), "cost": int64(7), "tax": int64(5)}
		mustRead(t, stored, func(tx *store.Tx) { worldtest.Equal(t, stockIn(tx, "wares"), want) })
		for _, s := range []*store.Snapshot{inMemory, stored} {
			mustWrite(t, w, func(tx *store.Tx) {
				tx.Revert(s)
				worldtest.Equal(t, stockIn(tx, "wares"), want)
				tx.Component("wares").Set(tx, 1, nil)
			})
		}
	})
}

func TestAFieldThatAnotherProgramRetypes(t *testing.T) {
	withOldStock(t, func(t *testing.T, w *store.World, path string, inMemory, stored *store.Snapshot) {
		runOnce(t, path, nil, func(tx *store.Tx) { tx.Component("stock").Set(tx, 1, store.Record{"count": 1}) })
		narrow := schema.New()
		store.Define[struct {
			Count int8
			Price float64
		}](narrow, "stock")
		runOnce(t, path, narrow, func(*store.Tx) {})

		mustRead(t, inMemory, func(tx *store.Tx) { worldtest.Equal[any](t, stockIn(tx, "stock")["count"], int64(300)) })
		worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.Revert(inMemory) }), store.ErrSchemaChanged, "count")
		worldtest.Fails(t, tryRead(t, stored, func(tx *store.Tx) { stockIn(tx, "stock") }), store.ErrMigration, "300")
		worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.Revert(stored) }), store.ErrMigration, "300")
	})
}

func TestARelationThatAnotherProgramMakesOneWay(t *testing.T) {
	withOldStock(t, func(t *testing.T, w *store.World, path string, inMemory, stored *store.Snapshot) {
		oneWay := schema.New()
		relations.Define[struct{}](oneWay, "trades")
		runOnce(t, path, nil, func(tx *store.Tx) { relations.Lookup(tx, "trades").Remove(tx, 1, 2) })
		runOnce(t, path, oneWay, func(*store.Tx) {})
		worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.Revert(inMemory) }), store.ErrSchemaChanged, "trades")
		worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.Revert(stored) }), store.ErrMigration, "trades")
	})
}

func TestANewFieldGetsNoValueOfADroppedOne(t *testing.T) {
	drop := func(tx *store.Tx) { tx.Drop("stock.price") }
	add := func(tx *store.Tx) {
		tx.Define(schema.Type{Name: "stock", Kind: schema.Component, Fields: []schema.Field{{Name: "tax", Type: schema.Int64}}})
	}
	withOldStock(t, func(t *testing.T, w *store.World, path string, inMemory, stored *store.Snapshot) {
		mustWrite(t, w, drop)
		runOnce(t, path, nil, add)
		for _, s := range []*store.Snapshot{inMemory, stored} {
			mustWrite(t, w, func(tx *store.Tx) {
				tx.Revert(s)
				worldtest.Equal(t, stockIn(tx, "stock"), store.Record{"count": int64(300), "tax": int64(0)})
			})
		}
	})
}

func TestASnapshotFromBeforeAStepIsOnlyForReading(t *testing.T) {
	withOldStock(t, func(t *testing.T, w *store.World, path string, inMemory, stored *store.Snapshot) {
		inDozens := store.Migration(1, func(tx *store.Tx) error {
			tx.Component("stock").Set(tx, 1, store.Record{"count": 25})
			return nil
		})
		runOnce(t, path, nil, func(tx *store.Tx) { tx.SaveSnapshot("new") }, inDozens)
		for _, s := range []*store.Snapshot{inMemory, stored} {
			mustRead(t, s, func(tx *store.Tx) { worldtest.Equal[any](t, stockIn(tx, "stock")["count"], int64(300)) })
			worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.Revert(s) }), store.ErrMigration, "step 1")
			worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.RevertEntities(s, 1) }), store.ErrMigration, "step 1")
		}
		for _, s := range []*store.Snapshot{takeSnapshot(t, w), loadSnapshot(t, w, "new")} {
			mustWrite(t, w, func(tx *store.Tx) { tx.Revert(s) })
		}
	})
}

func TestASnapshotThatAnotherProgramDrops(t *testing.T) {
	withOldStock(t, func(t *testing.T, w *store.World, path string, _, stored *store.Snapshot) {
		mustRead(t, stored, func(tx *store.Tx) { stockIn(tx, "stock") })
		runOnce(t, path, nil, func(tx *store.Tx) {
			tx.DropSnapshot("old")
			tx.SaveSnapshot("old")
		})
		worldtest.Fails(t, tryRead(t, stored, func(*store.Tx) {}), store.ErrValue, "dropped")
		worldtest.Fails(t, tryWrite(t, w, func(tx *store.Tx) { tx.Revert(stored) }), store.ErrValue, "dropped")
	})
}

func TestChangesPassOverAFieldThatTheGoTypeLacks(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		w.write(func(tx *store.Tx) { addField(tx, "brick") })
		snapshots := w.bothKinds()
		w.write(func(tx *store.Tx) {
			tx.Component("brick").Set(tx, 1, store.Record{"extra": 5})
			tx.Component("brick").Set(tx, 2, store.Record{"extra": 5, "height": 0})
			for _, s := range snapshots {
				worldtest.Entities(t, slices.Sorted(maps.Keys(maps.Collect(w.bricks.Changes(tx, s)))), 2)
				worldtest.Entities(t, slices.Sorted(maps.Keys(maps.Collect(tx.Component("brick").Changes(tx, s)))), 1, 2)
			}
		})
	})
}

func TestASnapshotFollowsAChangeOfTypeInTheSameUpdate(t *testing.T) {
	inEachMode(t, func(t *testing.T, w *town) {
		snapshots := w.bothKinds()
		w.write(func(tx *store.Tx) { w.paint.Set(tx, 3, 8) })
		w.write(func(tx *store.Tx) {
			addField(tx, "paint")
			tx.Rename("paint", "coat")
			coat := tx.Component("coat")
			for _, s := range snapshots {
				coat.Set(tx, 3, store.Record{"value": 8})
				coat.Set(tx, 900, store.Record{"extra": 5})
				worldtest.Entities(t, slices.Sorted(maps.Keys(maps.Collect(coat.Changes(tx, s)))), 3, 900)
				tx.Revert(s)
				worldtest.Equal(t, worldtest.Value(coat.Get(tx, 3)), store.Record{"value": int64(7), "extra": int64(0)})
				worldtest.Equal(t, len(maps.Collect(coat.Changes(tx, s))), 0)
			}
		})
	})
}
