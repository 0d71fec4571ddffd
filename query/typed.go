package query

import (
	"iter"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/store"
)

// The four arities repeat each other on purpose. The compiler inlines All and Get into the user's loop only while
// they stay this small, with no defer and no call through a shared generic function.

// A Query1 is a query with one argument.
type Query1[A any] struct{ core }

// New1 returns the query of one argument.
func New1[A any](a Arg[A]) Query1[A] {
	return Query1[A]{newCore(a.argument)}
}

// Where adds terms, which [Resolve] merges with those of the arguments.
func (q Query1[A]) Where(terms ...Term) Query1[A] { return Query1[A]{q.where(terms)} }

// Pin is [Query.Pin].
func (q Query1[A]) Pin(target int, e store.Entity) Query1[A] {
	return Query1[A]{q.pin(target, e)}
}

// Since is [Query.Since].
func (q Query1[A]) Since(t store.Tick) Query1[A] { return Query1[A]{q.after(t)} }

// Using is [Query.Using].
func (q Query1[A]) Using(e Engine) Query1[A] { return Query1[A]{q.using(e)} }

// All yields each row, with the entity of its target 0.
func (q Query1[A]) All(tx *store.Tx) iter.Seq2[store.Entity, Row1[A]] {
	return func(yield func(store.Entity, Row1[A]) bool) {
		l := q.startLoop(tx, byRows)
		w := raw.As[window[A, byte, byte, byte]](raw.Of(l))
		for l.next() {
			for at := l.at; at < l.end; at++ {
				l.at = at
				if i := l.order[uint8(at)]; !yield(l.entity(i), Row1[A]{Row{l, i}, w}) {
					l.close()
					return
				}
			}
		}
	}
}

// In is [Query.In].
func (q Query1[A]) In(tx *store.Tx, entities []store.Entity) iter.Seq2[store.Entity, Row1[A]] {
	return Query1[A]{q.in(entities)}.All(tx)
}

// Chunks yields the rows up to 256 at a time. The query must have one target and no [Opt].
func (q Query1[A]) Chunks(tx *store.Tx) iter.Seq[Chunk1[A]] {
	return func(yield func(Chunk1[A]) bool) {
		l := q.startLoop(tx, byChunks)
		for l.next() {
			if !yield(Chunk1[A]{Chunk{l}}) {
				l.close()
			}
		}
	}
}

// Parallel is Chunks on GOMAXPROCS goroutines, and returns when all of them are done.
//
// The body may write only through its chunk's [Mut] slices. For anything else it has view: a read-only transaction of
// its goroutine's own, on the world as the loop began. So the result is the same on any number of cores. In the body,
// using tx or view.SQL is an error, and every query runs on the cache. A failure or a panic in one call of the body
// ends the loop, and reaches the caller as it would from Chunks.
func (q Query1[A]) Parallel(tx *store.Tx, body func(view *store.Tx, chunk Chunk1[A])) {
	q.parallel(tx, body != nil, func(view *store.Tx, c Chunk) { body(view, Chunk1[A]{c}) })
}

// A Row1 is a row of a [Query1].
type Row1[A any] struct {
	Row
	w *window[A, byte, byte, byte]
}

// Get returns the row's value.
func (r Row1[A]) Get() *A {
	w, i := r.w, r.i
	if w == nil {
		return nil
	}
	if int(i) < w.dense {
		return &w.a[i]
	}
	return w.pa[i]
}

// A Chunk1 is some rows of a [Query1].
type Chunk1[A any] struct{ Chunk }

// Get returns the rows' values.
func (c Chunk1[A]) Get() []A {
	return slice[A](c.Chunk, 0)
}

// A Query2 is a query with two arguments.
type Query2[A, B any] struct{ core }

// New2 returns the query of two arguments.
func New2[A, B any](a Arg[A], b Arg[B]) Query2[A, B] {
	return Query2[A, B]{newCore(a.argument, b.argument)}
}

// Where adds terms, which [Resolve] merges with those of the arguments.
func (q Query2[A, B]) Where(terms ...Term) Query2[A, B] { return Query2[A, B]{q.where(terms)} }

// Pin is [Query.Pin].
func (q Query2[A, B]) Pin(target int, e store.Entity) Query2[A, B] {
	return Query2[A, B]{q.pin(target, e)}
}

// Since is [Query.Since].
func (q Query2[A, B]) Since(t store.Tick) Query2[A, B] { return Query2[A, B]{q.after(t)} }

// Using is [Query.Using].
func (q Query2[A, B]) Using(e Engine) Query2[A, B] { return Query2[A, B]{q.using(e)} }

// All yields each row, with the entity of its target 0.
func (q Query2[A, B]) All(tx *store.Tx) iter.Seq2[store.Entity, Row2[A, B]] {
	return func(yield func(store.Entity, Row2[A, B]) bool) {
		l := q.startLoop(tx, byRows)
		w := raw.As[window[A, B, byte, byte]](raw.Of(l))
		for l.next() {
			for at := l.at; at < l.end; at++ {
				l.at = at
				if i := l.order[uint8(at)]; !yield(l.entity(i), Row2[A, B]{Row{l, i}, w}) {
					l.close()
					return
				}
			}
		}
	}
}

// In is [Query.In].
func (q Query2[A, B]) In(tx *store.Tx, entities []store.Entity) iter.Seq2[store.Entity, Row2[A, B]] {
	return Query2[A, B]{q.in(entities)}.All(tx)
}

// Chunks yields the rows up to 256 at a time. The query must have one target and no [Opt].
func (q Query2[A, B]) Chunks(tx *store.Tx) iter.Seq[Chunk2[A, B]] {
	return func(yield func(Chunk2[A, B]) bool) {
		l := q.startLoop(tx, byChunks)
		for l.next() {
			if !yield(Chunk2[A, B]{Chunk{l}}) {
				l.close()
			}
		}
	}
}

// Parallel is [Query1.Parallel].
func (q Query2[A, B]) Parallel(tx *store.Tx, body func(view *store.Tx, chunk Chunk2[A, B])) {
	q.parallel(tx, body != nil, func(view *store.Tx, c Chunk) { body(view, Chunk2[A, B]{c}) })
}

// A Row2 is a row of a [Query2].
type Row2[A, B any] struct {
	Row
	w *window[A, B, byte, byte]
}

// Get returns the row's values.
func (r Row2[A, B]) Get() (*A, *B) {
	w, i := r.w, r.i
	if w == nil {
		return nil, nil
	}
	if int(i) < w.dense {
		return &w.a[i], &w.b[i]
	}
	return w.pa[i], w.pb[i]
}

// A Chunk2 is some rows of a [Query2].
type Chunk2[A, B any] struct{ Chunk }

// Get returns the rows' values.
func (c Chunk2[A, B]) Get() ([]A, []B) {
	return slice[A](c.Chunk, 0), slice[B](c.Chunk, 1)
}

// A Query3 is a query with three arguments.
type Query3[A, B, C any] struct{ core }

// New3 returns the query of three arguments.
func New3[A, B, C any](a Arg[A], b Arg[B], c Arg[C]) Query3[A, B, C] {
	return Query3[A, B, C]{newCore(a.argument, b.argument, c.argument)}
}

// Where adds terms, which [Resolve] merges with those of the arguments.
func (q Query3[A, B, C]) Where(terms ...Term) Query3[A, B, C] { return Query3[A, B, C]{q.where(terms)} }

// Pin is [Query.Pin].
func (q Query3[A, B, C]) Pin(target int, e store.Entity) Query3[A, B, C] {
	return Query3[A, B, C]{q.pin(target, e)}
}

// Since is [Query.Since].
func (q Query3[A, B, C]) Since(t store.Tick) Query3[A, B, C] { return Query3[A, B, C]{q.after(t)} }

// Using is [Query.Using].
func (q Query3[A, B, C]) Using(e Engine) Query3[A, B, C] { return Query3[A, B, C]{q.using(e)} }

// All yields each row, with the entity of its target 0.
func (q Query3[A, B, C]) All(tx *store.Tx) iter.Seq2[store.Entity, Row3[A, B, C]] {
	return func(yield func(store.Entity, Row3[A, B, C]) bool) {
		l := q.startLoop(tx, byRows)
		w := raw.As[window[A, B, C, byte]](raw.Of(l))
		for l.next() {
			for at := l.at; at < l.end; at++ {
				l.at = at
				if i := l.order[uint8(at)]; !yield(l.entity(i), Row3[A, B, C]{Row{l, i}, w}) {
					l.close()
					return
				}
			}
		}
	}
}

// In is [Query.In].
func (q Query3[A, B, C]) In(tx *store.Tx, entities []store.Entity) iter.Seq2[store.Entity, Row3[A, B, C]] {
	return Query3[A, B, C]{q.in(entities)}.All(tx)
}

// Chunks yields the rows up to 256 at a time. The query must have one target and no [Opt].
func (q Query3[A, B, C]) Chunks(tx *store.Tx) iter.Seq[Chunk3[A, B, C]] {
	return func(yield func(Chunk3[A, B, C]) bool) {
		l := q.startLoop(tx, byChunks)
		for l.next() {
			if !yield(Chunk3[A, B, C]{Chunk{l}}) {
				l.close()
			}
		}
	}
}

// Parallel is [Query1.Parallel].
func (q Query3[A, B, C]) Parallel(tx *store.Tx, body func(view *store.Tx, chunk Chunk3[A, B, C])) {
	q.parallel(tx, body != nil, func(view *store.Tx, c Chunk) { body(view, Chunk3[A, B, C]{c}) })
}

// A Row3 is a row of a [Query3].
type Row3[A, B, C any] struct {
	Row
	w *window[A, B, C, byte]
}

// Get returns the row's values.
func (r Row3[A, B, C]) Get() (*A, *B, *C) {
	w, i := r.w, r.i
	if w == nil {
		return nil, nil, nil
	}
	if int(i) < w.dense {
		return &w.a[i], &w.b[i], &w.c[i]
	}
	return w.pa[i], w.pb[i], w.pc[i]
}

// A Chunk3 is some rows of a [Query3].
type Chunk3[A, B, C any] struct{ Chunk }

// Get returns the rows' values.
func (c Chunk3[A, B, C]) Get() ([]A, []B, []C) {
	return slice[A](c.Chunk, 0), slice[B](c.Chunk, 1), slice[C](c.Chunk, 2)
}

// A Query4 is a query with four arguments.
type Query4[A, B, C, D any] struct{ core }

// New4 returns the query of four arguments.
func New4[A, B, C, D any](a Arg[A], b Arg[B], c Arg[C], d Arg[D]) Query4[A, B, C, D] {
	return Query4[A, B, C, D]{newCore(a.argument, b.argument, c.argument, d.argument)}
}

// Where adds terms, which [Resolve] merges with those of the arguments.
func (q Query4[A, B, C, D]) Where(terms ...Term) Query4[A, B, C, D] {
	return Query4[A, B, C, D]{q.where(terms)}
}

// Pin is [Query.Pin].
func (q Query4[A, B, C, D]) Pin(target int, e store.Entity) Query4[A, B, C, D] {
	return Query4[A, B, C, D]{q.pin(target, e)}
}

// Since is [Query.Since].
func (q Query4[A, B, C, D]) Since(t store.Tick) Query4[A, B, C, D] {
	return Query4[A, B, C, D]{q.after(t)}
}

// Using is [Query.Using].
func (q Query4[A, B, C, D]) Using(e Engine) Query4[A, B, C, D] { return Query4[A, B, C, D]{q.using(e)} }

// All yields each row, with the entity of its target 0.
func (q Query4[A, B, C, D]) All(tx *store.Tx) iter.Seq2[store.Entity, Row4[A, B, C, D]] {
	return func(yield func(store.Entity, Row4[A, B, C, D]) bool) {
		l := q.startLoop(tx, byRows)
		w := raw.As[window[A, B, C, D]](raw.Of(l))
		for l.next() {
			for at := l.at; at < l.end; at++ {
				l.at = at
				if i := l.order[uint8(at)]; !yield(l.entity(i), Row4[A, B, C, D]{Row{l, i}, w}) {
					l.close()
					return
				}
			}
		}
	}
}

// In is [Query.In].
func (q Query4[A, B, C, D]) In(tx *store.Tx, entities []store.Entity) iter.Seq2[store.Entity, Row4[A, B, C, D]] {
	return Query4[A, B, C, D]{q.in(entities)}.All(tx)
}

// Chunks yields the rows up to 256 at a time. The query must have one target and no [Opt].
func (q Query4[A, B, C, D]) Chunks(tx *store.Tx) iter.Seq[Chunk4[A, B, C, D]] {
	return func(yield func(Chunk4[A, B, C, D]) bool) {
		l := q.startLoop(tx, byChunks)
		for l.next() {
			if !yield(Chunk4[A, B, C, D]{Chunk{l}}) {
				l.close()
			}
		}
	}
}

// Parallel is [Query1.Parallel].
func (q Query4[A, B, C, D]) Parallel(tx *store.Tx, body func(view *store.Tx, chunk Chunk4[A, B, C, D])) {
	q.parallel(tx, body != nil, func(view *store.Tx, c Chunk) { body(view, Chunk4[A, B, C, D]{c}) })
}

// A Row4 is a row of a [Query4].
type Row4[A, B, C, D any] struct {
	Row
	w *window[A, B, C, D]
}

// Get returns the row's values.
func (r Row4[A, B, C, D]) Get() (*A, *B, *C, *D) {
	w, i := r.w, r.i
	if w == nil {
		return nil, nil, nil, nil
	}
	if int(i) < w.dense {
		return &w.a[i], &w.b[i], &w.c[i], &w.d[i]
	}
	return w.pa[i], w.pb[i], w.pc[i], w.pd[i]
}

// A Chunk4 is some rows of a [Query4].
type Chunk4[A, B, C, D any] struct{ Chunk }

// Get returns the rows' values.
func (c Chunk4[A, B, C, D]) Get() ([]A, []B, []C, []D) {
	return slice[A](c.Chunk, 0), slice[B](c.Chunk, 1), slice[C](c.Chunk, 2), slice[D](c.Chunk, 3)
}
