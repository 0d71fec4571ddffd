package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// Despawn ends an entity, and reports whether it was alive.
func (tx *Tx) Despawn(e Entity) bool {
	if !tx.Writable() {
		return false
	}
	tx.settle()
	tx.oneEntity[0] = e
	tables, alive := tx.tablesOf(tx.oneEntity[:])
	switch {
	case !alive || tx.err != nil:
		return false
	case tables&tx.types.withRules != 0:
		tx.DespawnAll(tx.oneEntity[:])
	default:
		d := despawnSet{tx: tx, entities: tx.oneEntity[:], tables: tables}
		d.apply()
	}
	return tx.err == nil
}

// DespawnAll ends some entities, whose ids rise, and those that cascade from them. If a relation restricts any of it,
// nothing is changed.
func (tx *Tx) DespawnAll(entities []Entity) {
	tx.settle()
	if !tx.Writable() {
		return
	}
	d := tx.planDespawn(entities)
	d.eachRestriction(func(t *Table, k Key) {
		if tx.err == nil {
			tx.Fail(errRestricted(t, k))
		}
	})
	if tx.err == nil {
		d.apply()
	}
}

// A despawnSet is the entities that one despawn ends.
type despawnSet struct {
	tx       *Tx
	entities []Entity // rising
	tables   typeMask // in which they may have rows
}

// planDespawn returns the set of some entities, whose ids rise, and of whatever points to one of them through a
// cascading relation, at any depth.
func (tx *Tx) planDespawn(entities []Entity) despawnSet {
	d := despawnSet{tx: tx, entities: entities}
	d.tables, _ = tx.tablesOf(entities)
	if d.tables&tx.types.withRules == 0 {
		return d
	}
	var cascaded column.Set
	var next []Entity
	add := func(_ *Table, k Key) {
		if !d.has(k.From) && cascaded.Add(k.From) {
			next = append(next, k.From)
		}
	}
	d.eachEdgeTo(entities, schema.Cascade, add)
	for len(next) > 0 {
		level := next
		next = nil
		tables, _ := tx.tablesOf(level)
		d.tables |= tables
		d.eachEdgeTo(level, schema.Cascade, add)
	}
	if cascaded.Len() > 0 {
		d.entities = append(cascaded.Sorted(), entities...)
		slices.Sort(d.entities)
	}
	return d
}

func (d *despawnSet) has(e Entity) bool {
	_, found := slices.BinarySearch(d.entities, e)
	return found
}

// eachRestriction visits the restricting edges that lead from a survivor to an entity of the set.
func (d *despawnSet) eachRestriction(visit func(*Table, Key)) {
	if d.tables&d.tx.types.withRules == 0 {
		return
	}
	d.eachEdgeTo(d.entities, schema.Restrict, func(t *Table, k Key) {
		if !d.has(k.From) {
			visit(t, k)
		}
	})
}

func errRestricted(t *Table, k Key) error {
	return fault.New(fault.ErrRestricted,
		"despawn entity %d: entity %d points to it through %v, which restricts; remove that edge first",
		k.To, k.From, t.Def())
}

// eachEdgeTo visits the edges that lead to some entities, in each relation that has the given rule.
func (d *despawnSet) eachEdgeTo(entities []Entity, rule schema.Rule, visit func(*Table, Key)) {
	for en := range d.tx.entriesIn(d.tables & d.tx.types.withRules) {
		if !en.Is(rule) {
			continue
		}
		for _, e := range entities {
			for link := range en.back.Links(&d.tx.access, e).All() {
				visit(en.Table, Key{link.To, e})
			}
			if !en.Is(schema.Symmetric) {
				continue
			}
			for link := range en.rows.Links(&d.tx.access, e).All() {
				visit(en.Table, Key{link.To, e})
			}
		}
	}
}

// apply removes the entities, all that they have, and every edge to them.
func (d *despawnSet) apply() {
	tx := d.tx
	tx.unshare()
	for en := range tx.entriesIn(d.tables) {
		tx.stripTable(en, d.entities)
	}
	tx.removeRows(&tx.tables[aliveSlot], d.entities)
}

// stripTable removes what one table has for some entities, whose ids rise.
func (tx *Tx) stripTable(en *entry, entities []Entity) {
	switch {
	case en.edges:
		tx.removeEdges(en, entities, bySources)
		tx.removeEdges(en, entities, byTargets)
	case en.Kind != schema.Resource:
		tx.removeRows(en, entities)
	}
}
