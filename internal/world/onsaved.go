package world

import (
	"runtime"
	"strings"

	"github.com/sqlecs/sqlecs/internal/column"
)

// OnSaved arranges for f to run once the file has the Update.
func (tx *Tx) OnSaved(f func()) {
	if !tx.Writable() || f == nil {
		return
	}
	if tx.world.writesBehind() {
		tx.onSaved = append(tx.onSaved, f)
	} else {
		tx.OnCommit(f) // to commit is to save
	}
}

// A savedQueue holds the callbacks of OnSaved in a world that writes behind. The world's mu guards it.
//
// An Update adds its callbacks as it publishes its state, so they are in the order of the Updates. Each is due once the
// file has every change up to that state. That covers an Update which changed nothing, but read what earlier ones had
// not yet saved.
//
// The callbacks run on a goroutine of their own, which lasts only while some are due, and holds no lock as it calls
// them. So a callback may use the world, and a slow one delays only the later callbacks.
type savedQueue struct {
	callbacks []savedCallback
	saved     column.Gen    // the file has every change up to this one
	running   chan struct{} // nil unless the goroutine runs; closed as it ends
	runner    string        // the id of that goroutine, once it has started
}

type savedCallback struct {
	changed column.Gen // of the state that its Update published
	f       func()
}

func (q *savedQueue) hasDue() bool { return len(q.callbacks) > 0 && q.callbacks[0].changed <= q.saved }

// queueOnSaved adds the callbacks of the Update that has just published the current state. The world's mu is held.
func (w *World) queueOnSaved(callbacks []func()) {
	if len(callbacks) == 0 {
		return
	}
	q := &w.behind.onSaved
	for _, f := range callbacks {
		q.callbacks = append(q.callbacks, savedCallback{changed: w.current.changed, f: f})
	}
	if w.current.changed == w.saved.changed {
		w.releaseOnSaved(w.current.changed)
	}
}

// releaseOnSaved starts the callbacks that are due now that the file has a change. The world's mu is held.
func (w *World) releaseOnSaved(changed column.Gen) {
	q := &w.behind.onSaved
	q.saved = max(q.saved, changed)
	if q.running == nil && q.hasDue() {
		q.running = make(chan struct{})
		go w.runOnSaved()
	}
}

// runOnSaved calls the callbacks that are due, until there are none.
func (w *World) runOnSaved() {
	id := goroutineID()
	w.mu.Lock()
	w.behind.onSaved.runner = id
	w.mu.Unlock()
	defer w.endOnSaved() // even if a callback ends the goroutine, as a test's Fatal does
	for f := w.nextOnSaved(); f != nil; f = w.nextOnSaved() {
		f()
	}
}

// nextOnSaved takes the first callback from the queue, or returns nil if it is not due.
func (w *World) nextOnSaved() func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	q := &w.behind.onSaved
	if !q.hasDue() {
		return nil
	}
	f := q.callbacks[0].f
	q.callbacks[0] = savedCallback{}
	q.callbacks = q.callbacks[1:]
	return f
}

// endOnSaved notes that the goroutine has ended, and starts another if more callbacks have become due meanwhile.
func (w *World) endOnSaved() {
	w.mu.Lock()
	defer w.mu.Unlock()
	q := &w.behind.onSaved
	close(q.running)
	q.running = nil
	w.releaseOnSaved(q.saved)
}

// awaitOnSaved waits for the last callbacks of a world that has closed, since the program may exit next. A callback
// that closes the world cannot wait for itself, so then the others run after it.
func (w *World) awaitOnSaved() {
	for {
		w.mu.Lock()
		running := w.behind.onSaved.running
		runner := w.behind.onSaved.runner
		closed := w.closed
		w.mu.Unlock()
		if running == nil || !closed || runner == goroutineID() {
			return
		}
		<-running
	}
}

// goroutineID returns the number that the runtime has given the caller's goroutine, and gives to no other.
//
// Close must wait for a running callback unless that callback is its caller. The two cases differ in nothing but the
// goroutine: neither Close nor a callback takes a context, and a timeout would also abandon a slow callback.
func goroutineID() string {
	trace := make([]byte, 64)
	trace = trace[:runtime.Stack(trace, false)] // "goroutine 18 [running]:" and so on
	return strings.Fields(string(trace))[1]
}
