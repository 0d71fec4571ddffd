package store

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/sqlecs/sqlecs/internal/world"
)

// An Option adjusts how [Open] opens a world.
type Option struct{ apply func(*world.Options) }

// ReadOnly opens an existing world for Views only, even in a folder that cannot be written.
// A type that the program has and the file lacks reads as empty.
func ReadOnly() Option { return Option{func(o *world.Options) { o.ReadOnly = true }} }

// FullSync makes each commit survive the death of the machine, and not only that of the process.
func FullSync() Option { return Option{func(o *world.Options) { o.FullSync = true }} }

// Checked makes it an error to write through a loop's Read or Opt pointer. It slows loops down; use it in tests.
func Checked() Option { return Option{func(o *world.Options) { o.Checked = true }} }

// Logger sets where the world reports what it cannot return: a failed flush, or a dropped outside edit.
// Without it the library prints nothing.
func Logger(l *slog.Logger) Option { return Option{func(o *world.Options) { o.Logger = l }} }

// WriteBehind makes Update return as soon as memory has changed. A background writer commits the newest whole
// Update, rests for interval, and does so again. A crash loses the last moments, and never part of an Update.
//
// A failed flush is returned by the next Update, Sync or Close, and memory keeps what is unsaved for another try.
// An Update that uses SQL or changes a stored type is saved before it returns.
func WriteBehind(interval time.Duration) Option {
	return Option{func(o *world.Options) {
		if o.WriteBehind = interval; interval <= 0 {
			o.Err = fmt.Errorf("the interval of WriteBehind must be positive, not %v", interval)
		}
	}}
}

// CacheLimit keeps the column cache within about that many bytes; 0 is no limit. Pages that the file has are dropped
// and loaded again, and others wait in a temporary file. Transient types, and types with fields that are not stored,
// always stay in memory.
func CacheLimit(bytes int64) Option {
	return Option{func(o *world.Options) {
		if o.CacheLimit = bytes; bytes < 0 {
			o.Err = fmt.Errorf("the CacheLimit cannot be negative, as %d is", bytes)
		}
	}}
}

// Migration adds a numbered step, from 1 up, that changes stored data for a new version of the program.
// Open runs the steps that the file has not had: in order, each once, each all or nothing. A new world has had them all.
//
// A step sees the types as the file then has them. Reach them with [Tx.Component], and change them with [Tx.Define],
// [Tx.Rename] and [Tx.Drop]. Keep old steps in the program: it refuses a file that has had one it does not know.
func Migration(n int, step func(*Tx) error) Option {
	return Option{func(o *world.Options) { o.Steps = append(o.Steps, world.Step{Version: int64(n), Run: inner(step)}) }}
}
