package input

import (
	"errors"
	"fmt"
)

// A Position is a line of a file, or with Line 0 the file as a whole.
type Position struct {
	File string
	Line int
}

// At returns the position of a line, counted from 1.
func (f *File) At(line int) Position { return Position{f.Name, line} }

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error that starts with the position.
func (p Position) Errorf(format string, args ...any) error {
	return p.Wrap(fmt.Errorf(format, args...))
}

// Wrap puts the position before err, unless that is nil or has a position already.
func (p Position) Wrap(err error) error {
	if err == nil || HasPosition(err) || p == (Position{}) {
		return err
	}
	return &positionError{p, err}
}

// HasPosition reports whether an error names a position already.
func HasPosition(err error) bool {
	_, found := errors.AsType[*positionError](err)
	return found
}

type positionError struct {
	position Position
	cause    error
}

func (e *positionError) Error() string { return e.position.String() + ": " + e.cause.Error() }
func (e *positionError) Unwrap() error { return e.cause }
