// Package fault holds the kinds of error that every layer reports, which package store exports again. [New] makes an
// error of one kind with a message of its own. [Brief] and [Hint] help to write such messages.
package fault

import (
	"errors"
	"fmt"
)

// The kinds of failure. Each is documented where store exports it.
var (
	ErrBusy          = errors.New("the world is busy")
	ErrClosed        = errors.New("the world is closed")
	ErrConflict      = errors.New("a row was written twice")
	ErrCorrupt       = errors.New("the world is damaged")
	ErrCycle         = errors.New("a tree cannot have a cycle")
	ErrDefinition    = errors.New("bad definition")
	ErrMigration     = errors.New("the stored types do not fit the program's")
	ErrNewer         = errors.New("the world was written by a newer program")
	ErrNoEntity      = errors.New("no such entity")
	ErrNotWorld      = errors.New("not a sqlecs world")
	ErrPruned        = errors.New("removals have been discarded")
	ErrReadOnly      = errors.New("not open for writing")
	ErrRestricted    = errors.New("a relation restricts the despawn")
	ErrSchemaChanged = errors.New("another process changed the world's types")
	ErrTxDone        = errors.New("the transaction has ended")
	ErrUnique        = errors.New("a unique value is taken")
	ErrUnknownType   = errors.New("unknown type or field")
	ErrValue         = errors.New("bad value")
)

// New returns an error that matches kind under [errors.Is], and reads as the formatted sentence alone.
func New(kind error, format string, args ...any) error {
	return &failure{kind: kind, sentence: fmt.Errorf(format, args...)}
}

type failure struct{ kind, sentence error }

func (f *failure) Error() string   { return f.sentence.Error() }
func (f *failure) Unwrap() []error { return []error{f.kind, f.sentence} }
