package inspector

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
)

const maxBody = 1 << 20 // bytes of JSON

// write returns the handler of a route that changes the world. It calls apply with the request's body, and sends what
// that returns, or no content for nil. The context ends when the page hangs up, which is how it cancels a write.
func write[Body any](in *Inspector, apply func(context.Context, Body) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body Body
		if err := in.readBody(w, r, &body); err != nil {
			sendError(w, err)
			return
		}
		answer, err := apply(r.Context(), body)
		switch {
		case err != nil:
			sendError(w, err)
		case answer == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			sendJSON(w, http.StatusOK, answer)
		}
	}
}

// readBody checks that a write is allowed, and decodes its JSON.
func (in *Inspector) readBody(w http.ResponseWriter, r *http.Request, into any) error {
	if !in.options.Write {
		return statusErrorf(http.StatusForbidden, "the inspector only reads; start it with --write to edit")
	}
	if isPast(r.URL.Query()) {
		return badRequestf("the past cannot be edited")
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return statusErrorf(http.StatusUnsupportedMediaType, "an edit must be sent as application/json")
	}
	// The server notices that the page has hung up only once the body has been read to its end.
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return statusErrorf(http.StatusRequestEntityTooLarge, "the value is over 1 MiB; use sqlecs import")
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(into)
	}
	if err != nil {
		return badRequestf("read the edit: %w", err)
	}
	return in.checkFile()
}
