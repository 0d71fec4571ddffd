package modeltest

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// openBehind returns a saved world of n entities that writes behind, and its path.
func openBehind(t *testing.T, n int, interval time.Duration, options ...store.Option) (*store.World, string) {
	t.Helper()
	t.Parallel()
	path := mode{}.newPath(t)
	w := open(t, path, append(options, store.WriteBehind(interval))...)
	populate(t, w, n)
	return w, path
}

func TestIDsAndTicksAreReservedAndGivenBack(t *testing.T) {
	const ask = "SELECT seq > 1000, tick > 1000 FROM sqlite_sequence, ecs_world WHERE name = 'entities'"
	w, path := openBehind(t, 3, never)
	expect(t, "reserved while open", testkit.Shell(t, path, ask), "1|1")
	update(t, w, func(tx *store.Tx) { tx.Spawn() })
	testkit.Must(t, w.Close())
	expect(t, "reserved once closed", testkit.Shell(t, path, ask), "0|0")
	expect(t, "the next id", testkit.Shell(t, path, "INSERT INTO entities DEFAULT VALUES RETURNING id"), 5)
}

func TestAFailedFlushIsReportedAndRetried(t *testing.T) {
	w, path := openBehind(t, 2, time.Millisecond)
	testkit.Shell(t, path, "CREATE UNIQUE INDEX mine ON position (a) WHERE a > 0")
	err := w.Update(t.Context(), tick)
	for err == nil {
		time.Sleep(time.Millisecond)
		err = w.Update(t.Context(), func(*store.Tx) error { return nil })
	}
	for _, err := range []error{err, w.Sync(t.Context()), w.Close()} {
		expect(t, fmt.Sprint("whether it names the cause: ", err), strings.Contains(fmt.Sprint(err), "UNIQUE"), true)
	}
	stats := w.Stats()
	expect(t, "unsaved Updates, and whether they lag", []any{stats.Unsaved, stats.Lag > 0}, []any{1, true})
	testkit.Shell(t, path, "DROP INDEX mine")
	testkit.Must(t, w.Sync(t.Context()))
	expect(t, "unsaved Updates", w.Stats().Unsaved, 0)
	expect(t, "the file", testkit.Shell(t, path, "SELECT sum(a) FROM position"), 2)
}

func TestTheWALStaysBounded(t *testing.T) {
	const entities, flushes, bound = 2000, 40, 16 << 20 // each flush writes over 1 MiB
	w, path := openBehind(t, entities, time.Millisecond)
	n := int64(0)
	defer repeat(t, func() error {
		return w.Update(t.Context(), func(tx *store.Tx) error {
			n++
			text := strings.Repeat(fmt.Sprintf("%08d", n), 64)
			for e := range readPositions.All(tx) {
				bags.Set(tx, e, bag{A: text})
			}
			return nil
		})
	})()
	for w.Stats().RowsWritten < entities*flushes && !t.Failed() {
		time.Sleep(10 * time.Millisecond)
	}
	info, err := os.Stat(path + "-wal")
	if testkit.Must(t, err); info.Size() > bound {
		t.Errorf("the WAL has grown to %d bytes", info.Size())
	}
}
