package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
)

// UniqueViolations returns how many times a unique value has been given to a second row since the last check.
// An import watches it to learn which line to blame.
func (tx *Tx) UniqueViolations() int { return len(tx.violations) }

// UniqueViolation returns the error that violation i would end the transaction with, or nil if it no longer stands.
func (tx *Tx) UniqueViolation(i int) error {
	violation := tx.violations[i]
	if en, field, keys := tx.rowsWithValue(violation); len(keys) > 1 {
		return errTaken(en.Table, field, violation.value, keys)
	}
	return nil
}

// A uniqueViolation is a unique value that a second row was given. It is an error if it lasts until a Try or the Update
// ends.
type uniqueViolation struct {
	typeID  int64
	fieldID int64
	value   value.Value
}

// checkUnique fails if any violation from the first on still stands.
func (tx *Tx) checkUnique(first int) {
	for _, violation := range tx.violations[first:] {
		if tx.err != nil {
			return
		}
		if en, field, keys := tx.rowsWithValue(violation); len(keys) > 1 {
			tx.Fail(errTaken(en.Table, field, violation.value, keys))
		}
	}
	tx.violations = tx.violations[:first]
}

// rowsWithValue returns the rows that hold a violation's value now.
func (tx *Tx) rowsWithValue(violation uniqueViolation) (en *entry, field int, keys []Key) {
	en = &tx.tables[nameSlot]
	if violation.typeID != en.ID {
		en = tx.byID(violation.typeID)
	}
	if en == nil || !slices.Contains(en.FieldIDs, violation.fieldID) {
		return nil, 0, nil
	}
	field = slices.Index(en.FieldIDs, violation.fieldID)
	return en, field, tx.equalTo(en, field, violation.value)
}

func errTaken(t *Table, field int, v value.Value, keys []Key) error {
	a := keys[0]
	b := keys[1]
	switch name := t.Fields[field].Name; {
	case t.slot == nameSlot:
		return fault.New(fault.ErrUnique, "entities %d and %d cannot both be named %v", a.From, b.From, v)
	case t.edges:
		return fault.New(fault.ErrUnique, "%v: field %q is unique, but the edges from entity %d to %d and from %d to %d both have %v",
			t.Def(), name, a.From, a.To, b.From, b.To, v)
	default:
		return fault.New(fault.ErrUnique, "%v: field %q is unique, but entities %d and %d both have %v",
			t.Def(), name, a.From, b.From, v)
	}
}
