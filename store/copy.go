package store

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// Copy spawns a copy of root and of everything that would be despawned with it, gives the new root the overrides, and
// returns it. It reads the originals through from, which is tx itself, a View of a [Snapshot], or a transaction of
// another world. On a failure, even one of from, tx fails and Copy returns 0.
//
// If an edge or an entity field leads from one original to another, its copy leads to the other's copy. Names are not
// copied, and nor are edges from other entities to the originals. Within one world, a reference to an entity that is
// not copied stays as it is, but an edge to an entity that is now dead is left out. Across worlds, such a reference
// goes to the entity of the same name, and is [ErrNoEntity] if there is none; the id of a dead entity becomes zero.
//
// Across worlds, types and fields match by name. A type or a field that this world lacks is [ErrUnknownType]. A field
// that only this world has takes its default.
func (tx *Tx) Copy(from *Tx, root Entity, overrides ...Part) Entity {
	return tx.inner().Copy(from.inner(), root, raw.Recast[world.OpaquePart](overrides))
}
