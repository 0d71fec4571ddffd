package ark

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

const (
	// An object that is deeper, or has more keys than a type can have fields, is json. Its members are not tracked.
	maxDepth = 16
	maxKeys  = 1000
)

// A goType is a Go type of the save, with the definition that is inferred for it if the world has none.
type goType struct {
	schema.Type
	goName string
	shape  shape
	count  int // of its values

	table      *ingest.Table
	omitted    []omission
	targetless int // values of a relation that had no target
}

// An omission is a field of the world's whose key some values leave out, as the JSON tag omitempty does for a zero.
type omission struct {
	field int
	zero  value.Value
}

// A shape is what has been seen at one path in a type's values. It is a tree, with a member for each key of an object.
type shape struct {
	kind     schema.FieldType // "" while only null was seen; structure for objects
	seen     int              // values that were not null
	present  int              // times that its key was there
	negative bool
	keys     []string
	members  map[string]*shape

	use   use
	field int // that stores it
}

// A use is what becomes of the values at one path.
type use int

const (
	stored    use = iota // in one field
	flattened            // each member of the object has its own use
	dropped
)

const structure schema.FieldType = "struct"

func typeKey(kind schema.Kind, goName string) string {
	if kind == schema.Resource {
		return "resource " + goName
	}
	return goName
}

// observe adds one value of the save to the shape of its type.
func (s *save) observe(kind schema.Kind, key string, v jsonwalk.Value) error {
	goName, isTarget := strings.CutSuffix(key, targetSuffix)
	t := s.byKey[typeKey(kind, goName)]
	if t == nil {
		if len(s.types) == input.MaxTypes {
			return fmt.Errorf("the save has more than the limit of %d types", input.MaxTypes)
		}
		t = &goType{Type: schema.Type{Kind: kind}, goName: strings.Clone(goName)}
		s.types = append(s.types, t)
		s.byKey[typeKey(kind, t.goName)] = t
	}
	if isTarget && kind == schema.Component {
		t.Kind = schema.Relation
		return nil
	}
	t.count++
	if err := t.shape.observe(v, 0); err != nil {
		return fmt.Errorf("%s: %w", fault.Brief(key), err)
	}
	return nil
}

func (h *shape) observe(v jsonwalk.Value, depth int) error {
	if v == jsonwalk.Null {
		return nil
	}
	h.seen++
	h.negative = h.negative || v[0] == '-'
	h.kind = h.widen(kindOf(v))
	if h.kind != structure {
		return nil
	}
	return v.Members(func(key string, v jsonwalk.Value) error {
		member := h.member(key, depth)
		if member == nil {
			return nil
		}
		member.present++
		return member.observe(v, depth+1)
	})
}

// member returns the shape under a key of an object, and adds it if it is new. It returns nil if the object is too large
// to track, and so is json.
func (h *shape) member(key string, depth int) *shape {
	if known := h.members[key]; known != nil || h.kind != structure {
		return known
	}
	if depth == maxDepth || len(h.keys) == maxKeys {
		h.kind = schema.JSON
		h.keys = nil
		h.members = nil
		return nil
	}
	if h.members == nil {
		h.members = map[string]*shape{}
	}
	key = strings.Clone(key)
	h.keys = append(h.keys, key)
	h.members[key] = &shape{}
	return h.members[key]
}

func kindOf(v jsonwalk.Value) schema.FieldType {
	switch {
	case v.IsObject():
		return structure
	case v == "true" || v == "false":
		return schema.Bool
	case v.IsString():
		if len(v) > len(time.DateTime) && v[5] == '-' {
			if _, err := v.As(&schema.Field{Type: schema.Time}); err == nil {
				return schema.Time
			}
		}
		return schema.String
	case v.IsNumber():
		switch n, _ := value.ParseNumber(string(v)); n.Kind() { // one too large for a float fails when it is imported
		case value.KindInt:
			return schema.Int64
		case value.KindUint:
			return schema.Uint64
		}
		return schema.Float64
	}
	return schema.JSON
}

// widen returns the type that holds both what h has seen and a value of another kind.
func (h *shape) widen(kind schema.FieldType) schema.FieldType {
	both := func(kinds ...schema.FieldType) bool {
		return slices.Contains(kinds, kind) && slices.Contains(kinds, cmp.Or(h.kind, kind))
	}
	switch {
	case both(schema.Int64):
		return schema.Int64
	case both(schema.Int64, schema.Uint64) && !h.negative:
		return schema.Uint64
	case both(schema.Int64, schema.Uint64, schema.Float64):
		return schema.Float64
	case both(kind):
		return kind
	case both(schema.Time, schema.String):
		return schema.String
	}
	return schema.JSON
}
