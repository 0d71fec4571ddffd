package query

import (
	"cmp"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// A crossing is one of the two ways in which an entity can pass the border of a query.
type crossing bool

const (
	entering crossing = true
	leaving  crossing = false
)

// Entered returns, in the order of their ids, the entities of target 0 that match now and did not in a snapshot.
// The reason does not matter: an entity enters "!frozen" by losing that component. If a term names an entity that only
// the snapshot or only the present has, that name matches nothing in the other. A type that the snapshot lacks is empty
// in it.
//
// The cost usually depends on how much has changed. But if the query has several targets, or has a path or a group
// whose types have changed, it costs as much as running the query twice.
func (q core) Entered(tx *store.Tx, since *store.Snapshot) []store.Entity {
	return q.crossedSince(inner(tx), since, entering)
}

// Left is the reverse of Entered: the entities that matched in a snapshot and do not now.
func (q core) Left(tx *store.Tx, since *store.Snapshot) []store.Entity {
	return q.crossedSince(inner(tx), since, leaving)
}

func (q core) crossedSince(tx *world.Tx, since *store.Snapshot, way crossing) (entities []store.Entity) {
	if err := q.Err(); err != nil {
		tx.Fail(err) // so Compare does nothing
	}
	tx.Compare((*world.Snapshot)(since), func(sides *world.Comparison) { entities = q.crossed(tx, sides, way) })
	return entities
}

// crossed returns the entities that match on only one side of a comparison, or nil on a failure.
func (q core) crossed(tx *world.Tx, sides *world.Comparison, way crossing) []store.Entity {
	var plans []*engine.Plan
	for _, frozen := range []*world.Frozen{sides.Now, sides.Past()} {
		if sides.Failed() {
			return nil
		}
		p := q.planIn(tx, binder{Frozen: frozen, anyName: true})
		if p == nil {
			return nil
		}
		plans = append(plans, p)
	}
	matching, other := plans[0], plans[1]
	if way == leaving {
		matching, other = other, matching
	}
	entities := engine.OnlyIn(matching, other, sides)
	if sides.Failed() {
		return nil
	}
	return entities
}

// OnEnter returns an observer of the entities that come to match, as Entered gives them.
// The query must have one target.
//
//go:noinline
func (q core) OnEnter(f func(tx *store.Tx, e store.Entity)) store.Observer {
	return q.observer(entering, f)
}

// OnLeave returns an observer of the entities that cease to match, as Left gives them. The entity may be dead.
// The query must have one target.
//
//go:noinline
func (q core) OnLeave(f func(tx *store.Tx, e store.Entity)) store.Observer {
	return q.observer(leaving, f)
}

func (q core) observer(way crossing, f func(*store.Tx, store.Entity)) store.Observer {
	err := cmp.Or(q.Err(), world.NilFunction(f == nil))
	if err == nil && q.spec.targets > 1 {
		err = fault.New(fault.ErrDefinition,
			"the query %v has %d targets; an observer's must have one", q.spec.terms, q.spec.targets)
	}
	var types []*catalog.Ref
	if err == nil {
		types = q.spec.terms.types()
	}
	return store.Observer(world.NewObserver(types, err, func(tx *world.Tx, sides *world.Comparison) bool {
		entities := q.crossed(tx, sides, way)
		for i := 0; i < len(entities) && !tx.Failed(); i++ {
			f((*store.Tx)(tx), entities[i])
		}
		return len(entities) > 0
	}))
}

// types returns the types that the terms name.
func (ts Terms) types() (types []*catalog.Ref) {
	for t := range ts.all() {
		types = append(types, t.ref, t.nearest)
	}
	return slices.DeleteFunc(types, func(ref *catalog.Ref) bool { return ref == nil })
}
