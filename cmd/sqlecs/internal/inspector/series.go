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
	Snapshots []string           `json:"snapshots"`           // oldest first, and then "" for the present
	LastAlive string             `json:"lastAlive,omitempty"` // the newest of those snapshots that has the entity
	Fields    map[string][]*cell `json:"fields"`              // by names such as position.x; nil where there is no value
}

// A subject is what a series follows: a resource, or else an entity.
type subject struct {
	resource string
	entity   world.Entity
}

func subjectOf(tx *world.Tx, params url.Values) (subject, error) {
	if name := params.Get("resource"); name != "" {
		_, err := tableOf(tx, schema.Resource, name)
		return subject{resource: name}, err
	}
	id, err := operand.Entity((*store.Tx)(tx), params.Get("entity"))
	return subject{entity: id}, err
}

func (s subject) addTo(timeline *render.Timeline, tx *world.Tx, at history.Info) error {
	if s.resource != "" {
		return timeline.AddResource(tx, at, s.resource)
	}
	return timeline.AddEntity(tx, at, s.entity)
}

func (in *Inspector) readSeries(tx *world.Tx, params url.Values) (series, error) {
	subject, err := subjectOf(tx, params)
	if err != nil {
		return series{}, err
	}
	var timeline render.Timeline
	lastAlive := ""
	for _, info := range spread(tx.SavedSnapshots(), maxCharted) {
		s, err := in.snapshots.load(tx.Context(), info)
		if err == nil {
			err = s.View(tx.Context(), func(then *world.Tx) error {
				if then.Alive(subject.entity) {
					lastAlive = info.Name
				}
				return subject.addTo(&timeline, then, info)
			})
		}
		if err != nil && !isUnreadable(err) {
			return series{}, err
		}
	}
	if err := subject.addTo(&timeline, tx, history.Info{Time: time.Now()}); err != nil {
		return series{}, err
	}
	return series{timeline.Snapshots(), lastAlive, numericFields(&timeline)}, nil
}

func numericFields(timeline *render.Timeline) map[string][]*cell {
	fields := map[string][]*cell{}
	for c, values := range timeline.ByColumn() {
		if !value.IsNumber(c.Field.Type) {
			continue
		}
		for _, v := range values {
			fields[c.Heading] = append(fields[c.Heading], cellOf(c.Field, v, briefText))
		}
	}
	return fields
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
