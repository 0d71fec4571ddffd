//go:build unix

package sqlite

import "syscall"

const withoutLocks = "unix-none" // the name of a VFS

// Writable reports whether this process may write a file. Opening it to find out would drop SQLite's locks on it.
func Writable(path string) bool {
	const writeOK = 2
	return syscall.Access(path, writeOK) == nil
}
