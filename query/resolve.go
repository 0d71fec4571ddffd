package query

import "slices"

// Resolve merges the terms that a user wrote, base, with those that a typed query's arguments imply, other.
// It returns the merged list, and sets the targets of other in place, so that each argument knows what it reads.
//
// An [Unset] target takes the last target before it, or 0; the unset to of a relation takes the one after its from.
// Each base term that gives a value, or is an [Entity], takes up the next other term of its type, and those that
// it skips come before it. Terms that only filter take up none. Nothing is deduplicated.
func Resolve(base, other Terms) Terms {
	merged, _ := resolve(base, other)
	return merged
}

// resolve is [Resolve], which also says which of other met a base term.
func resolve(base, other Terms) (merged Terms, matched []bool) {
	merged = make(Terms, 0, len(base)+len(other))
	matched = make([]bool, len(other))
	current := filler(0)
	next := 0 // the first of other that is not in merged yet
	emitUpTo := func(end int) {
		for ; next < end; next++ {
			other[next] = current.fill(other[next])
			merged = append(merged, other[next])
		}
	}
	for _, t := range base {
		skipped := slices.IndexFunc(other[next:], t.meets)
		if skipped >= 0 {
			emitUpTo(next + skipped)
			o := &other[next]
			t.optional = o.optional
			t = current.fill(t.withTargetsOf(*o))
			o.from, o.to = t.from, t.to
			o.traversal = t.traversal
			matched[next] = true
			next++
		} else {
			t = current.fill(t)
		}
		merged = append(merged, t)
	}
	emitUpTo(len(other))
	return merged, matched
}

// meets reports whether a base term takes up an other term. Targets that both have set must agree.
func (t Term) meets(o Term) bool {
	agree := func(a, b End) bool { return a == b || a.Target == Unset || b.Target == Unset }
	return t.plain() && o.plain() && t.sameType(o) && agree(t.from, o.from) && agree(t.to, o.to)
}

// plain reports whether the term does more than filter.
func (t Term) plain() bool {
	return t.err == nil && (t.kind == KindEntity || t.GivesValue() && t.comparison == nil && t.event == "")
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
	if t.kind == KindAnyOf {
		t.anyOf = slices.Clone(t.anyOf)
		for i, alternative := range t.anyOf {
			t.anyOf[i] = f.fill(alternative)
		}
		return t
	}
	f.fillEnd(&t.from, 0)
	switch {
	case t.joins():
		f.fillEnd(&t.to, 1)
	case t.kind == KindRelation: // with from no target, a step would only leave a gap
		f.fillEnd(&t.to, 0)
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
