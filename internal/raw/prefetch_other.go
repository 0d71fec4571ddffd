//go:build !amd64

package raw

// Prefetch is a hint that some bytes at p will be needed soon. On this architecture it does nothing.
func (p Ptr) Prefetch(int) {}
