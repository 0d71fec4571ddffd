package column

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
)

// A Damage is a stored value that its field cannot hold, such as JSON that the field's Go type cannot decode.
//
// Such a value must not stop its leaf from loading, or it would keep the rows beside it from being read and saved.
// So the row is loaded with a stand-in for that field, and the leaf notes the damage. Reading the row's value fails
// the transaction. Everything else works, and if the row is saved again the file gets back the very value that it had.
type Damage struct {
	From, To Entity // To is 0 unless the row is an edge
	Field    int
	Stored   value.Value // as the column has it
	Cause    error
}

// Sound reports whether the leaf has no damage.
func (l *Leaf) Sound() bool { return len(l.damage) == 0 }

// Damage returns all the damage in the leaf.
func (l *Leaf) Damage() []Damage { return l.damage }

// DamageAt returns the damage in one row or edge.
func (l *Leaf) DamageAt(from, to Entity) (found []Damage) {
	for _, d := range l.damage {
		if d.From == from && d.To == to {
			found = append(found, d)
		}
	}
	return found
}

func (l *Leaf) dropDamage(drop func(Damage) bool) {
	l.damage = slices.DeleteFunc(slices.Clone(l.damage), drop)
}

// SetDamage replaces the damage in a row or an edge that exists.
func (t *Tree) SetDamage(a *Access, from, to Entity, damage []Damage) {
	t.noteWrite(a, Range{from, from}, 1)
	_, l := t.own(a, from)
	l.dropDamage(func(d Damage) bool { return d.From == from && d.To == to })
	l.damage = append(l.damage, damage...)
	l.updateDirect()
}

// Report fails the transaction if there is any damage, and returns whether there was.
func (a *Access) Report(s *Shape, damage []Damage) bool {
	if len(damage) == 0 {
		return false
	}
	d := damage[0]
	if errors.Is(d.Cause, fault.ErrMigration) { // a value of the past, which no one can correct
		a.Owner.Fail(fmt.Errorf("read table %q: the row of entity %d: %w", s.Table, d.From, d.Cause))
		return true
	}
	a.Owner.Fail(fault.New(fault.ErrCorrupt,
		"read table %q: the row of entity %d: %w; correct it in the sqlite3 shell", s.Table, d.From, d.Cause))
	return true
}
