package store

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// An Entity is an id from 1 to 2^53-1; 0 is no entity. Ids are handed out in rising order, and one that a
// successful Update has handed out is never used again.
type Entity = schema.EntityID

// A Part is something to give an entity: a component's value from [Component.Of], an edge from a relation's To,
// or a name from [Named]. It may be used any number of times.
type Part world.OpaquePart

// Named returns the part that gives an entity a name.
func Named(name string) Part { return Part(world.MakeOpaque(world.NamePart(name))) }

// Spawn makes a new entity of the given parts. In a transaction that has failed it returns 0.
func (tx *Tx) Spawn(parts ...Part) Entity {
	return tx.inner().SpawnWith(raw.Recast[world.OpaquePart](parts))
}

// Clone makes a new entity with a copy of each component of e, and an edge to each of its targets, and then
// gives it the overrides. The name, and the edges that lead to e, are not copied.
func (tx *Tx) Clone(e Entity, overrides ...Part) Entity {
	return tx.give(tx.inner().Clone(e), overrides)
}

func (tx *Tx) give(e Entity, parts []Part) Entity {
	for i := range parts {
		tx.inner().Give(e, (*world.OpaquePart)(&parts[i]).Open())
	}
	return e
}

// Despawn deletes an entity, and reports whether it was alive. Its components and edges are deleted with it, and so
// are the entities that point to it through a cascading relation.
func (tx *Tx) Despawn(e Entity) bool { return tx.inner().Despawn(e) }

// Alive reports whether an entity exists. Despawn does not clear the fields that hold an entity's id, so check such
// an id with Alive.
func (tx *Tx) Alive(e Entity) bool { return tx.inner().Alive(e) }

// Name returns an entity's name, or "" if it has none.
func (tx *Tx) Name(e Entity) string { return tx.inner().Name(e) }

// SetName names an entity, or with "" removes its name. Names are case-sensitive, and must be unique by the end of
// the Update, so two entities can swap theirs.
func (tx *Tx) SetName(e Entity, name string) { tx.inner().SetName(e, name) }

// Lookup returns the entity that has a name.
func (tx *Tx) Lookup(name string) (Entity, bool) { return tx.inner().Lookup(name) }

// Components returns handles on the components that an entity has, in the order of their names.
func (tx *Tx) Components(e Entity) []Component[Record] {
	var components []Component[Record]
	for _, t := range tx.inner().Components(e) {
		components = append(components, Component[Record]{t.Handle()})
	}
	return components
}
