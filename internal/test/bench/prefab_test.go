package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/sqlecs/sqlecs/internal/test/testkit"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const prefabSize = 10

// An armoury has the types of a prefab, among as many others as a game might have.
type armoury struct {
	schema             *schema.Schema
	position, velocity store.Component[Vec]
	partOf             relations.Relation[Tag]
}

func newArmoury() armoury {
	s := schema.New()
	for i := range 40 {
		store.Define[Vec](s, fmt.Sprint("other", i))
	}
	return armoury{
		schema:   s,
		position: store.Define[Vec](s, "position"),
		velocity: store.Define[Vec](s, "velocity"),
		partOf:   relations.Define[Tag](s, "part_of", schema.Tree, schema.Cascade),
	}
}

func (a armoury) open(b *testing.B, path string) *store.World {
	w, err := store.Open(ctx, path, a.schema)
	testkit.Must(b, err)
	return w
}

// spawnPrefab spawns a root with three parts, which have two parts each.
func (a armoury) spawnPrefab(tx *store.Tx) {
	var members [prefabSize]store.Entity
	members[0] = tx.Spawn(a.position.Of(positionOf(0)), a.velocity.Of(velocityOf(0)))
	for i := 1; i < prefabSize; i++ {
		parent := members[max(0, (i-2)/2)]
		members[i] = tx.Spawn(a.position.Of(positionOf(i)), a.velocity.Of(velocityOf(i)), a.partOf.To(parent, Tag{}))
	}
}

// stamp times n calls of spawn in a new world, whose entity 1 is the root of a prefab.
func (a armoury) stamp(b *testing.B, n int, spawn func(*store.Tx)) time.Duration {
	w := a.open(b, "")
	defer w.Close()
	update(b, w, a.spawnPrefab)
	took := update(b, w, func(tx *store.Tx) {
		for range n {
			spawn(tx)
		}
	})
	view(b, w, func(tx *store.Tx) {
		expect(b, query.New(query.With(a.position, 0), query.With(a.velocity, 0)).Count(tx), (n+1)*prefabSize)
		expect(b, len(a.partOf.Descendants(tx, store.Entity(n*prefabSize+1))), prefabSize-1)
	})
	return took
}

// BenchmarkCopy copies a prefab of 10 entities, against the Spawns that make the same.
func BenchmarkCopy(b *testing.B) {
	const n = 1000
	a := newArmoury()
	spawns := func() time.Duration { return a.stamp(b, n, a.spawnPrefab) }
	b.Run("same_world", func(b *testing.B) {
		compare(b, n, 3, func() time.Duration {
			return a.stamp(b, n, func(tx *store.Tx) { tx.Copy(tx, 1) })
		}, spawns)
	})
	b.Run("from_a_file", func(b *testing.B) {
		path := newPath(b)
		prefabs := a.open(b, path)
		update(b, prefabs, a.spawnPrefab)
		testkit.Must(b, prefabs.Close())
		prefabs = a.open(b, path)
		defer prefabs.Close()
		view(b, prefabs, func(from *store.Tx) {
			compare(b, n, 3, func() time.Duration {
				return a.stamp(b, n, func(tx *store.Tx) { tx.Copy(from, 1) })
			}, spawns)
		})
	})
}

func countChanged(tx *store.Tx, order []store.Entity, since store.Tick) (n int) {
	for _, e := range order {
		if _, changed, _ := position.Ticks(tx, e); changed > since {
			n++
		}
	}
	return n
}

// BenchmarkTicks reads every mover's ticks in random order, against its position.
func BenchmarkTicks(b *testing.B) {
	eachShape(b, shapes, func(b *testing.B, sh shape, n int) {
		s := newScene(b, sh, n)
		order := shuffled(s.movers)
		var want float64
		for _, p := range s.start.positions {
			want += p.X
		}
		compare(b, n, 1, warmed(func() time.Duration {
			return view(b, s.world, func(tx *store.Tx) { expect(b, countChanged(tx, order, 0), len(order)) })
		}), warmed(func() time.Duration {
			return view(b, s.world, func(tx *store.Tx) { expect(b, getEach(tx, order), want) })
		}))
	})
}
