package query

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// These may stand in the place of a target's number. Their values are far from 0, so that a stray -1 is an error.
const (
	Unset = math.MinInt32 + iota // _ in text: left for [Resolve] to fill in
	Any                          // * in text: some entity, at one end of a relation
	Fixed                        // the Target of an [End] that is one entity
)

// Named is the entity of that name, as the end of a relation or the operand of a comparison.
// The name is looked up each time that the query runs.
type Named string

// An Endpoint is what a relation term takes for an end: a target's number, [Unset] or [Any], a store.Entity, or a name.
type Endpoint interface{ int | schema.EntityID | Named }

// An End is one end of a term.
type End struct {
	Target int             // a target's number, Unset, Any or Fixed
	Entity schema.EntityID // a fixed end's id, unless it has a Name
	Name   string
}

func (e End) isTarget() bool { return e.Target >= 0 || e.Target == Unset }

// endOf returns the End that an [Endpoint] stands for.
func endOf(endpoint any) (End, error) {
	switch e := endpoint.(type) {
	case schema.EntityID:
		if e < 0 {
			return End{Target: Fixed}, fmt.Errorf("%d is not an entity; ids are never negative", e)
		}
		return End{Target: Fixed, Entity: e}, nil
	case Named:
		if e == "" || !utf8.ValidString(string(e)) {
			return End{Target: Fixed}, fmt.Errorf("no entity can have the name %s", fault.Brief(string(e)))
		}
		return End{Target: Fixed, Name: string(e)}, nil
	}
	target, _ := endpoint.(int)
	if target == Any {
		return End{Target: Any}, nil
	}
	return targetEnd(target)
}

func targetEnd(target int) (End, error) {
	switch {
	case target == Any || target == Fixed:
		return End{}, errNoTarget
	case target != Unset && (target < 0 || target >= maxTargets):
		return End{}, fmt.Errorf("there is no target %d; a query has at most %d, numbered from 0", target, maxTargets)
	}
	return End{Target: target}, nil
}
