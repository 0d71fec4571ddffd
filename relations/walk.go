package relations

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// Targets returns, in order, the entities that e has an edge to. A symmetric edge leads both ways.
func (r Relation[T]) Targets(tx *store.Tx, e store.Entity) []store.Entity {
	if t := inner(tx).Resolve(r.reference()); t != nil {
		return inner(tx).Targets(t, e, nil)
	}
	return nil
}

// Sources returns, in order, the entities that have an edge to e.
func (r Relation[T]) Sources(tx *store.Tx, e store.Entity) []store.Entity {
	if t := inner(tx).Resolve(r.reference()); t != nil {
		return inner(tx).Sources(t, e, nil)
	}
	return nil
}

// Reachable returns, in order, the entities at the end of a path of one or more edges from e.
// That includes e itself if a path leads back to it.
func (r Relation[T]) Reachable(tx *store.Tx, e store.Entity) []store.Entity {
	t := inner(tx).Resolve(r.reference())
	if t == nil {
		return nil
	}
	found := walk(inner(tx).Targets, t, e)
	slices.Sort(found)
	return found
}

// A stepFunc appends the entities that are one edge away from e, in one direction.
type stepFunc func(t *world.Table, e store.Entity, ends []store.Entity) []store.Entity

// walk returns what can be reached from e, nearest first. The result is also the queue of its breadth-first search.
func walk(neighbours stepFunc, t *world.Table, e store.Entity) (found []store.Entity) {
	seen := map[store.Entity]bool{}
	var step []store.Entity
	for i := 0; ; i++ {
		step = neighbours(t, e, step[:0])
		for _, next := range step {
			if !seen[next] {
				seen[next] = true
				found = append(found, next)
			}
		}
		if i == len(found) {
			return found
		}
		e = found[i]
	}
}

// tree returns the relation's table, or fails the transaction if it is not a tree.
func (r Relation[T]) tree(tx *store.Tx, method, instead string) *world.Table {
	t := inner(tx).Resolve(r.reference())
	if t != nil && !t.Is(schema.Tree) {
		inner(tx).Fail(fault.New(fault.ErrDefinition,
			"%s needs a tree, and %v is not one; use %s", method, t.Def(), instead))
		return nil
	}
	return t
}

// Parent returns an entity's parent in a tree, and whether it has one.
func (r Relation[T]) Parent(tx *store.Tx, e store.Entity) (store.Entity, bool) {
	if t := r.tree(tx, "Parent", "Targets"); t != nil {
		return inner(tx).Parent(t, e)
	}
	return 0, false
}

// Children returns, in order, an entity's children in a tree.
func (r Relation[T]) Children(tx *store.Tx, e store.Entity) []store.Entity {
	if t := r.tree(tx, "Children", "Sources"); t != nil {
		return inner(tx).Sources(t, e, nil)
	}
	return nil
}

// Ancestors returns an entity's parent in a tree, then that one's parent, and so on up to the root.
func (r Relation[T]) Ancestors(tx *store.Tx, e store.Entity) []store.Entity {
	if t := r.tree(tx, "Ancestors", "Reachable"); t != nil {
		return walk(inner(tx).Targets, t, e)
	}
	return nil
}

// Descendants returns all that lies under an entity in a tree: its children in order, then theirs, and so on.
// So each entity comes after its parent.
func (r Relation[T]) Descendants(tx *store.Tx, e store.Entity) []store.Entity {
	if t := r.tree(tx, "Descendants", "Sources"); t != nil {
		return walk(inner(tx).Sources, t, e)
	}
	return nil
}
