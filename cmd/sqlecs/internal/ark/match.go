package ark

// This file matches the keys of a save to the fields of a type that the world has.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/transfer/ingest"
	"github.com/sqlecs/sqlecs/schema"
)

// A matcher gives each part of a type's shape a field.
type matcher struct {
	*goType
	im    *ingest.Import
	rules *rules
	paths map[int][]string // the path of keys that fills each field so far
}

// matchFields finds the field for each key of a type that the world has. It returns notes for the user.
func (t *goType) matchFields(im *ingest.Import, rules *rules) (notes []string, err error) {
	m := &matcher{t, im, rules, map[int][]string{}}
	if m.isOneValue() {
		err = m.claim(&t.shape, nil, 0)
	} else {
		err = m.matchMembers(&t.shape, nil)
	}
	if err != nil {
		return nil, err
	}
	return m.noteDefaults()
}

// noteDefaults returns a note for each field that no key fills, and whose default is not its zero. The program may have
// gained the field since the save, or omitempty may have left out a zero from every value.
func (m *matcher) noteDefaults() (notes []string, err error) {
	for i := range m.table.Fields {
		f := &m.table.Fields[i]
		if _, filled := m.paths[i]; filled || f.Default == nil {
			continue
		}
		zero, err := m.im.GoZero(m.table, i)
		if err != nil {
			return nil, err
		}
		if fallback := catalog.Default(f); fallback != zero {
			notes = append(notes, fmt.Sprintf("%v: no value has a key for the field %q, so new rows have its default, %v",
				m.table, f.Name, fallback))
		}
	}
	return notes, nil
}

// isOneValue reports whether the Go type is not a struct, but a number, a slice, a map or the like. The store keeps
// such a type in the one field "value". So it does a struct whose only field is Value, which has that key alone.
func (m *matcher) isOneValue() bool {
	fields := m.table.Fields
	if len(fields) != 1 || fields[0].Name != "value" {
		return false
	}
	if m.shape.kind != structure {
		return true
	}
	keys := m.shape.keys
	if len(keys) == 1 {
		field, _ := m.rules.find(m.goType, keys)
		return fields[0].Type == schema.JSON && field == "" && !names.Equal(keys[0], "value")
	}
	return fields[0].Type == schema.JSON && !m.rules.reachInto(m.goType, nil)
}

// matchMembers matches the keys of a struct.
func (m *matcher) matchMembers(h *shape, path []string) error {
	if h.kind != structure && h.kind != "" {
		return fmt.Errorf("the save's %s is not a struct, so %v must have the one field \"value\"", fault.Brief(m.goName), m)
	}
	h.use = flattened
	for _, key := range h.keys {
		if err := m.match(h.members[key], append(slices.Clone(path), key)); err != nil {
			return err
		}
	}
	return nil
}

// match finds the field for the values at a path, or for each of their members.
func (m *matcher) match(h *shape, path []string) error {
	field, ignored := m.rules.find(m.goType, path)
	if ignored {
		h.use = dropped
		return nil
	}
	if field != "" {
		i, err := m.table.FieldIndex(field)
		if err != nil {
			return fmt.Errorf("--field for %s: %w", m.describe(path), err)
		}
		return m.claim(h, path, i)
	}

	name := fieldName(path)
	isObject := h.kind == structure
	if isObject && m.rules.reachInto(m.goType, path) {
		return m.matchMembers(h, path)
	}
	if i := m.unclaimedField(name, isObject); i >= 0 {
		return m.claim(h, path, i)
	}
	under := func(f schema.Field) bool { return strings.HasPrefix(names.Fold(f.Name), names.Fold(name)+"_") }
	hasInnerFields := slices.ContainsFunc(m.table.Fields, under)
	if isObject && len(h.keys) == 0 || (isObject || h.kind == "") && hasInnerFields {
		return m.matchMembers(h, path)
	}
	return m.unmatchedError(path)
}

// unclaimedField returns the field of that name that no key fills yet, or -1. Underscores and case do not count: a JSON
// tag often differs from its field in those, and a name that was taken has gained an underscore. Only a json field can
// take an object.
func (m *matcher) unclaimedField(name string, isObject bool) int {
	bare := func(name string) string { return strings.ReplaceAll(names.Fold(name), "_", "") }
	found := -1
	for i, f := range m.table.Fields {
		_, claimed := m.paths[i]
		switch {
		case claimed, isObject && f.Type != schema.JSON:
		case names.Equal(f.Name, name):
			return i
		case found < 0 && bare(f.Name) == bare(name):
			found = i
		}
	}
	return found
}

// claim stores the values at a path in a field.
func (m *matcher) claim(h *shape, path []string, field int) error {
	if other, taken := m.paths[field]; taken {
		return fmt.Errorf("%s and %s are both the field %q; send one elsewhere with --field",
			m.describe(other), m.describe(path), m.table.Fields[field].Name)
	}
	m.paths[field] = path
	h.use = stored
	h.field = field
	if len(path) == 0 || h.present == m.count {
		return nil
	}
	zero, err := m.im.GoZero(m.table, field)
	m.omitted = append(m.omitted, omission{field, zero})
	return err
}

func (m *matcher) describe(path []string) string {
	return fmt.Sprintf("the key %s of %s", fault.Brief(strings.Join(path, ".")), fault.Brief(m.goName))
}

func (m *matcher) unmatchedError(path []string) error {
	var fields []string
	for _, f := range m.table.Fields {
		fields = append(fields, f.Name)
	}
	key := strings.Join(path, ".")
	return fault.New(fault.ErrUnknownType, "%s matches no field of %v, whose fields are %s; map it with --field %s, or "+
		"pass over it with --ignore %s", m.describe(path), m.table, fault.Brief(strings.Join(fields, ", ")),
		terminal.ShellQuote(key+"="+m.table.Name+".FIELD"), terminal.ShellQuote(m.table.Name+"."+key))
}
