package bench

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// A shape says what lies between one mover and the next. A mover is an entity with a position and a velocity.
type shape struct {
	name       string
	usedIDs    int     // the mean number of ids that were used up
	bystanders int     // the mean number of entities with only a position
	frozen     float64 // the share of movers that are frozen, which the loops exclude
	resting    float64 // the share of movers whose velocity is zero, so that a tick leaves them as they are
}

var (
	fresh    = shape{name: "fresh"}
	aged     = shape{name: "aged", usedIDs: 200}
	mixed    = shape{name: "mixed", bystanders: 3}
	excluded = shape{name: "excluded", frozen: 0.1}
	resting  = shape{name: "resting", resting: 0.5}

	shapes     = []shape{fresh, aged, mixed}
	shapeSizes = []int{60_000, 100_000, 1_000_000}
)

// targets holds a benchmark's target for each shape, by name. A shape that is left out has none.
type targets map[string]float64

// agedTarget is the most that work in an aged world should cost, against the same in a fresh one.
const agedTarget = 1.5

func eachShape(b *testing.B, shapes []shape, run func(b *testing.B, sh shape, n int)) {
	for _, sh := range shapes {
		b.Run(sh.name, func(b *testing.B) {
			for _, n := range shapeSizes {
				b.Run(label(n), func(b *testing.B) { run(b, sh, n) })
			}
		})
	}
}

// gap returns a random count with the given mean. Its distribution is geometric, which is what is left between
// survivors when each entity has the same small chance to survive.
func gap(rng *rand.Rand, mean int) int {
	if mean == 0 {
		return 0
	}
	return int(rng.ExpFloat64() / math.Log1p(1/float64(mean)))
}

// leaveGap makes what comes before the next mover. It calls spawnBystander for each entity with only a position.
func (sh shape) leaveGap(tx *store.Tx, rng *rand.Rand, spawnBystander func()) {
	if used := gap(rng, sh.usedIDs); used > 0 {
		inner := (*world.Tx)(tx)
		inner.SkipTo(inner.NextID() + store.Entity(used))
	}
	for range gap(rng, sh.bystanders) {
		spawnBystander()
	}
}

// A scene is a world under write-behind, with the flusher at rest, and what that world should hold.
type scene struct {
	world      *store.World
	path       string
	movers     []store.Entity // those that the loops match
	bystanders []store.Entity
	start      plain // the values of the movers, but for the ticks
	ticks      int   // how often every mover has moved
}

func emptyScene(b *testing.B) *scene {
	path := newPath(b)
	return &scene{world: openBehind(b, path), path: path}
}

func openBehind(b *testing.B, path string) *store.World {
	return open(b, path, store.WriteBehind(time.Hour))
}

// newScene returns a saved world of n movers, some of which the shape may freeze.
func newScene(b *testing.B, sh shape, n int) *scene {
	s := emptyScene(b)
	rng := random()
	update(b, s.world, func(tx *store.Tx) {
		for i := range n {
			sh.leaveGap(tx, rng, func() { s.bystanders = append(s.bystanders, tx.Spawn(position.Of(Vec{}))) })
			switch chance := rng.Float64(); {
			case chance < sh.frozen:
				frozen.Set(tx, spawnMover(tx, i), Tag{})
			case chance < sh.resting:
				s.addMover(tx)
				s.stopLastMover(tx)
			default:
				s.addMover(tx)
			}
		}
	})
	s.save(b)
	return s
}

func spawnMover(tx *store.Tx, i int) store.Entity {
	return tx.Spawn(position.Of(positionOf(i)), velocity.Of(velocityOf(i)))
}

func (s *scene) addMover(tx *store.Tx) {
	i := len(s.movers)
	s.movers = append(s.movers, spawnMover(tx, i))
	s.start.positions = append(s.start.positions, positionOf(i))
	s.start.velocities = append(s.start.velocities, velocityOf(i))
}

func (s *scene) stopLastMover(tx *store.Tx) {
	last := len(s.movers) - 1
	velocity.Set(tx, s.movers[last], Vec{})
	s.start.velocities[last] = Vec{}
}

func (s *scene) save(b *testing.B) { testkit.Must(b, s.world.Sync(ctx)) }

// tick runs an Update that moves each mover once, and returns how long it took.
func (s *scene) tick(b *testing.B, move func(*store.Tx)) time.Duration {
	s.ticks++
	return update(b, s.world, move)
}

// expected returns a copy of what the movers should hold now.
func (s *scene) expected() plain {
	p := plain{slices.Clone(s.start.positions), slices.Clone(s.start.velocities)}
	for i, v := range p.velocities {
		p.positions[i].X += float64(s.ticks) * v.X
		p.positions[i].Y += float64(s.ticks) * v.Y
	}
	return p
}

// check compares every mover with what it should hold.
func (s *scene) check(b *testing.B) {
	want := s.expected()
	view(b, s.world, func(tx *store.Tx) {
		expect(b, readers.Count(tx), len(s.movers))
		for i, e := range s.movers {
			p, _ := position.Get(tx, e)
			expect(b, p, want.positions[i])
		}
	})
}

// maps returns the world as two maps.
func (s *scene) maps() (positions, velocities map[store.Entity]Vec) {
	positions = map[store.Entity]Vec{}
	velocities = map[store.Entity]Vec{}
	p := s.expected()
	for i, e := range s.movers {
		positions[e] = p.positions[i]
		velocities[e] = p.velocities[i]
	}
	for _, e := range s.bystanders {
		positions[e] = Vec{}
	}
	return positions, velocities
}

func shuffled(entities []store.Entity) []store.Entity {
	entities = slices.Clone(entities)
	shuffle(random(), entities)
	return entities
}

func shuffle[T any](rng *rand.Rand, list []T) {
	rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}
