package world

import (
	"context"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A past is what the View of a snapshot has beside the snapshot's state.
type past struct {
	snapshot *Snapshot
	present  *state // the world as it was when the View began, which its readTx goes with; retained
}

// View runs f on the world as the snapshot has it.
func (s *Snapshot) View(ctx context.Context, f func(*Tx) error) error {
	if s == nil || s.world == nil {
		return errNoSnapshot
	}
	if err := s.world.checkUsable(ctx, f); err != nil {
		return err
	}
	tx, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.endPast()
	return tx.outcome(f(tx))
}

// begin starts a transaction on the snapshot, which endPast must end.
//
// It begins as a View of the present. That takes in all outside edits, and so makes sure that the snapshot's cold nodes
// are right in the View's read transaction.
func (s *Snapshot) begin(ctx context.Context) (*Tx, error) {
	w := s.world
	tx, err := w.begin(ctx, false, func() (*readTx, error) { return w.beginRead(ctx) })
	if err != nil {
		return nil, err
	}
	then, err := s.retainState(tx)
	if err != nil {
		tx.end()
		return nil, err
	}
	tx.past = &past{snapshot: s, present: tx.base}
	tx.base = then
	tx.state = *then
	return tx, nil
}

// retainState returns the snapshot's state for a View of the present, retained.
func (s *Snapshot) retainState(present *Tx) (*state, error) {
	w := s.world
	w.mu.Lock()
	then := s.state
	err := s.err
	if err == nil && !s.stored() {
		w.retain(then)
	}
	w.mu.Unlock()
	if err != nil || !s.stored() {
		return then, err
	}

	then, err = present.storedState(s.info, then)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.err == nil {
		s.state = then
	}
	return w.retain(then), nil
}

func (tx *Tx) endPast() {
	tx.world.release(tx.past.present)
	tx.end()
}

// convertPast returns a snapshot's entry as the rows of another Table of the same type. The result is all in memory or
// spilled, because cold nodes of the new shape would load the present.
func (tx *Tx) convertPast(en *entry, to *Table) entry {
	next := entry{Table: to, back: en.back}
	next.rows = en.rows.Convert(&tx.access, column.Conversion{To: to.rowShape, Sources: fieldSources(en.Table, to), Keep: true})
	return next
}

// entryAs returns what a snapshot's View has of a type, as the rows of a given Table. It is empty if the snapshot
// lacks the type.
func (tx *Tx) entryAs(t *Table) entry {
	switch en := tx.counterpart(t); {
	case en == nil:
		return emptyEntry(t, 0)
	case en.Table == t:
		return *en
	default:
		if err := checkSameMeaning(en.Table, t); err != nil {
			tx.Fail(err)
			return emptyEntry(t, 0)
		}
		return tx.convertPast(en, t)
	}
}

// checkSameMeaning fails if another process has so changed a type that its old rows cannot stand for new ones.
func checkSameMeaning(from, to *Table) error {
	if from.Is(schema.Symmetric) != to.Is(schema.Symmetric) {
		return fault.New(fault.ErrSchemaChanged, "%v has gained or lost symmetry since the snapshot was taken", to.Def())
	}
	for i, source := range fieldSources(from, to) {
		if f := to.Fields[i]; source >= 0 && (f.Type != from.Fields[source].Type || f.Null != from.Fields[source].Null) {
			return fault.New(fault.ErrSchemaChanged,
				"field %q of %v has been retyped since the snapshot was taken", f.Name, to.Def())
		}
	}
	return nil
}

// pastCandidates is [Tx.candidates] for the View of a snapshot. The file's index is of the present. So the candidates
// are those that it gives, and the rows that pass the test wherever the snapshot differs from the file.
func (tx *Tx) pastCandidates(en *entry, field int, test value.Test, limit int) (keys []Key) {
	differing := []column.Range{column.AllIDs}
	if now := tx.past.present.counterpart(en.Table); now != nil && now.Table == en.Table && !tx.missingFromStored(en.Table) {
		present := tx.world.newTx(tx.ctx, tx.past.present, tx.readTx)
		keys = present.candidates(now, field, test, limit)
		tx.FailAs(present)
		differing = rangesThatDiffer(tableVersion{tx, en}, tableVersion{present, now})
		tx.FailAs(present)
	}
	for _, ids := range differing {
		for leaf := range en.rows.Leaves(&tx.access, ids) {
			for r := range en.rowShape.Records(leaf, leaf.Rows) {
				if en.passes(&r, field, test) {
					keys = append(keys, Key{r.From, r.To})
				}
			}
			if len(keys) > limit {
				return keys
			}
		}
	}
	return keys
}

// missingFromStored reports whether a type is transient, and the transaction is on a stored snapshot, which has no such
// types.
func (tx *Tx) missingFromStored(t *Table) bool {
	return tx.past != nil && tx.past.snapshot.stored() && t.Is(schema.Transient)
}
