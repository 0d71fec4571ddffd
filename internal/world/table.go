package world

import (
	"sync"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

// A Table is a type as an open world has it. It is immutable: a type that changes gets a new Table.
type Table struct {
	*catalog.Type
	Layout *layout.Layout

	slot                int32
	edges               bool         // it is a relation
	plain               bool         // a leaf is an array of the declared Go type, whose values are safe to hand out
	notesRemovals       bool         // an index or the log of removals must hear of each row that goes
	bytewise            bool         // it is plain, and a write needs only to compare and copy bytes
	mask                typeMask     // its bit in the hints
	indexedFields       []int        // by their indexes in Fields
	declared            *schema.Type // the program's definition, if it has one that fits
	rowShape, backShape *column.Shape
	sql                 func() *tableSQL
}

// A Key names a row: an entity's component, with To 0, or an edge.
type Key struct{ From, To Entity }

// ResourceKey is the key of a resource's value.
var ResourceKey = Key{From: catalog.ResourceKey}

func newTable(slot int, t *catalog.Type, declared *schema.Type) (*Table, error) {
	l, err := layout.New(&t.Type, declared)
	if err != nil {
		return nil, fault.New(fault.ErrDefinition, "%w", err)
	}
	table := &Table{
		Type: t, Layout: l, slot: int32(slot), edges: t.Kind == schema.Relation, declared: declared,
		rowShape: column.RowsOf(l),
	}
	for i, f := range t.Fields {
		if f.Index {
			table.indexedFields = append(table.indexedFields, i)
		}
	}
	table.mask = maskOfSlot(slot)
	table.notesRemovals = table.Indexed() || t.Is(schema.Tracked)
	table.plain = l.Head != nil && !l.Tail && !l.Deep && !table.edges
	table.bytewise = table.plain && l.Bytewise && !table.Indexed()
	if table.edges {
		table.backShape = column.ByTargets(t.Name)
		// The file has no table to load a transient relation from, so the cache must keep this column as it does the
		// rows.
		table.backShape.Fields.Type.Rules = t.Rules & schema.Transient
	}
	table.sql = sync.OnceValue(table.compile)
	return table, nil
}

// bestTable is newTable, but ignores the program's definition if that no longer fits the stored type. The table then
// has no Go type.
func bestTable(slot int, t *catalog.Type, declared *schema.Type) (*Table, error) {
	if declared != nil && names.Equal(declared.Name, t.Name) && declared.Kind == t.Kind {
		if table, err := newTable(slot, t, declared); err == nil {
			return table, nil
		}
	}
	return newTable(slot, t, nil)
}

// Memory keeps the file's table of entities as two: one row for each living entity, and one for each name.
var (
	aliveTable = entitiesTable(aliveSlot)
	nameTable  = entitiesTable(nameSlot, schema.Field{Name: "name", Type: schema.String, Index: true, Unique: true})
)

func entitiesTable(slot int, fields ...schema.Field) *Table {
	t := &catalog.Type{ID: catalog.EntitiesID, Type: schema.Type{Name: "entities", Kind: schema.Component, Fields: fields}}
	t.FieldIDs = make([]int64, len(fields))
	table, _ := newTable(slot, t, nil) // with no Go type and no defaults it cannot fail
	if slot == aliveSlot {
		table.Layout = layout.Opaque[typeMask]()
	}
	table.rowShape = column.OfEntities(table.Layout)
	return table
}

// Def returns the type's definition.
func (t *Table) Def() *schema.Type { return &t.Type.Type }

// Declared returns the program's own definitions of the stored types. Only these have former names.
func (tx *Tx) Declared() (defs []*schema.Type) {
	for _, en := range tx.tables {
		if en.Table != nil && en.declared != nil && !en.Is(schema.Transient) {
			defs = append(defs, en.declared)
		}
	}
	return defs
}

// Handle returns a handle on the table, whose values are Records.
func (t *Table) Handle() catalog.Handle { return catalog.NewHandle(nil, t.Def()) }

// Handle returns a handle on the type of that kind and name, whose values are Records. It fails if there is none.
func (tx *Tx) Handle(kind schema.Kind, name string) catalog.Handle {
	h := catalog.NewHandle(nil, &schema.Type{Name: name, Kind: kind})
	if t := tx.Resolve(catalog.RefIn(h)); t != nil {
		return t.Handle()
	}
	return h
}

// Indexed reports whether any field has an index.
func (t *Table) Indexed() bool { return len(t.indexedFields) > 0 }

// canonical returns the key under which a row is stored: a symmetric edge leads from its lower end.
func (t *Table) canonical(k Key) Key {
	if t.edges && k.From > k.To && t.Is(schema.Symmetric) {
		return Key{k.To, k.From}
	}
	return k
}

// Table returns the type of that name, in any case. If there is none, the error suggests the nearest.
func (tx *Tx) Table(name string) (*Table, error) {
	if !tx.checkOpen() {
		return nil, fault.ErrTxDone
	}
	return tx.named(name)
}

func (s *state) named(name string) (*Table, error) {
	slot, ok := s.types.byName[name]
	if !ok {
		slot, ok = s.types.byName[names.Fold(name)]
	}
	if ok {
		return s.tables[slot].Table, nil
	}
	_, err := s.types.schema().Lookup(name)
	return nil, err
}

// Schema returns the world's types as they are now, in the order of their names.
func (tx *Tx) Schema() *schema.Schema {
	if !tx.checkOpen() {
		return schema.New()
	}
	return tx.types.schema()
}
