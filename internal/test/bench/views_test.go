package bench

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// BenchmarkManyViews sets the cost of a View, when 300 are open at once, against its cost when 8 are.
func BenchmarkManyViews(b *testing.B) {
	const views = 600
	run := func(b *testing.B, mode store.Option) {
		w := open(b, newPath(b), mode)
		populate(b, w, views, 0)
		inGroupsOf := func(size int) sample {
			return func() time.Duration {
				return timed(func() {
					for range views / size {
						testkit.Must(b, viewTogether(w, size))
					}
				})
			}
		}
		compare(b, views, 1.5, inGroupsOf(300), inGroupsOf(8))
	}
	b.Run("durable", func(b *testing.B) { run(b, store.Option{}) })
	b.Run("behind", func(b *testing.B) { run(b, store.WriteBehind(time.Hour)) })
}

// viewTogether runs n Views that each read one row. None ends before all have begun.
func viewTogether(w *store.World, n int) error {
	var begun, ended sync.WaitGroup
	begun.Add(n)
	errs := make([]error, n)
	for i := range n {
		ended.Go(func() {
			begin := sync.OnceFunc(begun.Done)
			defer begin() // a View that fails to begin must not hold up the others
			errs[i] = w.View(ctx, func(tx *store.Tx) error {
				p, _ := position.Get(tx, store.Entity(i+1))
				begin()
				begun.Wait()
				if p != positionOf(i) {
					return fmt.Errorf("entity %d is at %v", i+1, p)
				}
				return nil
			})
		})
	}
	ended.Wait()
	return errors.Join(errs...)
}
