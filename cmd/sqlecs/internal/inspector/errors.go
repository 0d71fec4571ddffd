package inspector

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/query"
)

// A statusError is an error that has its own HTTP status.
type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

func statusErrorf(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

func badRequestf(format string, args ...any) error {
	return statusErrorf(http.StatusBadRequest, format, args...)
}

func statusOf(err error) int {
	_, inQuery := errors.AsType[*query.Error](err)
	own, hasOwn := errors.AsType[statusError](err)
	switch {
	case err == nil:
		return http.StatusOK
	case hasOwn:
		return own.status
	case errors.Is(err, fault.ErrNoEntity):
		return http.StatusNotFound
	case inQuery, errors.Is(err, fault.ErrUnknownType), errors.Is(err, fault.ErrValue):
		return http.StatusBadRequest
	case errors.Is(err, fault.ErrUnique), errors.Is(err, fault.ErrCycle), errors.Is(err, fault.ErrRestricted),
		errors.Is(err, fault.ErrMigration):
		return http.StatusConflict
	case errors.Is(err, fault.ErrBusy):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// A problem is an error as the page shows it.
type problem struct {
	Message string `json:"message"`
	Offset  *int   `json:"offset,omitempty"` // in the bytes of a query
}

func sendError(w http.ResponseWriter, err error) {
	p := problem{Message: err.Error()}
	if mistake, ok := errors.AsType[*query.Error](err); ok {
		p = problem{mistake.Err.Error(), &mistake.Offset}
	}
	sendJSON(w, statusOf(err), p)
}
