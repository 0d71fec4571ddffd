package world

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Changes of type while the world is open. Each gives the type a new [Table] in the same slot, and package migrations
// alters the file to match.

// DefineHandle is Define for a definition that stands for the whole type, and returns a handle on it.
// Fields may have been added or left out since the type was first defined, but not both.
func (tx *Tx) DefineHandle(def *schema.Type) catalog.Handle {
	h := catalog.NewHandle(nil, def)
	if t, _ := tx.Table(def.Name); t != nil && def.Err() == nil {
		extra := firstMissing(def, t.Def())
		lacking := firstMissing(t.Def(), def)
		if extra != "" && lacking != "" {
			tx.Fail(fault.New(fault.ErrDefinition,
				"define %v: it exists with the field %q and without %q; to add a field, use Tx.Define", def, lacking, extra))
		}
		for i, f := range def.Fields { // the zero of a text marshaler is a default only for a new field
			_, tagged := f.Default.(string)
			if _, err := t.FieldIndex(f.Name); err == nil && def.GoType != nil && !tagged {
				def.Fields[i].Default = nil
			}
		}
	}
	if tx.Define(def) != nil {
		tx.Resolve(catalog.RefIn(h))
	}
	return h
}

// firstMissing returns the name of a field that a has and b lacks, or "".
func firstMissing(a, b *schema.Type) string {
	for _, f := range a.Fields {
		if _, err := b.FieldIndex(f.Name); err != nil {
			return f.Name
		}
	}
	return ""
}

// Define adds a type, or adds fields, indexes or tracking to one that exists. A definition that adds nothing is allowed
// even in a View. One that contradicts the existing type fails the transaction. It returns the table, or nil on a
// failure.
func (tx *Tx) Define(def *schema.Type) *Table {
	if !tx.checkOpen() || tx.err != nil {
		return nil
	}
	want, err := catalog.New(tx.types.lastID+1, def)
	if err != nil {
		tx.Fail(err)
		return nil
	}
	slot, exists := tx.types.byName[names.Fold(def.Name)]
	if !exists {
		return tx.createType(want, def)
	}
	t := tx.tables[slot].Table
	merged, err := extendType(t, want)
	switch {
	case err != nil:
		tx.Fail(fault.New(fault.ErrDefinition, "define %v: %w", def, err))
		return nil
	case merged.Equal(t.Type):
		return t
	}
	return tx.alterType(t, merged)
}

func (tx *Tx) createType(t *catalog.Type, def *schema.Type) *Table {
	if !tx.Writable() {
		return nil
	}
	if def.GoType == nil {
		def = nil
	}
	table, err := tx.addTable(t, def, func(t *Table) entry { return emptyEntry(t, tx.access.Gen()) })
	if err != nil {
		tx.Fail(err)
		return nil
	}
	tx.indexTypes(tx.types.lastID)
	tx.changed = tx.access.Gen()
	return table
}

// addTable gives a type a new slot.
func (s *state) addTable(t *catalog.Type, declared *schema.Type, content func(*Table) entry) (*Table, error) {
	if t.Is(schema.Transient) {
		t.ID = -int64(len(s.tables))
	}
	table, err := newTable(len(s.tables), t, declared)
	if err == nil {
		s.tables = append(slices.Clip(s.tables), content(table))
	}
	return table, err
}

// extendType returns a type with what a further definition adds to it.
func extendType(t *Table, want *catalog.Type) (*catalog.Type, error) {
	merged := t.Copy()
	if t.Kind != want.Kind {
		return nil, fmt.Errorf("the world has a %s of that name", t.Kind)
	}
	addsRules := want.Rules&^(t.Rules|schema.Tracked) != 0 // other than Tracked, which may be added
	if addsRules || t.Is(schema.Transient) != want.Is(schema.Transient) {
		return nil, fmt.Errorf("it exists with other rules")
	}
	merged.Rules |= want.Rules
	for _, f := range want.Fields {
		i, err := t.FieldIndex(f.Name)
		if err != nil {
			merged.Fields = append(merged.Fields, f)
			merged.FieldIDs = append(merged.FieldIDs, merged.NewFieldID())
			continue
		}
		has := &merged.Fields[i]
		if has.Type != f.Type || has.Null != f.Null {
			return nil, fmt.Errorf("field %q exists as %s, not %s", has.Name, value.TypeName(has), value.TypeName(&f))
		}
		if f.Default != nil && catalog.Default(has) != catalog.Default(&f) {
			return nil, fmt.Errorf("field %q exists with the default %v", has.Name, catalog.Default(has))
		}
		has.Index = has.Index || f.Index
		has.Unique = has.Unique || f.Unique
	}
	return merged, nil
}

// Rename renames a type or, if field is not empty, one of its fields.
func (tx *Tx) Rename(typeName, field, to string) {
	t, i := tx.findToAlter(typeName, field)
	if t == nil {
		return
	}
	next := t.Copy()
	if i >= 0 {
		next.Fields[i].Name = to
	} else {
		if other, _ := tx.Table(to); other != nil && other != t {
			tx.Fail(fault.New(fault.ErrDefinition, "rename %v: the world already has %v", t.Def(), other.Def()))
			return
		}
		next.Name = to
	}
	if !next.Equal(t.Type) {
		tx.alterType(t, next)
	}
}

// Drop removes a type or, if field is not empty, one of its fields, with all its data.
func (tx *Tx) Drop(typeName, field string) {
	t, i := tx.findToAlter(typeName, field)
	if t == nil {
		return
	}
	if i < 0 {
		tx.replaceTable(t, func() entry { return entry{} })
		return
	}
	next := t.Copy()
	next.Fields = slices.Delete(next.Fields, i, i+1)
	next.FieldIDs = slices.Delete(next.FieldIDs, i, i+1)
	tx.alterType(t, next)
}

// findToAlter returns the table to alter, and the index of the field or -1 if none is named. On a failure the table is
// nil.
func (tx *Tx) findToAlter(typeName, field string) (*Table, int) {
	if !tx.Writable() {
		return nil, -1
	}
	t, err := tx.Table(typeName)
	i := -1
	if err == nil && field != "" {
		i, err = t.FieldIndex(field)
	}
	if err != nil {
		tx.Fail(err)
		return nil, -1
	}
	return t, i
}

// alterType changes a type. Its whole column is loaded and converted, since the connections that cold leaves come from
// do not see the change until it is committed.
func (tx *Tx) alterType(t *Table, next *catalog.Type) *Table {
	err := next.Err()
	if err == nil && t.Is(schema.Transient) {
		err = fault.New(fault.ErrDefinition,
			"%v is transient, so it cannot be altered; drop it and define it again", t.Def())
	}
	var table *Table
	if err == nil {
		table, err = bestTable(int(t.slot), next, t.declared)
	}
	if err != nil {
		tx.Fail(err)
		return nil
	}
	tx.replaceTable(t, func() entry { return tx.convert(&tx.tables[t.slot], table, false) })
	if tx.err != nil {
		return nil
	}
	return table
}

// replaceTable puts the entry that next returns in a table's slot.
//
// For a stored type it writes to the fileTx twice. The first write gives the file the rows so far, in the old type. The
// second alters the file's table, which checks the change against those rows, so a change that they do not fit fails
// here and not at the commit.
func (tx *Tx) replaceTable(t *Table, next func() entry) {
	stored := !t.Is(schema.Transient)
	if tx.edit(t) == nil {
		return
	}
	if stored && !tx.writeToFileTx() {
		return
	}
	if stored && tx.fileTx.stale {
		tx.abort(errOvertaken)
		return
	}
	en := next()
	tx.unshare()
	tx.tables[t.slot] = en
	tx.changed = tx.access.Gen()
	tx.indexTypes(tx.types.lastID)
	if stored {
		tx.writeToFileTx()
	}
}

var errOvertaken = fault.New(fault.ErrBusy,
	"another process wrote to the world while this Update changed its types; try again")
