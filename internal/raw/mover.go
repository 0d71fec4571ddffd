package raw

import "unsafe"

// A Mover copies values of one Go type, which its caller need not know. Since it is compiled for that type, it is as
// fast as an assignment, and safe for values that hold pointers.
type Mover interface {
	// Copy copies an array of n values.
	Copy(dst, src Ptr, n int)
	// Gather fills the array dst from some slots of rows, which lie stride bytes apart.
	Gather(dst, rows Ptr, stride int, slots []uint8)
	// Scatter copies the array src to some slots of rows, which lie stride bytes apart.
	Scatter(rows, src Ptr, stride int, slots []uint8)
}

// MoverOf returns the Mover of a type.
func MoverOf[T any]() Mover { return mover[T]{} }

type mover[T any] struct{}

func (mover[T]) Copy(dst, src Ptr, n int) {
	if n == 1 {
		*As[T](dst) = *As[T](src)
		return
	}
	copy(Slice[T](dst, n), Slice[T](src, n))
}

func (mover[T]) Gather(dst, rows Ptr, stride int, slots []uint8) {
	values := Slice[T](dst, len(slots))
	for i, slot := range slots {
		values[i] = *As[T](rows.Add(int(slot) * stride))
	}
}

func (mover[T]) Scatter(rows, src Ptr, stride int, slots []uint8) {
	values := Slice[T](src, len(slots))
	for i, slot := range slots {
		*As[T](rows.Add(int(slot) * stride)) = values[i]
	}
}

// SizeOf returns the size of a T.
func SizeOf[T any]() int { return int(unsafe.Sizeof(*(*T)(nil))) }

// Recast returns a slice as one of another type. The two types must have the same underlying type.
func Recast[To, From any](values []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// BytesOf returns the memory of a slice.
func BytesOf[T any](values []T) []byte {
	return Ptr{unsafe.Pointer(unsafe.SliceData(values))}.Bytes(len(values) * SizeOf[T]())
}

// SameBytes reports whether two values are the same bit for bit.
func SameBytes[T any](a, b *T) bool {
	x, y := unsafe.Pointer(a), unsafe.Pointer(b)
	switch size := unsafe.Sizeof(*a); size { // a constant, so that only one case is compiled
	case 4:
		return *(*[4]byte)(x) == *(*[4]byte)(y)
	case 8:
		return *(*[8]byte)(x) == *(*[8]byte)(y)
	case 16:
		return *(*[16]byte)(x) == *(*[16]byte)(y)
	default:
		return unsafe.String((*byte)(x), size) == unsafe.String((*byte)(y), size)
	}
}
