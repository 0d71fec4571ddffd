package layout

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Test applies a test to one field of some rows of an array, whose indexes are in places. It sets passed[i] to 1 if row
// places[i] passes, and otherwise to 0. For a plain number it is about ten times quicker than [Layout.Get] and the
// test's Holds.
func (l *Layout) Test(field int, t value.Test, rows raw.Ptr, places, passed []uint8) {
	f := &l.fields[field]
	if quick := f.quickTest(t); quick != nil {
		quick(t, rows.Add(f.offset), l.Size, places, passed)
		return
	}
	for i, place := range places {
		passed[i] = oneIf(t.Holds(f.get(l.At(rows, int(place)))))
	}
}

// quickTest returns the instance of testNumbers that serves a test of the field, or nil.
func (f *field) quickTest(t value.Test) func(t value.Test, numbers raw.Ptr, stride int, places, passed []uint8) {
	switch kind := t.Operand.Kind(); {
	case kind == value.KindFloat && f.form == asFloat64:
		return testNumbers[float64, float64]
	case kind == value.KindFloat && f.form == asFloat32:
		return testNumbers[float32, float64]
	case kind != value.KindInt: // the tests for null have no operand
		return nil
	}
	switch f.form {
	case asInt64:
		return testNumbers[int64, int64]
	case asInt32:
		return testNumbers[int32, int64]
	case asInt16:
		return testNumbers[int16, int64]
	case asInt8:
		return testNumbers[int8, int64]
	case asUint32:
		return testNumbers[uint32, int64]
	case asUint16:
		return testNumbers[uint16, int64]
	case asUint8, asBool:
		return testNumbers[uint8, int64]
	}
	return nil
}

type storedNumber interface {
	float64 | float32 | int64 | int32 | int16 | int8 | uint32 | uint16 | uint8
}

// testNumbers is [Layout.Test] for numbers that lie stride bytes apart. It compares them as values of the type Wide,
// which holds the operand too. No branch depends on a number. A NaN is not less, equal or greater, and so fails.
func testNumbers[Stored storedNumber, Wide int64 | float64](t value.Test, numbers raw.Ptr, stride int, places, passed []uint8) {
	operand := Wide(t.Operand.Int())
	if t.Operand.Kind() == value.KindFloat {
		operand = Wide(t.Operand.Float())
	}
	ifLess := oneIf(t.Op.Accepts(-1))
	ifEqual := oneIf(t.Op.Accepts(0))
	ifGreater := oneIf(t.Op.Accepts(1))
	passed = passed[:len(places)]
	for i, place := range places {
		x := Wide(*raw.As[Stored](numbers.Add(int(place) * stride)))
		passed[i] = ifLess&oneIf(x < operand) | ifEqual&oneIf(x == operand) | ifGreater&oneIf(x > operand)
	}
}

func oneIf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
