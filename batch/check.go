package batch

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
)

func isRelation(ref *catalog.Ref) bool { return ref.Type.Kind == schema.Relation }

func invalid(format string, args ...any) error { return fault.New(ErrInvalid, format, args...) }

// String returns the change as errors name it: add "health".
func (c change) String() string {
	switch c.verb {
	case relate, unrelate:
		return fmt.Sprintf("%s %q to entity %d", c.verb, c.Ref.Type.Name, c.To)
	case despawn:
		return string(c.verb)
	}
	return fmt.Sprintf("%s %q", c.verb, c.Ref.Type.Name)
}

// check returns the first mistake in the batch. The transaction only tells which entity a name in the query means.
func (b Batch) check(tx *world.Tx) error {
	switch {
	case b.query == nil:
		return invalid("the batch has no query; make it with For")
	case b.query.Err() != nil:
		return b.query.Err()
	case b.onAdd > Replace:
		return invalid("OnAdd takes Disallow, Preserve or Replace")
	case b.onRemove != Disallow && b.onRemove != Allow:
		return invalid("OnRemove takes Disallow or Allow")
	}
	terms := b.query.Terms()
	if b.target < 0 || b.target >= terms.RowTargets() {
		return invalid("the query has no target %d", b.target)
	}
	for i, c := range b.changes {
		if err := c.check(len(b.changes) == 1); err != nil {
			return err
		}
		if j := slices.IndexFunc(b.changes[:i], c.overlaps); j >= 0 {
			return invalid("%v: the batch already has %v; name each only once", c, b.changes[j])
		}
	}
	for _, c := range b.changes {
		if err := b.checkMode(subject{tx, c, b.target}, terms); err != nil {
			return err
		}
	}
	return nil
}

func (c change) check(alone bool) error {
	switch {
	case c.verb == despawn && !alone:
		return invalid("despawn must be the only change in its batch; use two batches")
	case c.verb == despawn:
		return nil
	case c.IsName():
		return invalid("a batch cannot add a name, as names are unique; use SetName")
	case c.Ref == nil:
		return invalid("%s: the handle or part is its type's zero value", c.verb)
	}
	want := schema.Relation
	if c.verb == add || c.verb == remove {
		want = schema.Component
	}
	if c.Ref.Type.Kind != want {
		return invalid("%v: that takes a %s, and this is a %s", c, want, c.Ref.Type.Kind)
	}
	return nil
}

// overlaps reports whether two changes name one component, or one edge.
func (c change) overlaps(o change) bool {
	sameEnd := c.To == o.To || c.verb == unrelateAll || o.verb == unrelateAll
	return sameEnd && names.Equal(c.Ref.Type.Name, o.Ref.Type.Name)
}

func (b Batch) checkMode(s subject, terms query.Terms) error {
	switch s.verb {
	case add, relate:
		if b.onAdd == Disallow && !slices.ContainsFunc(terms, s.excludedBy) {
			return fault.New(ErrAddConflict,
				"%v: the query does not exclude it; add !%s, or use preserve or replace", s.change, s.term())
		}
	case remove, unrelate, unrelateAll:
		if b.onRemove == Disallow && !slices.ContainsFunc(terms, s.requiredBy) {
			return fault.New(ErrRemoveConflict,
				"%v: the query does not require it; add %s, or use allow", s.change, s.term())
		}
	case despawn:
	}
	return nil
}

// A subject is what a change adds or removes, as a query's terms would speak of it.
type subject struct {
	tx *world.Tx
	change
	target int
}

// term returns the text of the term that requires the subject.
func (s subject) term() string {
	name := s.Ref.Type.Name
	switch {
	case s.verb == unrelateAll:
		return fmt.Sprintf("%s(%d, *)", name, s.target)
	case isRelation(s.Ref):
		return fmt.Sprintf("%s(%d, #%d)", name, s.target, s.To)
	case s.target != 0:
		return fmt.Sprintf("%s(%d)", name, s.target)
	}
	return name
}

// otherEnd reports whether a term is about the subject's type on the batch's target, and returns its other end.
func (s subject) otherEnd(t query.Term) (query.End, bool) {
	if t.Type() == nil || t.NearestType() != nil && t.Negated() || !names.Equal(t.Type().Name, s.Ref.Type.Name) {
		return query.End{}, false
	}
	from, to := t.Ends()
	if from.Target != s.target && t.Type().Is(schema.Symmetric) {
		from, to = to, from
	}
	return to, from.Target == s.target
}

func (s subject) leadsTo(end query.End) bool {
	if end.Name != "" {
		end.Entity, _ = s.tx.Lookup(end.Name)
	}
	return end.Target == query.Fixed && end.Entity == s.To
}

func (s subject) excludedBy(t query.Term) bool {
	end, ok := s.otherEnd(t)
	return ok && t.Negated() && (s.verb == add || end.Target == query.Any || s.leadsTo(end))
}

func (s subject) requiredBy(t query.Term) bool {
	if t.Kind() == query.KindAnyOf {
		return slices.ContainsFunc(t.Alternatives(), s.requiredBy)
	}
	end, ok := s.otherEnd(t)
	return ok && !t.Negated() && !t.Optional() && !t.Reflexive() && (s.verb != unrelate || s.leadsTo(end) && !t.Transitive())
}
