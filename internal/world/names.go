package world

import (
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
)

// Name returns an entity's name, or "".
func (tx *Tx) Name(e Entity) string {
	if row := tx.Row(nameTable, Key{From: e}); !row.IsNil() {
		return *raw.As[string](row)
	}
	return ""
}

// SetName names an entity, or with "" takes its name away.
func (tx *Tx) SetName(e Entity, name string) {
	if !tx.Writable() {
		return
	}
	k := Key{From: e}
	switch {
	case name != "":
		row := tx.ScratchRow(nameTable)
		*raw.As[string](row) = name
		tx.Put(nameTable, k, row)
	case tx.alive(e):
		tx.Remove(nameTable, k)
	default:
		tx.failAt(nameTable, k, noEntity(e))
	}
}

// Lookup returns the entity of that name.
func (tx *Tx) Lookup(name string) (Entity, bool) {
	if !tx.checkOpen() {
		return 0, false
	}
	return tx.lookupName(&tx.state, name)
}

func (tx *Tx) lookupName(s *state, name string) (Entity, bool) {
	if keys := tx.equalTo(&s.tables[nameSlot], 0, value.Text(name)); len(keys) > 0 {
		return keys[0].From, true
	}
	return 0, false
}
