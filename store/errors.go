package store

import "github.com/sqlecs/sqlecs/internal/fault"

// The kinds of failure, for [errors.Is]. Each error's own text names the type, the field and the entity.
var (
	// ErrNoEntity is a write to an entity that is not alive.
	ErrNoEntity = fault.ErrNoEntity
	// ErrCycle is an edge that would make an entity its own ancestor in a tree.
	ErrCycle = fault.ErrCycle
	// ErrRestricted is a despawn of an entity that a survivor points to through a restricting relation.
	ErrRestricted = fault.ErrRestricted
	// ErrUnique is a name, or a value of a unique field, that two rows hold as a Try or an Update ends.
	ErrUnique = fault.ErrUnique
	// ErrConflict is a row that was edited through a pointer and also written by other means.
	ErrConflict = fault.ErrConflict
	// ErrValue is a value that its field cannot hold, or that the file could not give back.
	ErrValue = fault.ErrValue
	// ErrDefinition is a mistake in a type's definition, or one that contradicts the world's.
	ErrDefinition = fault.ErrDefinition
	// ErrUnknownType is a type or a field that the world lacks, or a handle from another schema.
	ErrUnknownType = fault.ErrUnknownType
	// ErrPruned is a call of Removed whose answer would lack a removal that was discarded, once every cursor had
	// passed it. A call with the tick 0 asks for what is left, and never fails so.
	ErrPruned = fault.ErrPruned

	// ErrReadOnly is a write in a View, to a read-only world or file, through SQL, or to a Read value under [Checked].
	ErrReadOnly = fault.ErrReadOnly
	// ErrTxDone is the use of a transaction after its function has returned.
	ErrTxDone = fault.ErrTxDone
	// ErrBusy is an Update that waited five seconds without getting its turn. It may be tried again.
	// So may an Open that must upgrade the file while another program is writing behind it.
	ErrBusy = fault.ErrBusy
	// ErrClosed is the use of a world after Close.
	ErrClosed = fault.ErrClosed

	// ErrNotWorld is a file that sqlecs did not make.
	ErrNotWorld = fault.ErrNotWorld
	// ErrNewer is a file of a newer format, or one that has had a migration that the program does not know.
	ErrNewer = fault.ErrNewer
	// ErrMigration is a change of types that the stored data does not fit.
	ErrMigration = fault.ErrMigration
	// ErrSchemaChanged is a change that another process has made to a type, and that this one cannot follow.
	ErrSchemaChanged = fault.ErrSchemaChanged
	// ErrCorrupt is a file that is damaged, or that breaks the world's rules.
	ErrCorrupt = fault.ErrCorrupt
)
