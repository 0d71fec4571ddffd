package world

import (
	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/raw"
)

// The compiler repeats generic code for each component of a program, whether it is observed or not. So the loops here
// are not generic: they hand out rows, and only the last step makes values of them.

// A RowEvent is what may happen to a row.
type RowEvent int

// The events.
const (
	RowAdded RowEvent = iota
	RowChanged
	RowRemoved
)

// A RowReport is one run of an observer of one type.
type RowReport struct {
	Tx *Tx

	sides    *Comparison
	table    *Table
	part     *layout.Projection
	plain    bool // a row is a Go value that is safe to hand out
	call     RowFunc
	reported bool
}

// A RowFunc is told of one row. Its old or its new value is nil where there is none.
type RowFunc func(r *RowReport, k Key, old, now raw.Ptr)

// ValueOf returns a row of a report as a value of the observed handle.
func ValueOf[T any](r *RowReport, row raw.Ptr) T {
	if r.plain {
		return *raw.As[T](row)
	}
	return CopyOut[T](r.part, row)
}

// ObserveRows returns an observer of one event in the rows of a type. Err is as for [NewObserver].
//
//go:noinline
func ObserveRows(ref *catalog.Ref, event RowEvent, err error, call RowFunc) Observer {
	return NewObserver([]*catalog.Ref{ref}, err, func(tx *Tx, sides *Comparison) bool {
		t := tx.Resolve(ref)
		r := &RowReport{
			Tx:    tx,
			sides: sides,
			table: t,
			part:  ProjectionOf(t.Layout, ref),
			plain: t.plain && ref.Type.GoType != nil,
			call:  call,
		}
		if event == RowChanged {
			r.reportChanged()
		} else {
			r.reportTurnover(event)
		}
		return r.reported
	})
}

func (r *RowReport) reportTurnover(event RowEvent) {
	for was, is := range r.sides.pairs(r.table, CameOrWent) {
		if added := was.Value.IsNil(); added == (event == RowAdded) {
			r.report(&was, &is)
		}
	}
}

func (r *RowReport) reportChanged() {
	shape := r.table.rowShape
	for change := range r.sides.changes(r.table) {
		if r.part.Whole && change.Aligned(shape) {
			r.reportAligned(&change)
			continue
		}
		for was, is := range change.Differences(shape, false) {
			stayed := !was.Value.IsNil() && !is.Value.IsNil()
			if stayed && r.sides.showsChange(r.table, r.part, &was, &is) {
				r.report(&was, &is)
			}
		}
	}
}

// report tells the observer of one row. A damaged new value fails the Update.
// An old value may be damaged, and then has defaults in it: or else no Update could ever repair the row.
func (r *RowReport) report(was, is *column.Record) {
	r.Tx.access.Report(r.table.rowShape, is.Damage)
	if !r.sides.Failed() {
		r.reported = true
		r.call(r, Key{is.From, is.To}, was.Value, is.Value)
	}
}

// reportAligned is the short cut for a leaf whose rows have all stayed, as they do in most ticks.
func (r *RowReport) reportAligned(change *column.Change) {
	rows := change.Differing(r.table.rowShape)
	r.reported = r.reported || !rows.Empty()
	for from, to := range rows.Runs() {
		for slot := from; slot < to && r.Tx.err == nil; slot++ {
			r.call(r, Key{From: change.New.Entity(slot)}, change.Old.At(slot), change.New.At(slot))
		}
	}
}
