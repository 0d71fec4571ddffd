package store

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Record is a map[string]any that holds a value by field name. Use it for a type that has no Go type in your
// program.
//
// A Record that you read has every field, as the Go type that [schema.FieldType] gives, or nil for null. In a Record
// that you write, a numeric field takes any Go number that fits it, and an unknown key is an error. A field that you
// leave out keeps its stored value, or takes its default in a new row.
type Record = world.Record

type handle = catalog.Handle

// A Component is a handle on a type of which each entity has at most one value. T is the Go type of that value. The
// handle is safe for concurrent use, and works in every world that is opened with its schema. Its method Type returns
// its definition.
//
// Values are copied when you write them and when you read them, slices and maps included. Those of a [schema.Transient]
// type, and fields that are not stored, are copied shallowly.
type Component[T any] struct{ handle }

// Define adds a component to a schema. T is usually a struct, whose exported fields are stored. An empty struct makes a
// tag. Any other storable type is stored as one field, named "value". If T is [Record], pass the fields as options. A
// mistake in the definition is returned by [Open].
func Define[T any](s *schema.Schema, name string, options ...schema.Option) Component[T] {
	return Component[T]{world.Declare(s, world.Describe[T](schema.Component, name, options))}
}

func (c Component[T]) key(e Entity) (*catalog.Ref, world.Key) {
	return catalog.RefIn(c.handle), world.Key{From: e}
}

// Of returns a copy of v as a part, for [Tx.Spawn], [Tx.Clone] or a batch.
func (c Component[T]) Of(v T) (p Part) {
	world.SetPart((*world.OpaquePart)(&p).Open(), catalog.RefIn(c.handle), 0, v)
	return p
}

// Default returns the value in which each field has its default, or else its zero.
func (c Component[T]) Default() T { return world.Default[T](catalog.RefIn(c.handle)) }

// Get returns an entity's value, and whether it has one.
func (c Component[T]) Get(tx *Tx, e Entity) (T, bool) {
	return world.GetOf[T]((*world.Tx)(tx), c.handle, e)
}

// Has reports whether an entity has the component.
func (c Component[T]) Has(tx *Tx, e Entity) bool { return tx.inner().Has(c.key(e)) }

// Ticks returns the ticks at which an entity gained the component and at which its value last changed, and whether it
// has one. The value has changed since a mark if changed is greater than the mark. The component need not be tracked.
func (c Component[T]) Ticks(tx *Tx, e Entity) (added, changed Tick, ok bool) {
	return world.TicksOf((*world.Tx)(tx), c.handle, e)
}

// Set gives an entity the component, or overwrites its value.
func (c Component[T]) Set(tx *Tx, e Entity, v T) {
	world.Set(tx.inner(), catalog.RefIn(c.handle), world.Key{From: e}, v)
}

// Edit calls edit on a copy of an entity's value and stores the result. It reports whether there was a value.
// If edit changes the copy and also writes the same row another way, such as with Set, that is an [ErrConflict].
func (c Component[T]) Edit(tx *Tx, e Entity, edit func(*T)) bool {
	return world.Edit(tx.inner(), catalog.RefIn(c.handle), world.Key{From: e}, edit)
}

// Remove takes the component from an entity, and reports whether it had it.
func (c Component[T]) Remove(tx *Tx, e Entity) bool { return tx.inner().Delete(c.key(e)) }

// Find returns the entities whose field equals value, in the order of their ids. The field must be indexed or unique.
//
//go:noinline
func (c Component[T]) Find(tx *Tx, field string, value any) []Entity {
	return tx.inner().Find(catalog.RefIn(c.handle), field, value)
}

// Removed returns the entities that have lost the component after the tick since, whether by Remove, a despawn or an
// outside edit. Each is listed once, in the order of their ids, even if it has the component again by now. The
// component must be [schema.Tracked].
//
// Removals are discarded once every cursor has passed them. If since is above 0 and the answer would lack one, the
// transaction fails with [ErrPruned].
//
//go:noinline
func (c Component[T]) Removed(tx *Tx, since Tick) []Entity {
	var entities []Entity
	for _, k := range tx.inner().Removed(catalog.RefIn(c.handle), since) {
		entities = append(entities, k.From)
	}
	return entities
}
