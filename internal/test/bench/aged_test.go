package bench

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/store"
)

// BenchmarkTickAndFlush sets a tick and the flush that saves it against the same in a fresh world.
func BenchmarkTickAndFlush(b *testing.B) {
	eachShape(b, []shape{aged, mixed}, func(b *testing.B, sh shape, n int) {
		flushing := func(s *scene) sample {
			return func() time.Duration {
				return s.tick(b, moveChunks) + timed(func() { s.save(b) })
			}
		}
		s := newScene(b, sh, n)
		young := newScene(b, fresh, n)
		compare(b, n, targets{"aged": agedTarget}[sh.name], flushing(s), flushing(young))
		expectSaved(b, connect(b, s.path), s.expected())
		expectSaved(b, connect(b, young.path), young.expected())
	})
}

// BenchmarkColdLoad sets the first loop after Open against the same in a fresh world.
func BenchmarkColdLoad(b *testing.B) {
	eachShape(b, []shape{aged, mixed}, func(b *testing.B, sh shape, n int) {
		loading := func(s *scene) sample {
			want := sumPlain(s.expected())
			return func() time.Duration {
				testkit.Must(b, s.world.Close())
				s.world = openBehind(b, s.path)
				return view(b, s.world, func(tx *store.Tx) { expect(b, sumChunks(tx), want) })
			}
		}
		compare(b, n, targets{"aged": agedTarget}[sh.name], loading(newScene(b, sh, n)), loading(newScene(b, fresh, n)))
	})
}

// compareWithFresh sets the reads and ticks of a scene against those of a fresh one with as many movers.
func compareWithFresh(b *testing.B, s *scene) {
	s.save(b)
	young := newScene(b, fresh, len(s.movers))
	b.Run("read", func(b *testing.B) { compareReads(b, s, young) })
	b.Run("tick", func(b *testing.B) { compareTicks(b, s, young) })
}

// BenchmarkReplaced ages a world by real despawns and spawns, until its entities have been replaced ten times over.
func BenchmarkReplaced(b *testing.B) {
	eachShape(b, []shape{{name: aged.name}}, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		rng := random()
		for range 100 {
			update(b, s.world, func(tx *store.Tx) {
				for range n / 10 {
					i := rng.IntN(n)
					tx.Despawn(s.movers[i])
					s.movers[i] = spawnMover(tx, i)
				}
			})
		}
		compareWithFresh(b, s)
	})
}

// BenchmarkTenMillionIDs ages a world as a game server does. Among its 50,000 movers it spawns ten million shots,
// each of which lives until the next Update.
func BenchmarkTenMillionIDs(b *testing.B) {
	const n, ids, moversPerUpdate = 50_000, 10_000_000, 25
	s := emptyScene(b)
	rng := random()
	var shots []store.Entity
	despawnShots := func(tx *store.Tx) {
		for _, e := range shots {
			tx.Despawn(e)
		}
		shots = shots[:0]
	}
	for range n / moversPerUpdate {
		update(b, s.world, func(tx *store.Tx) {
			despawnShots(tx)
			left := moversPerUpdate
			for places := ids / n * moversPerUpdate; places > 0; places-- {
				if rng.IntN(places) < left {
					s.addMover(tx)
					left--
				} else {
					shots = append(shots, spawnMover(tx, 0))
				}
			}
		})
	}
	update(b, s.world, func(tx *store.Tx) {
		despawnShots(tx)
		expect(b, tx.Spawn() > ids, true)
	})
	compareWithFresh(b, s)
}
