package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// From a handle to its table.
//
// A handle is made once and may serve many worlds, so it cannot point to a Table. It only remembers the slot in which
// its type was last found. That is a guess, and each use checks it against the transaction's own list of tables.

// Resolve returns the table that a handle stands for, laid out for its Go type. On a failure it returns nil.
func (tx *Tx) Resolve(ref *catalog.Ref) *Table {
	if en := tx.declaredAt(ref); en != nil {
		return en.Table
	}
	return tx.resolveSlow(ref)
}

// declaredAt is the short cut of [Tx.Resolve]. It returns the entry in the slot that a handle remembers, if that table
// was laid out for this very handle, and otherwise nil.
func (tx *Tx) declaredAt(ref *catalog.Ref) *entry {
	if ref != nil {
		if slot := int(ref.Slot.Load()); slot < len(tx.tables) {
			if en := &tx.tables[slot]; en.Table != nil && en.declared == ref.Type {
				return en
			}
		}
	}
	return nil
}

func (tx *Tx) resolveSlow(ref *catalog.Ref) *Table {
	if !tx.checkOpen() {
		return nil
	}
	t, err := tx.find(tx.world, ref)
	if err == nil && ref.Type.GoType != nil && ref.Type.GoType != t.Layout.Head {
		t, err = tx.rebind(t, ref.Type)
	}
	if err != nil {
		tx.Fail(err)
		return nil
	}
	return t
}

var errZeroHandle = fault.New(fault.ErrDefinition, "the handle is its type's zero value; make one with Define")

func errForeignHandle(def *schema.Type) error {
	return fault.New(fault.ErrUnknownType, "%v belongs to another schema than this world was opened with", def)
}

// find returns the table that a handle names, whatever its layout.
func (s *state) find(w *World, ref *catalog.Ref) (*Table, error) {
	if ref == nil {
		return nil, errZeroHandle
	}
	def := ref.Type
	if ref.Schema != nil && ref.Schema != w.program {
		return nil, errForeignHandle(def)
	}
	if slot := int(ref.Slot.Load()); slot >= firstTypeSlot && slot < len(s.tables) {
		if t := s.tables[slot].Table; t != nil && t.Name == def.Name && t.Kind == def.Kind {
			return t, nil
		}
	}
	t, err := s.named(def.Name)
	switch {
	case err != nil && slices.Contains(w.declared, def):
		return nil, fault.New(fault.ErrSchemaChanged, "%v has been dropped or renamed since the world was opened", def)
	case err != nil && ref.Schema != nil:
		return nil, fault.New(fault.ErrUnknownType, "the world has no %v; define types before Open", def)
	case err != nil:
		return nil, err
	case t.Kind != def.Kind:
		return nil, fault.New(fault.ErrUnknownType, "%q is a %s, not a %s", t.Name, t.Kind, def.Kind)
	}
	ref.Slot.Store(t.slot)
	return t, nil
}
