package store

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/sqlecs/sqlecs/internal/world"
)

// An Option adjusts how [Open] opens a world.
type Option struct{ apply func(*world.Options) }

func applyOptions(options []Option) (o world.Options) {
	for _, option := range options {
		if option.apply != nil {
			option.apply(&o)
		}
	}
	return o
}

// ReadOnly opens an existing world for Views only, even in a folder that cannot be written.
// A type that the program has and the file lacks reads as empty.
func ReadOnly() Option { return Option{func(o *world.Options) { o.ReadOnly = true }} }

// FullSync makes each commit survive the death of the machine, and not only that of the process.
func FullSync() Option { return Option{func(o *world.Options) { o.FullSync = true }} }

// Checked makes it an error to write through a loop's Read or Opt pointer, or through a Mut pointer after the loop has
// moved on. It slows loops down; use it in tests.
func Checked() Option { return Option{func(o *world.Options) { o.Checked = true }} }

// Logger sets where the world reports what it cannot return: a failed flush, or a dropped outside edit.
// Without it the library prints nothing.
func Logger(l *slog.Logger) Option { return Option{func(o *world.Options) { o.Logger = l }} }

// WriteBehind makes Update return as soon as memory has changed. A background writer saves all finished Updates in
// one commit, called a flush, then waits for interval and does so again. A crash loses the Updates since the last
// flush, but never leaves part of one in the file.
//
// If a flush fails, the next Update, Sync or Close returns the error, and the unsaved changes stay in memory for
// another try. An Update that uses SQL or changes a stored type is saved before it returns.
func WriteBehind(interval time.Duration) Option {
	return Option{func(o *world.Options) {
		o.WriteBehind = interval
		if interval <= 0 {
			o.Err = fmt.Errorf("the interval of WriteBehind must be positive, not %v", interval)
		}
	}}
}

// History makes the world store snapshots automatically. History(time.Hour, 24) stores at most one an hour, if anything
// has changed since the last one, and keeps the newest 24. Each is named "auto-" and its time in UTC. Snapshots that
// you have named are never dropped. Under [WriteBehind] they are saved by the flush, so Updates do not wait for them.
func History(every time.Duration, keep int) Option {
	return Option{func(o *world.Options) {
		o.History = world.HistoryOptions{Every: every, Keep: keep}
		if every <= 0 || keep <= 0 {
			o.Err = fmt.Errorf("the period and the count of History must be positive, not %v and %d", every, keep)
		}
	}}
}

// CacheLimit keeps the column cache within about that many bytes; 0 means no limit. To make room, saved rows are
// dropped and loaded again when needed, and unsaved rows move to a temporary file. Transient types, and types with
// fields that are not stored, always stay in memory.
func CacheLimit(bytes int64) Option {
	return Option{func(o *world.Options) {
		o.CacheLimit = bytes
		if bytes < 0 {
			o.Err = fmt.Errorf("the CacheLimit cannot be negative: got %d", bytes)
		}
	}}
}

// Migration adds a numbered step, from 1 up, that changes stored data for a new version of the program. Open runs, in
// order, the steps that have not yet run on the file. Each step either succeeds whole or changes nothing. In a new
// world, every step is recorded as done without being run.
//
// A step sees the types as the file has them at that point. Reach them with [Tx.Component], and change them with
// [Tx.Define], [Tx.Rename] and [Tx.Drop]. Keep old steps in the program: Open refuses a file on which an unknown step
// has run.
func Migration(n int, step func(*Tx) error) Option {
	return Option{func(o *world.Options) { o.Steps = append(o.Steps, world.Step{Version: int64(n), Run: inner(step)}) }}
}
