package store

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/world"
)

// Copy spawns a copy of root and of everything that would be despawned with it, gives the new root the overrides, and
// returns it. It reads the originals through from, which is tx itself, a View of a [Snapshot], or a transaction of
// another world. On a failure, even one of from, tx fails and Copy returns 0.
//
// Edges and entity fields among the originals point to the copies. Names are not copied, and nor are edges that lead
// in from outside. A reference that leads outside is kept within one world, unless it is an edge to an entity that is
// now dead. Across worlds it goes to the entity of the same name, and is [ErrNoEntity] if there is none; a dead id
// becomes zero.
//
// Across worlds, types and fields match by name. One that this world lacks is [ErrUnknownType], and a field that the
// other lacks takes its default.
func (tx *Tx) Copy(from *Tx, root Entity, overrides ...Part) Entity {
	return tx.inner().Copy(from.inner(), root, raw.Recast[world.OpaquePart](overrides))
}
