package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A Snapshot is the world as it was at one moment of a transaction. Later writes do not show in it.
// Its leaves, and pointers into them, are good until Release.
type Snapshot struct {
	state
	tx    *Tx
	depth int // of Try
	stop  *int
	loop  Loop
	void  bool // the Try that took it was undone
}

// Attach ties a loop to its snapshot. A failure of the transaction sets *end to 0, so that the loop need test nothing
// else for each row. If the loop is still open as its Try or its Update ends, it is flushed.
func (s *Snapshot) Attach(loop Loop, end *int) {
	s.loop = loop
	s.stop = end
}

// Void reports whether the snapshot shows a world that a Try has since undone.
func (s *Snapshot) Void() bool { return s.void }

// Snapshot freezes the live world. It returns nil if the transaction has failed or ended.
func (tx *Tx) Snapshot() *Snapshot {
	if tx.settle(); tx.Err() != nil {
		return nil
	}
	s := &Snapshot{state: tx.freeze(), tx: tx, depth: len(tx.tries)}
	tx.snapshots = append(tx.snapshots, s)
	return s
}

// Release ends the snapshot.
func (s *Snapshot) Release() {
	tx := s.tx
	if i := slices.Index(tx.snapshots, s); i >= 0 {
		if tx.snapshots = slices.Delete(tx.snapshots, i, i+1); tx.writable {
			tx.thaw()
		}
	}
}

// Err returns the transaction's failure, its cancellation included. A leaf that failed to load reads as empty.
func (s *Snapshot) Err() error { return s.tx.Err() }

// Table returns the table that a handle or a term names.
func (s *Snapshot) Table(ref *catalog.Ref) (*Table, error) { return s.find(s.tx.world, ref) }

// Lookup returns the entity of that name.
func (s *Snapshot) Lookup(name string) (Entity, bool) { return s.tx.lookupName(&s.state, name) }

// Search returns, in order, the keys of the rows whose indexed field passes a test, without a scan.
// It gives up if there may be more than limit. It must be called before the transaction writes again.
func (s *Snapshot) Search(t *Table, field int, test value.Test, limit int) (keys []Key, ok bool) {
	return s.tx.search(&s.tables[t.slot], field, test, limit)
}

// Entities returns the column of living entities, whose rows have no fields.
func (s *Snapshot) Entities() Column { return s.Rows(aliveTable) }

// Names returns the column of names, whose rows are strings.
func (s *Snapshot) Names() Column { return s.Rows(nameTable) }

// Rows returns a table's column. A relation's is by sources, and holds a symmetric edge under its lower end.
func (s *Snapshot) Rows(t *Table) Column {
	return Column{s.tables[t.slot].rows.Reader(&s.tx.access)}
}

// ByTargets returns a relation's other column, whose links have no values and no ticks.
func (s *Snapshot) ByTargets(t *Table) Column {
	return Column{s.tables[t.slot].back.Reader(&s.tx.access)}
}

// A Column reads one column of a snapshot.
type Column struct{ column.Reader }

// Row returns an entity's row in a component's column, or nil.
func (c *Column) Row(e Entity) raw.Ptr { return c.Reader.Row(e, 0) }

// Value returns the row of a component or, from a relation's column by sources, of an edge; or nil.
func (c *Column) Value(t *Table, k Key) raw.Ptr {
	k = t.canonical(k)
	return c.Reader.Row(k.From, k.To)
}
