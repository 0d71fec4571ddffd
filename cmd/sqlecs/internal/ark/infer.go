package ark

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

const (
	// An object that is deeper, or has more keys, is likelier a tree or a map than a struct, and is inferred as json.
	likelyDepth = 8
	likelyKeys  = 200
)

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

// flattens reports whether a shape, which lies depth objects down, could well be a struct.
func (h *shape) flattens(depth int) bool {
	odd := func(key string) bool { return strings.IndexFunc(key, names.Starts) != 0 }
	tooDeep := depth >= likelyDepth && len(h.keys) > 0
	return h.kind == structure && !tooDeep && len(h.keys) <= likelyKeys && !slices.ContainsFunc(h.keys, odd)
}

// inferFields adds the fields for the shape at a path, to a type that the world lacks. A nested struct is flattened to
// outer_inner, as the store does, and a map stays whole as json. A field that some values lack is nullable.
func (t *goType) inferFields(h *shape, path []string, rules *rules) {
	field, ignored := rules.find(t, path)
	if ignored {
		h.use = dropped
		return
	}
	isStruct := len(path) == 0 || !h.isMap(path[len(path)-1])
	if field == "" && isStruct && h.flattens(len(path)) {
		h.use = flattened
		for _, key := range h.keys {
			t.inferFields(h.members[key], append(path, key), rules)
		}
		return
	}
	f := schema.Field{Name: cmp.Or(field, fieldName(path)), Type: h.kind}
	if h.kind == structure || h.kind == "" {
		f.Type = schema.JSON
	}
	f.Null = h.seen < t.count && f.Type != schema.JSON
	taken := func(other schema.Field) bool { return other.Name == f.Name }
	for slices.ContainsFunc(t.Fields, taken) || slices.Contains(catalog.Keys(t.Kind), f.Name) {
		f.Name += "_"
	}
	h.use = stored
	h.field = len(t.Fields)
	t.Fields = append(t.Fields, f)
}

// fieldName returns the name that the store gives the field at a path of keys.
func fieldName(path []string) string {
	words := make([]string, len(path))
	for i, key := range path {
		words[i] = sheet.FieldName(key)
	}
	return cmp.Or(strings.TrimLeft(strings.Join(words, "_"), "_"), "value")
}
