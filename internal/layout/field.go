package layout

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A form is how a field is represented in a row, which decides how it is read, written and compared.
type form uint8

const (
	asRich    form = iota // any other Go value, which is encoded and decoded by reflection
	asValue               // a value.Value, in a tail
	asNumbers             // an array of numbers, such as a vector: JSON in the file, but compared and checked as it lies
	asString
	asEntity
	asBool
	asInt8
	asInt16
	asInt32
	asInt64
	asUint8
	asUint16
	asUint32
	asUint64
	asFloat32
	asFloat64
)

var forms = map[schema.FieldType]form{
	schema.String: asString, schema.Entity: asEntity, schema.Bool: asBool,
	schema.Int8: asInt8, schema.Int16: asInt16, schema.Int32: asInt32, schema.Int64: asInt64,
	schema.Uint8: asUint8, schema.Uint16: asUint16, schema.Uint32: asUint32, schema.Uint64: asUint64,
	schema.Float32: asFloat32, schema.Float64: asFloat64,
}

type field struct {
	def    *schema.Field
	goType reflect.Type
	offset int
	size   int // of the Go value
	form   form
	text   bool // it marshals itself as text
	binary bool // it marshals itself as bytes

	number reflect.Kind // of the elements, for asNumbers

	indirect *raw.Indirect // nil unless it is a slice of values that hold no pointers, or a pointer to one
}

func tailType(f *schema.Field) reflect.Type {
	if _, plain := forms[f.Type]; plain && !f.Null {
		return value.GoType(f.Type)
	}
	return reflect.TypeFor[value.Value]()
}

func newField(def *schema.Field, goType reflect.Type, offset int) field {
	f := field{def: def, goType: goType, offset: offset, size: int(goType.Size())}
	if kind := goType.Kind(); kind == reflect.Slice || kind == reflect.Pointer {
		if element := goType.Elem(); flat(element) && element.Size() > 0 {
			f.indirect = &raw.Indirect{ElementSize: int(element.Size()), Slice: kind == reflect.Slice}
		}
	}
	if goType == reflect.TypeFor[value.Value]() {
		f.form = asValue
		return f
	}
	f.number = structs.NumbersIn(goType)
	if f.number != reflect.Invalid {
		f.form = asNumbers
		return f
	}
	if def.Null {
		goType = goType.Elem()
	}
	f.text = def.Type == schema.String && structs.MarshalsText(goType)
	f.binary = structs.MarshalsBinary(goType)
	if !def.Null && !f.text && goType.Size() == value.GoType(def.Type).Size() { // an int may have 32 bits
		f.form = forms[def.Type]
	}
	return f
}

func (f *field) isTime() bool { return f.def.Type == schema.Time && !f.def.Null }

// wrapError returns err as an ErrValue that names the field.
func (f *field) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.ErrValue, "field %q: %w", f.def.Name, err)
}

func (f *field) get(row raw.Ptr) value.Value {
	p := row.Add(f.offset)
	switch f.form {
	case asFloat64:
		return value.Float(*raw.As[float64](p))
	case asFloat32:
		return value.Float(float64(*raw.As[float32](p)))
	case asEntity:
		if *raw.As[int64](p) == 0 {
			return value.Null
		}
		return value.Int(*raw.As[int64](p))
	case asInt64:
		return value.Int(*raw.As[int64](p))
	case asInt32:
		return value.Int(int64(*raw.As[int32](p)))
	case asInt16:
		return value.Int(int64(*raw.As[int16](p)))
	case asInt8:
		return value.Int(int64(*raw.As[int8](p)))
	case asUint64:
		return value.Uint(*raw.As[uint64](p))
	case asUint32:
		return value.Int(int64(*raw.As[uint32](p)))
	case asUint16:
		return value.Int(int64(*raw.As[uint16](p)))
	case asUint8, asBool:
		return value.Int(int64(*raw.As[uint8](p)))
	case asString:
		return value.Text(*raw.As[string](p))
	case asValue:
		return *raw.As[value.Value](p)
	}
	v, _ := f.encode(p.Value(f.goType)) // Admit has shown that it encodes
	return v
}

func (f *field) set(row raw.Ptr, v value.Value) error {
	p := row.Add(f.offset)
	switch f.form {
	case asFloat64:
		*raw.As[float64](p) = v.Float()
	case asFloat32:
		*raw.As[float32](p) = float32(v.Float())
	case asInt64, asUint64, asEntity:
		*raw.As[uint64](p) = v.Uint()
	case asInt32, asUint32:
		*raw.As[uint32](p) = uint32(v.Uint())
	case asInt16, asUint16:
		*raw.As[uint16](p) = uint16(v.Uint())
	case asInt8, asUint8, asBool:
		*raw.As[uint8](p) = uint8(v.Uint())
	case asString:
		*raw.As[string](p) = v.Text()
	case asValue:
		*raw.As[value.Value](p) = v
	case asRich, asNumbers:
		return f.decode(p.Value(f.goType), v)
	}
	return nil
}

// needsAdmit reports whether [Layout.Admit] must look at the field: because it can hold a value that the file cannot,
// or because it counts towards the limit on the size of a row.
func (f *field) needsAdmit() bool {
	switch f.form {
	case asRich, asNumbers, asString, asEntity:
		return true
	case asValue:
		return slices.Contains([]schema.FieldType{schema.String, schema.Bytes, schema.JSON, schema.Entities}, f.def.Type)
	}
	return false
}

// jsonPerByte is about the most JSON that one byte of an array of numbers becomes: "false," for a bool.
const jsonPerByte = 6

// admit is [Layout.Admit] for one field. It returns how many bytes of text or blob the file will hold for it.
func (f *field) admit(row raw.Ptr) (stored int, err error) {
	p := row.Add(f.offset)
	switch f.form {
	case asString:
		v, err := value.FromString(*raw.As[string](p))
		return len(v.Text()), err
	case asValue: // it was checked as it was made
		return len(raw.As[value.Value](p).Text()), nil
	case asEntity:
		if id := *raw.As[int64](p); id < 0 || id > value.MaxEntity {
			return 0, fmt.Errorf("%d does not fit %s", id, schema.Entity)
		}
		return 0, nil
	case asNumbers:
		if f.number == reflect.Float32 && !finite(raw.Slice[float32](p, f.size/4)) ||
			f.number == reflect.Float64 && !finite(raw.Slice[float64](p, f.size/8)) {
			return 0, errors.New("an array is stored as JSON, which has no NaN and no infinity; use a struct")
		}
		return f.size * jsonPerByte, nil
	}
	v, err := f.admitRich(p.Value(f.goType))
	return len(v.Text()), err
}

func finite[T float32 | float64](numbers []T) bool {
	for _, x := range numbers {
		if x*0 != 0 { // the product is NaN for a NaN or an infinity
			return false
		}
	}
	return true
}

func (f *field) weight(row raw.Ptr) int {
	const overhead = 8 // of a small allocation
	switch f.form {
	case asString, asValue:
		return len(f.get(row).Text()) + overhead
	case asRich:
		return 2*len(f.get(row).Text()) + overhead
	}
	return 0
}
