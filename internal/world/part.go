package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A Part is something to give an entity: a component, an edge, or a name.
type Part struct {
	Ref *catalog.Ref
	To  Entity

	// The value is in one of these three. A small Go value with no pointers is held inline, so that a Spawn
	// allocates nothing.
	Record Record
	Head   raw.Ptr
	inline [8]uint64
	small  bool
}

// nameRef marks the part whose Head is a name. Like any Ref it has a Type, though one of no kind.
var nameRef = &catalog.Ref{Type: new(schema.Type)}

// NamePart returns the part that names an entity.
func NamePart(name string) Part { return Part{Ref: nameRef, Head: raw.Of(&name)} }

// IsName reports whether the part is a [NamePart].
func (p *Part) IsName() bool { return p.Ref == nameRef }

// A OpaquePart is a Part whose fields users cannot see. The public Part is declared over it.
type OpaquePart struct{ part Part }

// MakeOpaque hides a part.
func MakeOpaque(p Part) OpaquePart { return OpaquePart{p} }

// Open returns the part.
func (s *OpaquePart) Open() *Part { return &s.part }

// SetPart makes a zero part a copy of a value of a handle's type. A bad value is left for the write to refuse.
func SetPart[T any](p *Part, ref *catalog.Ref, to Entity, v T) {
	p.Ref = ref
	p.To = to
	if ref != nil && ref.Type.GoType == nil {
		record, _ := any(v).(Record)
		p.Record = layout.CopyRecord(ref.Type, record)
		return
	}
	l := LayoutOf(ref)
	if l != nil && l.Flat && raw.SizeOf[T]() <= 8*len(p.inline) {
		*raw.As[T](raw.Of(&p.inline)) = v
		p.small = true
		return
	}
	p.Head = raw.Of(new(v))
	if l != nil && l.Deep {
		_ = l.Admit(p.Head)
	}
}

func (p *Part) isRecord() bool { return p.Head.IsNil() && !p.small }

// Overlay writes the part's value over a row.
func (p *Part) Overlay(l *layout.Layout, row raw.Ptr) error {
	switch {
	case p.small:
		copy(row.Bytes(l.HeadSize), raw.BytesOf(p.inline[:]))
	case p.isRecord():
		return l.SetRecord(row, p.Record)
	default:
		l.CopyHead(row, p.Head)
	}
	return nil
}

// gives reports whether the part has a value for field i.
func (p *Part) gives(l *layout.Layout, i int) bool {
	if !p.isRecord() {
		return l.InHead(i)
	}
	for name := range p.Record {
		if names.Equal(name, l.Type.Fields[i].Name) {
			return true
		}
	}
	return false
}

// Whole reports whether the part gives every field of a row, so that the stored value does not matter.
func (p *Part) Whole(l *layout.Layout) bool {
	if p.isRecord() {
		return len(p.Record) == len(l.Type.Fields) && !l.Hidden
	}
	return !l.Tail
}

// PutPart writes a part's value. Fields that it lacks keep their stored values, or else take their defaults.
func (tx *Tx) PutPart(t *Table, k Key, p *Part) {
	var row raw.Ptr
	var damage []column.Damage
	if p.isRecord() || t.Layout.Tail {
		row, damage = tx.scratchCopy(t, k)
		damage = slices.DeleteFunc(damage, func(d column.Damage) bool { return p.gives(t.Layout, d.Field) })
	} else {
		row = tx.ScratchRow(t)
	}
	if err := p.Overlay(t.Layout, row); err != nil {
		tx.failAt(t, k, err)
		return
	}
	tx.putDamaged(t, k, row, damage)
}

// Give gives an entity one part.
func (tx *Tx) Give(e Entity, p *Part) {
	if p.IsName() {
		tx.SetName(e, *raw.As[string](p.Head))
	} else if t := tx.Resolve(p.Ref); t != nil {
		tx.PutPart(t, Key{e, p.To}, p)
	}
}
