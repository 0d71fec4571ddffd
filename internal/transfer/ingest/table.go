package ingest

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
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
	return im.tx.Table(successor(name, im.typeClaims()))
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
		t = im.adopt(handle)
	}
	if t.Kind != kind {
		return nil, fault.New(fault.ErrUnknownType, "%q is a %s, not a %s", t.Name, t.Kind, kind)
	}
	return t, nil
}

func (im *Import) adopt(handle *world.Table) *Table {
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

// Define adds a type that a file spells out, or what it has beyond the world's.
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
	t := im.adopt(handle)
	t.renamedFields = renamed
	return t, nil
}

// Infer adds a type that was worked out from data, unless the world has one of that name, which then stands.
func (im *Import) Infer(def *schema.Type) (*Table, error) {
	if im.Stored(def.Name) != nil {
		return im.Table(def.Name, def.Kind)
	}
	im.report.Inferred = append(im.report.Inferred, def)
	return im.Define(def)
}

// field finds a field by the file's name for it, first at the place where an export would have it.
func (t *Table) field(name string, likely int) (int, error) {
	name = t.renamedFields.apply(name)
	if likely < len(t.Fields) && t.Fields[likely].Name == name {
		return likely, nil
	}
	if i, err := t.FieldIndex(name); err == nil {
		return i, nil
	}
	return t.FieldIndex(successor(name, t.fieldClaims))
}

// SetVersion says which of a program's migration steps a file's data has had. An empty world takes that on.
// Any other must have had the same, since no step runs twice, nor on part of a world.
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

func (im *Import) stored(w *write) raw.Ptr { return im.tx.Row(w.table.handle, w.key()) }

func (im *Import) targets(t *Table, e schema.EntityID) []schema.EntityID {
	return im.tx.Targets(t.handle, e, nil)
}

// syncEvery bounds the memory that names and indexed values take, which the engine holds until the file has them.
const syncEvery = 1 << 19

// indexed follows a write to an index.
func (im *Import) indexed() {
	for im.firstClash+len(im.clashes) < im.tx.Clashes() {
		im.clashes = append(im.clashes, im.At)
	}
	im.unsynced++
	if im.unsynced == syncEvery {
		im.unsynced = 0
		im.tx.Conn()
	}
}

// checkUnique does early what the end of the transaction would, while it can still name the line.
func (im *Import) checkUnique() error {
	for i, at := range im.clashes {
		if err := im.tx.Clash(im.firstClash + i); err != nil {
			return at.Wrap(err)
		}
	}
	return nil
}
