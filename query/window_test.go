package query

import (
	"reflect"
	"testing"
)

// A window is laid over the start of a loop by an unsafe cast, which the compiler cannot check.
func TestAWindowMatchesTheStartOfALoop(t *testing.T) {
	windowType := reflect.TypeFor[window[byte, string, [3]float64, struct{}]]()
	fieldsOver := map[string][]string{
		"values":   {"a", "b", "c", "d"},
		"pointers": {"pa", "pb", "pc", "pd"},
		"dense":    {"dense"},
	}
	var covered uintptr
	for name, over := range fieldsOver {
		under, _ := reflect.TypeFor[loop]().FieldByName(name)
		size := under.Type.Size() / uintptr(len(over))
		for i, windowName := range over {
			f, _ := windowType.FieldByName(windowName)
			offset := under.Offset + uintptr(i)*size
			if f.Offset != offset || f.Type.Size() != size {
				t.Errorf("window.%s has %d bytes at %d, but its part of loop.%s has %d at %d",
					windowName, f.Type.Size(), f.Offset, name, size, offset)
			}
		}
		covered += under.Type.Size()
	}
	if windowType.Size() != covered {
		t.Errorf("a window has %d bytes, but the fields under it have %d", windowType.Size(), covered)
	}
}
