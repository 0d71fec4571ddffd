package query

import (
	"fmt"
	"reflect"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// Field returns one field of a component, for [Read], [Mut] or [Opt]. It is the fast way to loop over a component that
// was defined at run time, and works for one with a Go type too.
//
// T is the Go type of the field: the one in the component's struct, or else the one that a store.Record has for it,
// with a pointer for a nullable field. Any other T is a mistake in the query.
// Several fields of one component may be Mut, but a query may have both a field and its whole component only if it
// writes to neither.
func Field[T any](component Handle, name string) Source[T] {
	return field[T]{catalog.HandleOn(catalog.RefOf(component)), name}
}

type field[T any] struct {
	catalog.Handle
	name string
}

// Default returns the field's default.
func (f field[T]) Default() (v T) {
	l := world.LayoutOf(catalog.RefIn(f.Handle))
	if l == nil {
		return v
	}
	if part, err := projectField(l, f.name, reflect.TypeFor[T]()); err == nil {
		return world.CopyOut[T](part, l.Defaults())
	}
	return v
}

// check finds the mistakes that show without a world.
func (f field[T]) check() error {
	def := f.Type()
	asked := reflect.TypeFor[T]()
	i, err := def.FieldIndex(f.name)
	if err != nil {
		return err
	}
	if l := world.LayoutOf(catalog.RefIn(f.Handle)); l != nil && l.Head != nil {
		_, err := l.AsField(i, asked)
		return err
	}
	// The world may have a struct for the component, so any Go type will do here that is stored as the field is.
	stored := &def.Fields[i]
	described := schema.Describe(schema.Component, def.Name, reflect.StructOf([]reflect.StructField{{Name: "F", Type: asked}}))
	if len(described.Fields) == 1 && described.Fields[0].Type == stored.Type && described.Fields[0].Null == stored.Null {
		return nil
	}
	return layout.WrongGoType(def, stored, layout.FieldGoType(stored), asked)
}

func projectField(l *layout.Layout, name string, goType reflect.Type) (*layout.Projection, error) {
	i, err := l.Type.FieldIndex(name)
	if err != nil {
		return nil, err
	}
	return l.AsField(i, goType)
}

// project returns what the argument makes of a table's rows.
func (a *argument) project(t *world.Table) (*layout.Projection, error) {
	if a.field == "" {
		return world.ProjectionOf(t.Layout, a.term.ref), nil
	}
	return projectField(t.Layout, a.field, a.goType)
}

// describe names the argument, whose term is t, in an error.
func (a *argument) describe(t Term) string {
	if a.field == "" {
		return t.String()
	}
	return fmt.Sprintf("%v.%s", t, a.field)
}
