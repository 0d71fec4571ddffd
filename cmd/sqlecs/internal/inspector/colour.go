package inspector

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

const (
	maxShade = 40 // bytes of text
	hues     = 8  // as in hues.js
)

// A shader returns what colours an entity's dot: a number, a string, or nil for nothing.
type shader func(world.Entity) any

// shaderOf returns the shader of a field, of having a component, or of the parent in a tree. For "" it returns nil.
func shaderOf(tx *world.Tx, text string) (shader, error) {
	if text == "" {
		return nil, nil
	}
	switch t, err := tx.Table(text); {
	case err == nil && t.Kind == schema.Component:
		return func(e world.Entity) any {
			if !tx.Exists(t, world.Key{From: e}) {
				return nil
			}
			return t.Name
		}, nil
	case err == nil && t.Is(schema.Tree):
		return func(e world.Entity) any {
			parent, ok := tx.Parent(t, e)
			if !ok {
				return nil
			}
			return entityShade(tx, parent)
		}, nil
	}
	f, err := componentFieldOf(tx, text)
	return func(e world.Entity) any { return valueShade(tx, f.field(), f.of(tx, e)) }, err
}

func valueShade(tx *world.Tx, f *schema.Field, v value.Value) any {
	switch {
	case v.IsNull():
		return nil
	case f.Type == schema.Entity:
		return entityShade(tx, world.Entity(v.Int()))
	case !value.IsNumber(f.Type):
		return cellOf(f, v, maxShade).Text
	}
	if x, ok := finite(v); ok {
		return x
	}
	return nil
}

// entityShade returns an entity's name, or else its id. A name that is cut short keeps the id, and so stays distinct.
func entityShade(tx *world.Tx, e world.Entity) string {
	name, cut := clip(tx.Name(e), maxShade)
	if cut {
		return fmt.Sprintf("#%d %s…", e, name)
	}
	return cmp.Or(name, "#"+strconv.FormatInt(int64(e), 10))
}

// suggestColour returns the colouring that best divides the dots of a plot into a few groups, or "" if none does.
func suggestColour(tx *world.Tx, params url.Values) (string, error) {
	p, err := plottedOf(tx, params)
	if err != nil {
		return "", err
	}
	// Entities with neighbouring ids share leaves, so a sample made of runs loads little of each type.
	const runs, runLength = 32, 16
	sampled := slices.Concat(spread(slices.Collect(slices.Chunk(p.entities, runLength)), runs)...)

	best := ""
	bestScore := 0.0
	for candidate, weight := range colourings(tx.Schema()) {
		if names.Equal(candidate, params.Get("x")) || names.Equal(candidate, params.Get("y")) {
			continue // the axes show that already
		}
		shade, err := shaderOf(tx, candidate)
		if err != nil {
			return "", err
		}
		if score := weight * scoreColouring(sampled, shade); score > bestScore {
			best = candidate
			bestScore = score
		}
	}
	return best, nil
}

// colourings yields the colourings that the page offers, each with a weight for its score. A float is seldom the name of
// a group, so it wins only for want of anything better.
func colourings(s *schema.Schema) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, t := range s.Types() {
			isComponent := t.Kind == schema.Component
			if (isComponent || t.Is(schema.Tree)) && !yield(t.Name, 1) {
				return
			}
			for _, f := range t.Fields {
				if weight := weightOf(f.Type); isComponent && weight > 0 && !yield(t.Name+"."+f.Name, weight) {
					return
				}
			}
		}
	}
}

func weightOf(t schema.FieldType) float64 {
	switch t {
	case schema.Bytes, schema.Time, schema.JSON, schema.Entities:
		return 0
	case schema.Float32, schema.Float64:
		return 0.01
	}
	return 1
}

// scoreColouring is high if the hues tell the entities apart, and few entities are left grey. It is the entropy of the
// colours on screen, times the square of the share that has a hue.
func scoreColouring(entities []world.Entity, shade shader) float64 {
	groups := map[any]int{}
	for _, e := range entities {
		if s := shade(e); s != nil {
			groups[s]++
		}
	}
	sizes := slices.Sorted(maps.Values(groups))
	sizes = sizes[max(0, len(sizes)-hues):]
	coloured := 0
	for _, n := range sizes {
		coloured += n
	}
	if coloured == 0 {
		return 0
	}
	total := float64(len(entities))
	entropy := 0.0
	for _, n := range append(sizes, len(entities)-coloured) {
		if n > 0 {
			share := float64(n) / total
			entropy -= share * math.Log2(share)
		}
	}
	share := float64(coloured) / total
	return entropy * share * share
}
