// Package diff finds and prints the rows that differ between two versions of a world.
//
// A [Source] finds them: [Since] for a snapshot, and [Between] for two files. [Source.Within] leaves out small changes
// of floats. [WriteJSONL] and [WriteTable] print each [Change] as it is found, and [Summarize] counts them.
package diff

import (
	"bytes"
	"math"
	"slices"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A Source calls visit with each change, type by type and in the order of ids. It stops at the first error.
type Source func(visit func(*Change) error) error

// A Change is a row that was added, changed or removed. It is valid only while it is being visited.
type Change struct {
	typ      *typePair
	key      world.Key
	old, new []value.Value // one for each of that side's fields; nil if the side has no such row
	fields   []fieldPair   // those that differ; all of them if the row was added or removed
	sides    sides
}

// Type returns the row's type. The life and the name of an entity are a row of a component called "entities".
func (c *Change) Type() *schema.Type { return c.typ.Type }

// Key returns the row's entity, or the ends of its edge.
func (c *Change) Key() world.Key { return c.key }

// Old returns the version before the change, and the row's values there. They are nil if the row was added.
func (c *Change) Old() (*world.Tx, []value.Value) { return c.sides.old, c.old }

// New returns the version after the change, and the row's values there. They are nil if the row was removed.
func (c *Change) New() (*world.Tx, []value.Value) { return c.sides.new, c.new }

// Fields returns the names of the fields that differ.
func (c *Change) Fields() []string {
	list := make([]string, len(c.fields))
	for i, f := range c.fields {
		list[i] = f.name
	}
	return list
}

// sides are the two versions that are compared.
type sides struct{ old, new *world.Tx }

// err returns the failure of either side. A row that failed to load reads as absent, so nothing may be printed before
// this has been asked.
func (s sides) err() error {
	if err := s.old.Err(); err != nil {
		return err
	}
	return s.new.Err()
}

// A typePair is a type as each side has it. One side may lack it.
type typePair struct {
	*schema.Type // the new side's, if it has one
	old, new     *schema.Type
	fields       []fieldPair
}

// A fieldPair is a field's index on each side, or -1 where the side lacks it.
type fieldPair struct {
	name     string
	old, new int
}

// pairTypes matches the fields of two versions of a type by name.
func pairTypes(before, after *schema.Type) *typePair {
	p := &typePair{Type: after, old: before, new: after}
	if after == nil {
		p.Type = before
	} else {
		for i, f := range after.Fields {
			p.fields = append(p.fields, fieldPair{name: f.Name, old: -1, new: i})
		}
	}
	if before == nil {
		return p
	}
	for i, f := range before.Fields {
		if at := slices.IndexFunc(p.fields, func(pair fieldPair) bool { return names.Equal(pair.name, f.Name) }); at >= 0 {
			p.fields[at].old = i
		} else {
			p.fields = append(p.fields, fieldPair{name: f.Name, old: i, new: -1})
		}
	}
	return p
}

// entitiesType is the type under which the life and the name of an entity are shown.
var entitiesType = &schema.Type{
	Name:   "entities",
	Kind:   schema.Component,
	Fields: []schema.Field{{Name: "name", Type: schema.String, Null: true}},
}

// entityValues returns an entity as a row of entitiesType, or nil if it is not alive.
func entityValues(tx *world.Tx, e world.Entity) []value.Value {
	if !tx.Alive(e) {
		return nil
	}
	if name := tx.Name(e); name != "" {
		return []value.Value{value.Text(name)}
	}
	return []value.Value{value.Null}
}

// rowValues returns the fields of a row, or nil if there is no row.
func rowValues(t *world.Table, row raw.Ptr) []value.Value {
	if row.IsNil() {
		return nil
	}
	values := make([]value.Value, len(t.Fields))
	for i := range values {
		values[i] = t.Layout.Get(row, i)
	}
	return values
}

// report visits a row, unless it is the same on both sides.
func (c *Change) report(key world.Key, before, after []value.Value, visit func(*Change) error) error {
	if err := c.sides.err(); err != nil {
		return err
	}
	c.key = key
	c.old = before
	c.new = after
	c.fields = c.fields[:0]
	for _, f := range c.typ.fields {
		inOld := before != nil && f.old >= 0
		inNew := after != nil && f.new >= 0
		if inOld != inNew || inOld && !c.same(f) {
			c.fields = append(c.fields, f)
		}
	}
	if !c.differs() {
		return nil
	}
	return visit(c)
}

func (c *Change) differs() bool { return len(c.fields) > 0 || (c.old == nil) != (c.new == nil) }

// same compares a field that both sides have. If its types differ, it is the same if an export spells it the same.
func (c *Change) same(f fieldPair) bool {
	if c.typ.old.Fields[f.old].Type == c.typ.new.Fields[f.new].Type {
		if a, b := c.old[f.old], c.new[f.new]; !a.IsNull() && !b.IsNull() {
			return a == b
		}
	}
	return bytes.Equal(appendField(nil, c.typ.old, c.old, f.old), appendField(nil, c.typ.new, c.new, f.new))
}

// Within returns the source without the changes of floats by at most tolerance.
func (s Source) Within(tolerance float64) Source {
	if tolerance == 0 {
		return s
	}
	return func(visit func(*Change) error) error {
		return s(func(c *Change) error {
			c.fields = slices.DeleteFunc(c.fields, func(f fieldPair) bool { return c.distance(f) <= tolerance })
			if !c.differs() {
				return nil
			}
			return visit(c)
		})
	}
}

// distance returns how far a float has moved. For any other change it returns NaN, which is within no tolerance.
func (c *Change) distance(f fieldPair) float64 {
	if c.old == nil || c.new == nil || f.old < 0 || f.new < 0 {
		return math.NaN()
	}
	a := c.old[f.old]
	b := c.new[f.new]
	if a.Kind() != value.KindFloat || b.Kind() != value.KindFloat {
		return math.NaN()
	}
	return math.Abs(a.Float() - b.Float())
}
