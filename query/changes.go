package query

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// Entered returns, in the order of their ids, the entities of target 0 that match now and did not in a snapshot.
// The reason does not matter: losing an excluded component counts. A name that is unknown on one side matches nothing
// there, and a type that the snapshot lacks is empty in it.
//
// The cost follows what has changed. For a query with several targets, or with a path whose relation has changed, it is
// that of running the query twice.
func (q core) Entered(tx *store.Tx, since *store.Snapshot) []store.Entity {
	return q.compare(inner(tx), since, func(now, then *engine.Plan, sides *world.Comparison) []store.Entity {
		return engine.OnlyIn(now, then, sides)
	})
}

// Left is the reverse of Entered: the entities that matched in a snapshot and do not now.
func (q core) Left(tx *store.Tx, since *store.Snapshot) []store.Entity {
	return q.compare(inner(tx), since, func(now, then *engine.Plan, sides *world.Comparison) []store.Entity {
		return engine.OnlyIn(then, now, sides)
	})
}

// compare returns what pick makes of the query's plans over a transaction and a snapshot, or nil on a failure.
func (q core) compare(
	tx *world.Tx, since *store.Snapshot, pick func(now, then *engine.Plan, sides *world.Comparison) []store.Entity,
) (entities []store.Entity) {
	if err := q.Err(); err != nil {
		tx.Fail(err)
	}
	tx.Compare((*world.Snapshot)(since), func(sides *world.Comparison) {
		var plans []*engine.Plan
		for _, frozen := range []*world.Frozen{sides.Now, sides.Past()} {
			if sides.Failed() {
				return
			}
			conds, err := bindTerms(binder{Frozen: frozen, anyName: true}, q.spec.terms)
			if err != nil {
				tx.Fail(fmt.Errorf("query: %w", err))
				return
			}
			plans = append(plans, engine.NewPlan(frozen, conds, q.pins, q.since))
		}
		entities = pick(plans[0], plans[1], sides)
	})
	if tx.Failed() {
		return nil
	}
	return entities
}
