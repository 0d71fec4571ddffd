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

// BytesOf returns the memory of a slice.
func BytesOf[T any](values []T) []byte {
	return Ptr{unsafe.Pointer(unsafe.SliceData(values))}.Bytes(len(values) * SizeOf[T]())
}

// SameBytes reports whether two values are the same bit for bit. For a small type it makes no call.
func SameBytes[T any](a, b *T) bool {
	x, y := unsafe.Pointer(a), unsafe.Pointer(b)
	if unsafe.Sizeof(*a) == 16 {
		return *(*[16]byte)(x) == *(*[16]byte)(y)
	}
	return unsafe.String((*byte)(x), unsafe.Sizeof(*a)) == unsafe.String((*byte)(y), unsafe.Sizeof(*a))
}
