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

// MoverOfBytes returns the Mover for values of a given size that hold no pointers, or nil if the size is a rare one.
// It is quicker than that of a struct, which is copied a field at a time.
func MoverOfBytes(size int) Mover { return moversOfBytes[size] }

var moversOfBytes = map[int]Mover{
	4: mover[[4]byte]{}, 8: mover[[8]byte]{}, 12: mover[[12]byte]{},
	16: mover[[16]byte]{}, 24: mover[[24]byte]{}, 32: mover[[32]byte]{},
}

type mover[T any] struct{}

func (mover[T]) Copy(dst, src Ptr, n int) {
	if n == 1 {
		*As[T](dst) = *As[T](src)
		return
	}
	copy(Slice[T](dst, n), Slice[T](src, n))
}

// Gather takes four values at a step, since the loop's own counting would cost as much as the copies.
func (mover[T]) Gather(dst, rows Ptr, stride int, slots []uint8) {
	values := Slice[T](dst, len(slots))
	i := 0
	for ; i < len(slots)-3; i += 4 {
		four, from := (*[4]T)(values[i:]), (*[4]uint8)(slots[i:])
		four[0] = *As[T](rows.Add(int(from[0]) * stride))
		four[1] = *As[T](rows.Add(int(from[1]) * stride))
		four[2] = *As[T](rows.Add(int(from[2]) * stride))
		four[3] = *As[T](rows.Add(int(from[3]) * stride))
	}
	for ; i < len(slots); i++ {
		values[i] = *As[T](rows.Add(int(slots[i]) * stride))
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
