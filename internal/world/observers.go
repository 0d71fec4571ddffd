package world

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// Observers.
//
// No write knows of observers. Each observer only remembers the state that it saw last, and running it is a
// [Comparison] of that state with the live one. So every route by which a row can change is covered, and what an
// observer has seen is undone by putting a pointer back.
//
// When an Update ends they have all seen one state, which becomes World.observed. The world keeps that exact in the
// same way as a snapshot (snapshot.go). So the outside edits that it takes in later are differences like any other, and
// the next Update reports them.

// An Observer is a function that an Update calls with what has changed.
type Observer struct {
	types  []*catalog.Ref
	report func(tx *Tx, c *Comparison) (reported bool)
	err    error // a mistake in it
}

// NewObserver returns an observer of some types. Report calls the user's function for each difference that concerns it,
// and says whether there was any. Err, if it is not nil, is a mistake for Open to return.
func NewObserver(types []*catalog.Ref, err error, report func(tx *Tx, c *Comparison) bool) Observer {
	return Observer{types: types, report: report, err: err}
}

// NilFunction returns the error for an observer whose function is nil, or nil if isNil is false.
func NilFunction(isNil bool) error {
	if isNil {
		return errNoFunc
	}
	return nil
}

// checkObservers says why a world with a given schema, which may be nil, cannot have some observers.
func checkObservers(observers []Observer, program *schema.Schema) error {
	for i, o := range observers {
		if err := o.check(program); err != nil {
			return fmt.Errorf("observer %d: %w", i+1, err)
		}
	}
	return nil
}

func (o Observer) check(program *schema.Schema) error {
	if o.report == nil {
		return fault.New(fault.ErrDefinition, "it is the zero Observer; make one with a method such as OnAdd")
	}
	for _, ref := range o.types {
		if ref == nil {
			return errZeroHandle
		}
		if ref.Schema != nil && ref.Schema != program {
			return errForeignHandle(ref.Type)
		}
	}
	return o.err
}

func (w *World) hasObservers() bool { return len(w.options.Observers) > 0 && !w.options.ReadOnly }

// beginObserving lets the observers start from the world as it is now.
func (w *World) beginObserving(ctx context.Context) error {
	if !w.hasObservers() {
		return nil
	}
	s, err := w.Snapshot(ctx) // which starts the base read
	if err != nil {
		return err
	}
	w.mu.Lock()
	w.observed = s.state
	w.mu.Unlock()
	return s.Close()
}

// observation is what an Update knows of the observers.
type observation struct {
	seen    []*state // for each observer, what it saw last; nil if none runs in this Update
	running bool
}

// startObservation makes an Update one in which the observers run.
func (tx *Tx) startObservation() {
	w := tx.world
	w.mu.Lock()
	seen := w.observed
	w.mu.Unlock()
	if seen == nil {
		return
	}
	if !canCompare(seen, tx.base) { // so they start afresh
		seen = tx.base
	}
	tx.observation.seen = slices.Repeat([]*state{seen}, len(w.options.Observers))
}

// canCompare reports whether the rows of an earlier state can be read in the types of a later one.
// They cannot once another process has retyped a field.
func canCompare(earlier, later *state) bool {
	return sameTables(earlier, later) || !slices.ContainsFunc(later.tables, func(en entry) bool {
		if en.Table == nil {
			return false
		}
		old := earlier.counterpart(en.Table)
		return old != nil && checkSameMeaning(old.Table, en.Table) != nil
	})
}

// mostRounds is how many times in a row the observers may find something new.
const mostRounds = 100

// RunObservers runs the observers in their order, again and again until none has anything new.
// Within an observer it does nothing, since the round is not over.
func (tx *Tx) RunObservers() {
	if !tx.Writable() || tx.observation.seen == nil || tx.observation.running {
		return
	}
	tx.observation.running = true
	returned := false
	defer func() {
		tx.observation.running = false
		if !returned { // the rest of that observer's changes would be lost, should the caller recover
			tx.Fail(errors.New("an observer has panicked"))
		}
	}()
	for round := 0; ; round++ {
		busy := tx.runRound()
		if len(busy) > 0 && round == mostRounds {
			tx.Fail(errEndlessRounds(busy))
		}
		if len(busy) == 0 || tx.err != nil {
			returned = true
			return
		}
	}
}

// runRound runs each observer once, and returns those that had something new.
func (tx *Tx) runRound() (busy []Observer) {
	var live *state
	for i, o := range tx.world.options.Observers {
		tx.settle()
		if tx.err != nil {
			return nil
		}
		if live == nil || !tx.sharesTables(live) {
			live = tx.sealWithinTick()
		}
		seen := tx.observation.seen[i]
		tx.observation.seen[i] = live
		if !live.sharesTables(seen) && tx.hasTypes(o.types) && tx.observe(o, seen) {
			busy = append(busy, o)
		}
	}
	return busy
}

// hasTypes reports whether the world has all of some types. An observer rests while one of its types is missing.
func (tx *Tx) hasTypes(refs []*catalog.Ref) bool {
	return !slices.ContainsFunc(refs, func(ref *catalog.Ref) bool {
		_, err := tx.find(tx.world, ref)
		return err != nil
	})
}

// observe has one observer report on what has changed since a state.
func (tx *Tx) observe(o Observer, seen *state) (reported bool) {
	for _, ref := range o.types {
		tx.Resolve(ref)
	}
	now := tx.Freeze()
	if now == nil {
		return false
	}
	defer now.Release()
	then := tx.world.newTx(tx.ctx, seen, tx.readTx)
	then.past = &past{snapshot: &Snapshot{world: tx.world}, present: &now.state}
	tx.compareWith(now, then, func(c *Comparison) { reported = o.report(tx, c) })
	return reported
}

func errEndlessRounds(busy []Observer) error {
	var types []string
	for _, o := range busy {
		for _, ref := range o.types {
			types = append(types, ref.Type.String())
		}
	}
	slices.Sort(types)
	if len(types) == 0 {
		types = []string{"every entity"}
	}
	return fault.New(fault.ErrConflict, "the observers of %s still find changes after %d rounds; their writes never settle",
		strings.Join(slices.Compact(types), ", "), mostRounds)
}

// noteObserved records what the observers have seen, as an Update publishes the state next. The world's mu is held.
func (tx *Tx) noteObserved(next *state) {
	w := tx.world
	last := w.observed
	if seen := tx.observation.seen; seen != nil {
		last = seen[0] // the last round wrote nothing, so they are all the same
	}
	if last != nil && last.sharesTables(next) { // unless outside edits came in afterwards
		last = next
	}
	w.observed = last
	w.restartObserversIfLost()
}

// restartObserversIfLost has the observers start from the state that has just been published, if what they saw last
// can no longer be read. The world's mu is held.
func (w *World) restartObserversIfLost() {
	if w.snapshots.lost && w.observed != nil {
		w.observed = w.current
	}
	w.snapshots.lost = false
}
