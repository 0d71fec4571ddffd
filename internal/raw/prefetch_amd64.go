package raw

import "unsafe"

//go:noescape
func prefetch(p unsafe.Pointer, lines int)

// Prefetch asks the CPU to start loading some bytes at p, and does not wait for them. It is only a hint, so the bytes
// need not be there: p may even be nil.
func (p Ptr) Prefetch(bytes int) { prefetch(p.p, (bytes+63)/64) }
