package store

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Resource is a handle on a type with one value for the whole world: a clock, a random state, the settings.
// Its method Type returns its definition, a [schema.Type].
type Resource[T any] struct{ handle }

// DefineResource adds a resource to a schema. T is as for [Define].
func DefineResource[T any](s *schema.Schema, name string, options ...schema.Option) Resource[T] {
	return Resource[T]{world.Declare(s, world.Describe[T](schema.Resource, name, options))}
}

// Get returns the value. Until it is first set, each field has its default.
func (r Resource[T]) Get(tx *Tx) T { return world.Resource[T](tx.inner(), catalog.RefIn(r.handle)) }

// Set overwrites the value.
func (r Resource[T]) Set(tx *Tx, v T) {
	world.Set(tx.inner(), catalog.RefIn(r.handle), world.ResourceKey, v)
}

// Edit calls edit on a copy of the value and stores the result.
func (r Resource[T]) Edit(tx *Tx, edit func(*T)) {
	world.Edit(tx.inner(), catalog.RefIn(r.handle), world.ResourceKey, edit)
}
