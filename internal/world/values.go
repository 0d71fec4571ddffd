package world

import (
	"reflect"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A handle's values are of its Go type T, or are Records. The functions here carry both to and from rows.

// A Record is a value by field name.
type Record = layout.Record

// Describe returns the definition of a type whose values are T.
func Describe[T any](kind schema.Kind, name string, options []schema.Option) *schema.Type {
	goType := reflect.TypeFor[T]()
	if goType == reflect.TypeFor[Record]() {
		goType = nil
	}
	return schema.Describe(kind, name, goType, options...)
}

// Declare adds a type to a program's schema, and returns its handle.
func Declare(s *schema.Schema, def *schema.Type) catalog.Handle {
	if s == nil {
		s = schema.New() // which no world is opened with, so each use of the handle says so
	}
	s.Add(def)
	return catalog.NewHandle(s, def)
}

// GetOf is Get for a component. The transaction may be nil, which leaves the handle's method small enough to inline.
//
// Random reads wait for memory, and the fewer instructions each takes, the more of them the CPU overlaps.
// Hence the short cut for a loaded page of a type that the program has declared.
func GetOf[T any](tx *Tx, h catalog.Handle, e Entity) (v T, ok bool) {
	ref := catalog.RefIn(h)
	if tx != nil && tx.holder == nil {
		if en := tx.declaredAt(ref); en != nil && en.plain {
			if p := en.rows.Loaded(column.PageOf(e)); p != nil {
				if i := p.Index(uint8(e)); i >= 0 {
					return *raw.At[T](p.Values(), i), true
				}
				return v, false
			}
		}
	}
	return Get[T](tx.OrEnded(), ref, Key{From: e})
}

// Get returns a copy of a live value.
func Get[T any](tx *Tx, ref *catalog.Ref, k Key) (v T, ok bool) {
	t, row := tx.lookUp(ref, k)
	switch {
	case row.IsNil():
		return v, false
	case ref.Type.GoType != nil && !t.Layout.Deep:
		return *raw.As[T](row), true
	}
	return copyOf[T](t.Layout, ref, row), true
}

func (tx *Tx) lookUp(ref *catalog.Ref, k Key) (*Table, raw.Ptr) {
	t := tx.Resolve(ref)
	if t == nil {
		return nil, raw.Ptr{}
	}
	return t, tx.Row(t, k)
}

func copyOf[T any](l *layout.Layout, ref *catalog.Ref, row raw.Ptr) T {
	v := new(T)
	CopyOut(l, ref.Type.GoType == nil, raw.Of(v), row)
	return *v
}

// CopyOut sets the Go value or Record at dst to a copy of a row that shares no changeable memory with it.
func CopyOut(l *layout.Layout, record bool, dst, row raw.Ptr) {
	if record {
		*raw.As[Record](dst) = l.Record(row)
		return
	}
	l.CopyHead(dst, row)
	l.Detach(dst)
}

// Has reports whether there is a live value.
func (tx *Tx) Has(ref *catalog.Ref, k Key) bool {
	_, row := tx.lookUp(ref, k)
	return !row.IsNil()
}

// Delete removes a value, and reports whether it was there.
func (tx *Tx) Delete(ref *catalog.Ref, k Key) bool {
	t := tx.Resolve(ref)
	return t != nil && tx.Remove(t, k)
}

// Default returns the value that has each field's default.
func Default[T any](ref *catalog.Ref) (v T) {
	if l := layoutOf(ref); l != nil {
		return copyOf[T](l, ref, l.Defaults())
	}
	return v
}

// layoutOf returns the layout of a handle's own definition, or nil if that has a mistake, which Open reports.
func layoutOf(ref *catalog.Ref) *layout.Layout {
	if ref == nil {
		return nil
	}
	l, known := ref.Layout.Load().(*layout.Layout)
	if !known {
		if t, err := catalog.New(0, ref.Type); err == nil {
			l, _ = layout.New(&t.Type, ref.Type)
		}
		ref.Layout.Store(l)
	}
	return l
}

// Resource returns a resource's value, or its defaults if it was never set.
func Resource[T any](tx *Tx, ref *catalog.Ref) T {
	v, ok := Get[T](tx, ref, ResourceKey)
	if t := tx.Resolve(ref); !ok && t != nil {
		return copyOf[T](t.Layout, ref, t.Layout.Defaults())
	}
	return v
}

// Set writes a value.
func Set[T any](tx *Tx, ref *catalog.Ref, k Key, v T) {
	t := tx.Resolve(ref)
	if t == nil {
		return
	}
	if ref.Type.GoType == nil {
		record, _ := any(v).(Record)
		tx.PutPart(t, k, &Part{Record: record})
		return
	}
	row := tx.stage(t, k, t.Layout.Tail)
	*raw.As[T](row) = v
	tx.Put(t, k, row)
}

// Edit calls edit on a copy of a value, and stores it as a loop would. It reports whether there was a value.
func Edit[T any](tx *Tx, ref *catalog.Ref, k Key, edit func(*T)) bool {
	if edit == nil {
		tx.Fail(errNoFunc)
	}
	t := tx.Resolve(ref)
	if t == nil || !tx.Writable() {
		return false
	}
	if t.Kind == schema.Resource && tx.Row(t, k).IsNil() {
		tx.Put(t, k, t.Layout.NewRow())
	}
	live, l, record := tx.Row(t, k), t.Layout, ref.Type.GoType == nil
	if live.IsNil() {
		return false
	}
	original, v := l.Alloc(1), new(T)
	l.Copy(original, live, 1)
	CopyOut(l, record, raw.Of(v), live)
	edit(v)
	tx.PutBack(t, k, record, raw.Of(v), original)
	return true
}

// stage returns the transaction's scratch row for a table. With fill, it holds the live row, or else the defaults.
func (tx *Tx) stage(t *Table, k Key, fill bool) raw.Ptr {
	var from raw.Ptr
	if fill { // first, since reading may settle a loop, which uses the scratch row too
		if from = tx.Row(t, k); from.IsNil() {
			from = t.Layout.Defaults()
		}
	} else if tx.holder != nil {
		tx.read(t)
	}
	if missing := int(t.slot) + 1 - len(tx.staged); missing > 0 {
		tx.staged = append(tx.staged, make([]staging, missing)...)
	}
	s := &tx.staged[t.slot]
	if s.table != t {
		*s = staging{t, t.Layout.Alloc(1)}
	}
	if fill {
		t.Layout.Copy(s.row, from, 1)
	}
	return s.row
}
