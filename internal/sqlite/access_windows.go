package sqlite

import "os"

// Writable reports whether a file lacks the read-only attribute.
func Writable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o200 != 0
}
