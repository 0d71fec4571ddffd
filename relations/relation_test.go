package relations_test

import (
	"testing"

	wt "github.com/sqlecs/sqlecs/internal/test/worldtest"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

var (
	town    = schema.New()
	owes    = relations.Define[[]int](town, "owes", schema.Tracked)
	knows   = relations.Define[int](town, "knows", schema.Symmetric, schema.Tracked)
	inside  = relations.Define[int](town, "inside", schema.Tree, schema.Cascade, schema.Tracked)
	haunts  = relations.Define[int](town, "haunts", schema.Cascade)
	livesIn = relations.Define[int](town, "lives_in", schema.Restrict)
)

// settle returns a world of n entities, with what link adds.
func settle(t *testing.T, n int, link func(*store.Tx)) *wt.World {
	w := wt.Open(t, town)
	w.Write(func(tx *store.Tx) {
		for range n {
			tx.Spawn()
		}
		link(tx)
	})
	return w
}

func TestPlainEdges(t *testing.T) {
	w := settle(t, 300, func(tx *store.Tx) {
		debts := []int{1}
		for _, e := range []relations.Edge{{1, 300}, {1, 2}, {1, 2}, {2, 3}, {3, 2}, {4, 4}, {4, 1}} {
			owes.Set(tx, e.From, e.To, debts)
			debts[0]++
		}
		wt.Equal(t, owes.Edit(tx, 1, 2, func(d *[]int) { (*d)[0] *= 10 }), true)
		wt.Equal(t, owes.Remove(tx, 4, 1), true)
		wt.Equal(t, owes.Remove(tx, 4, 1) || owes.Has(tx, 2, 1), false)
	})
	w.Undo(func(tx *store.Tx) { owes.Edit(tx, 1, 2, func(d *[]int) { (*d)[0] = 0 }) })
	w.Verify(func(tx *store.Tx) {
		wt.Value(owes.Get(tx, 1, 2))[0] = 0
		wt.Equal(t, wt.Value(owes.Get(tx, 1, 2)), []int{30})
		wt.Entities(t, owes.Targets(tx, 1), 2, 300)
		wt.Entities(t, owes.Sources(tx, 2), 1, 3)
		wt.Entities(t, owes.Reachable(tx, 1), 2, 3, 300)
		wt.Entities(t, owes.Reachable(tx, 2), 2, 3)
		wt.Entities(t, owes.Reachable(tx, 4), 4)
		wt.Entities(t, owes.Reachable(tx, 999))
	})
	w.Write(func(tx *store.Tx) { tx.Despawn(2) })
	w.Verify(func(tx *store.Tx) {
		wt.Entities(t, owes.Targets(tx, 1), 300)
		wt.Equal(t, owes.Removed(tx, 0), []relations.Edge{{1, 2}, {2, 3}, {3, 2}, {4, 1}})
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { owes.Set(tx, 1, 2, nil) }), store.ErrNoEntity, `"owes"`, "no entity 2")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Spawn(owes.To(0, nil)) }), store.ErrNoEntity, "no entity 0")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { owes.Parent(tx, 1) }), store.ErrDefinition, "use Targets")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { owes.Children(tx, 1) }), store.ErrDefinition, "use Sources")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { owes.Ancestors(tx, 1) }), store.ErrDefinition, "use Reachable")
}

func TestSymmetricEdges(t *testing.T) {
	settle(t, 4, func(tx *store.Tx) {
		for i, e := range []relations.Edge{{1, 2}, {2, 1}, {2, 2}, {3, 2}, {3, 4}} {
			knows.Set(tx, e.From, e.To, i)
		}
		knows.Remove(tx, 4, 3)
	}).Verify(func(tx *store.Tx) {
		wt.Equal(t, []int{wt.Value(knows.Get(tx, 1, 2)), wt.Value(knows.Get(tx, 2, 1))}, []int{1, 1})
		wt.Entities(t, knows.Targets(tx, 2), 1, 2, 3)
		wt.Entities(t, knows.Sources(tx, 2), 1, 2, 3)
		wt.Entities(t, knows.Reachable(tx, 1), 1, 2, 3)
		wt.Equal(t, knows.Removed(tx, 0), []relations.Edge{{3, 4}})
	})
}

func TestTrees(t *testing.T) {
	w := settle(t, 4, func(tx *store.Tx) {
		for _, e := range []relations.Edge{{2, 1}, {2, 4}, {4, 3}, {1, 4}} {
			inside.Set(tx, e.From, e.To, 0)
		}
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { inside.Set(tx, 3, 2, 0) }), store.ErrCycle, "from entity 3 to 2")
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { inside.Set(tx, 1, 1, 0) }), store.ErrCycle)
	w.Verify(func(tx *store.Tx) {
		_, hasParent := inside.Parent(tx, 3)
		wt.Equal(t, []any{wt.Value(inside.Parent(tx, 2)), hasParent}, []any{store.Entity(4), false})
		wt.Entities(t, inside.Children(tx, 4), 1, 2)
		wt.Entities(t, inside.Ancestors(tx, 2), 4, 3)
		wt.Equal(t, inside.Removed(tx, 0), []relations.Edge{{2, 1}})
	})
}

func TestCascadeAndRestrict(t *testing.T) {
	const deep, ghost, tenant = 5000, 5001, 5002
	w := settle(t, tenant, func(tx *store.Tx) {
		for e := store.Entity(2); e <= deep; e++ {
			inside.Set(tx, e, e-1, 0)
		}
		haunts.Set(tx, ghost, deep, 0)
		haunts.Set(tx, 2, ghost, 0)
		livesIn.Set(tx, ghost, 2, 0)
		livesIn.Set(tx, tenant, deep, 0)
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { tx.Despawn(2) }), store.ErrRestricted, `"lives_in"`, "5002")
	w.Write(func(tx *store.Tx) {
		wt.Equal(t, len(inside.Ancestors(tx, deep)), deep-1)
		livesIn.Remove(tx, tenant, deep)
		tx.Despawn(2) // the ghost goes too, so it is no survivor
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, []bool{tx.Alive(1) && tx.Alive(tenant), tx.Alive(deep) || tx.Alive(ghost)}, []bool{true, false})
	})
}

func TestRelationsDefinedAtRunTime(t *testing.T) {
	var feeds relations.Relation[float32]
	w := settle(t, 2, func(tx *store.Tx) {
		feeds = relations.DefineIn[float32](tx, "feeds", schema.Tree)
		feeds.Set(tx, 1, 2, 0.5)
	})
	w.Verify(func(tx *store.Tx) {
		wt.Equal(t, wt.Value(relations.Lookup(tx, "feeds").Get(tx, 1, 2)), store.Record{"value": float32(0.5)})
		wt.Equal(t, wt.Value(feeds.Get(tx, 1, 2)), 0.5)
		wt.Entities(t, relations.DefineIn[float32](tx, "feeds", schema.Tree).Children(tx, 2), 1)
	})
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { relations.DefineIn[float32](tx, "feeds", schema.Symmetric) }),
		store.ErrDefinition, `"feeds"`)
	wt.Fails(t, w.Attempt(func(tx *store.Tx) { relations.Lookup(tx, "feed") }), store.ErrUnknownType, `"feeds"`)
}

// The file has no copy of a transient relation, so the cache must keep its edges in both directions.
func TestATransientRelationOutlastsTheCacheLimit(t *testing.T) {
	const n = 2000
	s := schema.New()
	aimsAt := relations.Define[int](s, "aims_at", schema.Transient)
	w := wt.Open(t, s, store.CacheLimit(1))
	w.Write(func(tx *store.Tx) {
		previous := tx.Spawn()
		for range n {
			e := tx.Spawn()
			aimsAt.Set(tx, e, previous, 0)
			previous = e
		}
	})
	for range 3 {
		w.Write(func(tx *store.Tx) { tx.Spawn() })
		w.Read(func(tx *store.Tx) {
			for e := store.Entity(1); e <= n; e += 100 {
				wt.Entities(t, aimsAt.Sources(tx, e), e+1)
				wt.Entities(t, aimsAt.Targets(tx, e+1), e)
			}
		})
	}
}
