package bench

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

const (
	largeWorldVariable = "SQLECS_BENCH_LARGE_WORLD"
	largeWorld         = 10_000_000
	cacheLimit         = 256 << 20
)

// BenchmarkLargeWorld sets the peak resident memory of a process that ticks and queries ten million entities
// against its CacheLimit.
func BenchmarkLargeWorld(b *testing.B) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("peak memory is read from /proc")
	}
	path := savedWorld(b, largeWorld)
	for b.Loop() {
		child := exec.CommandContext(ctx, os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), largeWorldVariable+"="+path), os.Stderr
		status, err := child.Output()
		testkit.Must(b, err)
		kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		testkit.Must(b, err)
		report(b, "MiB", kib/1024, cacheLimit>>20, 2)
	}
}

// tickLargeWorld is that process. It ticks durably and then behind the file, and prints its own status.
func tickLargeWorld(path string) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	for _, mode := range []store.Option{{}, store.WriteBehind(100 * time.Millisecond)} {
		w, err := store.Open(ctx, path, game, store.CacheLimit(cacheLimit), mode)
		must(err)
		var mark store.Tick
		must(w.Update(ctx, func(tx *store.Tx) error {
			mark = tx.Mark()
			moveRows(tx)
			return nil
		}))
		must(w.View(ctx, func(tx *store.Tx) error {
			if moved := readers.Where(query.Changed(position, 0)).Since(mark).Count(tx); moved != largeWorld {
				return fmt.Errorf("%d entities moved", moved)
			}
			return nil
		}))
		must(w.Close())
	}
	status, err := os.ReadFile("/proc/self/status")
	must(err)
	fmt.Print(string(status))
}
