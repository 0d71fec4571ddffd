package query

import (
	"fmt"
	"math"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Distance is what a term of a [Space] asks for.
type Distance struct {
	Fields []string  // one for each axis
	Wrap   []float64 // the size of each axis of a torus, or nil
	Radius float64
	Point  []float64 // what the distance is measured from, or nil if that is Of
	Of     End
}

// axes says how a component is read as a point.
type axes struct {
	fields []string
	wrap   []float64 // or nil
}

// distance is the part of a term that a Space gives it. Without a point, the far end is the term's to.
type distance struct {
	axes
	radius float64
	point  []float64
}

// usualAxes returns the fields that are the axes of a component unless others are given.
func usualAxes(def *schema.Type) []string {
	if slices.ContainsFunc(def.Fields, func(f schema.Field) bool { return names.Equal(f.Name, "z") }) {
		return []string{"x", "y", "z"}
	}
	return []string{"x", "y"}
}

// fieldsIn returns the index of each axis among a component's fields.
func (a *axes) fieldsIn(def *schema.Type) (indexes [3]int, err error) {
	if len(a.fields) < 2 || len(a.fields) > 3 {
		return indexes, fault.New(fault.ErrDefinition, "%v: a space has two or three fields, not %d", def, len(a.fields))
	}
	for axis, name := range a.fields {
		i, err := def.FieldIndex(name)
		switch {
		case err != nil:
			return indexes, fmt.Errorf("%w; name the coordinates with Fields, or as in %s(0)[a, b] within", err, def.Name)
		case !value.IsNumber(def.Fields[i].Type):
			return indexes, fault.New(fault.ErrDefinition,
				"%v: field %q is %s, so it cannot be a coordinate; use a number field", def, name, def.Fields[i].Type)
		case slices.Contains(indexes[:axis], i):
			return indexes, fault.New(fault.ErrDefinition, "%v: field %q is given for two axes; name each once", def, name)
		}
		indexes[axis] = i
	}
	return indexes, nil
}

func (a *axes) checkWrap() error {
	if a.wrap != nil && len(a.wrap) != len(a.fields) {
		return fault.New(fault.ErrValue, "the torus has %d size(s); give one for each of its %d axes", len(a.wrap), len(a.fields))
	}
	for _, size := range a.wrap {
		if !(size > 0) || math.IsInf(size, 0) {
			return fault.New(fault.ErrValue, "the torus has the size %v; give finite sizes above 0", size)
		}
	}
	return nil
}

// spaceOf returns the axes as those of a table.
func (a *axes) spaceOf(t *world.Table) (space world.Space, err error) {
	space.Table = t
	space.Axes = len(a.fields)
	copy(space.Wrap[:], a.wrap)
	space.Fields, err = a.fieldsIn(t.Def())
	return space, err
}

func checkRadius(radius float64) error {
	if radius >= 0 {
		return nil
	}
	return fault.New(fault.ErrValue, "the radius is %v; give one of 0 or more", radius)
}

func (d *distance) checkPoint() error {
	if d.point != nil && len(d.point) != len(d.fields) {
		return fault.New(fault.ErrValue, "the point has %d coordinate(s); give one for each of %v", len(d.point), d.fields)
	}
	return nil
}

// within makes a [With] term one of distance, to the end far unless there is a point.
func (t Term) within(d distance, far End) Term {
	switch {
	case t.err != nil:
		return t
	case t.negated:
		return t.fail(fmt.Errorf("%v cannot take within; to negate a distance, put it in a group: !(…)", t))
	case !t.plain() || t.kind != KindComponent || t.optional:
		return t.fail(fmt.Errorf("%v cannot take within, which needs a component and nothing more; write a second term", t))
	case far.Target == Any:
		return t.fail(fmt.Errorf("%v: a distance cannot be to *; use a target inside a group", t))
	}
	_, err := d.fieldsIn(t.Type())
	for _, err := range []error{err, checkRadius(d.radius), d.checkWrap(), d.checkPoint()} {
		t = t.fail(err)
	}
	t.distance = &d
	t.to = far
	return t
}

func (d *distance) equal(o *distance) bool {
	if d == nil || o == nil {
		return d == o
	}
	same := func(a, b float64) bool { return value.Float(a) == value.Float(b) } // which holds of two NaNs
	return d.radius == o.radius && slices.EqualFunc(d.fields, o.fields, names.Equal) &&
		slices.Equal(d.wrap, o.wrap) && slices.EqualFunc(d.point, o.point, same)
}
