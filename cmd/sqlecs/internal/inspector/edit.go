package inspector

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const maxEdit = 1 << 20 // bytes of JSON

// An edit sets one field of a row that exists.
type edit struct {
	Type  string       `json:"type"`
	From  world.Entity `json:"from"` // the entity, or an edge's source
	To    world.Entity `json:"to"`
	Field string       `json:"field"`
	Text  *string      `json:"text"` // nil for null
}

func (in *Inspector) editField(w http.ResponseWriter, r *http.Request) {
	e, err := in.readEdit(w, r)
	if err == nil {
		err = in.world.Update(r.Context(), e.apply)
	}
	if err != nil {
		sendError(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (in *Inspector) readEdit(w http.ResponseWriter, r *http.Request) (e edit, err error) {
	if !in.options.Write {
		return e, statusError{http.StatusForbidden, errors.New("the inspector only reads; start it with --write to edit")}
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return e, statusError{http.StatusUnsupportedMediaType, errors.New("an edit must be sent as application/json")}
	}
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxEdit))
	body.DisallowUnknownFields()
	err = body.Decode(&e)
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return e, statusError{http.StatusRequestEntityTooLarge, errors.New("the value is over 1 MiB; use sqlecs import")}
	} else if err != nil {
		return e, badRequestf("read the edit: %w", err)
	}
	return e, in.checkFile()
}

func (e edit) apply(tx *world.Tx) error {
	t, err := tx.Table(e.Type)
	if err != nil {
		return err
	}
	i, err := t.FieldIndex(e.Field)
	if err != nil {
		return err
	}
	k := world.Key{From: e.From}
	switch t.Kind {
	case schema.Resource:
		k = world.ResourceKey
	case schema.Relation:
		k.To = e.To
	}
	// Set would bring back a row that has gone since the page showed it, and in a tree move the entity.
	if t.Kind != schema.Resource && tx.Row(t, k).IsNil() {
		return statusError{http.StatusNotFound, fmt.Errorf("%s is no longer there", t.Place(k))}
	}
	f := &t.Fields[i]
	v, err := e.parse(tx, f)
	if err != nil {
		return badRequestf("%s.%s: %w", t.Name, f.Name, err)
	}
	tx.PutPart(t, k, &world.Part{Record: world.Record{f.Name: value.ToGo(f, v)}})
	return nil
}

func (e edit) parse(tx *world.Tx, f *schema.Field) (value.Value, error) {
	switch {
	case e.Text == nil && value.HoldsNull(f):
		return value.Null, nil
	case e.Text == nil:
		return value.Null, errors.New("the field cannot be null")
	case f.Type == schema.String:
		return value.Parse(f, *e.Text)
	case f.Type == schema.Entity:
		id, err := operand.Entity((*store.Tx)(tx), strings.TrimSpace(*e.Text))
		return value.Int(int64(id)), err
	}
	return value.Parse(f, strings.TrimSpace(*e.Text))
}
