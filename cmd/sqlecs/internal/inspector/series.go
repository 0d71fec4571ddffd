package inspector

import (
	"errors"
	"net/url"
	"time"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// maxCharted is the most snapshots that a chart has a point for.
const maxCharted = 100

// A series has the numeric fields of an entity or a resource, at some snapshots and now.
type series struct {
	Snapshots []string           `json:"snapshots"` // oldest first, and then "" for the present
	Fields    map[string][]*cell `json:"fields"`    // by names such as position.x; nil where there is no value
}

func (in *Inspector) readSeries(tx *world.Tx, params url.Values) (series, error) {
	var timeline render.Timeline
	addRow, err := rowAdder(tx, params, &timeline)
	if err != nil {
		return series{}, err
	}
	for _, info := range spread(tx.SavedSnapshots(), maxCharted) {
		s, err := in.snapshots.load(tx.Context(), info)
		if err == nil {
			err = s.View(tx.Context(), func(then *world.Tx) error { return addRow(then, info) })
		}
		if err != nil && !isUnreadable(err) {
			return series{}, err
		}
	}
	if err := addRow(tx, history.Info{Time: time.Now()}); err != nil {
		return series{}, err
	}

	s := series{Snapshots: timeline.Snapshots(), Fields: map[string][]*cell{}}
	for c, values := range timeline.ByColumn() {
		if !value.IsNumber(c.Field.Type) {
			continue
		}
		cells := make([]*cell, len(values))
		for i, v := range values {
			cells[i] = cellOf(c.Field, v, briefText)
		}
		s.Fields[c.Heading] = cells
	}
	return s, nil
}

// rowAdder returns the function that adds to a timeline the entity or the resource that a request names.
func rowAdder(tx *world.Tx, params url.Values, timeline *render.Timeline) (func(*world.Tx, history.Info) error, error) {
	if name := params.Get("resource"); name != "" {
		_, err := tableOf(tx, schema.Resource, name)
		return func(tx *world.Tx, at history.Info) error { return timeline.AddResource(tx, at, name) }, err
	}
	id, err := operand.Entity((*store.Tx)(tx), params.Get("entity"))
	return func(tx *world.Tx, at history.Info) error { return timeline.AddEntity(tx, at, id) }, err
}

// isUnreadable reports whether an error is one snapshot's own: it has just been dropped, or its rows do not fit today's
// types. A chart leaves such a snapshot out.
func isUnreadable(err error) bool {
	return errors.Is(err, fault.ErrValue) || errors.Is(err, fault.ErrClosed) || errors.Is(err, fault.ErrMigration)
}

// spread returns at most n items of a list, evenly spaced, with the first and the last among them.
func spread[T any](list []T, n int) []T {
	if len(list) <= n {
		return list
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = list[i*(len(list)-1)/(n-1)]
	}
	return chosen
}
