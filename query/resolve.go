package query

import (
	"fmt"
	"slices"
)

// Resolve merges the terms that a user wrote, base, with those that a typed query's arguments imply, other.
// It returns the merged list, and sets the targets of other in place, so that each argument knows what it reads.
//
// An [Unset] target takes the last target before it, or 0; the unset second target of a term takes the one after the
// target before it. A group does not change what Unset means after it.
//
// The terms of other never take their target from a comparison of targets, a distance or a join on a field. So with the
// base "0 != 1", an other term for position is about target 0.
//
// Each base term that gives a value, or is an [Entity], is matched with the next term of other that has its type. The
// terms of other that this skips go before it in the result. A base term that only filters is matched with none.
// Nothing is deduplicated.
func Resolve(base, other Terms) Terms {
	merged, _ := resolve(base, other)
	return merged
}

// resolve is [Resolve], which also says which of other met a base term.
func resolve(base, other Terms) (merged Terms, matched []bool) {
	merged = make(Terms, 0, len(base)+len(other))
	matched = make([]bool, len(other))
	current := filler(0)
	inherited := current // for the terms of other
	next := 0            // the first of other that is not in merged yet
	emitUpTo := func(end int) {
		for ; next < end; next++ {
			other[next] = inherited.fill(other[next])
			current = inherited
			merged = append(merged, other[next])
		}
	}
	for _, t := range base {
		skipped := slices.IndexFunc(other[next:], t.meets)
		if skipped >= 0 {
			emitUpTo(next + skipped)
			o := &other[next]
			if o.optional && t.traversal != "" {
				t = t.fail(fmt.Errorf("%v needs its edge, so its argument cannot be Opt; use Read, or drop %s", t, t.traversal))
			}
			t.optional = o.optional
			t = current.fill(t.withTargetsOf(*o))
			o.from, o.to = t.from, t.to
			o.traversal = t.traversal
			matched[next] = true
			next++
		} else {
			t = current.fill(t)
		}
		if t.passesOnTarget() {
			inherited = current
		}
		merged = append(merged, t)
	}
	emitUpTo(len(other))
	return merged, matched
}

// passesOnTarget reports whether an argument after the term may take its last target.
func (t Term) passesOnTarget() bool {
	for inner := range (Terms{t}).all() {
		if _, joined := inner.comparison.target(); joined || inner.kind == KindGroup || inner.hasTo() && inner.kind != KindRelation {
			return false
		}
	}
	return true
}

// meets reports whether a base term takes up an other term. Targets that both have set must agree.
func (t Term) meets(o Term) bool {
	agree := func(a, b End) bool { return a == b || a.Target == Unset || b.Target == Unset }
	return t.plain() && o.plain() && t.sameType(o) && agree(t.from, o.from) && agree(t.to, o.to)
}

// plain reports whether the term does more than filter.
func (t Term) plain() bool {
	narrowed := t.comparison != nil || t.event != "" || t.distance != nil || t.traversal.ByField()
	return t.err == nil && (t.kind == KindEntity || t.GivesValue() && !narrowed)
}

// withTargetsOf gives the term's unset targets those of o.
func (t Term) withTargetsOf(o Term) Term {
	if t.from.Target == Unset {
		t.from = o.from
	}
	if t.to.Target == Unset {
		t.to = o.to
	}
	return t
}

// A filler fills in unset targets. Its value is the last target that it has seen.
type filler int

func (f *filler) fill(t Term) Term {
	if t.kind == KindGroup {
		f = new(*f) // so that the group leaves no trace
	}
	if t.kind == KindAnyOf || t.kind == KindGroup {
		t.terms = slices.Clone(t.terms)
		for i, inner := range t.terms {
			t.terms[i] = f.fill(inner)
		}
		return t
	}
	f.fillEnd(&t.from, 0)
	switch {
	case t.hasTo() && t.from.isTarget():
		f.fillEnd(&t.to, 1)
	case t.hasTo(): // with from no target, a step would only leave a gap
		f.fillEnd(&t.to, 0)
	}
	if target, ok := t.comparison.target(); ok {
		operand := End{Target: target}
		f.fillEnd(&operand, 1)
		t.comparison = new(*t.comparison)
		t.comparison.operand, _ = targetLiteral(operand.Target) // Terms.check finds one that is past the limit
	}
	return t
}

func (f *filler) fillEnd(e *End, step int) {
	if e.Target == Unset {
		e.Target = int(*f) + step
	}
	if e.isTarget() {
		*f = filler(e.Target)
	}
}
