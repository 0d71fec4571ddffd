package inspector

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
)

// pageSize is the number of rows, edges or children in one answer.
const pageSize = 50

// view returns the handler that answers with what read finds in one View: of the present, or of the snapshot that the
// parameter "at" names. The View has the request's context, which ends when its connection closes.
func view[T any](in *Inspector, read func(*world.Tx, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		in.serveView(w, r, func(tx *world.Tx, params url.Values) (any, error) { return read(tx, params) })
	}
}

func (in *Inspector) serveView(w http.ResponseWriter, r *http.Request, read func(*world.Tx, url.Values) (any, error)) {
	if err := in.checkFile(); err != nil {
		sendError(w, err)
		return
	}
	params := r.URL.Query()
	var answer any
	var etag string
	err := in.world.View(r.Context(), func(present *world.Tx) (err error) {
		etag, err = in.etagOf(present, params)
		if err != nil || etag == r.Header.Get("If-None-Match") {
			return err
		}
		return in.snapshots.view(present, params.Get("at"), func(tx *world.Tx) (err error) {
			answer, err = read(tx, params)
			return err
		})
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

// etagOf returns an ETag that changes whenever the answer to a request may. For the present, that is whenever anyone
// writes. The past changes only with the types that it is read in, or when one of the request's snapshots is dropped.
func (in *Inspector) etagOf(present *world.Tx, params url.Values) (string, error) {
	// After the shell's .restore, only the schema's version is sure to be new.
	const sql = "SELECT version, catalog, lineage, schema_version FROM ecs_world, pragma_schema_version"
	var version, types string
	err := eachRow(present, sql, func(row *sqlite.Stmt) {
		version = fmt.Sprint(row.Int(0))
		types = fmt.Sprintf("%d.%d.%d", row.Int(1), row.Int(2), row.Int(3))
	})
	saved := present.SavedSnapshots()
	switch {
	case isPast(params):
		version = snapshotTag(saved, params.Get("at")) + "." + snapshotTag(saved, params.Get("from"))
	case len(saved) > 0: // saving or dropping one leaves the file's version alone
		version += fmt.Sprintf(".%d.%d", len(saved), saved[len(saved)-1].ID)
	}
	return fmt.Sprintf(`"%s.%s.%s"`, in.run, version, types), err
}

// checkFile fails if the world was deleted or replaced. Open connections would go on showing the old file.
func (in *Inspector) checkFile() error {
	if now, err := os.Stat(in.options.Path); err == nil && os.SameFile(now, in.file) {
		return nil
	}
	return statusErrorf(http.StatusGone, "%s was removed or replaced; start sqlecs serve again", in.options.Path)
}

// eachRow runs a SELECT on a View of the present, until the transaction is cancelled.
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
	return wholeNumber(params, "skip", "a number of rows to skip")
}

// wholeNumber returns a parameter that is a whole number, or 0 if there is none. What says what it is, for the error.
func wholeNumber(params url.Values, name, what string) (int64, error) {
	if !params.Has(name) {
		return 0, nil
	}
	n, err := strconv.ParseUint(params.Get(name), 10, 53)
	if err != nil {
		return 0, badRequestf("%s is not %s", fault.Brief(params.Get(name)), what)
	}
	return int64(n), nil
}

func sendJSON(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the browser has gone
}
