package query

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// This file reads back what a term was built from.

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

// Ends returns the two ends of a relation term or of [CompareTargets]. For an entity or a component, both are its
// target.
func (t Term) Ends() (from, to End) {
	if t.kind != KindRelation && t.kind != KindTargets {
		return t.from, t.from
	}
	return t.from, t.to
}

// Targets returns the targets that the term names, in the order of its text. One that was left out is [Unset].
// Those of a group may be local to it: see [Terms.RowTargets].
func (t Term) Targets() []int {
	targets := t.ownTargets()
	for _, inner := range t.terms {
		targets = append(targets, inner.Targets()...)
	}
	return targets
}

// RowTargets returns how many targets a row of the terms has. Those that only groups name do not count.
func (ts Terms) RowTargets() int { return ts.outsideGroups().Last() + 1 }

// Alternatives returns the terms of an [AnyOf], and nothing for any other term.
func (t Term) Alternatives() Terms {
	if t.kind != KindAnyOf {
		return nil
	}
	return slices.Clone(t.terms)
}

// Group returns the terms of an [Exists] or a [NotExists], and nothing for any other term.
func (t Term) Group() Terms {
	if t.kind != KindGroup {
		return nil
	}
	return slices.Clone(t.terms)
}

// Negated reports whether the term asks for an absence, as [Without], [Unrelated], [NoPath] and [NotExists] do.
func (t Term) Negated() bool { return t.negated }

// Optional reports whether the term was made by [Optional] or [OptionalEdge], and so always holds.
func (t Term) Optional() bool { return t.optional }

// Transitive reports whether the term is about paths rather than single edges.
func (t Term) Transitive() bool { return t.transitive }

// Reflexive reports whether the term's paths may have no edges: see [Term.OrSelf].
func (t Term) Reflexive() bool { return t.reflexive }

// NearestType returns the definition of the component that was given to [Term.Nearest], or nil.
func (t Term) NearestType() *schema.Type {
	if t.nearest == nil {
		return nil
	}
	return t.nearest.Type
}

// GivesValue reports whether the term's component or edge is one of a row's values.
func (t Term) GivesValue() bool {
	return !t.negated && (t.kind == KindComponent || t.joins() && !t.transitive)
}

// Event returns "added" or "changed" if the term asks for that, and otherwise "".
func (t Term) Event() string { return string(t.event) }

// Traversal returns "down", "up" or "once" if the term has that word, and otherwise "".
func (t Term) Traversal() string {
	if t.traversal.ByField() {
		return ""
	}
	return string(t.traversal)
}

// Order returns the field that the term sorts the rows by, if it does.
func (t Term) Order() (field string, descending, ok bool) {
	return t.sortField, t.traversal == engine.Descending, t.traversal.ByField()
}

// Comparison returns what the term compares, if it does.
//
// The operand is as text has it: nil, a bool, an int64, a uint64, a float64, a string, a store.Entity, a [Named] or a
// [Target]. For [CompareTargets] there is only the operator, and [Term.Ends] has the rest.
func (t Term) Comparison() (field string, op Op, operand any, ok bool) {
	c := t.comparison
	if c == nil {
		return "", "", nil, false
	}
	return c.field.Name, c.op, c.operand.goValue(), true
}

func (l literal) goValue() any {
	switch v := l.value; {
	case l.form == nullForm:
		return nil
	case l.form == boolForm:
		return v.Int() != 0
	case l.form == stringForm:
		return v.Text()
	case l.form == idForm:
		return schema.EntityID(v.Int())
	case l.form == nameForm:
		return Named(v.Text())
	case l.form == targetForm:
		return Target(v.Int())
	case v.Kind() == value.KindInt:
		return v.Int()
	case v.Kind() == value.KindUint:
		return v.Uint()
	}
	return l.value.Float()
}

// Distance returns what a term of a [Space] asks for, if the term is one.
func (t Term) Distance() (Distance, bool) {
	if t.distance == nil {
		return Distance{}, false
	}
	d := Distance{Radius: t.distance.radius, Fields: slices.Clone(t.distance.fields)}
	d.Wrap = slices.Clone(t.distance.wrap)
	d.Point = slices.Clone(t.distance.point)
	if d.Point == nil {
		d.Of = t.to
	}
	return d, true
}
