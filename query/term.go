package query

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

// To add a kind of term, follow "Where to add things" in docs/architecture.md.

// A Handle names a type in a term: a store.Component or a relations.Relation.
type Handle interface{ catalog.Referrer }

// A Kind says what a [Term] is about.
type Kind uint8

// The kinds of term.
const (
	KindEntity    Kind = iota // a target, and nothing more
	KindComponent             // a component of a target
	KindRelation              // an edge or a path between two ends
	KindAnyOf                 // alternatives
)

// String returns the kind as a word.
func (k Kind) String() string {
	switch k {
	case KindEntity:
		return "entity"
	case KindComponent:
		return "component"
	case KindRelation:
		return "relation"
	}
	return "alternatives"
}

// A Term is one condition of a query. It is immutable, and the zero Term is Entity(0).
// A mistake in making one is kept for [Term.Err], and comes back from any query that has it.
type Term struct {
	kind       Kind
	negated    bool
	optional   bool
	transitive bool
	ref        *catalog.Ref
	from, to   End // only a relation has a to
	traversal  engine.Traversal
	event      engine.Event
	comparison *comparison
	anyOf      Terms
	err        error
}

// Terms are the conditions of a query, all of which must hold.
type Terms []Term

// Kind returns what the term is about.
func (t Term) Kind() Kind { return t.kind }

// Err returns the mistake that was made in building the term, or nil.
func (t Term) Err() error { return t.err }

// Type returns the definition of the term's component or relation, or nil if it has none. It must not be changed.
func (t Term) Type() *schema.Type {
	if t.ref == nil {
		return nil
	}
	return t.ref.Type
}

// Ends returns the two ends of a relation term. For an entity or a component, both are its target.
func (t Term) Ends() (from, to End) {
	if t.kind != KindRelation {
		return t.from, t.from
	}
	return t.from, t.to
}

// Targets returns the targets that the term names, in the order of its text. One that was left out is [Unset].
func (t Term) Targets() []int {
	var targets []int
	switch t.kind {
	case KindAnyOf:
		for _, alternative := range t.anyOf {
			targets = append(targets, alternative.Targets()...)
		}
	case KindRelation:
		for _, end := range []End{t.from, t.to} {
			if end.isTarget() {
				targets = append(targets, end.Target)
			}
		}
	default:
		targets = append(targets, t.from.Target)
	}
	return targets
}

// Alternatives returns the terms of an [AnyOf], and nothing for any other term.
func (t Term) Alternatives() Terms { return slices.Clone(t.anyOf) }

// Negated reports whether the term asks for an absence, as [Without], [Unrelated] and [NoPath] do.
func (t Term) Negated() bool { return t.negated }

// Optional reports whether the term was made by [Optional], and so always holds.
func (t Term) Optional() bool { return t.optional }

// Transitive reports whether the term is about paths rather than single edges.
func (t Term) Transitive() bool { return t.transitive }

// GivesValue reports whether a row has a place for the term's component or edge.
func (t Term) GivesValue() bool {
	return !t.negated && (t.kind == KindComponent || t.joins() && !t.transitive)
}

// joins reports whether the term is a relation between two targets.
func (t Term) joins() bool { return t.kind == KindRelation && t.from.isTarget() && t.to.isTarget() }

// orders reports whether the term sets the order of the rows.
func (t Term) orders() bool { return t.traversal == engine.Down || t.traversal == engine.Up }

// ends returns the targets of a term that gives a value. For a component, to is -1.
func (t Term) ends() (from, to int) {
	if t.kind != KindRelation {
		return t.from.Target, -1
	}
	return t.from.Target, t.to.Target
}

// Equal reports whether two terms say the same in the same way. Types are told apart by name.
// A term with a mistake equals none.
func (t Term) Equal(o Term) bool {
	return t.err == nil && o.err == nil && t.sameType(o) && t.from == o.from && t.to == o.to &&
		t.negated == o.negated && t.optional == o.optional && t.transitive == o.transitive &&
		t.traversal == o.traversal && t.event == o.event && t.comparison.equal(o.comparison) && t.anyOf.Equal(o.anyOf)
}

func (t Term) sameType(o Term) bool {
	if t.ref == nil || o.ref == nil {
		return t.kind == o.kind && t.ref == o.ref
	}
	return t.kind == o.kind && names.Equal(t.ref.Type.Name, o.ref.Type.Name)
}

// Equal reports whether two lists have equal terms in the same order.
func (ts Terms) Equal(o Terms) bool { return slices.EqualFunc(ts, o, Term.Equal) }
