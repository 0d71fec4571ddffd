package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/schema"
)

// The limits of one query. Each alternative counts as a term.
const (
	maxTargets = engine.MaxTargets
	maxTerms   = 256
	maxText    = 64 << 10
)

var (
	errNoTarget     = errors.New("only an end of a relation can be * or a fixed entity; use a target's number")
	errTooManyTerms = fmt.Errorf("the query has more than %d terms, which is the limit", maxTerms)
	errTooLong      = fmt.Errorf("the query is longer than %d KiB, which is the limit", maxText>>10)
)

// check returns the number of targets of resolved terms, or the first mistake that shows without a world.
func (ts Terms) check() (targets int, err error) {
	targets, _, err = ts.locate()
	return targets, err
}

// locate is [Terms.check], which also says which term is at fault.
func (ts Terms) locate() (targets, culprit int, err error) {
	var used [maxTargets]bool
	count, text := 0, 0
	for i, t := range ts {
		for _, leaf := range t.leaves() {
			count++
			text += leaf.textSize()
		}
		switch {
		case t.err != nil:
			return 0, i, t.err
		case count > maxTerms:
			return 0, i, errTooManyTerms
		case text > maxText:
			return 0, i, errTooLong
		}
		for _, target := range t.Targets() {
			if _, err := targetEnd(target); err != nil { // Resolve may have counted past the limit
				return 0, i, fmt.Errorf("%v: %w", t, err)
			}
			if target != Unset {
				used[target] = true
			}
		}
	}
	gap := slices.Index(used[:], false)
	if gap < 0 {
		return maxTargets, 0, nil
	}
	for i, t := range ts {
		if slices.ContainsFunc(t.Targets(), func(target int) bool { return target > gap }) {
			return 0, i, fmt.Errorf("%v leaves a gap: no term has target %d; renumber, or add Entity(%[2]d)", t, gap)
		}
	}
	return max(gap, 1), 0, nil
}

// leaves returns the term's alternatives, or else the term alone.
func (t Term) leaves() Terms {
	if t.kind == KindAnyOf {
		return t.anyOf
	}
	return Terms{t}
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
	case t.orders() && !def.Is(schema.Tree):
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
		return fmt.Errorf("%v cannot be an alternative unless one end is * or a fixed entity", t)
	case t.orders():
		return fmt.Errorf("%v sets the order, so it cannot be an alternative", t)
	}
	return nil
}
