package layout

import (
	"reflect"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Projection is the part of a row that a user is handed, as a Go value: the head, a Record, or one field.
// It is immutable.
type Projection struct {
	Value *Layout // of the Go value
	Size  int     // of the Go value
	Field int     // the field that it is, or -1 for the head or a Record

	// InPlace says that the Go value lies in the row, at Offset. Otherwise it has to be converted.
	InPlace bool
	Offset  int
	// Whole says that the Go value is the row.
	Whole bool

	row *Layout
}

type projectionKey struct {
	goType reflect.Type
	field  int
}

var recordType = reflect.TypeFor[Record]()

// AsHead returns the projection on the program's Go type, which the layout must have.
func (l *Layout) AsHead() *Projection { return l.head }

// AsRecord returns the projection on a Record.
func (l *Layout) AsRecord() *Projection { return l.record }

// projectWhole makes the two projections that give every field.
func (l *Layout) projectWhole() {
	l.record = l.converted(recordType, -1)
	if l.Head == nil {
		return
	}
	if !l.Tail {
		l.head = &Projection{Value: l, Size: l.Size, Field: -1, InPlace: true, Whole: true, row: l}
		return
	}
	var inHead []field
	for i, f := range l.fields {
		if l.InHead(i) {
			inHead = append(inHead, f)
		}
	}
	l.head = l.inPlace(l.Head, 0, inHead, -1)
}

// InHead reports whether the program's Go type has field i.
func (l *Layout) InHead(i int) bool { return l.fields[i].offset < l.HeadSize }

// AsField returns the projection on field i, as a value of a Go type. That is the type that the program's struct gives
// the field, or the one that a Record does, with a pointer for a nullable field.
func (l *Layout) AsField(i int, goType reflect.Type) (*Projection, error) {
	key := projectionKey{goType, i}
	if known, ok := l.projections.Load(key); ok {
		p, _ := known.(*Projection)
		return p, nil
	}
	var p *Projection
	switch f := l.fields[i]; {
	case goType == f.goType && f.form != asValue:
		offset := f.offset
		f.offset = 0
		p = l.inPlace(goType, offset, []field{f}, i)
	case goType == FieldGoType(f.def):
		p = l.converted(goType, i)
	case f.form != asValue:
		return nil, WrongGoType(l.Type, f.def, f.goType, goType)
	default:
		return nil, WrongGoType(l.Type, f.def, FieldGoType(f.def), goType)
	}
	l.projections.Store(key, p)
	return p, nil
}

// FieldGoType returns the Go type of a field that no struct gives one.
func FieldGoType(f *schema.Field) reflect.Type {
	if f.Null {
		return reflect.PointerTo(value.GoType(f.Type))
	}
	return value.GoType(f.Type)
}

// WrongGoType returns the error for asking for a field as a Go type that is not its own.
func WrongGoType(t *schema.Type, f *schema.Field, own, asked reflect.Type) error {
	return fault.New(fault.ErrDefinition, "%v: field %q has the Go type %v, not %v", t, f.Name, own, asked)
}

func (l *Layout) converted(goType reflect.Type, field int) *Projection {
	v := opaque(goType)
	return &Projection{Value: v, Size: v.Size, Field: field, row: l}
}

// inPlace returns the projection on a Go value that lies at an offset, and has some of the row's fields.
func (l *Layout) inPlace(goType reflect.Type, offset int, fields []field, field int) *Projection {
	v := opaque(goType)
	v.fields = fields
	v.Hidden = l.Hidden && field < 0
	v.chooseComparison(l.Type)
	return &Projection{Value: v, Size: v.Size, Field: field, InPlace: true, Offset: offset, row: l}
}

// At returns value i of an array of the Go values.
func (p *Projection) At(values raw.Ptr, i int) raw.Ptr { return values.Add(i * p.Size) }

// CopyOut sets the Go value at dst to a copy of its part of a row. The two share no memory that could be changed.
func (p *Projection) CopyOut(dst, row raw.Ptr) {
	switch {
	case p.InPlace:
		p.Value.Copy(dst, row.Add(p.Offset), 1)
		p.Value.Detach(dst)
	case p.Field < 0:
		*raw.As[Record](dst) = p.row.Record(row)
	default:
		f := &p.row.fields[p.Field]
		setFromRecord(dst.Value(p.Value.Head), f.def, value.ToGo(f.def, f.get(row)))
	}
}

// setFromRecord sets a value of a field's [FieldGoType] to what a Record holds.
func setFromRecord(dst reflect.Value, f *schema.Field, x any) {
	dst.SetZero()
	if x == nil {
		return
	}
	if f.Null {
		dst.Set(reflect.New(dst.Type().Elem()))
		dst = dst.Elem()
	}
	dst.Set(reflect.ValueOf(x))
}

// Overlay writes the Go value at src over its part of a row.
func (p *Projection) Overlay(row, src raw.Ptr) error {
	switch {
	case p.InPlace:
		p.Value.Copy(row.Add(p.Offset), src, 1)
		return nil
	case p.Field < 0:
		return p.row.SetRecord(row, *raw.As[Record](src))
	}
	return p.row.fields[p.Field].setFromGo(row, src.Value(p.Value.Head).Interface())
}

// Same reports whether two rows agree in the projection's part, including what the file does not hold.
func (p *Projection) Same(a, b raw.Ptr) bool {
	switch {
	case p.Field < 0:
		return p.row.Same(a, b) && p.row.SameHidden(a, b)
	case p.InPlace:
		return p.Value.Same(a.Add(p.Offset), b.Add(p.Offset))
	}
	return p.row.Get(a, p.Field) == p.row.Get(b, p.Field)
}
