package modeltest

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/sqlecs/sqlecs/internal/testkit"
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
