package modeltest

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The heap is the whole process's, so this test runs by itself.
func TestMemoryStaysNearTheLimit(t *testing.T) {
	const entities, limit = 30_000, 256 << 10 // unlimited, they take some 6 MiB
	w := open(t, mode{}.newPath(t), store.CacheLimit(limit))
	before := heap()
	check := func(work string) {
		if cache, grown := w.Stats().CacheBytes, heap()-before; cache > limit || grown > 4*limit {
			t.Errorf("%s: the cache has %d bytes, and the heap has grown by %d", work, cache, grown)
		}
	}
	update(t, w, func(tx *store.Tx) {
		for i := range entities {
			tx.Spawn(positions.Of(pair{}), store.Named(fmt.Sprint("entity ", i)))
		}
		check("a spawn")
	})
	update(t, w, func(tx *store.Tx) { testkit.Must(t, tick(tx)); check("a tick") })
	view(t, w, func(tx *store.Tx) {
		var sum int64
		for _, row := range readPositions.All(tx) {
			sum += row.Get().A
		}
		expect(t, "the sum", sum, entities)
		check("a scan")
	})
}

// Making room must not move rows under a query that is being read.
func TestTheLimitLeavesOpenRowsAlone(t *testing.T) {
	t.Parallel()
	const entities = 600
	w := open(t, mode{}.newPath(t), store.CacheLimit(4<<10))
	update(t, w, func(tx *store.Tx) {
		for i := range int64(entities) {
			tx.Spawn(items.Of(item{i, i}))
		}
		rows, err := tx.SQL().QueryContext(t.Context(), "SELECT entity FROM item ORDER BY a")
		testkit.Must(t, err)
		defer rows.Close()
		n := 0
		for ; n <= entities && rows.Next(); n++ {
			var e entity
			testkit.Must(t, rows.Scan(&e))
			items.Edit(tx, e, func(v *item) { v.A += entities })
		}
		testkit.Must(t, rows.Err())
		expect(t, "rows read", n, entities)
	})
}

// Each tick moves everything, and replaces one more leaf of a type that seldom changes. The snapshot needs one copy of
// each leaf, and nothing for each tick. Like the test above, this one runs by itself.
func TestAnOldSnapshotHoldsNoMoreThanItsRows(t *testing.T) {
	const entities, apart = 100_000, 256
	s := schema.New()
	moving := store.Define[int32](s, "moving")
	resting := store.Define[int32](s, "resting")
	w, err := store.Open(t.Context(), "", s)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, w.Close()) }()
	update(t, w, func(tx *store.Tx) {
		for range entities {
			tx.Spawn(moving.Of(0), resting.Of(0))
		}
	})
	runtime.GC() // what a sync.Pool holds takes two collections to go
	before := heap()
	_, err = w.Snapshot(t.Context())
	testkit.Must(t, err)
	for e := store.Entity(1); e <= entities; e += apart {
		update(t, w, func(tx *store.Tx) {
			for _, row := range query.New1(query.Mut(moving)).All(tx) {
				*row.Get()++
			}
			resting.Set(tx, e, 1)
		})
	}
	if grown := heap() - before; grown > 3<<20 { // the whole world takes about 1 MiB
		t.Errorf("the heap has grown by %d bytes", grown)
	}
}
