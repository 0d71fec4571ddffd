package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Freezing.
//
// A writer changes its own nodes in place. To keep the state as it is at one moment, it freezes that state: it starts a
// new generation, and from then on copies each older node before it changes it.
//
// A loop or a Try needs its frozen state only for a while. When it ends the writer thaws, and may change those nodes in
// place again. A state that must stay frozen until the transaction ends, such as one that is written to the file, is
// sealed.

// A Frozen is the world as it was at one moment of a transaction. Later writes do not show in it.
// Its leaves, and pointers into them, are good until Release.
type Frozen struct {
	state
	tx    *Tx
	depth int  // how many calls of Try were open when it was taken
	stop  *int // see Attach
	loop  Loop // that reads it, if any
	void  bool // the Try that took it was undone
	grids heldGrids
}

// Attach tells the transaction which loop reads this frozen state. If the transaction fails, it sets *end to 0, which
// stops the loop with no further test for each row. If the loop is still open when its Try or its Update ends, the
// transaction has it store its edits.
func (f *Frozen) Attach(loop Loop, end *int) {
	f.loop = loop
	f.stop = end
}

// Void reports whether the frozen state shows a world that a Try has since undone.
func (f *Frozen) Void() bool { return f.void }

// Freeze returns the live world as it is now. It returns nil if the transaction has failed or ended.
func (tx *Tx) Freeze() *Frozen {
	tx.settle()
	if tx.Err() != nil {
		return nil
	}
	f := &Frozen{state: tx.freezeState(), tx: tx, depth: len(tx.tries)}
	tx.frozen = append(tx.frozen, f)
	return f
}

// Release ends the frozen state.
func (f *Frozen) Release() {
	tx := f.tx
	f.grids.release()
	if i := slices.Index(tx.frozen, f); i >= 0 {
		tx.frozen = slices.Delete(tx.frozen, i, i+1)
		if tx.writable {
			tx.thaw()
		}
	}
}

// Err returns the transaction's failure, its cancellation included. A leaf that failed to load reads as empty.
func (f *Frozen) Err() error { return f.tx.Err() }

// Table returns the table that a handle or a term names.
func (f *Frozen) Table(ref *catalog.Ref) (*Table, error) { return f.find(f.tx.world, ref) }

// Nobody stands for a name that one side of a comparison does not know. It is an id that no world reaches.
const Nobody Entity = value.MaxEntity

// Lookup returns the entity of that name.
func (f *Frozen) Lookup(name string) (Entity, bool) {
	e, ok := f.tx.lookupName(&f.state, name)
	if other := f.tx.sharesNamesWith; !ok && other != nil {
		_, ok = other.lookupName(&other.state, name)
		return Nobody, ok
	}
	return e, ok
}

// Search returns, in order, the keys of the rows whose indexed field passes a test, without a scan.
// It gives up if there may be more than limit, or if the indexes cannot be used.
func (f *Frozen) Search(t *Table, field int, test value.Test, limit int) (keys []Key, ok bool) {
	if !f.CanSearch() {
		return nil, false
	}
	return f.tx.search(&f.tables[t.slot], field, test, limit)
}

// CanSearch reports whether the indexes can be used. Once the transaction has written again, the file's may be ahead of
// the frozen state.
func (f *Frozen) CanSearch() bool { return f.tx.changed == f.changed && f.tx.types == f.types }

// ValueAtRank returns a value of an indexed field that about rank rows come before, counting from the least value or
// from the greatest. It is a guess, which no row need have. It fails if it finds too few rows.
func (f *Frozen) ValueAtRank(t *Table, field, rank int, descending bool) (value.Value, bool) {
	if !f.CanSearch() || f.tx.past != nil {
		return value.Null, false
	}
	return f.tx.valueAtRank(&f.tables[t.slot], field, rank, descending)
}

// Entities returns the column of living entities, whose rows have no fields.
func (f *Frozen) Entities() Column { return f.Rows(aliveTable) }

// Names returns the column of names, whose rows are strings.
func (f *Frozen) Names() Column { return f.Rows(nameTable) }

// Rows returns a table's column. A relation's is by sources, and holds a symmetric edge under its lower end.
func (f *Frozen) Rows(t *Table) Column {
	return Column{f.tables[t.slot].rows.Reader(&f.tx.access)}
}

// ByTargets returns a relation's other column, whose links have no values and no ticks.
func (f *Frozen) ByTargets(t *Table) Column {
	return Column{f.tables[t.slot].back.Reader(&f.tx.access)}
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

// thaw lets the writer change in place, or reuse, the nodes that no remaining frozen state holds. Call it when a loop
// or a Try has ended.
func (tx *Tx) thaw() {
	frozen := tx.sealed
	for _, f := range tx.frozen {
		frozen = max(frozen, f.gen)
	}
	for _, t := range tx.tries {
		frozen = max(frozen, t.before.gen)
	}
	tx.access.Thaw(frozen)
}

// seal is freezeState for a state that stays frozen until the transaction ends. Later writes get a later tick.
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
