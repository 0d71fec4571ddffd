package ark

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

const (
	// An object that is deeper, or has more keys, is likelier a tree or a map than a struct, and stays json.
	maxDepth = 8
	maxKeys  = 200
)

// A goType is a Go type of the save, with the definition inferred for it.
type goType struct {
	schema.Type
	goName string
	shape  shape
	count  int // of its values

	table   *ingest.Table
	dropped int // values of a relation that had no target
}

// A shape is what has been seen at one path in a type's values. It is a tree, with a member for each key of an object.
type shape struct {
	kind     schema.FieldType // "" while only null was seen; structure for objects
	seen     int              // values that were not null
	present  int              // times that its key was there
	negative bool
	keys     []string
	members  map[string]*shape
	field    string // the field that holds it, unless its members have their own
}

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
		member := h.members[key]
		switch {
		case h.kind != structure:
			return nil
		case member != nil:
		case depth == maxDepth || len(h.keys) == maxKeys || strings.IndexFunc(key, names.Starts) != 0:
			h.kind = schema.JSON
			h.keys = nil
			h.members = nil
			return nil
		case h.members == nil:
			h.members = map[string]*shape{}
			fallthrough
		default:
			member = &shape{}
			key = strings.Clone(key)
			h.keys = append(h.keys, key)
			h.members[key] = member
		}
		member.present++
		return member.observe(v, depth+1)
	})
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

var packagePath = regexp.MustCompile(`[\pL\pN_./-]*\.`)

// nameTypes gives each type its name, which keeps its package only where it would clash without.
func (s *save) nameTypes() error {
	uses := map[string]int{}
	for _, t := range s.types {
		t.Name = sheet.FieldName(packagePath.ReplaceAllString(t.goName, ""))
		uses[t.Name]++
	}
	taken := map[string]bool{}
	for _, t := range s.types {
		if uses[t.Name] > 1 || t.Err() != nil {
			t.Name = sheet.FieldName(t.goName)
		}
		if t.Kind == schema.Resource && s.byKey[t.goName] != nil {
			t.Name += "_resource"
		}
		if taken[t.Name] {
			return fmt.Errorf("two types of the save would both be called %q", t.Name)
		}
		taken[t.Name] = true
		if err := t.Err(); err != nil {
			return fmt.Errorf("%s: %w", fault.Brief(t.goName), err)
		}
	}
	return nil
}

// isMap guesses whether an object was a Go map and not a struct. A struct has the same keys in every value, and they
// are capitalised if the key that holds it, under, is.
func (h *shape) isMap(under string) bool {
	exported := func(key string) bool { return strings.IndexFunc(key, unicode.IsUpper) == 0 }
	return len(h.keys) == 0 || slices.ContainsFunc(h.keys, func(key string) bool {
		return h.members[key].present < h.seen || exported(under) && !exported(key)
	})
}

// addFields adds the fields for a shape. A nested struct is flattened to outer_inner, as the store does, and a map
// stays whole as json. A field that some values lack is nullable. If the world has the type, its fields decide which
// objects stay whole.
func (t *goType) addFields(h *shape, key, name string, stored *schema.Type) {
	whole := h.isMap(key)
	if stored != nil {
		whole = slices.ContainsFunc(stored.Fields, func(f schema.Field) bool {
			return names.Equal(strings.TrimRight(f.Name, "_"), name) // a name that was taken has gained a _
		})
	}
	if h.kind == structure && (h == &t.shape || !whole) {
		for _, key := range h.keys {
			t.addFields(h.members[key], key, strings.TrimPrefix(name+"_"+sheet.FieldName(key), "_"), stored)
		}
		return
	}
	if h.kind == structure || h.kind == "" {
		h.kind = schema.JSON
	}
	taken := func(f schema.Field) bool { return f.Name == h.field }
	h.field = cmp.Or(name, "value")
	for slices.ContainsFunc(t.Fields, taken) || slices.Contains(catalog.Keys(t.Kind), h.field) {
		h.field += "_"
	}
	null := h.seen < t.count && h.kind != schema.JSON
	t.Fields = append(t.Fields, schema.Field{Name: h.field, Type: h.kind, Null: null})
}

// leaves calls visit with each field's part of a value.
func (h *shape) leaves(v jsonwalk.Value, visit func(string, jsonwalk.Value) error) error {
	switch {
	case h == nil:
		return errChanged
	case h.kind != structure:
		return visit(h.field, v)
	case v != jsonwalk.Null:
		return v.Members(func(key string, v jsonwalk.Value) error { return h.members[key].leaves(v, visit) })
	}
	for _, key := range h.keys {
		if err := h.members[key].leaves(v, visit); err != nil {
			return err
		}
	}
	return nil
}
