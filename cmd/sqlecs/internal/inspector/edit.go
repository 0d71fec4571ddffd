package inspector

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// An edit sets one field of a row that exists.
type edit struct {
	Type  string       `json:"type"`
	From  world.Entity `json:"from"` // the entity, or an edge's source
	To    world.Entity `json:"to"`
	Field string       `json:"field"`
	Text  *string      `json:"text"` // nil for null
}

func (in *Inspector) editField(ctx context.Context, e edit) (any, error) {
	return nil, in.world.Update(ctx, e.apply)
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
		return statusErrorf(http.StatusNotFound, "%s is no longer there", t.Place(k))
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
		id, err := parseEntity(tx, strings.TrimSpace(*e.Text))
		return value.Int(int64(id)), err
	}
	return value.Parse(f, strings.TrimSpace(*e.Text))
}
