package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A Frozen is the world as it was at one moment of a transaction. Later writes do not show in it.
// Its leaves, and pointers into them, are good until Release.
type Frozen struct {
	state
	tx    *Tx
	depth int // of Try
	stop  *int
	loop  Loop
	void  bool // the Try that took it was undone
	grids heldGrids
}

// Attach ties a loop to its frozen state. A failure of the transaction sets *end to 0, so that the loop need test
// nothing else for each row. If the loop is still open as its Try or its Update ends, it is flushed.
func (s *Frozen) Attach(loop Loop, end *int) {
	s.loop = loop
	s.stop = end
}

// Void reports whether the frozen state shows a world that a Try has since undone.
func (s *Frozen) Void() bool { return s.void }

// Freeze returns the live world as it is now. It returns nil if the transaction has failed or ended.
func (tx *Tx) Freeze() *Frozen {
	tx.settle()
	if tx.Err() != nil {
		return nil
	}
	s := &Frozen{state: tx.freezeState(), tx: tx, depth: len(tx.tries)}
	tx.frozen = append(tx.frozen, s)
	return s
}

// Release ends the frozen state.
func (s *Frozen) Release() {
	tx := s.tx
	s.grids.release()
	if i := slices.Index(tx.frozen, s); i >= 0 {
		tx.frozen = slices.Delete(tx.frozen, i, i+1)
		if tx.writable {
			tx.thaw()
		}
	}
}

// Err returns the transaction's failure, its cancellation included. A leaf that failed to load reads as empty.
func (s *Frozen) Err() error { return s.tx.Err() }

// Table returns the table that a handle or a term names.
func (s *Frozen) Table(ref *catalog.Ref) (*Table, error) { return s.find(s.tx.world, ref) }

// Nobody stands for a name that one side of a comparison does not know. It is an id that no world reaches.
const Nobody Entity = value.MaxEntity

// Lookup returns the entity of that name.
func (s *Frozen) Lookup(name string) (Entity, bool) {
	e, ok := s.tx.lookupName(&s.state, name)
	if other := s.tx.sharesNamesWith; !ok && other != nil {
		_, ok = other.lookupName(&other.state, name)
		return Nobody, ok
	}
	return e, ok
}

// Search returns, in order, the keys of the rows whose indexed field passes a test, without a scan.
// It gives up if there may be more than limit, or if the indexes cannot be used.
func (s *Frozen) Search(t *Table, field int, test value.Test, limit int) (keys []Key, ok bool) {
	if !s.CanSearch() {
		return nil, false
	}
	return s.tx.search(&s.tables[t.slot], field, test, limit)
}

// CanSearch reports whether the indexes can be used. Once the transaction has written again, the file's may be ahead of
// the frozen state.
func (s *Frozen) CanSearch() bool { return s.tx.changed == s.changed && s.tx.types == s.types }

// ValueAtRank returns a value of an indexed field that about rank rows come before, counting from the least value or
// from the greatest. It is a guess, which no row need have. It fails if it finds too few rows.
func (s *Frozen) ValueAtRank(t *Table, field, rank int, descending bool) (value.Value, bool) {
	if !s.CanSearch() || s.tx.past != nil {
		return value.Null, false
	}
	return s.tx.valueAtRank(&s.tables[t.slot], field, rank, descending)
}

// Entities returns the column of living entities, whose rows have no fields.
func (s *Frozen) Entities() Column { return s.Rows(aliveTable) }

// Names returns the column of names, whose rows are strings.
func (s *Frozen) Names() Column { return s.Rows(nameTable) }

// Rows returns a table's column. A relation's is by sources, and holds a symmetric edge under its lower end.
func (s *Frozen) Rows(t *Table) Column {
	return Column{s.tables[t.slot].rows.Reader(&s.tx.access)}
}

// ByTargets returns a relation's other column, whose links have no values and no ticks.
func (s *Frozen) ByTargets(t *Table) Column {
	return Column{s.tables[t.slot].back.Reader(&s.tx.access)}
}

// A Column reads one column of a frozen state.
type Column struct{ column.Reader }

// Row returns an entity's row in a component's column, or nil.
func (c *Column) Row(e Entity) raw.Ptr { return c.Reader.Row(e, 0) }

// Value returns the row of a component or, from a relation's column by sources, of an edge; or nil.
func (c *Column) Value(t *Table, k Key) raw.Ptr {
	k = t.canonical(k)
	return c.Reader.Row(k.From, k.To)
}

// freezeState returns the live state as one that later writes leave alone.
func (tx *Tx) freezeState() state {
	if tx.writable {
		tx.settle()
		tx.gen = tx.access.Freeze()
	}
	if !tx.shared { // even a View changes its list of tables, when it gives one a Go type
		tx.shared = true
	}
	return tx.state
}

// thaw frees what only the frozen states that have just ended were holding.
func (tx *Tx) thaw() {
	frozen := tx.sealed
	for _, s := range tx.frozen {
		frozen = max(frozen, s.gen)
	}
	for _, t := range tx.tries {
		frozen = max(frozen, t.before.gen)
	}
	tx.access.Thaw(frozen)
}

// seal is freezeState for a state that outlives every loop and Try. Later writes get a later tick.
func (tx *Tx) seal() *state {
	s := tx.sealWithinTick()
	tx.endTick()
	return s
}

// sealWithinTick is seal for a state whose ticks no one will compare with later ones.
func (tx *Tx) sealWithinTick() *state {
	s := tx.freezeState()
	tx.sealed = s.gen
	return &s
}
