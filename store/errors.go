package store

import "github.com/sqlecs/sqlecs/internal/fault"

// The kinds of failure, for [errors.Is]. Each error's own text names the type, the field and the entity.
var (
	// ErrNoEntity means that a write named an entity that is not alive.
	ErrNoEntity = fault.ErrNoEntity
	// ErrCycle means that an edge would make an entity its own ancestor in a tree.
	ErrCycle = fault.ErrCycle
	// ErrRestricted means that an entity cannot be despawned, because another points to it through a restricting
	// relation.
	ErrRestricted = fault.ErrRestricted
	// ErrUnique means that two entities had the same name, or two rows the same value in a unique field, when a Try
	// or an Update ended.
	ErrUnique = fault.ErrUnique
	// ErrConflict means that a row was edited through a pointer and also written another way, so one write would be
	// lost; or that observers kept triggering each other for 100 rounds.
	ErrConflict = fault.ErrConflict
	// ErrValue means that a value does not fit its field, or could not be read back from the file unchanged.
	ErrValue = fault.ErrValue
	// ErrDefinition means that a type's definition has a mistake, or contradicts the type that the world has.
	ErrDefinition = fault.ErrDefinition
	// ErrUnknownType means that the world lacks a type or a field, or that a handle belongs to another schema.
	ErrUnknownType = fault.ErrUnknownType
	// ErrPruned means that Removed cannot give a full answer, because a removal was discarded once every cursor had
	// passed it. Removed with the tick 0 returns the removals that are left, and never fails this way.
	ErrPruned = fault.ErrPruned

	// ErrReadOnly means that something tried to write in a View, to a read-only world or file, through SQL, or to a
	// Read value under [Checked].
	ErrReadOnly = fault.ErrReadOnly
	// ErrTxDone means that a transaction was used after its function had returned.
	ErrTxDone = fault.ErrTxDone
	// ErrBusy means that an Update waited five seconds for another writer, or that Open must upgrade a file that
	// another program has open with [WriteBehind]. Either call may be tried again.
	ErrBusy = fault.ErrBusy
	// ErrClosed means that a world was used after Close.
	ErrClosed = fault.ErrClosed

	// ErrNotWorld means that the file was not made by sqlecs.
	ErrNotWorld = fault.ErrNotWorld
	// ErrNewer means that the file has a newer format, or has had a [Migration] step that this program does not know.
	ErrNewer = fault.ErrNewer
	// ErrMigration means that the stored data does not fit a change of types.
	ErrMigration = fault.ErrMigration
	// ErrSchemaChanged means that another process has changed a type in a way that this program cannot follow.
	ErrSchemaChanged = fault.ErrSchemaChanged
	// ErrCorrupt means that the file is damaged, or breaks the world's rules.
	ErrCorrupt = fault.ErrCorrupt
)
