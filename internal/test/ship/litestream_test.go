package shiptest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// A zone is a place with one world, which Litestream copies to a folder. It listens on nothing.
type zone struct {
	place
	litestream string
}

const world = "zone/world.db"

func newZone(t *testing.T, setting string) zone {
	t.Helper()
	z := zone{outside(t), testkit.Program(t, "litestream")}
	z.write("litestream.yml", fmt.Appendf(nil, `
socket: {enabled: false}
logging: {level: warn}
dbs:
  - path: %s
    monitor-interval: 100ms
    replica: {path: replica, sync-interval: 100ms}
    %s`, world, setting))
	testkit.Must(t, os.Mkdir(z.path("zone"), 0o777))
	return z
}

// boot starts the zone's writer and Litestream. Its result kills both, and returns what the writer's does.
func (z zone) boot(mode string) (crash func() map[int][]store.Entity) {
	killWriter := z.startWriter(world, mode)
	await(z.t, "the first Update", func() bool {
		n, _ := updates(z.t.Context(), z.path(world)) // there may be no world yet
		return n > 0
	})
	killLitestream := z.start(z.command(z.litestream, "replicate", "-config", "litestream.yml"))
	return func() map[int][]store.Entity {
		killLitestream()
		return killWriter()
	}
}

// awaitReplica waits until the replica has had a number of Updates. Whatever it has meanwhile must be whole.
func (z zone) awaitReplica(least int) {
	z.t.Helper()
	await(z.t, fmt.Sprint("a replica of Update ", least), func() bool {
		restored := filepath.Join(z.t.TempDir(), "restored.db")
		if z.command(z.litestream, "restore", "-config", "litestream.yml", "-o", restored, world).Run() != nil {
			return false // there is no replica yet
		}
		n, err := updates(z.t.Context(), restored)
		testkit.Must(z.t, err)
		return n >= least
	})
}

func TestAZoneOutlivesItsDisk(t *testing.T) {
	for _, mode := range []string{durable, writeBehind} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			// Litestream 0.5.10 can miss a commit that races its checkpoint, so here it makes none.
			z := newZone(t, "min-checkpoint-page-count: 1000000")
			usedBy := map[store.Entity]int{}
			survived := 0
			for range 3 {
				crash := z.boot(mode)
				z.awaitReplica(survived + 100)
				ids := crash()

				testkit.Must(t, os.RemoveAll(z.path("zone")))
				z.run(z.litestream, "restore", "-config", "litestream.yml", world)
				z.run(sqlecs(t), "check", world)
				n, err := updates(t.Context(), z.path(world))
				if testkit.Must(t, err); n < survived+100 || ids[survived+1] == nil {
					t.Fatalf("the writer was to go on from Update %d, and the restored world has %d", survived, n)
				}
				for serial := survived + 1; serial <= n; serial++ {
					for _, id := range ids[serial] {
						if earlier, ok := usedBy[id]; ok {
							t.Fatalf("Updates %d and %d were both given the id %d", earlier, serial, id)
						}
						usedBy[id] = serial
					}
				}
				survived = n
			}
		})
	}
}

// A world that writes behind always has a read transaction open. It must give way to a checkpoint that waits.
func TestLitestreamCanTruncateTheWALOfAWorldThatWritesBehind(t *testing.T) {
	t.Parallel()
	z := newZone(t, "truncate-page-n: 200")
	crash := z.boot(writeBehind)
	var last int64
	truncations := 0
	await(t, "the WAL to shrink three times", func() bool {
		info, err := os.Stat(z.path(world + "-wal"))
		if testkit.Must(t, err); info.Size() < last {
			truncations++
		}
		last = info.Size()
		return truncations == 3
	})
	crash()
	z.run(sqlecs(t), "check", world)
	_, err := updates(t.Context(), z.path(world))
	testkit.Must(t, err)
}
