package store

import (
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// Schema returns the types that the world has now, in the order of their names: the program's, and any others.
func (tx *Tx) Schema() *schema.Schema { return tx.inner().Schema() }

// Component returns a handle on the component of that name, whose values are Records. If the world has none,
// the transaction fails; ask [Tx.Schema] first to avoid that.
func (tx *Tx) Component(name string) Component[Record] {
	return Component[Record]{tx.inner().Handle(schema.Component, name)}
}

// Resource is [Tx.Component] for a resource.
func (tx *Tx) Resource(name string) Resource[Record] {
	return Resource[Record]{tx.inner().Handle(schema.Resource, name)}
}

// DefineIn defines a component while the program runs; T and the options are as for [Define]. Many components may
// share one T. The handle can be used in later transactions too.
//
// If the world already has the component, DefineIn adds the fields that it lacks, and keeps those that T lacks. A
// definition that adds nothing is allowed even in a View. One that contradicts the world's is an [ErrDefinition].
func DefineIn[T any](tx *Tx, name string, options ...schema.Option) Component[T] {
	return Component[T]{tx.inner().DefineHandle(world.Describe[T](schema.Component, name, options))}
}

// DefineComponent is [DefineIn] for a component whose values are Records.
func (tx *Tx) DefineComponent(name string, fields ...schema.Field) Component[Record] {
	def := &schema.Type{Name: name, Kind: schema.Component, Fields: slices.Clone(fields)}
	return Component[Record]{tx.inner().DefineHandle(def)}
}

// Define adds a type of any kind to the world. If the world has it, Define adds the fields, indexes and tracking
// that it lacks; old rows take the new fields' defaults. Anything that contradicts it is an [ErrDefinition].
func (tx *Tx) Define(t schema.Type) { tx.inner().Define(&t) }

// Rename renames a type, or a field given as "type.field". The data is kept.
// For example, Rename("health.hp", "points") renames one field of health.
func (tx *Tx) Rename(name, to string) {
	typeName, field := splitName(name)
	tx.inner().Rename(typeName, field, strings.TrimPrefix(to, typeName+"."))
}

// Drop removes a type, or a field given as "type.field", with all its data.
func (tx *Tx) Drop(name string) { tx.inner().Drop(splitName(name)) }

func splitName(name string) (typeName, field string) {
	typeName, field, _ = strings.Cut(name, ".")
	if field == "" {
		return name, "" // keep the dot, so that "health." does not name the whole type
	}
	return typeName, field
}
