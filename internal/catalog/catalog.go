// Package catalog describes the types that a file holds.
//
// A [Catalog] is a list of [Type], each a schema.Type with ids for itself and its fields. [Read], [Write] and
// [Delete] keep it in the tables ecs_types, ecs_fields and ecs_last_fields; the types' own tables are the job of package
// ddl. A [Ref] is how a public handle, such as store.Component, names a type without belonging to any one world.
package catalog

import (
	"cmp"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

const (
	// ApplicationID marks a file as a world, in its header. It spells SECS.
	ApplicationID = 0x53454353
	// Format is the format that this version writes: the number of the last file in internal/fileformat/sql.
	Format = 2
	// EntitiesID stands for the entities table in the log of changes.
	EntitiesID = 0
	// PageShift turns an entity into the number of its page, which is what the triggers write to that log.
	PageShift = 8
	// ResourceKey is the key of a resource's one row.
	ResourceKey = 1
)

// NewerFormat returns the error for a world whose format is above [Format].
func NewerFormat(format int64) error {
	return fault.New(fault.ErrNewer,
		"the world has format %d, and this version of sqlecs reads up to %d; upgrade it", format, Format)
}

// A Type is a stored type. It is never changed once it is in a [Catalog]. Its Was and GoType are unset.
//
// A rename keeps the ids, so comparing two catalogs shows what was renamed, added and dropped.
type Type struct {
	schema.Type
	ID       int64   // from 1 up
	FieldIDs []int64 // one for each field, unique within the type

	// LastFieldID is the highest id that a field of the type has had, even one that has been dropped.
	LastFieldID int64
}

// A Catalog lists stored types in the order of their ids.
type Catalog []*Type

// ByID returns the type with that id, or nil.
func (c Catalog) ByID(id int64) *Type {
	i, ok := slices.BinarySearchFunc(c, id, func(t *Type, id int64) int { return cmp.Compare(t.ID, id) })
	if !ok {
		return nil
	}
	return c[i]
}

// ByName returns the type of that name, in any case, or nil.
func (c Catalog) ByName(name string) *Type {
	key := names.Fold(name)
	for _, t := range c {
		if names.Fold(t.Name) == key {
			return t
		}
	}
	return nil
}

// New returns def as a stored type with the given id, its fields numbered from 1.
func New(id int64, def *schema.Type) (*Type, error) {
	if err := def.Err(); err != nil {
		return nil, err
	}
	t := &Type{ID: id, Type: schema.Type{Name: def.Name, Kind: def.Kind, Rules: def.Rules}}
	for _, f := range def.Fields {
		if f.Default != nil {
			v, err := value.Default(&f)
			if err != nil {
				return nil, fault.New(fault.ErrDefinition, "%v: field %q: default: %w", def, f.Name, err)
			}
			f.Default = value.ToGo(&f, v)
			if v.IsNull() {
				f.Default = nil
			}
		}
		f.Index = f.Index || f.Unique
		f.Was = nil
		t.Fields = append(t.Fields, f)
		t.FieldIDs = append(t.FieldIDs, t.NewFieldID())
	}
	return t, nil
}

// NewFieldID returns an id that no field of the type has had, and notes that it is used.
func (t *Type) NewFieldID() int64 {
	t.LastFieldID++
	return t.LastFieldID
}

// Copy returns a type that may be changed without changing t.
func (t *Type) Copy() *Type {
	c := *t
	c.Fields = slices.Clone(t.Fields)
	c.FieldIDs = slices.Clone(t.FieldIDs)
	return &c
}

// Equal reports whether two stored types are the same in every way.
func (t *Type) Equal(o *Type) bool {
	return t == o || t.ID == o.ID && t.Name == o.Name && t.Kind == o.Kind && t.Rules == o.Rules &&
		t.LastFieldID == o.LastFieldID && slices.Equal(t.FieldIDs, o.FieldIDs) &&
		slices.EqualFunc(t.Fields, o.Fields, SameField)
}

// SameField reports whether two stored fields are the same in every way.
func SameField(a, b schema.Field) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Null == b.Null && a.Index == b.Index && a.Unique == b.Unique &&
		(a.Default == nil) == (b.Default == nil) && Default(&a) == Default(&b)
}

// Default returns the default of a stored field, which was checked when its type was made.
func Default(f *schema.Field) value.Value {
	v, _ := value.Default(f)
	return v
}

// Keys returns the key columns of a type's table.
func Keys(kind schema.Kind) []string {
	switch kind {
	case schema.Relation:
		return []string{"source", "target"}
	case schema.Resource:
		return []string{"_id"}
	}
	return []string{"entity"}
}
