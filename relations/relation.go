// Package relations links entities with typed edges. A [Relation] is a handle on one type of edge, as a
// store.Component is on one type of component.
//
//   - To declare a relation, use [Define]; while the program runs, [DefineIn]; to reach one by name, [Lookup].
//   - To make it a hierarchy, pass [schema.Tree]; to make its edges undirected, [schema.Symmetric].
//   - To despawn an edge's source along with its target, pass [schema.Cascade].
//   - To refuse to despawn an entity while an edge leads to it, pass [schema.Restrict].
//   - To add an edge, use [Relation.Set], or give [Relation.To] to Spawn.
//   - To follow edges one step, use [Relation.Targets] and [Relation.Sources]; any number, [Relation.Reachable].
//   - To walk a tree, use [Relation.Parent], [Relation.Children], [Relation.Ancestors] and [Relation.Descendants].
//
// To join across edges, or to visit parents before their children, use package query.
package relations

import (
	"iter"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

type handle = catalog.Handle

// A Relation is a handle on a type of edges, each from one entity to another, with a value of type T.
// There is at most one edge for each pair. Its method Type returns its definition.
type Relation[T any] struct{ handle }

// An Edge is the two ends of an edge.
type Edge struct{ From, To store.Entity }

// Define adds a relation to a schema. T is as for [store.Define]; use an empty struct for edges with no value.
func Define[T any](s *schema.Schema, name string, options ...schema.Option) Relation[T] {
	return Relation[T]{world.Declare(s, world.Describe[T](schema.Relation, name, options))}
}

// DefineIn defines a relation while the program runs, as [store.DefineIn] does a component.
func DefineIn[T any](tx *store.Tx, name string, options ...schema.Option) Relation[T] {
	return Relation[T]{inner(tx).DefineHandle(world.Describe[T](schema.Relation, name, options))}
}

// Lookup returns a handle on the relation of that name, whose values are Records.
// If the world has none, the transaction fails.
func Lookup(tx *store.Tx, name string) Relation[store.Record] {
	return Relation[store.Record]{inner(tx).Handle(schema.Relation, name)}
}

func inner(tx *store.Tx) *world.Tx { return (*world.Tx)(tx).OrEnded() }

func (r Relation[T]) reference() *catalog.Ref { return catalog.RefIn(r.handle) }

// To returns an edge to target as a part, for Spawn, Clone or a batch.
func (r Relation[T]) To(target store.Entity, v T) (p store.Part) {
	world.SetPart((*world.OpaquePart)(&p).Open(), r.reference(), target, v)
	return p
}

// Default returns the value in which each field has its default, or else its zero.
func (r Relation[T]) Default() T { return world.Default[T](r.reference()) }

// Set adds an edge, or overwrites its value. In a tree it replaces the edge to the old parent.
func (r Relation[T]) Set(tx *store.Tx, from, to store.Entity, v T) {
	world.Set(inner(tx), r.reference(), world.Key{From: from, To: to}, v)
}

// Get returns an edge's value, and whether there is such an edge.
func (r Relation[T]) Get(tx *store.Tx, from, to store.Entity) (T, bool) {
	return world.Get[T](inner(tx), r.reference(), world.Key{From: from, To: to})
}

// Has reports whether there is an edge.
func (r Relation[T]) Has(tx *store.Tx, from, to store.Entity) bool {
	return inner(tx).Has(r.reference(), world.Key{From: from, To: to})
}

// Ticks returns the ticks at which an edge was added and last changed, and whether there is such an edge.
func (r Relation[T]) Ticks(tx *store.Tx, from, to store.Entity) (added, changed store.Tick, ok bool) {
	return inner(tx).Ticks(r.reference(), world.Key{From: from, To: to})
}

// Edit calls edit on a copy of an edge's value and stores the result. It reports whether there was such an edge.
func (r Relation[T]) Edit(tx *store.Tx, from, to store.Entity, edit func(*T)) bool {
	return world.Edit(inner(tx), r.reference(), world.Key{From: from, To: to}, edit)
}

// Remove removes an edge, and reports whether it was there.
func (r Relation[T]) Remove(tx *store.Tx, from, to store.Entity) bool {
	return inner(tx).Delete(r.reference(), world.Key{From: from, To: to})
}

// Removed returns, in order and once each, the edges that have gone after the tick since, by whatever route.
// A symmetric edge is given from its lower end. The relation must be [schema.Tracked].
// If since is above 0 and a later removal has been discarded, the transaction fails with [store.ErrPruned].
func (r Relation[T]) Removed(tx *store.Tx, since store.Tick) []Edge {
	var edges []Edge
	for _, k := range inner(tx).Removed(r.reference(), since) {
		edges = append(edges, Edge(k))
	}
	return edges
}

// Changes yields the edges that differ between a snapshot and tx, in the order of their ends. A symmetric edge is
// given from its lower end. In all else it is like [store.Component.Changes].
func (r Relation[T]) Changes(tx *store.Tx, since *store.Snapshot) iter.Seq2[Edge, store.Change[T]] {
	return func(yield func(Edge, store.Change[T]) bool) {
		world.Changes(inner(tx), r.reference(), (*world.Snapshot)(since), func(k world.Key, old, now *T) bool {
			return yield(Edge(k), store.Change[T]{Old: old, New: now})
		})
	}
}
