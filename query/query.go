package query

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// An Engine is a way to answer queries. Each gives the same rows in the same order.
type Engine uint8

// The engines.
const (
	// Auto is the default, and is the same as Cache. A query runs on SQL only if it asks to.
	Auto Engine = iota
	// Cache matches rows and follows edges in memory, and loads them as it needs them.
	Cache
	// SQL runs one SELECT. In an Update it first writes the changes so far to the file, uncommitted.
	// A query that names a transient type runs on the cache all the same.
	SQL
)

// core is what every query has, whatever its arguments.
type core struct {
	spec   *spec
	pins   []engine.Pin
	since  store.Tick
	engine Engine

	// These are set only for one run.
	counting bool            // the order of the rows does not matter
	among    *[]store.Entity // if not nil, target 0 is taken from this list
}

func newCore(args ...argument) core { return core{spec: newSpec(args, nil)} }

func inner(tx *store.Tx) *world.Tx { return (*world.Tx)(tx).OrEnded() }

var errZeroQuery = errors.New("the query is its type's zero value; make one with New")

//go:noinline
func (q core) where(terms []Term) core {
	if q.spec != nil {
		q.spec = newSpec(q.spec.args, slices.Concat(q.spec.where, terms))
	}
	return q
}

//go:noinline
func (q core) pin(target int, e store.Entity) core {
	q.pins = append(slices.Clip(q.pins), engine.Pin{Target: target, Entity: e})
	return q
}

func (q core) after(since store.Tick) core {
	q.since = since
	return q
}

func (q core) using(e Engine) core {
	q.engine = e
	return q
}

func (q core) in(entities []store.Entity) core {
	q.among = &entities
	return q
}

// Err returns the mistake in the query, or nil. A transaction that runs such a query fails with it too.
func (q core) Err() error {
	switch {
	case q.spec == nil:
		return errZeroQuery
	case q.spec.err != nil:
		return fmt.Errorf("query: %w", q.spec.err)
	case q.engine > SQL:
		return fmt.Errorf("query: there is no engine %d", q.engine)
	}
	for _, p := range q.pins {
		if err := q.spec.checkTarget(p.Target); err != nil {
			return fmt.Errorf("pin: %w", err)
		}
	}
	return nil
}

func (s *spec) checkTarget(target int) error {
	if target < 0 || target >= s.targets {
		return fmt.Errorf("there is no target %d; the query's targets are 0 to %d", target, s.targets-1)
	}
	return nil
}

// Terms returns the query's terms, those of its arguments included, with every target filled in.
//
//go:noinline
func (q core) Terms() Terms {
	if q.spec == nil {
		return nil
	}
	return slices.Clone(q.spec.terms)
}

// SQL returns the query as one SELECT, with its values written in, that gives the same rows in the sqlite3 shell.
// Its first columns are the targets' ids. The transaction supplies the entities that terms name.
func (q core) SQL(tx *store.Tx) string {
	p := q.plan(inner(tx))
	if p == nil {
		return ""
	}
	defer p.Frozen().Release()
	if p.Transient() {
		inner(tx).Fail(fault.New(fault.ErrUnknownType,
			"query: %v names a transient type, which has no table", q.spec.terms))
		return ""
	}
	return p.SQL(true)
}

// Count returns the number of rows.
func (q core) Count(tx *store.Tx) int {
	q.counting = true
	var m engine.Matcher
	if q.open(inner(tx), &m) == nil {
		return 0
	}
	defer m.Close()
	return m.Count()
}

// Entities returns the entities of target 0, each once, in the order in which the rows first have them.
func (q core) Entities(tx *store.Tx) []store.Entity { return q.EntitiesAt(tx, 0) }

// EntitiesAt is Entities for any target. It skips the rows in which that target is absent.
func (q core) EntitiesAt(tx *store.Tx, target int) []store.Entity {
	if q.Err() == nil {
		if err := q.spec.checkTarget(target); err != nil {
			inner(tx).Fail(err)
		}
	}
	var m engine.Matcher
	if q.open(inner(tx), &m) == nil {
		return nil
	}
	defer m.Close()
	return m.Entities(target)
}

// A Query is a list of terms whose values are read as Records. Like every query it is an immutable value:
// Where, Pin, Since and Using each return a new one.
type Query struct{ core }

// New returns the query of some terms. With none it matches every entity.
func New(terms ...Term) Query { return Query{core{spec: newSpec(nil, slices.Clone(terms))}} }

// Where adds terms.
func (q Query) Where(terms ...Term) Query { return Query{q.where(terms)} }

// Pin fixes a target to one entity. If that is not alive there are no rows.
func (q Query) Pin(target int, e store.Entity) Query { return Query{q.pin(target, e)} }

// Since makes [Added] and [Changed] match only what was written after the tick t. The default is 0.
func (q Query) Since(t store.Tick) Query { return Query{q.after(t)} }

// Using chooses the engine.
func (q Query) Using(e Engine) Query { return Query{q.using(e)} }

// All yields each row, with the entity of its target 0.
func (q Query) All(tx *store.Tx) iter.Seq2[store.Entity, Row] {
	return func(yield func(store.Entity, Row) bool) {
		l := q.startLoop(tx, byRows)
		for l.next() {
			for at := l.at; at < l.end; at++ {
				l.at = at
				if i := l.order[uint8(at)]; !yield(l.entity(i), Row{l, i}) {
					l.close()
					return
				}
			}
		}
	}
}

// In is All with target 0 taken from a list, in the list's order. It skips the entities that do not match, and visits
// one that is listed twice two times. It runs on the cache, whatever the query's engine.
func (q Query) In(tx *store.Tx, entities []store.Entity) iter.Seq2[store.Entity, Row] {
	return Query{q.in(entities)}.All(tx)
}
