package world

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// ObserveAdded returns an observer of the rows that a type gains.
func ObserveAdded[T any](ref *catalog.Ref, err error, f func(tx *Tx, k Key, v T)) Observer {
	return observeRows(ref, err, func(r *rowReporter[T]) {
		for was, is := range r.pairs(r.table, CameOrWent) {
			if was.Value.IsNil() && r.reports(&is) {
				f(r.tx, Key{is.From, is.To}, r.value(&is))
			}
		}
	})
}

// ObserveRemoved returns an observer of the rows that a type loses.
func ObserveRemoved[T any](ref *catalog.Ref, err error, f func(tx *Tx, k Key, old T)) Observer {
	return observeRows(ref, err, func(r *rowReporter[T]) {
		for was, is := range r.pairs(r.table, CameOrWent) {
			if is.Value.IsNil() && r.reports(&is) {
				f(r.tx, Key{is.From, is.To}, r.value(&was))
			}
		}
	})
}

// ObserveChanged returns an observer of the rows of a type that stay, and get another value.
func ObserveChanged[T any](ref *catalog.Ref, err error, f func(tx *Tx, k Key, old, v T)) Observer {
	return observeRows(ref, err, func(r *rowReporter[T]) {
		shape := r.table.rowShape
		part := ProjectionOf(r.table.Layout, ref)
		for change := range r.changes(r.table) {
			if r.plain && part.Whole && change.Aligned(shape) {
				r.reportAligned(&change, f)
				continue
			}
			for was, is := range change.Differences(shape, false) {
				if was.Value.IsNil() || is.Value.IsNil() || !r.reports(&is) {
					continue
				}
				if part.Whole || !part.Same(was.Value, is.Value) { // the file may have fields that T lacks
					f(r.tx, Key{is.From, is.To}, r.value(&was), r.value(&is))
				}
			}
		}
	})
}

// A rowReporter is one run of an observer of one type.
type rowReporter[T any] struct {
	*Comparison
	ref      *catalog.Ref
	table    *Table
	plain    bool // a row is a T that is safe to hand out
	reported bool
}

func observeRows[T any](ref *catalog.Ref, err error, report func(*rowReporter[T])) Observer {
	return NewObserver([]*catalog.Ref{ref}, err, func(tx *Tx, c *Comparison) bool {
		t := tx.Resolve(ref)
		r := rowReporter[T]{Comparison: c, ref: ref, table: t, plain: t.plain && ref.Type.GoType != nil}
		report(&r)
		return r.reported
	})
}

// reports says whether to go on and report a row, given its new record. A damaged one fails the Update.
// An old value may be damaged, and then has defaults in it: or else no Update could ever repair the row.
func (r *rowReporter[T]) reports(is *column.Record) bool {
	r.tx.access.Report(r.table.rowShape, is.Damage)
	r.reported = true
	return !r.Failed()
}

func (r *rowReporter[T]) value(record *column.Record) T {
	if r.plain {
		return *raw.As[T](record.Value)
	}
	return CopyOut[T](ProjectionOf(r.table.Layout, r.ref), record.Value)
}

// reportAligned is the short cut for a leaf whose rows have all stayed, as they do in most ticks.
func (r *rowReporter[T]) reportAligned(change *column.Change, f func(tx *Tx, k Key, old, v T)) {
	tx := r.tx
	rows := change.Differing(r.table.rowShape)
	r.reported = r.reported || !rows.Empty()
	old := raw.Slice[T](change.Old.Values(), change.Old.Len())
	now := raw.Slice[T](change.New.Values(), change.New.Len())
	for from, to := range rows.Runs() {
		for slot := from; slot < to && tx.err == nil; slot++ {
			f(tx, Key{From: change.New.Entity(slot)}, old[slot], now[slot])
		}
	}
}
