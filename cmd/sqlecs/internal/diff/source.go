package diff

import (
	"cmp"
	"iter"
	"slices"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// Since returns the changes from a snapshot to a transaction of the same world. Its cost follows what has changed.
// If any types are named, it compares only those.
func Since(snapshot *world.Snapshot, tx *world.Tx, types ...string) Source {
	wanted := func(name string) bool { return len(types) == 0 || slices.Contains(types, name) }
	return func(visit func(*Change) error) (err error) {
		tx.Compare(snapshot, func(c *world.Comparison) { err = compare(c, sides{c.Then, tx}, wanted, visit) })
		return cmp.Or(tx.Err(), err)
	}
}

func compare(c *world.Comparison, s sides, wanted func(typeName string) bool, visit func(*Change) error) error {
	if wanted(entitiesType.Name) {
		tables := c.Tables()
		cameOrWent := c.Keys(tables[0], world.CameOrWent)
		renamed := c.Keys(tables[1], world.HasOtherValue)
		if err := s.compareEntities(union(cameOrWent, renamed), visit); err != nil {
			return err
		}
	}
	for _, t := range storedTables(s.new) {
		if !wanted(t.Name) {
			continue
		}
		change := &Change{typ: pairTypes(t.Def(), t.Def()), sides: s}
		for was, is := range c.Differences(t) {
			if !c.Sound(t, &was, &is) {
				return s.err()
			}
			key := world.Key{From: is.From, To: is.To}
			if err := change.report(key, rowValues(t, was.Value), rowValues(t, is.Value), visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareEntities compares the life and the name of some entities.
func (s sides) compareEntities(keys iter.Seq[world.Key], visit func(*Change) error) error {
	change := &Change{typ: pairTypes(entitiesType, entitiesType), sides: s}
	for key := range keys {
		if err := change.report(key, entityValues(s.old, key.From), entityValues(s.new, key.From), visit); err != nil {
			return err
		}
	}
	return nil
}

// storedTables returns the types that the file holds, in the order of their names.
func storedTables(tx *world.Tx) (tables []*world.Table) {
	for _, def := range tx.Schema().Types() {
		if t, err := tx.Table(def.Name); err == nil && !t.Is(schema.Transient) {
			tables = append(tables, t)
		}
	}
	return tables
}

// Between returns the changes from one world to another, reading all of both. Entities are matched by id, and types and
// fields by name. Two types of one name and different kinds have nothing in common.
func Between(before, after *world.Tx) Source {
	return func(visit func(*Change) error) error {
		s := sides{before, after}
		oldState := before.Freeze()
		if oldState == nil {
			return s.err()
		}
		defer oldState.Release()
		newState := after.Freeze()
		if newState == nil {
			return s.err()
		}
		defer newState.Release()

		living := union(keysOf(oldState.Entities(), false), keysOf(newState.Entities(), false))
		if err := s.compareEntities(living, visit); err != nil {
			return err
		}
		for _, pair := range pairTables(storedTables(before), storedTables(after)) {
			oldRows := newTableReader(oldState, pair.old)
			newRows := newTableReader(newState, pair.new)
			change := &Change{typ: pairTypes(oldRows.def(), newRows.def()), sides: s}
			for key := range union(oldRows.keys(), newRows.keys()) {
				oldValues := rowValues(pair.old, oldRows.row(key))
				newValues := rowValues(pair.new, newRows.row(key))
				if err := change.report(key, oldValues, newValues, visit); err != nil {
					return err
				}
			}
		}
		return s.err()
	}
}

// A tablePair is a type's table in each of two worlds, or nil where a world lacks it.
type tablePair struct {
	name     string
	old, new *world.Table
}

// pairTables matches two worlds' tables, and returns them in the order of their names.
func pairTables(before, after []*world.Table) (pairs []tablePair) {
	for _, t := range before {
		pairs = append(pairs, tablePair{name: names.Fold(t.Name), old: t})
	}
	for _, t := range after {
		name := names.Fold(t.Name)
		at := slices.IndexFunc(pairs, func(p tablePair) bool { return p.name == name })
		if at >= 0 && pairs[at].old.Kind == t.Kind {
			pairs[at].new = t
		} else {
			pairs = append(pairs, tablePair{name: name, new: t})
		}
	}
	slices.SortStableFunc(pairs, func(a, b tablePair) int { return cmp.Compare(a.name, b.name) })
	return pairs
}

// A tableReader reads one world's rows of a type. If the world lacks the type, table is nil and there are no rows.
type tableReader struct {
	table *world.Table
	rows  world.Column
}

func newTableReader(state *world.Frozen, t *world.Table) *tableReader {
	if t == nil {
		return &tableReader{}
	}
	return &tableReader{table: t, rows: state.Rows(t)}
}

func (r *tableReader) def() *schema.Type {
	if r.table == nil {
		return nil
	}
	return r.table.Def()
}

func (r *tableReader) keys() iter.Seq[world.Key] {
	switch {
	case r.table == nil:
		return slices.Values([]world.Key{})
	case r.table.Kind == schema.Resource:
		return slices.Values([]world.Key{world.ResourceKey})
	}
	return keysOf(r.rows, r.table.Kind == schema.Relation)
}

// row returns the row that is stored under a key, or nil. A resource that was never set has its defaults.
func (r *tableReader) row(key world.Key) raw.Ptr {
	if r.table == nil {
		return raw.Ptr{}
	}
	row := r.rows.Reader.Row(key.From, key.To)
	if row.IsNil() && r.table.Kind == schema.Resource {
		return r.table.Layout.Defaults()
	}
	return row
}

// keysOf yields the keys of a column's rows or edges, in order.
func keysOf(rows world.Column, edges bool) iter.Seq[world.Key] {
	return func(yield func(world.Key) bool) {
		for leaf := range rows.Leaves() {
			for slot := range leaf.Slots() {
				e := leaf.Entity(slot)
				if !edges {
					if !yield(world.Key{From: e}) {
						return
					}
					continue
				}
				for link := range leaf.Links(e).All() {
					if !yield(world.Key{From: e, To: link.To}) {
						return
					}
				}
			}
		}
	}
}

// union merges two rising sequences of keys, and yields each key once.
func union(a, b iter.Seq[world.Key]) iter.Seq[world.Key] {
	return func(yield func(world.Key) bool) {
		next, stop := iter.Pull(b)
		defer stop()
		other, more := next()
		for key := range a {
			for more && compareKeys(other, key) <= 0 {
				if other != key && !yield(other) {
					return
				}
				other, more = next()
			}
			if !yield(key) {
				return
			}
		}
		for more && yield(other) {
			other, more = next()
		}
	}
}

func compareKeys(a, b world.Key) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
}
