package relations

import (
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// OnAdd returns an observer of the edges that are added. A symmetric edge is given once, from its lower end.
func (r Relation[T]) OnAdd(f func(tx *store.Tx, edge Edge, v T)) store.Observer {
	call := func(tx *world.Tx, k world.Key, v T) { f((*store.Tx)(tx), Edge(k), v) }
	return store.Observer(world.ObserveAdded(r.reference(), world.NilFunction(f == nil), call))
}

// OnChange returns an observer of the edges that stay, and have another value. A move in a tree is not one of these:
// it removes one edge and adds another.
func (r Relation[T]) OnChange(f func(tx *store.Tx, edge Edge, old, v T)) store.Observer {
	call := func(tx *world.Tx, k world.Key, old, v T) { f((*store.Tx)(tx), Edge(k), old, v) }
	return store.Observer(world.ObserveChanged(r.reference(), world.NilFunction(f == nil), call))
}

// OnRemove returns an observer of the edges that go, by a despawn of either end too.
func (r Relation[T]) OnRemove(f func(tx *store.Tx, edge Edge, old T)) store.Observer {
	call := func(tx *world.Tx, k world.Key, old T) { f((*store.Tx)(tx), Edge(k), old) }
	return store.Observer(world.ObserveRemoved(r.reference(), world.NilFunction(f == nil), call))
}
