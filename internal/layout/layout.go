// Package layout says how a type's rows lie in memory, and reads, writes, copies and compares them.
//
// A row has two parts. The head is the program's Go value. The tail holds the stored fields that the Go type lacks,
// so that a field which this program does not know stays with its row. A type of Records has only a tail.
//
// A [Layout] describes the rows of one type. A [Projection] is the part of a row that a user is handed: the head, a
// [Record], or one field.
//
// A row in the cache is immutable, and so is whatever it points to. [Layout.Admit] checks and copies a value on its
// way in, and [Layout.Detach] copies it on its way out.
package layout

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Layout describes the rows of one type in memory. It is immutable. Its fields are numbered as its Type's are.
type Layout struct {
	Type     *schema.Type
	Head     reflect.Type // nil if the values are Records
	Size     int          // of a whole row
	HeadSize int
	Flat     bool // a row holds no pointers
	Tail     bool // a row is more than its head
	Hidden   bool // the head has fields that are not stored
	Deep     bool // the head points to memory that a user could change
	Bytewise bool // rows need no checks, and can be copied and compared as bytes

	Mover raw.Mover // nil unless the rows are flat and of a common size

	row      reflect.Type
	fields   []field
	checked  []*field // those that Admit must look at
	compare  comparer
	hidden   []span
	defaults raw.Ptr

	head, record *Projection
	projections  sync.Map // of fields, by projectionKey
}

// New lays out the rows of the stored type def around the Go type of declared, which may be nil.
// It fails if declared has a field that def lacks.
func New(def, declared *schema.Type) (*Layout, error) {
	l := &Layout{Type: def, fields: make([]field, len(def.Fields))}
	if declared != nil {
		if err := l.layOutHead(declared); err != nil {
			return nil, err
		}
	}
	l.layOutTail()
	l.measure()
	l.chooseComparison(def)
	l.projectWhole()
	l.defaults = l.Alloc(1)
	for i := range def.Fields {
		if err := l.Set(l.defaults, i, catalog.Default(&def.Fields[i])); err != nil {
			return nil, fmt.Errorf("%v: the default of %w", def, err)
		}
	}
	return l, nil
}

// Opaque returns the layout of a Go type that has no fields to store.
func Opaque[T any]() *Layout { return opaque(reflect.TypeFor[T]()) }

func opaque(t reflect.Type) *Layout {
	l := &Layout{Type: &schema.Type{}, Head: t, row: t, HeadSize: int(t.Size())}
	l.measure()
	return l
}

// measure fills in what follows from the Go type of a whole row.
func (l *Layout) measure() {
	l.Size = int(l.row.Size())
	l.Flat = flat(l.row)
	if l.Flat {
		l.Mover = raw.MoverOfBytes(l.Size)
	}
}

func (l *Layout) layOutHead(declared *schema.Type) error {
	byName := map[string]structs.Leaf{}
	l.Head = declared.GoType
	if l.Head != nil {
		var leaves []structs.Leaf
		leaves, l.Hidden = structs.Flatten(l.Head)
		for _, leaf := range slices.Backward(leaves) { // in a transient type, the first of two with one name wins
			byName[names.Fold(leaf.Name)] = leaf
		}
		l.HeadSize = int(l.Head.Size())
	}
	for _, want := range declared.Fields {
		i, err := l.Type.FieldIndex(want.Name)
		if err != nil {
			return err
		}
		def := &l.Type.Fields[i]
		if def.Type != want.Type || def.Null != want.Null {
			return fmt.Errorf("%v: field %q is stored as %s, not %s",
				l.Type, def.Name, value.TypeName(def), value.TypeName(&want))
		}
		if leaf, ok := byName[names.Fold(want.Name)]; ok {
			l.fields[i] = newField(def, leaf.Type, int(leaf.Offset))
		}
	}
	return nil
}

func (l *Layout) layOutTail() {
	var members []reflect.StructField
	if l.Head != nil {
		members = append(members, reflect.StructField{Name: "Head", Type: l.Head})
	}
	memberOf := map[int]int{}
	for i := range l.fields {
		if l.fields[i].def == nil {
			memberOf[i] = len(members)
			members = append(members, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: tailType(&l.Type.Fields[i])})
		}
	}
	l.Tail = len(memberOf) > 0
	if l.Head != nil && !l.Tail {
		l.row = l.Head
		return
	}
	l.row = reflect.StructOf(members)
	for i, m := range memberOf {
		member := l.row.Field(m)
		l.fields[i] = newField(&l.Type.Fields[i], member.Type, int(member.Offset))
	}
}

// chooseComparison works out how rows of the type def are compared and checked.
func (l *Layout) chooseComparison(def *schema.Type) {
	if def.Is(schema.Transient) {
		l.compare.addAll(l.row, 0)
	} else {
		l.classifyFields()
	}
	if l.Flat {
		l.compare.makeMask(l.Size)
	}
	l.Bytewise = l.Flat && !l.Checks() && !l.Hidden && (l.Size == 0 || l.compare.covers(l.Size))
}

// classifyFields works out which fields need more than a copy of their bytes.
func (l *Layout) classifyFields() {
	if l.Hidden {
		l.findHidden()
	}
	for i := range l.fields {
		f := &l.fields[i]
		l.compare.addField(f)
		if f.needsAdmit() {
			l.checked = append(l.checked, f)
		}
		l.Deep = l.Deep || f.form == asRich && !flat(f.goType) && !f.isTime()
	}
}

func flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || flat(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !flat(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
}
