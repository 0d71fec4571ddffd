package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/schema"
)

// The limits of one query. Each alternative counts as a term, and so does a group and each term in it.
const (
	maxTargets = engine.MaxTargets
	maxTerms   = 256
	maxText    = 64 << 10
	maxDepth   = 16 // of groups
)

var (
	errNoTarget = errors.New("only an end of a relation can be * or a fixed entity here; " +
		"use a target's number, or a comparison such as 0 = #12")
	errTooManyTerms = fmt.Errorf("the query has more than %d terms, which is the limit", maxTerms)
	errTooLong      = fmt.Errorf("the query is longer than %d KiB, which is the limit", maxText>>10)
	errTooDeep      = fmt.Errorf("the groups nest more than %d deep, which is the limit", maxDepth)
)

// check returns the first mistake in resolved terms that shows without a world, and which term is at fault.
func (ts Terms) check() (culprit int, err error) {
	var used engine.TargetSet
	var count, text int
	for i, t := range ts {
		count += t.count()
		for inner := range ts[i : i+1].all() {
			text += inner.textSize()
		}
		switch {
		case t.err != nil:
			return i, t.err
		case count > maxTerms:
			return i, errTooManyTerms
		case text > maxText:
			return i, errTooLong
		}
		for _, target := range t.Targets() {
			if _, err := targetEnd(target); err != nil { // Resolve may have counted past the limit
				return i, fmt.Errorf("%v: %w", t, err)
			}
		}
		used |= setOf(t.Targets())
	}
	if culprit, err := ts.checkNumbers(used); err != nil {
		return culprit, err
	}
	return ts.checkOptionalTargets()
}

// setOf returns the set of some targets, less any that is unset or past the limit.
func setOf(targets []int) (set engine.TargetSet) {
	for _, target := range targets {
		if 0 <= target && target < maxTargets {
			set |= 1 << target
		}
	}
	return set
}

// outsideGroups returns target 0 and the targets that some term names which is not in a group.
func (ts Terms) outsideGroups() engine.TargetSet {
	set := engine.TargetSet(1)
	for _, t := range ts {
		set |= setOf(t.ownTargets())
		if t.kind == KindAnyOf {
			set |= t.terms.outsideGroups()
		}
	}
	return set
}

// checkNumbers refuses a gap among the targets, and a group's local target that is numbered among those of the rows.
func (ts Terms) checkNumbers(used engine.TargetSet) (culprit int, err error) {
	inRows := ts.outsideGroups()
	if inRows == 1 { // target 0 is in the rows even if nothing names it
		used |= 1
	}
	gap := used.FirstGap()
	local := inRows.FirstGap()
	for i, t := range ts {
		if setOf(t.Targets()).Last() > gap {
			return i, fmt.Errorf("%v leaves a gap: no term has target %d; renumber, or add Entity(%[2]d)", t, gap)
		}
	}
	for i, t := range ts {
		if local < inRows.Last() && slices.Contains(t.Targets(), local) {
			return i, fmt.Errorf("%v: target %d is named only inside groups, so it must be numbered above %d; "+
				"renumber, or add Entity(%[2]d) to have it in the rows", t, local, inRows.Last())
		}
	}
	return 0, nil
}

// introduced returns the greater end of an optional edge between two different targets, and -1 for any other term.
func (t Term) introduced() int {
	if !t.optional || !t.joins() || t.from == t.to {
		return -1
	}
	return max(t.from.Target, t.to.Target)
}

// optionalTargets returns the targets that may be absent: those that an optional edge introduces, and that only
// optional terms name.
func (ts Terms) optionalTargets() engine.TargetSet {
	var introduced, needed engine.TargetSet
	for _, t := range ts {
		introduced |= setOf([]int{t.introduced()})
		if !t.optional {
			needed |= setOf(t.Targets())
		}
	}
	return introduced &^ needed
}

// checkOptionalTargets refuses a second optional edge to an optional target.
func (ts Terms) checkOptionalTargets() (culprit int, err error) {
	optional := ts.optionalTargets()
	var seen engine.TargetSet
	for i, t := range ts {
		target := t.introduced()
		if target < 0 || !optional.Has(target) {
			continue
		}
		if seen.Has(target) {
			return i, fmt.Errorf("%v is a second optional edge to the optional target %d; "+
				"give it a target of its own, or require %[2]d with another term", t, target)
		}
		seen |= 1 << target
	}
	return 0, nil
}

// textSize counts the only parts of a term that have no bound of their own.
func (t Term) textSize() int {
	size := len(t.from.Name) + len(t.to.Name)
	if t.comparison != nil {
		size += len(t.comparison.operand.value.Text())
	}
	return size
}

// fits says why the term cannot be about def: the definition that it was made with, or the one that a world has.
func (t Term) fits(def *schema.Type) error {
	switch {
	case def.Kind == schema.Resource:
		return fmt.Errorf("%v belongs to no entity, so a query cannot name it", def)
	case t.kind == KindComponent && def.Kind != schema.Component:
		return fmt.Errorf("%v is used as a component; give it two ends, as in %s(0, 1) or %[2]s(0, *)", def, def.Name)
	case t.kind == KindRelation && def.Kind != schema.Relation:
		return fmt.Errorf("%v is used as a relation; give it one target, as in %s(0)", def, def.Name)
	case t.nearest != nil && !def.Is(schema.Tree):
		return fmt.Errorf("%v is not a tree, so it cannot take nearest; use a plain path", def)
	case t.traversal.ByDepth() && !def.Is(schema.Tree):
		return fmt.Errorf("%v is not a tree, so it cannot take %s", def, t.traversal)
	case t.traversal == engine.Once && !def.Is(schema.Symmetric):
		return fmt.Errorf("%v is not symmetric, so it cannot take %s", def, engine.Once)
	}
	return nil
}

func (t Term) checkAlternative() error {
	switch {
	case t.kind == KindEntity || t.optional:
		return fmt.Errorf("%v always holds, so it cannot be an alternative", t)
	case t.joins():
		return fmt.Errorf("%v cannot be an alternative unless one end is * or a fixed entity; or put it in a group: (%[1]v)", t)
	case t.orders():
		return fmt.Errorf("%v sets the order, so it cannot be an alternative", t)
	}
	return nil
}

func checkNearest(def *schema.Type) error {
	if def.Kind != schema.Component {
		return fmt.Errorf("%v cannot follow nearest; name a component", def)
	}
	return nil
}

func (t Term) checkInGroup() error {
	switch {
	case t.optional:
		return fmt.Errorf("%v cannot be in a group, which gives no values; move it out, or drop it", t)
	case t.orders():
		return fmt.Errorf("%v sets the order, so it cannot be in a group; move it out", t)
	}
	return nil
}

// count returns how many terms this one counts as, with those inside it. It stops counting once past the limit.
func (t Term) count() (count int) {
	if t.kind != KindAnyOf {
		count = 1
	}
	for i := 0; i < len(t.terms) && count <= maxTerms; i++ {
		count += t.terms[i].count()
	}
	return count
}

func (t Term) checkGroupSize() error {
	if t.count() > maxTerms {
		return errTooManyTerms
	}
	if t.depth() > maxDepth {
		return errTooDeep
	}
	return nil
}

// depth returns how deep the groups of a term nest.
func (t Term) depth() (depth int) {
	for _, inner := range t.terms {
		depth = max(depth, inner.depth())
	}
	if t.kind == KindGroup {
		depth++
	}
	return depth
}
