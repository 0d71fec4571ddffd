package world

import "github.com/sqlecs/sqlecs/internal/value"

// A tableEnd makes it cheaper for a commit to add rows at the end of a table.
//
// If an INSERT has NULL for its key, SQLite uses the table's last key plus one, and skips the search from the root of
// its tree. That halves the cost of a new row. A commit writes in the order of the keys. So once it has passed the
// table's old last key, it may give NULL for any key that is one more than the key before. For new rows 7, 8, 9 and 12
// it gives 7, NULL, NULL and 12.
type tableEnd struct {
	reached  bool
	last     Entity // of the table as it was; once reached, of the rows written since, or 0
	sequence int64  // what sqlite_sequence had for the table
}

const ofTable = " WHERE name = ? COLLATE NOCASE"

// reachEnd begins to append, if the table has no key from first on.
func (t *tableCommit) reachEnd(first Entity) error {
	if t.end.reached || t.end.last >= first {
		return nil
	}
	last, err := t.conn.Int(t.sql().lastKey)
	t.end.last = Entity(last)
	if err != nil || t.end.last >= first {
		return err
	}
	// AUTOINCREMENT would skip the ids that are reserved, which are the very ones being written.
	sequence, err := t.conn.Int("SELECT max(seq) FROM sqlite_sequence"+ofTable, value.Text(t.Name))
	t.end = tableEnd{reached: true, sequence: sequence}
	if err != nil {
		return err
	}
	return t.conn.Exec("UPDATE sqlite_sequence SET seq = 0"+ofTable, value.Text(t.Name))
}

// extendedBy notes the next key to be written, and reports whether SQLite would choose it by itself.
func (e *tableEnd) extendedBy(key Entity) bool {
	if !e.reached {
		return false
	}
	follows := e.last != 0 && key == e.last+1
	e.last = key
	return follows
}

// leaveEnd puts back what reachEnd changed.
func (t *tableCommit) leaveEnd() error {
	if !t.end.reached {
		return nil
	}
	return t.conn.Exec("UPDATE sqlite_sequence SET seq = max(seq, ?)"+ofTable, value.Int(t.end.sequence), value.Text(t.Name))
}
