package query

import (
	"iter"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/names"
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
	KindTargets               // a comparison of two targets
	KindGroup                 // a group of terms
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
	case KindTargets:
		return "targets"
	case KindGroup:
		return "group"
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
	reflexive  bool
	ref        *catalog.Ref
	nearest    *catalog.Ref
	from, to   End // see hasTo
	traversal  engine.Traversal
	sortField  string
	event      engine.Event
	comparison *comparison
	distance   *distance
	terms      Terms // of alternatives or a group
	err        error
}

// Terms are the conditions of a query, all of which must hold.
type Terms []Term

// joins reports whether the term is a relation between two targets.
func (t Term) joins() bool { return t.kind == KindRelation && t.from.isTarget() && t.to.isTarget() }

// orders reports whether the term sets the order of the rows.
func (t Term) orders() bool { return t.traversal.ByDepth() || t.traversal.ByField() }

// hasTo reports whether the term has a second end.
func (t Term) hasTo() bool {
	return t.kind == KindRelation || t.kind == KindTargets || t.distance != nil && t.distance.point == nil
}

// ownTargets returns the targets that the term names itself, and not through terms inside it.
func (t Term) ownTargets() (targets []int) {
	if t.kind != KindAnyOf && t.kind != KindGroup && t.from.isTarget() {
		targets = append(targets, t.from.Target)
	}
	if t.hasTo() && t.to.isTarget() {
		targets = append(targets, t.to.Target)
	}
	if operand, ok := t.comparison.target(); ok {
		targets = append(targets, operand)
	}
	return targets
}

// all yields the terms, each followed by those inside it.
func (ts Terms) all() iter.Seq[*Term] {
	return func(yield func(*Term) bool) { ts.visit(yield) }
}

func (ts Terms) visit(yield func(*Term) bool) bool {
	for i := range ts {
		if !yield(&ts[i]) || !ts[i].terms.visit(yield) {
			return false
		}
	}
	return true
}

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
		t.reflexive == o.reflexive && sameName(t.nearest, o.nearest) && t.event == o.event &&
		t.traversal == o.traversal && names.Equal(t.sortField, o.sortField) &&
		t.comparison.equal(o.comparison) && t.distance.equal(o.distance) && t.terms.Equal(o.terms)
}

func (t Term) sameType(o Term) bool { return t.kind == o.kind && sameName(t.ref, o.ref) }

func sameName(a, b *catalog.Ref) bool {
	if a == nil || b == nil {
		return a == b
	}
	return names.Equal(a.Type.Name, b.Type.Name)
}

// Equal reports whether two lists have equal terms in the same order.
func (ts Terms) Equal(o Terms) bool { return slices.EqualFunc(ts, o, Term.Equal) }
