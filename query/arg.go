package query

import (
	"fmt"
	"reflect"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A Source is a handle whose values are T: a store.Component, a relations.Relation or a [Field].
type Source[T any] interface {
	Handle
	Default() T
}

// An Arg is one value that a typed loop hands out for each row.
type Arg[T any] struct{ argument }

type argument struct {
	term       Term
	mut        bool
	hasTargets bool   // At has set them all
	field      string // or empty, for the whole value
	goType     reflect.Type
	mover      raw.Mover
}

func newArg[T any](source Source[T], mut bool) Arg[T] {
	term := With(source, Unset)
	if ref := catalog.RefOf(source); ref != nil && ref.Type.Kind == schema.Relation {
		term = Related(source, Unset, Unset)
	}
	a := argument{term: term, mut: mut, goType: reflect.TypeFor[T](), mover: raw.MoverOf[T]()}
	if f, ok := source.(field[T]); ok && term.err == nil {
		a.field = f.name
		a.term.err = f.check()
	}
	return Arg[T]{a}
}

// Read requires a component or an edge, and hands out its value as it was when the loop began.
// It is not for writing.
func Read[T any](source Source[T]) Arg[T] { return newArg(source, false) }

// Mut requires a component or an edge, and hands out a copy of its live value, which is stored if the body changes it.
func Mut[T any](source Source[T]) Arg[T] { return newArg(source, true) }

// Opt is [Read] for a component or an edge that may be absent, and is then nil. See [OptionalEdge] for an edge's
// targets.
func Opt[T any](source Source[T]) Arg[T] {
	a := newArg(source, false)
	a.term = a.term.makeOptional()
	return a
}

// At gives the argument its target or, for a relation, its two. Without At it finds them through [Resolve].
//
//go:noinline
func (a Arg[T]) At(targets ...int) Arg[T] {
	ends := []*End{&a.term.from, &a.term.to}
	if a.term.kind != KindRelation {
		ends = ends[:1]
	}
	a.hasTargets = true
	if len(targets) != len(ends) && a.term.err == nil {
		a.term.err = fmt.Errorf("%v: At takes %d target(s) here, not %d", a.term, len(ends), len(targets))
	}
	for i := 0; i < len(ends) && a.term.err == nil; i++ {
		*ends[i], a.term.err = targetEnd(targets[i])
		a.hasTargets = a.hasTargets && targets[i] != Unset
	}
	return a
}
