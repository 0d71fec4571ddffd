package sqlite

import "os"

const withoutLocks = "win32-none" // the name of a VFS

// Writable reports whether a file lacks the read-only attribute.
func Writable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o200 != 0
}
