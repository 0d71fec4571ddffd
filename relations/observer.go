package relations

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// OnAdd returns an observer of the edges that are added. A symmetric edge is given once, from its lower end.
//
//go:noinline
func (r Relation[T]) OnAdd(f func(tx *store.Tx, edge Edge, v T)) store.Observer {
	call := func(report *world.RowReport, k world.Key, _, now raw.Ptr) {
		f((*store.Tx)(report.Tx), Edge(k), world.ValueOf[T](report, now))
	}
	return store.Observer(world.ObserveRows(r.reference(), world.RowAdded, world.NilFunction(f == nil), call))
}

// OnChange returns an observer of the edges that stay, and have another value. A move in a tree is not one of these:
// it removes one edge and adds another.
//
//go:noinline
func (r Relation[T]) OnChange(f func(tx *store.Tx, edge Edge, old, v T)) store.Observer {
	call := func(report *world.RowReport, k world.Key, old, now raw.Ptr) {
		f((*store.Tx)(report.Tx), Edge(k), world.ValueOf[T](report, old), world.ValueOf[T](report, now))
	}
	return store.Observer(world.ObserveRows(r.reference(), world.RowChanged, world.NilFunction(f == nil), call))
}

// OnRemove returns an observer of the edges that go, by a despawn of either end too.
//
//go:noinline
func (r Relation[T]) OnRemove(f func(tx *store.Tx, edge Edge, old T)) store.Observer {
	call := func(report *world.RowReport, k world.Key, old, _ raw.Ptr) {
		f((*store.Tx)(report.Tx), Edge(k), world.ValueOf[T](report, old))
	}
	return store.Observer(world.ObserveRows(r.reference(), world.RowRemoved, world.NilFunction(f == nil), call))
}
