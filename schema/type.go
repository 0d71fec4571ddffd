package schema

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
)

// maxFields leaves room for the key and tick columns under SQLite's limit of 2,000.
const maxFields = 1000

// A Kind says what a type's values belong to.
type Kind string

// The kinds of type.
const (
	Component Kind = "component" // at most one value for each entity
	Relation  Kind = "relation"  // at most one value for each pair of entities
	Resource  Kind = "resource"  // one value for the world
)

// isKey reports whether the kind's tables have a key column of that name.
func (k Kind) isKey(name string) bool {
	name = names.Fold(name)
	return k == Component && name == "entity" || k == Relation && (name == "source" || name == "target")
}

// A Type describes a component, a relation or a resource.
type Type struct {
	Name   string
	Kind   Kind
	Fields []Field
	Rules  Rule
	Was    []string     // former names, whose stored rows become this type's
	GoType reflect.Type // nil if the values are Records; set by Describe

	described reflect.Type // the Go type that Describe took the fields from
	err       error        // from Describe
}

// Is reports whether the type has any of the given rules.
func (t *Type) Is(r Rule) bool { return t != nil && t.Rules&r != 0 }

// String returns the type as errors name it: component "health".
func (t *Type) String() string {
	if t == nil {
		return "no type"
	}
	return fmt.Sprintf("%s %s", t.Kind, fault.Brief(t.Name))
}

// FieldIndex returns the index in Fields of the field of that name, ignoring case.
// If there is none, the error suggests the nearest.
func (t *Type) FieldIndex(name string) (int, error) {
	if t == nil {
		return -1, t.Err()
	}
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i, nil
		}
	}
	known := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if names.Equal(f.Name, name) {
			return i, nil
		}
		known[i] = f.Name
	}
	return -1, fault.New(fault.ErrUnknownType, "%v has no field %s%s", t, fault.Brief(name), fault.Hint(name, known))
}

// Err returns the first mistake in the type's name, rules or fields, or nil.
func (t *Type) Err() error {
	if t == nil {
		return fault.New(fault.ErrDefinition, "the type is nil")
	}
	for _, check := range []func() error{t.checkName, t.checkRules, t.checkFields} {
		if err := check(); err != nil {
			return fault.New(fault.ErrDefinition, "%v: %w", t, err)
		}
	}
	return nil
}

func (t *Type) checkName() error {
	for _, name := range append([]string{t.Name}, t.Was...) {
		if err := names.Check(name); err != nil {
			return err
		}
	}
	key := names.Fold(t.Name)
	if key == "entity" || key == "entities" {
		return errors.New("the name is reserved; choose another")
	}
	for _, prefix := range []string{"ecs_", "sqlite_", "goose_"} {
		if strings.HasPrefix(key, prefix) {
			return fmt.Errorf("names that start with %s are reserved; choose another", prefix)
		}
	}
	return nil
}

func (t *Type) checkRules() error {
	switch {
	case t.Kind != Component && t.Kind != Relation && t.Kind != Resource:
		return errors.New("the kind must be component, relation or resource")
	case t.Kind != Relation && t.Is(Tree|Symmetric|Cascade|Restrict):
		return errors.New("only a relation can be a tree, be symmetric, cascade or restrict")
	case t.Is(Tree) && t.Is(Symmetric):
		return errors.New("a relation cannot be both a tree and symmetric")
	case t.Is(Cascade) && t.Is(Restrict):
		return errors.New("a relation cannot both cascade and restrict")
	case t.Kind == Resource && t.Is(Tracked):
		return errors.New("a resource is never removed, so it cannot be tracked")
	}
	return nil
}

func (t *Type) checkFields() error {
	if t.err != nil {
		return t.err
	}
	if t.GoType != nil && t.GoType != t.described {
		return fmt.Errorf("its fields must come from %v; make it with Describe, or leave GoType nil", t.GoType)
	}
	if len(t.Fields) > maxFields {
		return fmt.Errorf("it has %d fields, and the limit is %d", len(t.Fields), maxFields)
	}
	seen := make(map[string]bool, len(t.Fields))
	for _, f := range t.Fields {
		if err := f.check(t.Kind); err != nil {
			return fmt.Errorf("field %s: %w", fault.Brief(f.Name), err)
		}
		key := names.Fold(f.Name)
		if seen[key] {
			return fmt.Errorf("two fields are called %q", f.Name)
		}
		seen[key] = true
	}
	return nil
}
