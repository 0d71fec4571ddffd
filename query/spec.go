package query

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/names"
)

// A spec is a query's arguments and terms, and all that follows from them alone. It is immutable.
type spec struct {
	args  []argument
	where Terms

	terms    Terms            // merged and resolved
	argTerms Terms            // the term of each argument, with its targets filled in
	values   Terms            // those of terms that give a value
	targets  int              // in a row
	optional engine.TargetSet // those of them that may be absent
	hasNames bool             // some term names an entity
	err      error
	text     func() string // of the terms
}

func newSpec(args []argument, where Terms) *spec {
	s := &spec{args: args, where: where}
	s.text = sync.OnceValue(func() string { return s.terms.String() })
	s.err = s.merge()
	if s.err == nil {
		_, s.err = s.terms.check()
		s.targets = s.terms.RowTargets()
		s.optional = s.terms.optionalTargets()
	}
	if s.err == nil {
		s.err = s.checkAliases()
	}
	for _, t := range s.terms {
		if t.GivesValue() {
			s.values = append(s.values, t)
		}
	}
	for t := range s.terms.all() {
		s.hasNames = s.hasNames || t.from.Name != "" || t.to.Name != "" || t.comparison != nil && t.comparison.operand.form == nameForm
	}
	return s
}

// merge resolves the arguments that have no At against the terms, and adds those that have.
func (s *spec) merge() error {
	var open Terms
	for _, a := range s.args {
		switch {
		case a.mover == nil && a.term.err != nil:
			return a.term.err
		case a.mover == nil:
			return errors.New("an argument is the zero Arg; make one with Read, Mut or Opt")
		case !a.hasTargets:
			open = append(open, a.term)
		}
	}
	terms, matched := resolve(s.where, open)
	var err error
	next := 0
	for _, a := range s.args {
		t := a.term
		if !a.hasTargets {
			t = open[next]
			if err == nil && !matched[next] {
				err = checkInherited(t, open[:next])
			}
			next++
		} else if !slices.ContainsFunc(terms, t.givenBy) {
			terms = append(terms, t)
		}
		s.argTerms = append(s.argTerms, t)
	}
	s.terms = terms
	return err
}

// checkInherited refuses an argument that has a target other than 0 only because some Where term came before it.
func checkInherited(t Term, earlier Terms) error {
	target := t.from.Target
	if t.err != nil || target == 0 ||
		slices.ContainsFunc(earlier, func(e Term) bool { return e.kind == KindRelation && e.to.Target == target }) {
		return nil
	}
	return fmt.Errorf("the argument %q would only inherit target %d from a Where term; give it its target with At",
		t.ref.Type.Name, target)
}

// givenBy reports whether o already asks for all that an argument's term t does.
func (t Term) givenBy(o Term) bool {
	return t.err == nil && o.plain() && t.sameValue(o) && (t.optional || !o.optional)
}

func (t Term) sameValue(o Term) bool { return t.sameType(o) && t.from == o.from && t.to == o.to }

// checkAliases refuses two arguments that name the same value, if either is Mut.
func (s *spec) checkAliases() error {
	for i, t := range s.argTerms {
		for j, earlier := range s.argTerms[:i] {
			a, b := &s.args[i], &s.args[j]
			overlap := a.field == "" || b.field == "" || names.Equal(a.field, b.field)
			if (a.mut || b.mut) && overlap && t.sameValue(earlier) {
				return fmt.Errorf("%s is named twice, once with Mut; drop one, or give each its own target with At", a.describe(t))
			}
		}
	}
	return nil
}
