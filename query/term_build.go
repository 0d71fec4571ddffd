package query

import (
	"cmp"
	"errors"
	"fmt"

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
func Optional(component Handle, target int) Term {
	t := With(component, target)
	t.optional = true
	return t
}

// Compare holds if the target has the component and its field compares so: health(0).hp < 10.
// See [Term.Compare] for the operand.
func Compare(component Handle, target int, field string, op Op, operand any) Term {
	return With(component, target).Compare(field, op, operand)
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
// Each is about a component, but not [Optional], or about a relation with an [Any] or fixed end.
// A single alternative is returned as it is.
func AnyOf(alternatives ...Term) Term {
	t := Term{kind: KindAnyOf}
	for _, a := range alternatives {
		t = t.fail(cmp.Or(a.err, a.checkAlternative()))
		if a.kind == KindAnyOf {
			t.anyOf = append(t.anyOf, a.anyOf...)
		} else {
			t.anyOf = append(t.anyOf, a)
		}
	}
	switch len(t.anyOf) {
	case 0:
		return t.fail(errors.New("AnyOf needs at least one term"))
	case 1:
		return t.anyOf[0].fail(t.err)
	}
	return t
}

// Down orders the rows of a tree's term from the roots to the leaves: child_of(0, 1) down.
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
// The operand is nil, any number for a numeric field, [Named] for an entity field, or else a value of the field.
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

func (t Term) traverse(how engine.Traversal) Term {
	t = t.narrow(string(how), t.traversal != "")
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
		t.err = fmt.Errorf("%v cannot take %s, which needs a component or relation with no !, ? or +", t, what)
	case taken:
		t.err = fmt.Errorf("%v cannot take %s as well; write a second term", t, what)
	}
	return t
}

// fail keeps the first mistake.
func (t Term) fail(err error) Term {
	t.err = cmp.Or(t.err, err)
	return t
}
