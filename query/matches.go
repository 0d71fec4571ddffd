package query

import (
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// Matches reports whether some row has e as its target 0. It asks the cache, whatever the query's engine.
func (q core) Matches(tx *store.Tx, e store.Entity) bool {
	t := inner(tx)
	if len(q.pins) > 0 || q.spec == nil || q.engine > SQL || q.spec.targets > 1 || q.spec.hasNames && t.Mutable() {
		return q.hasRow(t, e)
	}
	p, _ := t.LiveQuery(q.spec).(*engine.Plan)
	if p == nil {
		p = q.livePlan(t)
		if p == nil {
			return false
		}
	}
	p.Reuse(q.since, t.Writes())
	return p.Matches(e) && !t.Failed()
}

// livePlan returns a plan of the live world, which the transaction keeps for later calls. On a failure it returns nil.
func (q core) livePlan(tx *world.Tx) *engine.Plan {
	if err := q.Err(); err != nil {
		tx.Fail(err)
	}
	p, _ := tx.BindLiveQuery(q.spec, func(live *world.Frozen) (any, []*world.Table) {
		p := q.planIn(tx, binder{Frozen: live})
		if p == nil {
			return nil, nil
		}
		return p, p.Tables()
	}).(*engine.Plan)
	return p
}

func (q core) hasRow(tx *world.Tx, e store.Entity) bool {
	p := q.plan(tx)
	if p == nil {
		return false
	}
	p.DropSorting()
	var m engine.Matcher
	m.OpenOn(p, []store.Entity{e})
	defer m.Close()
	return m.NextRow() != nil && !tx.Failed()
}
