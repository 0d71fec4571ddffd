package inspector

import (
	"math"
	"math/bits"
	"net/url"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

const maxPoints = 40_000

// A plot has a point for each entity of a sample. Its numbers are only used to draw dots, and so may be rounded.
type plot struct {
	Total   int            `json:"total"`   // the entities that match
	Every   int            `json:"every"`   // about one in so many of them is in the sample
	Skipped int            `json:"skipped"` // those of the sample that are null, NaN or infinite
	IDs     []world.Entity `json:"ids"`
	X       []float64      `json:"x"`
	Y       []float64      `json:"y"`
	Shades  []any          `json:"shades,omitempty"` // each a number, a string or nil
}

// plotted is what a request asks to see: two axes, and the entities that have both and match its query.
type plotted struct {
	x, y     componentField
	entities []world.Entity
}

func plottedOf(tx *world.Tx, params url.Values) (plotted, error) {
	x, err := axisOf(tx, params.Get("x"))
	if err != nil {
		return plotted{}, err
	}
	y, err := axisOf(tx, params.Get("y"))
	if err != nil {
		return plotted{}, err
	}
	q, err := queryOf(tx, params)
	if err != nil {
		return plotted{}, err
	}
	q = q.Where(query.With(x.table.Handle(), 0), query.With(y.table.Handle(), 0))
	return plotted{x, y, q.Entities((*store.Tx)(tx))}, nil
}

func readPlot(tx *world.Tx, params url.Values) (plot, error) {
	all, err := plottedOf(tx, params)
	if err != nil {
		return plot{}, err
	}
	shade, err := shaderOf(tx, params.Get("colour"))
	if err != nil {
		return plot{}, err
	}
	ids, every := sample(all.entities)
	p := plot{Total: len(all.entities), Every: every, IDs: []world.Entity{}, X: []float64{}, Y: []float64{}}
	for _, e := range ids {
		atX, okX := finite(all.x.of(tx, e))
		atY, okY := finite(all.y.of(tx, e))
		if !okX || !okY {
			p.Skipped++
			continue
		}
		p.IDs = append(p.IDs, e)
		p.X = append(p.X, atX)
		p.Y = append(p.Y, atY)
		if shade != nil {
			p.Shades = append(p.Shades, shade(e))
		}
	}
	return p, nil
}

// sample halves a list until it fits. An entity's id alone decides how many halvings it survives, so the same dots
// stay on screen as others are born and die.
func sample(ids []world.Entity) (kept []world.Entity, every int) {
	halvings := 0
	for len(ids) > maxPoints {
		halvings++
		ids = slices.DeleteFunc(ids, func(e world.Entity) bool { return bits.LeadingZeros64(scramble(e)) < halvings })
	}
	return ids, 1 << halvings
}

// scramble is the finaliser of SplitMix64. One multiplication would pick a lattice out of entities laid in a grid.
func scramble(e world.Entity) uint64 {
	h := uint64(e)
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// A componentField is the field of a component that gives an axis or a colour.
type componentField struct {
	table *world.Table
	index int
}

func componentFieldOf(tx *world.Tx, text string) (componentField, error) {
	component, name, ok := strings.Cut(text, ".")
	if !ok {
		return componentField{}, badRequestf("%s is not a field, such as position.x", fault.Brief(text))
	}
	t, err := tableOf(tx, schema.Component, component)
	if err != nil {
		return componentField{}, err
	}
	index, err := t.FieldIndex(name)
	return componentField{t, index}, err
}

func axisOf(tx *world.Tx, text string) (componentField, error) {
	f, err := componentFieldOf(tx, text)
	if err == nil && !value.IsNumber(f.field().Type) {
		err = badRequestf("%s is not numeric, so it cannot be an axis", text)
	}
	return f, err
}

func (f componentField) field() *schema.Field { return &f.table.Fields[f.index] }

// of returns an entity's value, or null if it lacks the component.
func (f componentField) of(tx *world.Tx, e world.Entity) value.Value {
	if row := tx.Row(f.table, world.Key{From: e}); !row.IsNil() {
		return f.table.Layout.Get(row, f.index)
	}
	return value.Null
}

func finite(v value.Value) (x float64, ok bool) {
	switch v.Kind() {
	case value.KindInt:
		return float64(v.Int()), true
	case value.KindUint:
		return float64(v.Uint()), true
	case value.KindFloat:
		return v.Float(), !v.IsNaN() && !math.IsInf(v.Float(), 0)
	}
	return 0, false
}
