package world

import (
	"reflect"
	"slices"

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
// Hence the short cut for a loaded leaf of a type that the program has declared.
func GetOf[T any](tx *Tx, h catalog.Handle, e Entity) (v T, ok bool) {
	ref := catalog.RefIn(h)
	if tx != nil {
		if en := tx.declaredAt(ref); en != nil && en.plain && tx.drafted&en.mask == 0 {
			if leaf := en.rows.Loaded(e); leaf != nil {
				if slot, ok := leaf.Direct(e); ok {
					return *raw.At[T](leaf.Values(), slot), true
				}
				if slot := leaf.Search(e); slot < 0 {
					return v, false
				} else if leaf.Sound() {
					return *raw.At[T](leaf.Values(), slot), true
				}
			}
		}
	}
	return Get[T](tx.OrEnded(), ref, Key{From: e})
}

// Get returns a copy of a live value.
func Get[T any](tx *Tx, ref *catalog.Ref, k Key) (v T, ok bool) {
	t, row := tx.resolveRow(ref, k)
	switch {
	case row.IsNil():
		return v, false
	case ref.Type.GoType != nil && !t.Layout.Deep:
		return *raw.As[T](row), true
	}
	return CopyOut[T](ProjectionOf(t.Layout, ref), row), true
}

func (tx *Tx) resolveRow(ref *catalog.Ref, k Key) (*Table, raw.Ptr) {
	t := tx.Resolve(ref)
	if t == nil {
		return nil, raw.Ptr{}
	}
	return t, tx.Row(t, k)
}

// CopyOut returns a part of a row as a value that shares nothing with it.
func CopyOut[T any](part *layout.Projection, row raw.Ptr) T {
	v := new(T)
	part.CopyOut(raw.Of(v), row)
	return *v
}

// ProjectionOf returns what a handle makes of the rows of a layout: Go values, or Records.
func ProjectionOf(l *layout.Layout, ref *catalog.Ref) *layout.Projection {
	if ref.Type.GoType == nil {
		return l.AsRecord()
	}
	return l.AsHead()
}

// Has reports whether there is a live value.
func (tx *Tx) Has(ref *catalog.Ref, k Key) bool {
	t := tx.Resolve(ref)
	return t != nil && tx.Exists(t, k)
}

// Delete removes a value, and reports whether it was there.
func (tx *Tx) Delete(ref *catalog.Ref, k Key) bool {
	t := tx.Resolve(ref)
	return t != nil && tx.Remove(t, k)
}

// Default returns the value that has each field's default.
func Default[T any](ref *catalog.Ref) (v T) {
	if l := LayoutOf(ref); l != nil {
		return CopyOut[T](ProjectionOf(l, ref), l.Defaults())
	}
	return v
}

// LayoutOf returns the layout of a handle's own definition, or nil if that has a mistake, which Open reports.
func LayoutOf(ref *catalog.Ref) *layout.Layout {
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
		return CopyOut[T](ProjectionOf(t.Layout, ref), t.Layout.Defaults())
	}
	return v
}

// findBytewise is the short cut of Set and Edit. It finds a row that exists in a loaded leaf, if the table is one that
// takes any bytes and is ready for writing. Otherwise the entry is nil.
func (tx *Tx) findBytewise(ref *catalog.Ref, e Entity) (en *entry, leaf *column.Leaf, slot int) {
	en = tx.declaredAt(ref)
	if en == nil || !en.bytewise || !tx.writable || tx.err != nil || tx.shared || tx.drafted&en.mask != 0 {
		return nil, nil, 0
	}
	if leaf = en.rows.Loaded(e); leaf == nil {
		return nil, nil, 0
	}
	slot, ok := leaf.Direct(e)
	if !ok {
		if slot = leaf.Search(e); slot < 0 || !leaf.Sound() {
			return nil, nil, 0
		}
	}
	return en, leaf, slot
}

// Set writes a value.
func Set[T any](tx *Tx, ref *catalog.Ref, k Key, v T) {
	if en, leaf, slot := tx.findBytewise(ref, k.From); en != nil {
		if !raw.SameBytes(raw.At[T](leaf.Values(), slot), &v) {
			*raw.As[T](en.rows.Overwrite(&tx.access, k.From, leaf, slot)) = v
			tx.noteChange()
		}
		return
	}
	t := tx.Resolve(ref)
	if t == nil {
		return
	}
	switch {
	case ref.Type.GoType == nil:
		record, _ := any(v).(Record)
		tx.PutPart(t, k, &Part{Record: record})
	case t.Layout.Tail:
		row, damage := tx.scratchCopy(t, k)
		*raw.As[T](row) = v
		tx.putDamaged(t, k, row, slices.DeleteFunc(damage, func(d column.Damage) bool { return t.Layout.InHead(d.Field) }))
	default:
		row := tx.ScratchRow(t)
		*raw.As[T](row) = v
		tx.Put(t, k, row)
	}
}

// Edit calls edit on a copy of a value, and stores it as a loop would. It reports whether there was a value.
func Edit[T any](tx *Tx, ref *catalog.Ref, k Key, edit func(*T)) bool {
	en, leaf, slot := tx.findBytewise(ref, k.From)
	if en == nil || edit == nil {
		return editAny(tx, ref, k, edit)
	}
	t := en.Table
	original := *raw.At[T](leaf.Values(), slot)
	v := raw.As[T](tx.freshRow(t))
	*v = original
	edit(v)
	if raw.SameBytes(v, &original) {
		return true
	}
	// The function may have done anything, so the row has to be found again.
	en, leaf, slot = tx.findBytewise(ref, k.From)
	if en != nil && raw.SameBytes(raw.At[T](leaf.Values(), slot), &original) {
		*raw.As[T](en.rows.Overwrite(&tx.access, k.From, leaf, slot)) = *v
		tx.noteChange()
		return true
	}
	was := tx.freshRow(t)
	*raw.As[T](was) = original
	tx.PutBack(t, t.Layout.AsHead(), k, raw.Of(v), was)
	return true
}

// editAny is Edit with no short cut.
func editAny[T any](tx *Tx, ref *catalog.Ref, k Key, edit func(*T)) bool {
	if edit == nil {
		tx.Fail(errNoFunc)
	}
	t := tx.Resolve(ref)
	if t == nil || !tx.Writable() {
		return false
	}
	if t.Kind == schema.Resource && !tx.Exists(t, k) {
		tx.Put(t, k, t.Layout.NewRow())
	}
	live := tx.Row(t, k)
	if live.IsNil() {
		return false
	}
	part := ProjectionOf(t.Layout, ref)
	original := tx.freshRow(t)
	t.Layout.Copy(original, live, 1)
	v := tx.freshRow(t) // which begins with the head
	if !part.InPlace {
		v = raw.Of(new(T))
	}
	part.CopyOut(v, live)
	edit(raw.As[T](v))
	tx.PutBack(t, part, k, v, original)
	return true
}
