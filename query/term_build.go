package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/schema"
)

// Entity holds for every living entity: Entity(0).
func Entity(target int) Term {
	from, err := targetEnd(target)
	return Term{from: from, err: err}
}

// With holds if the target has the component, and gives its value: position(0).
func With(component Handle, target int) Term {
	t := Entity(target)
	t.kind = KindComponent
	return t.about(component)
}

// Without holds if the target lacks the component: !frozen(0).
func Without(component Handle, target int) Term { return With(component, target).negate() }

// Optional always holds, and gives the component's value where there is one: ?health(0).
func Optional(component Handle, target int) Term { return With(component, target).makeOptional() }

// Compare holds if the target has the component and the comparison of its field with the operand is true: health(0).hp
// < 10. See [Term.Compare] for the operand.
func Compare(component Handle, target int, field string, op Op, operand any) Term {
	return With(component, target).Compare(field, op, operand)
}

// Ascending holds if the target has the component, gives its value, and sorts the rows by a field: health(0).hp asc.
// Null and NaN come first.
func Ascending(component Handle, target int, field string) Term {
	return With(component, target).Ascending(field)
}

// Descending is [Ascending] from the greatest value to the least: health(0).hp desc. Null and NaN come last.
func Descending(component Handle, target int, field string) Term {
	return With(component, target).Descending(field)
}

// CompareTargets holds if a comparison of the ids of two targets is true: 0 != 1. One end may instead be a store.Entity
// or [Named]: 0 = #12, 0 != @sol.
func CompareTargets[A, B Endpoint](a A, op Op, b B) Term {
	first, firstErr := endOf(a)
	second, secondErr := endOf(b)
	return Term{err: cmp.Or(firstErr, secondErr)}.compareEnds(first, op, second)
}

// Added holds if the target gained the component after the query's since tick: added position(0).
func Added(component Handle, target int) Term { return With(component, target).Added() }

// Changed holds if the target's component was added or altered after the query's since tick: changed position(0).
func Changed(component Handle, target int) Term { return With(component, target).Changed() }

// Related holds if an edge leads from one end to the other: likes(0, 1). Between two targets it gives the edge's value.
// One end may instead be [Any], a store.Entity or [Named]: likes(0, *), likes(0, #12), likes(0, @sol).
func Related[F, T Endpoint](relation Handle, from F, to T) Term {
	first, fromErr := endOf(from)
	second, toErr := endOf(to)
	return edge(relation, first, second).fail(cmp.Or(fromErr, toErr))
}

// Unrelated holds if no edge leads from one end to the other: !likes(0, 1).
func Unrelated[F, T Endpoint](relation Handle, from F, to T) Term {
	return Related(relation, from, to).negate()
}

// OptionalEdge always holds, and gives the edge's value where there is one: ?likes(0, 1).
//
// If the higher-numbered of the two targets appears only in optional terms, that target is optional too, as in a LEFT
// JOIN. There is then one row for each edge. If there is no edge, there is one row in which the target is absent: it is
// entity 0, and has no components or edges.
func OptionalEdge(relation Handle, from, to int) Term {
	return Related(relation, from, to).makeOptional()
}

// Path holds if one or more edges lead from one end to the other: child_of+(0, 1).
func Path[F, T Endpoint](relation Handle, from F, to T) Term {
	t := Related(relation, from, to)
	t.transitive = true
	return t
}

// NoPath holds if no [Path] does: !child_of+(0, 1).
func NoPath[F, T Endpoint](relation Handle, from F, to T) Term {
	return Path(relation, from, to).negate()
}

// AnyOf holds if at least one of the alternatives does, and gives no value: burning(0) | !shield(0).
// Each is about a component, about a relation with an [Any] or fixed end, a [CompareTargets] or a group.
// None may be optional or set the order.
// A single alternative is returned as it is.
func AnyOf(alternatives ...Term) Term {
	t := Term{kind: KindAnyOf}
	for _, a := range alternatives {
		t = t.fail(cmp.Or(a.err, a.checkAlternative()))
		if a.kind == KindAnyOf {
			t.terms = append(t.terms, a.terms...)
		} else {
			t.terms = append(t.terms, a)
		}
	}
	switch len(t.terms) {
	case 0:
		return t.fail(errors.New("AnyOf needs at least one term"))
	case 1:
		return t.terms[0].fail(t.err)
	}
	return t
}

// Exists makes a group of terms, and holds if there are entities for which all of them hold: (likes(0, 1), health(1).hp
// > 3). It gives no value, and however many such entities there are, it adds no rows.
//
// A target other than 0 that appears only inside groups, as 1 does above, is not a part of the rows. It is local to the
// outermost group whose own terms name it, and its number must be higher than those of the rows' targets. No term
// inside may be optional or set the order.
func Exists(terms ...Term) Term {
	t := Term{kind: KindGroup, terms: slices.Clone(terms)}
	for _, inner := range terms {
		t = t.fail(cmp.Or(inner.err, inner.checkInGroup()))
	}
	if len(terms) == 0 {
		t.err = errors.New("a group needs at least one term")
	}
	if err := t.checkGroupSize(); err != nil {
		return Term{kind: KindGroup, err: err} // without the terms, which may be too many even to print
	}
	return t
}

// NotExists holds if [Exists] does not: !(likes(0, 1), health(1).hp > 3).
func NotExists(terms ...Term) Term { return Exists(terms...).negate() }

// OrSelf lets the paths of a [Path] or a [NoPath] have no edges, so that each entity leads to itself: child_of*(0, 1).
func (t Term) OrSelf() Term {
	if !t.transitive {
		return t.fail(fmt.Errorf("%v cannot take OrSelf, which needs a Path or a NoPath", t))
	}
	t.reflexive = true
	return t
}

// Nearest narrows the [Path] of a tree to the nearest ancestor that has a component: child_of+(0, 1) nearest position.
// With [Term.OrSelf], that may be the entity itself.
func (t Term) Nearest(component Handle) Term {
	wanted := With(component, 0)
	switch {
	case t.err != nil:
		return t
	case !t.transitive:
		return t.fail(fmt.Errorf("%v cannot take nearest, which needs a path: a relation with + or *", t))
	case t.nearest != nil:
		return t.fail(fmt.Errorf("%v cannot take nearest as well; write a second term", t))
	case wanted.ref == nil:
		return t.fail(wanted.err)
	}
	t.nearest = wanted.ref
	return t.fail(cmp.Or(t.fits(t.Type()), checkNearest(wanted.Type())))
}

// Ascending makes a [With] or a [Related] term between two targets sort the rows by a field: likes(0, 1).amount asc.
func (t Term) Ascending(field string) Term { return t.sortBy(field, engine.Ascending) }

// Descending is [Term.Ascending] from the greatest value to the least: likes(0, 1).amount desc.
func (t Term) Descending(field string) Term { return t.sortBy(field, engine.Descending) }

// Down orders the rows of a tree's term from the roots to the leaves: child_of(0, 1) down.
// After [Term.Nearest], it goes by the depth of the first end.
func (t Term) Down() Term { return t.traverse(engine.Down) }

// Up orders the rows of a tree's term from the leaves to the roots: child_of(0, 1) up.
func (t Term) Up() Term { return t.traverse(engine.Up) }

// Once matches each edge of a symmetric relation one way only, from the lesser id: allied(0, 1) once.
func (t Term) Once() Term { return t.traverse(engine.Once) }

// Added narrows a [With] or [Related] term to what was added after the query's since tick: added likes(0, 1).
func (t Term) Added() Term { return t.after(engine.Added) }

// Changed narrows a [With] or [Related] term to what was added or altered after the query's since tick.
func (t Term) Changed() Term { return t.after(engine.Changed) }

// Compare narrows a [With] or [Related] term by one of its fields: likes(0, 1).amount >= 3.
// The operand is nil, any number for a numeric field, [Named] or [Target] for an entity field, or else a value of
// the field.
func (t Term) Compare(field string, op Op, operand any) Term {
	return t.compare(field, op, func(f *schema.Field) (literal, error) { return literalOf(f, operand) })
}

func edge(relation Handle, from, to End) Term {
	t := Term{kind: KindRelation, from: from, to: to}.about(relation)
	if t.err == nil && !from.isTarget() && !to.isTarget() {
		t.err = fmt.Errorf("%v has no target; only one end may be * or a fixed entity", t)
	}
	return t
}

func (t Term) about(h Handle) Term {
	t.ref = catalog.RefOf(h)
	if t.Type() == nil {
		t.ref = nil
		return t.fail(fmt.Errorf("a %v term has a nil or zero handle; use one that Define returned", t.kind))
	}
	return t.fail(t.fits(t.Type()))
}

func (t Term) negate() Term {
	t.negated = true
	return t
}

func (t Term) makeOptional() Term {
	t.optional = true
	if t.kind == KindRelation && (t.transitive || !t.joins()) {
		return t.fail(fmt.Errorf("%v would always hold and give nothing; an optional edge takes two targets and no + or *", t))
	}
	return t
}

func (t Term) compareEnds(from End, op Op, to End) Term {
	t.kind = KindTargets
	t.from = from
	t.to = to
	t.comparison = &comparison{op: op}
	switch {
	case from.Target == Any || to.Target == Any:
		return t.fail(fmt.Errorf("%v: * cannot be compared; use a target's number, #id or @name", t))
	case !from.isTarget() && !to.isTarget():
		return t.fail(fmt.Errorf("%v has no target; only one side may be a fixed entity", t))
	}
	return t.fail(checkOp(op))
}

func (t Term) sortBy(field string, how engine.Traversal) Term {
	t = t.narrow(string(how), t.traversal != "" || t.comparison != nil)
	if t.err != nil {
		return t
	}
	if !t.GivesValue() {
		return t.fail(fmt.Errorf("%v may match several edges, so it cannot take %s; give it two targets", t, how))
	}
	i, err := t.Type().FieldIndex(field)
	if err != nil {
		return t.fail(err)
	}
	t.traversal = how
	t.sortField = t.Type().Fields[i].Name
	return t
}

func (t Term) traverse(how engine.Traversal) Term {
	switch {
	case t.nearest == nil || t.negated || t.traversal != "":
		t = t.narrow(string(how), t.traversal != "")
	case t.from.Target == Any:
		t = t.fail(fmt.Errorf("%v cannot take %s, which goes by the first end; give that a target", t, how))
	}
	if t.err != nil {
		return t
	}
	t.traversal = how
	return t.fail(t.fits(t.Type()))
}

func (t Term) after(e engine.Event) Term {
	t = t.narrow(string(e), t.event != "")
	if t.err == nil {
		t.event = e
	}
	return t
}

// narrow refuses to add a word or a comparison to any term but a plain component or edge, or to add one twice.
func (t Term) narrow(what string, taken bool) Term {
	switch {
	case t.err != nil:
	case t.ref == nil || t.negated || t.optional || t.transitive:
		t.err = fmt.Errorf("%v cannot take %s, which needs a component or relation with no !, ?, + or *", t, what)
	case taken || t.distance != nil:
		t.err = fmt.Errorf("%v cannot take %s as well; write a second term", t, what)
	}
	return t
}

// fail keeps the first mistake.
func (t Term) fail(err error) Term {
	t.err = cmp.Or(t.err, err)
	return t
}
