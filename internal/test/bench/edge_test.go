package bench

import (
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

// BenchmarkDown places each of 10,000 children beside its parent, in a random tree that does not change.
// Its baseline does that with Get and Set, over a list of the edges that has parents first.
func BenchmarkDown(b *testing.B) {
	const children = 10_000
	down := query.New3(query.Mut(position).At(0), query.Read(velocity).At(0), query.Read(position).At(1)).
		Where(query.Related(childOf, 0, 1).Down())
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		rng := random()
		nodes := rng.Perm(children + 1) // indexes of movers, with the root first
		parents := make([]int, len(nodes))
		var edges []relations.Edge
		update(b, s.world, func(tx *store.Tx) {
			for i := 1; i < len(nodes); i++ {
				parents[i] = nodes[rng.IntN(i)]
				edge := relations.Edge{From: s.movers[nodes[i]], To: s.movers[parents[i]]}
				childOf.Set(tx, edge.From, edge.To, Tag{})
				edges = append(edges, edge)
			}
		})
		s.save(b)

		// placing moves the root, so that every child must move, and checks where the children end up.
		placing := func(place func(*store.Tx)) sample {
			want, offsets := s.start.positions, s.start.velocities
			return warmed(func() time.Duration {
				want[nodes[0]].X++
				took := update(b, s.world, func(tx *store.Tx) {
					position.Set(tx, s.movers[nodes[0]], want[nodes[0]])
					place(tx)
				})
				view(b, s.world, func(tx *store.Tx) {
					for i := 1; i < len(nodes); i++ {
						child := nodes[i]
						want[child] = want[parents[i]].plus(offsets[child])
						got, _ := position.Get(tx, s.movers[child])
						expect(b, got, want[child])
					}
				})
				return took
			})
		}
		compare(b, children, 1.5, placing(func(tx *store.Tx) {
			for _, row := range down.All(tx) {
				p, offset, parent := row.Get()
				*p = parent.plus(*offset)
			}
		}), placing(func(tx *store.Tx) {
			for _, edge := range edges {
				parent, _ := position.Get(tx, edge.To)
				offset, _ := velocity.Get(tx, edge.From)
				position.Set(tx, edge.From, parent.plus(offset))
			}
		}))
	})
}

func (v Vec) plus(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// A hub is a world in which entity 1 has an edge to each of the others.
type hub struct {
	world *store.World
	path  string
	edges int
	knows relations.Relation[int]
}

func newHub(b *testing.B, edges int) hub {
	h := hub{path: newPath(b), edges: edges}
	h.world = openBehind(b, h.path)
	update(b, h.world, func(tx *store.Tx) {
		h.knows = relations.DefineIn[int](tx, "knows")
		source := tx.Spawn()
		for range edges {
			h.knows.Set(tx, source, tx.Spawn(), 0)
		}
	})
	testkit.Must(b, h.world.Sync(ctx))
	return h
}

// committing times an Update that changes one edge, and its flush.
func (h hub) committing(b *testing.B) sample {
	rng := random()
	db := connect(b, h.path)
	value := 0
	return func() time.Duration {
		target := store.Entity(2 + rng.IntN(h.edges))
		value++
		took := timed(func() {
			update(b, h.world, func(tx *store.Tx) { h.knows.Set(tx, 1, target, value) })
			testkit.Must(b, h.world.Sync(ctx))
		})
		var saved int
		testkit.Must(b, db.Get(&saved, "SELECT value FROM knows WHERE source = 1 AND target = ?", target))
		expect(b, saved, value)
		return took
	}
}

// weighing times some calls of Stats.
func (h hub) weighing(b *testing.B, calls int) sample {
	return func() time.Duration {
		return timed(func() {
			for range calls {
				expect(b, h.world.Stats().CacheBytes > int64(h.edges), true)
			}
		})
	}
}

// BenchmarkManyEdges sets work beside a source of a million edges against the same beside one of a thousand.
func BenchmarkManyEdges(b *testing.B) {
	const calls = 10
	large := newHub(b, 1_000_000)
	small := newHub(b, 1000)
	b.Run("commit", func(b *testing.B) { compare(b, 1, 2, large.committing(b), small.committing(b)) })
	b.Run("Stats", func(b *testing.B) { compare(b, calls, 2, large.weighing(b, calls), small.weighing(b, calls)) })
}
