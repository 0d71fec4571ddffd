package world

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// A Part is something to give an entity: a component, an edge, or a name.
// The compiler keeps no more than these four words in registers.
type Part struct {
	Ref    *catalog.Ref
	To     Entity
	Head   raw.Ptr // the Go value, or nil for a Record
	Record Record
}

// nameRef marks the part whose Head is a name. Like any Ref it has a Type, though one of no kind.
var nameRef = &catalog.Ref{Type: new(schema.Type)}

// NamePart returns the part that names an entity.
func NamePart(name string) Part { return Part{Ref: nameRef, Head: raw.Of(&name)} }

// IsName reports whether the part is a [NamePart].
func (p *Part) IsName() bool { return p.Ref == nameRef }

// A Sealed is a Part whose fields users cannot see. The public Part is declared over it.
type Sealed struct{ part Part }

// Seal hides a part.
func Seal(p Part) Sealed { return Sealed{p} }

// Open returns the part.
func (s *Sealed) Open() *Part { return &s.part }

// PartOf returns a copy of a value of a handle's type as a part. A bad value is left for the write to refuse.
func PartOf[T any](ref *catalog.Ref, to Entity, v T) Part {
	if ref != nil && ref.Type.GoType == nil {
		record, _ := any(v).(Record)
		return Part{Ref: ref, To: to, Record: layout.CopyRecord(ref.Type, record)}
	}
	head := raw.Of(new(v))
	if l := layoutOf(ref); l != nil && l.Deep {
		_ = l.Admit(head)
	}
	return Part{Ref: ref, To: to, Head: head}
}

// Overlay writes the part's value over a row.
func (p *Part) Overlay(l *layout.Layout, row raw.Ptr) error {
	if p.Head.IsNil() {
		return l.SetRecord(row, p.Record)
	}
	l.CopyHead(row, p.Head)
	return nil
}

// Whole reports whether the part gives every field of a row, so that the stored value does not matter.
func (p *Part) Whole(l *layout.Layout) bool {
	if p.Head.IsNil() {
		return len(p.Record) == len(l.Type.Fields) && !l.Hidden
	}
	return !l.Tail
}

// PutPart writes a part's value. Fields that it lacks keep their stored values, or else take their defaults.
func (tx *Tx) PutPart(t *Table, k Key, p *Part) {
	if l := t.Layout; !p.Head.IsNil() && !l.Tail && !l.Checks() { // the value is a whole row, which Put will only read
		tx.Put(t, k, p.Head)
		return
	}
	row := tx.stage(t, k, p.Head.IsNil() || t.Layout.Tail)
	if err := p.Overlay(t.Layout, row); err != nil {
		tx.failAt(t, k, err)
		return
	}
	tx.Put(t, k, row)
}

// Give gives an entity one part.
func (tx *Tx) Give(e Entity, p *Part) {
	if p.IsName() {
		tx.SetName(e, *raw.As[string](p.Head))
	} else if t := tx.Resolve(p.Ref); t != nil {
		tx.PutPart(t, Key{e, p.To}, p)
	}
}
