package modeltest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/relations"
	"github.com/sqlecs/sqlecs/store"
)

// A difference is one row that Changes yields.
type difference struct {
	key
	had, has bool
	old, now values
}

func differenceOf[T any](k key, change store.Change[T], c codec[T]) difference {
	d := difference{key: k, had: change.Old != nil, has: change.New != nil}
	if d.had {
		d.old = c.read(*change.Old)
	}
	if d.has {
		d.now = c.read(*change.New)
	}
	return d
}

func componentChanges[T any](h store.Component[T], c codec[T]) func(*store.Tx, *store.Snapshot) []difference {
	return func(tx *store.Tx, since *store.Snapshot) (list []difference) {
		for e, change := range h.Changes(tx, since) {
			list = append(list, differenceOf(key{From: e}, change, c))
		}
		return list
	}
}

func relationChanges(h relations.Relation[pair]) func(*store.Tx, *store.Snapshot) []difference {
	return func(tx *store.Tx, since *store.Snapshot) (list []difference) {
		for edge, change := range h.Changes(tx, since) {
			list = append(list, differenceOf(key(edge), change, pairs[pair]()))
		}
		return list
	}
}

// differencesFrom returns the rows that have come or gone, or have another value in a stored field.
func (t *table) differencesFrom(then *table) (list []difference) {
	keys := slices.Concat(then.where(nil), t.where(nil))
	slices.SortFunc(keys, compareKeys)
	for _, k := range slices.Compact(keys) {
		old, had := then.rows[k]
		now, has := t.rows[k]
		if had != has || t.inFile(old.values) != t.inFile(now.values) {
			list = append(list, difference{k, had, has, old.values, now.values})
		}
	}
	return list
}

// verifyComparisons checks Changes, Entered and Left between a snapshot and a transaction whose maps are m.
func (r *run) verifyComparisons(tx *store.Tx, m *model, since heldSnapshot) {
	then := since.seenFrom(r.m).inTypesOf(m)
	for _, t := range m.list(all) {
		if r.oneIn(2) {
			got := t.via(tx).changes(tx, since.Snapshot)
			r.must(tx.Err())
			r.same("the Changes of "+t.name, got, t.differencesFrom(then.tables[t.name]))
		}
	}
	for range 3 {
		r.verifyEnteredAndLeft(tx, r.someQuery(m), since.Snapshot)
	}
}

func (r *run) someQuery(m *model) query.Query {
	name := query.Named(fmt.Sprint("name", r.IntN(12)))
	terms := []query.Term{
		query.With(positions, 0), query.Without(tags, 0), query.With(auras, 0), query.Without(bags, 0),
		query.Compare(positions, 0, "a", query.Less, r.Int64N(100)),
		query.Compare(items, 0, "a", query.Equal, r.Int64N(4)),
		query.AnyOf(query.With(items, 0), query.With(memos, 0)),
		query.Added(positions, 0), query.Changed(positions, 0), query.Changed(bags, 0),
		query.Related(likes, 0, 1), query.Related(allies, 1, 0), query.Related(follows, 0, 1).Down(),
		query.Related(allies, 0, r.entity(m)), query.Unrelated(likes, r.entity(m), 0),
		query.Related(likes, 0, query.Any), query.Unrelated(allies, 0, query.Any), query.Related(likes, query.Any, 0),
		query.Related(allies, 0, name), query.Related(likes, name, 0),
		query.Path(childOf, 0, r.entity(m)), query.Path(follows, 0, name), query.NoPath(likes, r.entity(m), 0),
		query.CompareTargets(0, query.Equal, name), query.OptionalEdge(likes, 0, 1), query.Descending(items, 0, "a"),
		query.Path(childOf, 0, r.entity(m)).OrSelf(), query.Path(follows, 0, query.Any).Nearest(tags),
		query.NotExists(query.Related(likes, 0, 1), query.Compare(positions, 1, "b", query.Less, 2)),
		query.Exists(query.CompareTargets(0, query.Less, 1)),
		plane.NearPoint(0, pair{r.Int64N(300), 0}, 50), ring.NearEntity(0, r.entity(m), 50), plane.NearNamed(0, string(name), 50),
	}
	q := query.New(query.Entity(0), pick(r, terms))
	if both := q.Where(pick(r, terms)); r.oneIn(2) && both.Err() == nil {
		q = both
	}
	if len(m.marks) > 0 {
		q = q.Since(pick(r, m.marks).tick)
	}
	return q
}

// verifyEnteredAndLeft compares them with the query's results on each side.
func (r *run) verifyEnteredAndLeft(tx *store.Tx, q query.Query, since *store.Snapshot) {
	matches := func(tx *store.Tx) (entities []entity) {
		err := tx.Try(func() error {
			entities = q.Entities(tx)
			return nil
		})
		if err != nil && !errors.Is(err, store.ErrNoEntity) { // an unknown name matches nothing
			r.Fatalf("%v: %v", q.Terms(), err)
		}
		slices.Sort(entities)
		return slices.Compact(entities)
	}
	without := func(a, b []entity) []entity {
		return slices.DeleteFunc(slices.Clone(a), func(e entity) bool {
			_, found := slices.BinarySearch(b, e)
			return found
		})
	}
	entered := q.Entered(tx, since)
	left := q.Left(tx, since)
	r.must(tx.Err())
	now := matches(tx)
	r.must(since.View(r.Context(), func(past *store.Tx) error {
		then := matches(past)
		r.same(fmt.Sprint("Entered of ", q.Terms()), entered, without(now, then))
		r.same(fmt.Sprint("Left of ", q.Terms()), left, without(then, now))
		return nil
	}))
}
