// Package raw is the module's only use of unsafe.
//
// The cache holds rows of types that are known only at run time, packed in arrays that a typed loop must reach
// without reflection or a copy. Callers keep two rules: memory is allocated with its true Go type, so the collector
// sees its pointers, and only memory that holds no pointers is written as bytes.
package raw

import (
	"reflect"
	"unsafe"
)

// A Ptr points to a value, or to the first of an array of them. The zero Ptr is nil.
type Ptr struct{ p unsafe.Pointer }

// Of forgets the type of p.
func Of[T any](p *T) Ptr { return Ptr{unsafe.Pointer(p)} }

// As returns the T that p points to.
func As[T any](p Ptr) *T { return (*T)(p.p) }

// At returns element i of the array of T that p points to.
func At[T any](p Ptr, i int) *T { return (*T)(unsafe.Add(p.p, i*int(unsafe.Sizeof(*(*T)(nil))))) }

// Slice returns the array of n values of T that p points to.
func Slice[T any](p Ptr, n int) []T { return unsafe.Slice((*T)(p.p), n) }

// Array allocates n zero values of type t.
func Array(t reflect.Type, n int) Ptr {
	if n == 1 {
		return Ptr{reflect.New(t).UnsafePointer()}
	}
	return Ptr{reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer()}
}

// Words allocates zeroed memory for values that hold no pointers.
func Words(bytes int) Ptr { return Ptr{unsafe.Pointer(unsafe.SliceData(make([]uint64, (bytes+7)/8)))} }

// IsNil reports whether p points to nothing.
func (p Ptr) IsNil() bool { return p.p == nil }

// Add returns the pointer that lies offset bytes on, which must be within the same allocation.
func (p Ptr) Add(offset int) Ptr { return Ptr{unsafe.Add(p.p, offset)} }

// Distance returns how many bytes after p another pointer lies.
func (p Ptr) Distance(to Ptr) int { return int(uintptr(to.p) - uintptr(p.p)) }

// Bytes returns the n bytes at p.
func (p Ptr) Bytes(n int) []byte { return unsafe.Slice((*byte)(p.p), n) }

// SameBytes reports whether the n bytes at p are those at other. For the commonest size it makes no call.
func (p Ptr) SameBytes(other Ptr, n int) bool {
	if n == 16 {
		return *(*[16]byte)(p.p) == *(*[16]byte)(other.p)
	}
	return unsafe.String((*byte)(p.p), n) == unsafe.String((*byte)(other.p), n)
}

// CopyBytes copies n bytes, which hold no pointers, from src to p. For the commonest size it makes no call.
func (p Ptr) CopyBytes(src Ptr, n int) {
	if n == 16 {
		*(*[16]byte)(p.p) = *(*[16]byte)(src.p)
		return
	}
	copy(unsafe.Slice((*byte)(p.p), n), unsafe.Slice((*byte)(src.p), n))
}

// Value returns the settable value of type t at p.
func (p Ptr) Value(t reflect.Type) reflect.Value { return reflect.NewAt(t, p.p).Elem() }

// Values returns the n values of type t at p, as a slice.
func (p Ptr) Values(t reflect.Type, n int) reflect.Value { return reflect.SliceAt(t, p.p, n) }

// Func returns a top-level function in the form that SQLite, as translated to Go, takes for a C callback.
func Func[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// FuncAt is the reverse of [Func]: it returns the function that translated C code keeps as a pointer.
func FuncAt[F any](pointer uintptr) F { return *(*F)(unsafe.Pointer(&pointer)) }

// A Quad is four words that can be kept in registers, and still be indexed.
type Quad struct{ A, B, C, D uint64 }

// Words returns the quad as an array.
func (q *Quad) Words() *[4]uint64 { return (*[4]uint64)(unsafe.Pointer(q)) }
