package query

import (
	"errors"
	"fmt"
	"iter"

	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/store"
)

// A ListQuery is a query with any number of arguments of one Go type. With [Field] it serves a script or a tool
// that learns its types while it runs.
type ListQuery[T any] struct{ core }

// NewList returns the query of one or more arguments.
func NewList[T any](args ...Arg[T]) ListQuery[T] {
	if len(args) == 0 {
		return ListQuery[T]{newCore(argument{term: Term{err: errors.New("NewList needs at least one argument")}})}
	}
	arguments := make([]argument, len(args))
	for i, a := range args {
		arguments[i] = a.argument
	}
	return ListQuery[T]{newCore(arguments...)}
}

// Where adds terms, which [Resolve] merges with those of the arguments.
func (q ListQuery[T]) Where(terms ...Term) ListQuery[T] { return ListQuery[T]{q.where(terms)} }

// Pin is [Query.Pin].
func (q ListQuery[T]) Pin(target int, e store.Entity) ListQuery[T] {
	return ListQuery[T]{q.pin(target, e)}
}

// Since is [Query.Since].
func (q ListQuery[T]) Since(t store.Tick) ListQuery[T] { return ListQuery[T]{q.after(t)} }

// Using is [Query.Using].
func (q ListQuery[T]) Using(e Engine) ListQuery[T] { return ListQuery[T]{q.using(e)} }

// All yields each row, with the entity of its target 0.
func (q ListQuery[T]) All(tx *store.Tx) iter.Seq2[store.Entity, ListRow[T]] {
	return func(yield func(store.Entity, ListRow[T]) bool) {
		l := q.startLoop(tx, byRows)
		for l.next() {
			for at := l.at; at < l.end; at++ {
				l.at = at
				if i := l.order[uint8(at)]; !yield(l.entity(i), ListRow[T]{Row{l, i}}) {
					l.close()
					return
				}
			}
		}
	}
}

// In is [Query.In].
func (q ListQuery[T]) In(tx *store.Tx, entities []store.Entity) iter.Seq2[store.Entity, ListRow[T]] {
	return ListQuery[T]{q.in(entities)}.All(tx)
}

// A ListRow is a row of a [ListQuery].
type ListRow[T any] struct{ Row }

// Get returns the value of argument i. If the query has no such argument, the transaction fails.
func (r ListRow[T]) Get(i int) *T {
	l := r.l
	if l == nil || uint(i) >= uint(len(l.buffers)) {
		r.noArgument(i)
		return nil
	}
	if int(r.i) < l.dense {
		return raw.At[T](l.buffers[i].values, int(r.i))
	}
	return raw.As[T](l.buffers[i].pointers[r.i])
}

func (r Row) noArgument(i int) {
	if r.l != nil {
		r.l.tx.Fail(fmt.Errorf("query: there is no argument %d; the list has %d", i, len(r.l.buffers)))
	}
}
