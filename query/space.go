package query

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

// A Space reads a component as a point in two or three dimensions, and finds entities by their distance.
//
// Two points are within a radius r if dx*dx + dy*dy + dz*dz <= r*r, in float64. An entity with a null, NaN or infinite
// coordinate is near to nothing. Any other is near to itself.
//
// The world keeps a grid in memory for the searches, and makes it when it is first needed. A Space is an immutable
// value, for any goroutine and any world that has the component.
type Space[T any] struct{ *space }

// space is the part of a Space that does not depend on its type.
type space struct {
	component Term // With, for target 0
	axes
	last atomic.Pointer[world.Space] // the axes as those of the table that was searched last
}

// NewSpace returns the space of a component, by its fields x, y and, if it has one, z.
func NewSpace[T any](component Source[T]) Space[T] {
	s := &space{component: With(component, 0)}
	if _, isField := component.(field[T]); isField {
		s.component = s.component.fail(errors.New("a Space takes a whole component; choose its fields with Fields"))
	}
	if s.component.err == nil {
		s.fields = usualAxes(s.component.Type())
	}
	return Space[T]{s}
}

// Fields returns the space whose axes are two or three other fields, of any number type.
func (s Space[T]) Fields(names ...string) Space[T] {
	changed := s.clone()
	changed.fields = slices.Clone(names)
	return Space[T]{changed}
}

// Wrap returns the space as a torus with a size for each axis. A coordinate may be negative, or greater than the size.
func (s Space[T]) Wrap(sizes ...float64) Space[T] {
	changed := s.clone()
	changed.wrap = append([]float64{}, sizes...)
	return Space[T]{changed}
}

// Near holds if two targets have the component and are at most radius apart: position(0) within 5 of 1.
// It gives the value at the first. To keep an entity from being its own neighbour, add [CompareTargets].
func (s Space[T]) Near(target, other int, radius float64) Term {
	far, err := targetEnd(other)
	return s.term(target, far, nil, radius).fail(err)
}

// NearEntity is Near with one entity in place of the second target: position(0) within 5 of #12.
func (s Space[T]) NearEntity(target int, e store.Entity, radius float64) Term {
	far, err := endOf(e)
	return s.term(target, far, nil, radius).fail(err)
}

// NearNamed is Near with a named entity in place of the second target: position(0) within 5 of @sol.
func (s Space[T]) NearNamed(target int, name string, radius float64) Term {
	far, err := endOf(Named(name))
	return s.term(target, far, nil, radius).fail(err)
}

// NearPoint is Near with the coordinates of a value in place of the second target: position(0) within 5 of (10, 20).
func (s Space[T]) NearPoint(target int, point T, radius float64) Term {
	coordinates, err := s.coordinates(func(v raw.Ptr) { *raw.As[T](v) = point })
	if err != nil {
		return Term{err: err}
	}
	return s.term(target, End{}, coordinates, radius)
}

// Within yields the entities that are at most radius from the coordinates of a value, in the order of their ids, each
// with its component. Do not write through that pointer, which is valid only until the loop moves on. As in any loop,
// the rows are fixed as it begins.
func (s Space[T]) Within(tx *store.Tx, center T, radius float64) iter.Seq2[store.Entity, *T] {
	return func(yield func(store.Entity, *T) bool) {
		found := s.search(inner(tx), radius, func(v raw.Ptr) { *raw.As[T](v) = center })
		for i := 0; found.has(i); i++ {
			if !yield(found.Entities[i], raw.As[T](found.value(i))) {
				break
			}
		}
		found.close()
	}
}

var errZeroSpace = errors.New("the space is its type's zero value; make one with NewSpace")

// orFailed returns s or, for the zero Space, one whose every use is a mistake.
func (s *space) orFailed() *space {
	if s == nil {
		return &space{component: Term{err: errZeroSpace}}
	}
	return s
}

func (s *space) clone() *space {
	s = s.orFailed()
	return &space{component: s.component, axes: s.axes}
}

func (s *space) term(target int, far End, point []float64, radius float64) Term {
	s = s.orFailed()
	t := s.component
	from, err := targetEnd(target)
	t.from = from
	return t.fail(err).within(distance{s.axes, radius, point}, far)
}

// A valueWriter writes one of the component's Go values to v. It stands in for the value in code that is not generic.
type valueWriter func(v raw.Ptr)

// fillRow makes a row that holds the value.
func (write valueWriter) fillRow(row raw.Ptr, l *layout.Layout, part *layout.Projection) error {
	if part.InPlace {
		write(row)
		return nil
	}
	record := part.Value.Alloc(1)
	write(record)
	l.Copy(row, l.Defaults(), 1)
	return part.Overlay(row, record)
}

// coordinates returns those of a value. It needs no world.
func (s *space) coordinates(point valueWriter) ([]float64, error) {
	s = s.orFailed()
	if s.component.err != nil {
		return nil, s.component.err
	}
	l := world.LayoutOf(s.component.ref)
	if l == nil {
		return nil, cmp.Or(s.component.Type().Err(), fault.ErrDefinition)
	}
	fields, err := s.fieldsIn(l.Type)
	if err != nil {
		return nil, err
	}
	row := l.NewRow()
	if err := point.fillRow(row, l, world.ProjectionOf(l, s.component.ref)); err != nil {
		return nil, err
	}
	coordinates := make([]float64, len(s.fields))
	for axis := range coordinates {
		coordinates[axis] = l.Float(row, fields[axis])
	}
	return coordinates, nil
}

// bind returns the axes as those of a transaction's table. After a failure it returns nil.
func (s *space) bind(tx *world.Tx) *world.Space {
	s = s.orFailed()
	if s.component.err != nil {
		tx.Fail(fmt.Errorf("query: %w", s.component.err))
		return nil
	}
	t := tx.Resolve(s.component.ref)
	if last := s.last.Load(); t == nil || last != nil && last.Table == t {
		return last
	}
	_, ownErr := s.fieldsIn(s.component.Type())
	bound, err := s.spaceOf(t)
	if err := cmp.Or(s.component.fits(t.Def()), ownErr, err, s.checkWrap()); err != nil {
		tx.Fail(fmt.Errorf("query: %w", err))
		return nil
	}
	s.last.Store(&bound)
	return &bound
}

// neighbours is the rows of one loop over Within.
type neighbours struct {
	*world.Neighbourhood // nil after a failure
	tx                   *world.Tx
	table                *world.Table
	part                 *layout.Projection
	copies               raw.Ptr // of the values, unless the rows' own can be handed out
	visited              int     // how many of the copies have been
}

// search finds the neighbours of a center.
func (s *space) search(tx *world.Tx, radius float64, center valueWriter) neighbours {
	if err := checkRadius(radius); err != nil {
		tx.Fail(fmt.Errorf("query: %w", err))
	}
	bound := s.bind(tx)
	if tx.Failed() {
		return neighbours{}
	}
	n := neighbours{tx: tx, table: bound.Table, part: world.ProjectionOf(bound.Table.Layout, s.component.ref)}
	row := tx.ScratchRow(n.table)
	if err := center.fillRow(row, n.table.Layout, n.part); err != nil {
		tx.Fail(fmt.Errorf("query: the center of Within: %w", err))
		return neighbours{}
	}
	point := bound.PointOf(row)
	n.Neighbourhood = tx.Within(bound, &point, radius)
	if !n.part.InPlace || tx.Checked() {
		n.copies = n.part.Value.Alloc(len(n.Entities))
	}
	return n
}

func (n *neighbours) has(i int) bool {
	return n.Neighbourhood != nil && i < len(n.Entities) && !n.tx.Failed()
}

func (n *neighbours) value(i int) raw.Ptr {
	if n.copies.IsNil() {
		return n.Row(i)
	}
	v := n.part.At(n.copies, i)
	n.part.CopyOut(v, n.Row(i))
	n.visited = i + 1
	return v
}

func (n *neighbours) close() {
	if n.Neighbourhood == nil {
		return
	}
	for i := 0; n.tx.Checked() && i < n.visited && !n.tx.Failed(); i++ {
		checkUnchanged(n.tx, n.table, n.part, world.Key{From: n.Entities[i]}, n.part.At(n.copies, i), n.Row(i))
	}
	n.tx.Recycle(n.Neighbourhood)
}
