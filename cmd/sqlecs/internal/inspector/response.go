package inspector

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
)

// pageSize is the number of rows, edges or children in one answer.
const pageSize = 50

// view returns the handler that answers with what read finds in one snapshot. The View has the request's context,
// which ends when its connection closes.
func view[T any](in *Inspector, read func(*world.Tx, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := in.checkFile(); err != nil {
			sendError(w, err)
			return
		}
		var answer T
		var etag string
		err := in.world.View(r.Context(), func(tx *world.Tx) (err error) {
			etag, err = in.currentETag(tx)
			if err != nil || etag == r.Header.Get("If-None-Match") {
				return err
			}
			answer, err = read(tx, r.URL.Query())
			return err
		})
		if etag != "" && statusOf(err) < http.StatusInternalServerError {
			w.Header().Set("ETag", etag) // an error in the request also stays the same until the world changes
		}
		switch {
		case err != nil:
			sendError(w, err)
		case etag == r.Header.Get("If-None-Match"):
			w.WriteHeader(http.StatusNotModified)
		default:
			sendJSON(w, http.StatusOK, answer)
		}
	}
}

// currentETag returns an ETag that changes whenever anyone changes the world.
func (in *Inspector) currentETag(tx *world.Tx) (tag string, err error) {
	// After the shell's .restore, only the schema's version is sure to be new.
	const sql = "SELECT version, catalog, lineage, schema_version FROM ecs_world, pragma_schema_version"
	err = eachRow(tx, sql, func(row *sqlite.Stmt) {
		tag = fmt.Sprintf(`"%s.%d.%d.%d.%d"`, in.run, row.Int(0), row.Int(1), row.Int(2), row.Int(3))
	})
	return tag, err
}

// checkFile fails if the world was deleted or replaced. Open connections would go on showing the old file.
func (in *Inspector) checkFile() error {
	if now, err := os.Stat(in.options.Path); err == nil && os.SameFile(now, in.file) {
		return nil
	}
	return statusError{http.StatusGone, fmt.Errorf("%s was removed or replaced; start sqlecs serve again", in.options.Path)}
}

// eachRow runs a SELECT on the snapshot, until the transaction is cancelled.
func eachRow(tx *world.Tx, sql string, visit func(*sqlite.Stmt)) error {
	conn := tx.Conn()
	if conn == nil {
		return tx.Err()
	}
	defer conn.Watch(tx.Context())()
	return conn.Each(sql, nil, func(row *sqlite.Stmt) error {
		visit(row)
		return nil
	})
}

// skipOf returns the number of rows that come before the page asked for.
func skipOf(params url.Values) (int64, error) {
	if !params.Has("skip") {
		return 0, nil
	}
	skip, err := strconv.ParseUint(params.Get("skip"), 10, 53)
	if err != nil {
		return 0, badRequestf("%s is not a number of rows to skip", fault.Brief(params.Get("skip")))
	}
	return int64(skip), nil
}

// A statusError is an error that has its own HTTP status.
type statusError struct {
	status int
	error
}

func (r statusError) Unwrap() error { return r.error }

func badRequestf(format string, args ...any) error {
	return statusError{http.StatusBadRequest, fmt.Errorf(format, args...)}
}

func statusOf(err error) int {
	_, misspelt := errors.AsType[*query.Error](err)
	r, refused := errors.AsType[statusError](err)
	switch {
	case err == nil:
		return http.StatusOK
	case refused:
		return r.status
	case misspelt, errors.Is(err, fault.ErrUnknownType), errors.Is(err, fault.ErrValue):
		return http.StatusBadRequest
	case errors.Is(err, fault.ErrNoEntity):
		return http.StatusNotFound
	case errors.Is(err, fault.ErrUnique):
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

func sendJSON(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the browser has gone
}
