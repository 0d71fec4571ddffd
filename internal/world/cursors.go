package world

import (
	"maps"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Cursor returns the mark stored under a name, 0 at first, and stores a new one.
func (tx *Tx) Cursor(name string) Tick {
	if !tx.canStoreCursor(name) {
		return 0
	}
	last, known := tx.cursors[name]
	if mark := tx.Mark(); !known || mark != last {
		tx.editCursors()[name] = mark
	}
	return last
}

// SetCursor stores an earlier mark under a name.
func (tx *Tx) SetCursor(name string, t Tick) {
	if !tx.canStoreCursor(name) {
		return
	}
	mark := tx.Mark() // first, so that no later write shares the tick t
	if last := tx.access.Now - 1; t < 0 || t > last {
		tx.Fail(fault.New(fault.ErrValue, "set cursor %s: %d is not a tick of this world, whose ticks so far run from "+
			"0 to %d; pass one that Mark has returned", fault.Brief(name), t, last))
		return
	}
	t = min(t, mark) // no cursor may pass what another program has yet to save
	if was, known := tx.cursors[name]; !known || was != t {
		tx.editCursors()[name] = t
	}
}

// canStoreCursor reports whether the transaction can store a cursor of that name. If not, it has failed.
func (tx *Tx) canStoreCursor(name string) bool {
	if _, err := value.FromString(name); err != nil {
		tx.Fail(fault.New(fault.ErrValue, "the name of a cursor: %w", err))
	}
	return tx.Writable()
}

// DropCursor forgets a cursor, and reports whether there was one.
func (tx *Tx) DropCursor(name string) bool {
	if !tx.Writable() {
		return false
	}
	if _, known := tx.cursors[name]; !known {
		return false
	}
	delete(tx.editCursors(), name)
	return true
}

// editCursors returns the transaction's cursors for writing. It copies the map, which older states share.
func (tx *Tx) editCursors() map[string]Tick {
	cursors := make(map[string]Tick, len(tx.cursors)+1)
	maps.Copy(cursors, tx.cursors)
	tx.cursors = cursors
	tx.changed = tx.access.Gen()
	return cursors
}

func readCursors(c *sqlite.Conn) (map[string]Tick, error) {
	cursors := map[string]Tick{}
	return cursors, c.Each("SELECT name, tick FROM ecs_cursors", nil, func(row *sqlite.Stmt) error {
		cursors[row.Column(0).Text()] = Tick(row.Int(1))
		return nil
	})
}
