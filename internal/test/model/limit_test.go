package modeltest

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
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
