package engine

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/value"
)

const firstRank, rankGrowth = 16, 8

// An indexWalk gives the rows of a plan that is sorted by an indexed field, without first finding them all. So asking
// for the top ten does not cost more in a larger world.
//
// It cuts the field's values into bands, and runs the plan once for each, with comparisons that keep it to the band.
// The planner then finds the few rows of an early band through the index. The index also says where to cut: at about
// the 16th value, the 128th, and so on, until the last band takes all that is left. The rows are right wherever the cuts
// fall, since the bands cover every value once and come in order.
//
// The value at a cut is a band of its own, and so are null and NaN. Such a band needs no sorting by the field, so even a
// million rows that tie are found one at a time.
type indexWalk struct {
	plan  *Plan
	key   *Condition
	rank  int        // of the next cut; 0 once the last has been made
	after value.Test // what keeps a band past the cuts so far
	bands []band     // still to be run
}

// A band is the values that pass some tests.
type band struct {
	tests []value.Test
	ties  bool
}

var missingValues = band{[]value.Test{{Op: value.Missing}}, true}

// indexWalk returns the walk for a plan, or nil if it is better to sort all the rows.
func (p *Plan) indexWalk() *indexWalk {
	orders := p.orders()
	if len(orders) == 0 || !orders[0].Traversal.ByField() || !orders[0].field().Index || p.pinned != 0 || len(p.islands()) > 1 {
		return nil
	}
	w := &indexWalk{plan: p, key: orders[0], rank: firstRank, after: value.Test{Op: value.Always}}
	if !w.worthCutting() {
		return nil
	}
	if !w.key.Traversal.falls() {
		w.bands = append(w.bands, missingValues)
	}
	return w
}

// worthCutting reports whether the next cut costs little beside sorting the rest.
func (w *indexWalk) worthCutting() bool {
	return w.key.columns[fromSide].MayExceed(int64(w.rank) * int64(w.rank))
}

// next returns the join of the next band, or nil.
func (w *indexWalk) next() *join {
	for len(w.bands) == 0 {
		if w.rank == 0 {
			return nil
		}
		w.cut()
	}
	b := w.bands[0]
	w.bands = w.bands[1:]

	p := *w.plan
	p.conds = slices.Clone(p.conds)
	for i := range p.conds {
		if b.ties && &w.plan.conds[i] == w.key {
			p.conds[i].Traversal = ""
		}
	}
	for _, test := range b.tests {
		c := *w.key
		c.Traversal = ""
		c.Compared = true
		c.Test = test
		p.conds = append(p.conds, c)
	}
	return p.join()
}

// cut adds the bands up to the next cut, or the last ones. It adds none if the cut falls among the last one's ties.
func (w *indexWalk) cut() {
	falls := w.key.Traversal.falls()
	var v value.Value
	ok := w.worthCutting()
	if ok {
		v, ok = w.plan.frozen.ValueAtRank(w.key.Table, w.key.Field, w.rank, falls)
	}
	if !ok {
		w.rank = 0
		w.bands = append(w.bands, band{tests: []value.Test{w.after}})
		if falls {
			w.bands = append(w.bands, missingValues)
		}
		return
	}

	w.rank *= rankGrowth
	if !w.after.Holds(v) {
		return
	}
	before, beyond := value.Lt, value.Gt
	if falls {
		before, beyond = beyond, before
	}
	w.bands = append(w.bands,
		band{tests: []value.Test{{Op: before, Operand: v}, w.after}},
		band{tests: []value.Test{{Op: value.Eq, Operand: v}}, ties: true})
	w.after = value.Test{Op: beyond, Operand: v}
}
