package ingest

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Table is a type that an import writes to. It stays the same Table when a file adds fields to the type.
type Table struct {
	*schema.Type
	handle  *world.Table
	layout  *layout.Layout
	row     raw.Ptr    // where a row is put together
	waiting column.Set // the entities that have a pending write

	fieldClaims   []names.Claim // the program's names for the fields
	renamedFields renaming      // by the current file's definition of the type
}

// Stored returns the world's type that the file knows by that name, or nil.
func (im *Import) Stored(name string) *schema.Type {
	if t, err := im.find(im.file.renamedTypes.apply(name)); err == nil {
		return t.Def()
	}
	return nil
}

// find returns the world's table of that name or, if there is none, of that former name.
func (im *Import) find(name string) (*world.Table, error) {
	if t, err := im.tx.Table(name); err == nil {
		return t, nil
	}
	return im.tx.Table(presentName(name, im.typeClaims()))
}

// Table returns the world's type that the file knows by that name and kind.
func (im *Import) Table(name string, kind schema.Kind) (*Table, error) {
	name = im.file.renamedTypes.apply(name)
	t := im.tables[name]
	if t == nil {
		handle, err := im.find(name)
		if err != nil {
			return nil, err
		}
		t = im.tableFor(handle)
	}
	if t.Kind != kind {
		return nil, fault.New(fault.ErrUnknownType, "%q is a %s, not a %s", t.Name, t.Kind, kind)
	}
	return t, nil
}

// tableFor returns the Table of one of the world's types, brought up to date if the type has gained fields.
func (im *Import) tableFor(handle *world.Table) *Table {
	t := im.tables[handle.Name]
	if t == nil {
		t = &Table{fieldClaims: im.fieldClaims(handle.Name)}
		im.tables[handle.Name] = t
	}
	if t.handle != handle {
		t.Type = handle.Def()
		t.handle = handle
		t.layout = handle.Layout
		t.row = handle.Layout.NewRow()
	}
	return t
}

// Define adds a type that a file defines. If the world has the type, it adds the fields that are new.
func (im *Import) Define(def *schema.Type) (*Table, error) {
	if len(im.tables) >= input.MaxTypes && im.Stored(def.Name) == nil {
		return nil, fmt.Errorf("the import has more than the limit of %d types", input.MaxTypes)
	}
	def, renamed, err := im.inPresentNames(def)
	if err != nil {
		return nil, err
	}
	handle := im.tx.Define(def)
	if handle == nil {
		return nil, im.tx.Err()
	}
	t := im.tableFor(handle)
	t.renamedFields = renamed
	return t, nil
}

// Infer adds a type that was worked out from data. If the world has a type of that name, it returns that one instead.
func (im *Import) Infer(def *schema.Type) (*Table, error) {
	if im.Stored(def.Name) != nil {
		return im.Table(def.Name, def.Kind)
	}
	im.report.Inferred = append(im.report.Inferred, def)
	return im.Define(def)
}

// field finds a field by the file's name for it. It first tries the index likely, which is right for an export.
func (t *Table) field(name string, likely int) (int, error) {
	name = t.renamedFields.apply(name)
	if likely < len(t.Fields) && t.Fields[likely].Name == name {
		return likely, nil
	}
	if i, err := t.FieldIndex(name); err == nil {
		return i, nil
	}
	return t.FieldIndex(presentName(name, t.fieldClaims))
}

// GoZero returns what a field holds for the zero of the program's Go type. A type that marshals itself as text has the
// text of its zero as the field's default.
func (im *Import) GoZero(t *Table, field int) (value.Value, error) {
	f := &t.Fields[field]
	if f.Type == schema.String && f.Default != nil && !f.Null {
		if decoded, err := im.tx.Decoded(t.handle, field); decoded || err != nil {
			return catalog.Default(f), err
		}
	}
	return value.Zero(f), nil
}

// SetVersion states the last of a program's migration steps that a file's data has been through. An empty world adopts
// that version. Any other world must have the same one, since a step never runs twice, nor on part of a world.
func (im *Import) SetVersion(version int64) error {
	if im.version == 0 {
		im.version = im.tx.Version()
	}
	switch {
	case version == im.version:
	case im.version == 0 && im.tx.NextID() == 1 && len(im.tx.Schema().Types()) == 0:
		im.version = version
		im.tx.SetVersion(version)
	default:
		return fault.New(fault.ErrMigration, "the file has had the program's migrations up to %d, and the world up to %d; "+
			`import it into a new world and let the program open that, or if the data fits as it is, delete "version"`,
			version, im.version)
	}
	return im.tx.Err()
}

func (im *Import) storedRow(w *write) raw.Ptr { return im.tx.Row(w.table.handle, w.key()) }

func (im *Import) targets(t *Table, e schema.EntityID) []schema.EntityID {
	return im.tx.Targets(t.handle, e, nil)
}
