package sqlite

import (
	"errors"

	"modernc.org/libc"
	modernc "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// ErrCannotOpen matches a failure to open a file, or one of its side files.
var ErrCannotOpen = errors.New("cannot open the file")

// An Error is a failure that SQLite reported. It matches the sentinel for its cause, where there is one.
type Error struct {
	Code    int // the primary result code
	Message string
}

func (e *Error) Error() string {
	if e.Code == lib.SQLITE_CORRUPT {
		return "the file is damaged: " + e.Message
	}
	return e.Message
}

func (e *Error) Unwrap() error {
	switch e.Code {
	case lib.SQLITE_BUSY, lib.SQLITE_PROTOCOL:
		return fault.ErrBusy
	case lib.SQLITE_CORRUPT:
		return fault.ErrCorrupt
	case lib.SQLITE_NOTADB:
		return fault.ErrNotWorld
	case lib.SQLITE_READONLY, lib.SQLITE_AUTH:
		return fault.ErrReadOnly
	case lib.SQLITE_CANTOPEN:
		return ErrCannotOpen
	}
	return nil
}

// Refused reports whether err is SQLITE_ERROR: SQLite rejected a statement, or the definition of a table or an index
// that it uses. A failure of the disk or of a lock is not a refusal.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == lib.SQLITE_ERROR
}

const primaryCode = 0xff

// check turns a result code of the C API into an error, or nil.
func (c *Conn) check(rc int32) error {
	if rc == lib.SQLITE_OK {
		return nil
	}
	message := lib.Xsqlite3_errstr(c.tls, rc)
	if lib.Xsqlite3_errcode(c.tls, c.handle)&primaryCode == rc&primaryCode {
		message = lib.Xsqlite3_errmsg(c.tls, c.handle)
	}
	return &Error{Code: int(rc & primaryCode), Message: libc.GoString(message)}
}

// translate turns an error from the driver into an [Error], like those from the C API.
func translate(err error) error {
	e, ok := errors.AsType[*modernc.Error](err)
	switch {
	case !ok:
		return err
	case e.Code()&primaryCode == lib.SQLITE_AUTH:
		return &Error{Code: lib.SQLITE_AUTH, Message: "SQL in a transaction may only read; write through the handles"}
	}
	return &Error{Code: e.Code() & primaryCode, Message: e.Error()}
}
