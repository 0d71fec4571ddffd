package raw

import (
	"bytes"
	"unsafe"
)

// An Indirect is a type of slice or pointer whose elements hold no pointers, such as []int32 or *float64. Its methods
// take pointers to values of that type. They do what reflection would, several times faster.
type Indirect struct {
	ElementSize int // more than 0
	Slice       bool
}

// elements returns the memory that the value at p points to, or nil. A slice of any type lies in memory as one of bytes
// does, and a slice or a pointer begins with the address.
func (t Indirect) elements(p Ptr) []byte {
	n := 1
	if t.Slice {
		n = len(*As[[]byte](p))
	}
	if first := *As[*byte](p); first != nil {
		return unsafe.Slice(first, n*t.ElementSize)
	}
	return nil
}

// Same reports whether two values are both nil, or have the same elements bit for bit.
func (t Indirect) Same(a, b Ptr) bool {
	x, y := t.elements(a), t.elements(b)
	return (x == nil) == (y == nil) && bytes.Equal(x, y)
}

// Assign copies a value shallowly.
func (t Indirect) Assign(dst, src Ptr) {
	if t.Slice {
		*As[[]byte](dst) = *As[[]byte](src)
	} else {
		*As[*byte](dst) = *As[*byte](src)
	}
}

// Detach makes a value point to a copy of its elements. A slice gets no room to spare.
func (t Indirect) Detach(p Ptr) {
	old := t.elements(p)
	if old == nil {
		return
	}
	fresh := Words(len(old))
	copy(fresh.Bytes(len(old)), old)
	if t.Slice {
		*As[[]byte](p) = fresh.Bytes(len(old) / t.ElementSize)
	} else {
		*As[*byte](p) = As[byte](fresh)
	}
}
