package query

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/engine"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// This file hands a query to package engine. A term knows its type, field and entities by name, so that it serves any
// world. Each run binds it: it looks those names up, and makes an engine.Condition of what it finds.

// open starts a matcher on the query, and returns the frozen state that it reads. On a failure it returns nil.
func (q core) open(tx *world.Tx, m *engine.Matcher) *world.Frozen {
	p := q.plan(tx)
	if p == nil {
		return nil
	}
	if q.counting {
		p.DropSorting()
	}
	if q.among != nil {
		m.OpenOn(p, *q.among)
	} else if !m.Open(tx, p, q.engine == SQL, q.spec.text) {
		return nil
	}
	return p.Frozen()
}

// plan freezes the world and binds the query to it. On a failure it returns nil.
func (q core) plan(tx *world.Tx) *engine.Plan {
	if err := q.Err(); err != nil {
		tx.Fail(err) // so Freeze returns nil
	}
	frozen := tx.Freeze()
	if frozen == nil {
		return nil
	}
	p := q.planIn(tx, binder{Frozen: frozen})
	if p == nil {
		frozen.Release()
	}
	return p
}

// planIn binds the query to one state of the world. If it cannot, the transaction fails and the result is nil.
func (q core) planIn(tx *world.Tx, b binder) *engine.Plan {
	conds, err := bindTerms(b, q.spec.terms)
	if err != nil {
		tx.Fail(fmt.Errorf("query: %w", err))
		return nil
	}
	targets := engine.RowTargets{Count: q.spec.targets, Optional: q.spec.optional}
	return engine.NewPlan(b.Frozen, conds, targets, q.pins, q.since)
}

// A binder is where the names in terms are looked up.
type binder struct {
	*world.Frozen
	anyName bool // an unknown name of an entity is no error, and matches nothing
}

// bindTerms returns a condition for each of some resolved, checked terms.
func bindTerms(b binder, terms Terms) ([]engine.Condition, error) {
	conds := make([]engine.Condition, len(terms))
	for i := range terms {
		if err := terms[i].bind(b, &conds[i]); err != nil {
			return nil, err
		}
	}
	return conds, nil
}

// bind fills in the term's condition.
func (t *Term) bind(b binder, c *engine.Condition) (err error) {
	c.Negated = t.negated
	c.Optional = t.optional
	c.Transitive = t.transitive
	c.Reflexive = t.reflexive
	c.GivesValue = t.GivesValue()
	c.From = t.from.engineEnd()
	c.To = t.to.engineEnd()
	c.Traversal = t.traversal
	c.Event = t.event
	switch t.kind {
	case KindEntity:
		c.Kind = engine.KindEntity
	case KindComponent:
		c.Kind = engine.KindComponent
		err = t.bindType(b, c)
	case KindRelation:
		c.Kind = engine.KindRelation
		err = t.bindType(b, c)
	case KindAnyOf:
		c.Kind = engine.KindAnyOf
		c.Terms, err = bindTerms(b, t.terms)
	case KindGroup:
		c.Kind = engine.KindSubquery
		c.Terms, err = bindTerms(b, t.terms)
	case KindTargets:
		c.Kind = engine.KindTargets
		err = t.bindFixed(b, c)
		c.Test.Op = value.Op(t.comparison.op)
		if t.from.Name != "" || t.to.Name != "" {
			c.Test.Op = value.Op(t.comparison.op.against(c.Fixed))
		}
	}
	return err
}

// engineEnd returns the end as a condition has it.
func (e End) engineEnd() int {
	switch e.Target {
	case Any:
		return engine.Any
	case Fixed:
		return engine.Fixed
	}
	return e.Target
}

// bindType looks up the term's tables, fixed end and fields. A world may define a type otherwise than the schema that
// the term was made with, so its kind and fields are checked again.
func (t *Term) bindType(b binder, c *engine.Condition) (err error) {
	c.TypeName = t.ref.Type.Name
	c.Table, err = b.Table(t.ref)
	if err != nil {
		return err
	}
	def := c.Table.Def()
	if err := t.fits(def); err != nil {
		return err
	}
	if err := t.bindFixed(b, c); err != nil {
		return err
	}
	switch {
	case t.comparison != nil:
		return t.bindComparison(b, def, c)
	case t.distance != nil:
		return t.bindDistance(c)
	case t.nearest != nil:
		return t.bindNearest(b, c)
	case t.traversal.ByField():
		c.Field, err = def.FieldIndex(t.sortField)
	}
	return err
}

func (t *Term) bindFixed(b binder, c *engine.Condition) (err error) {
	switch {
	case t.from.Target == Fixed:
		c.Fixed, err = t.find(b, t.from)
	case t.to.Target == Fixed:
		c.Fixed, err = t.find(b, t.to)
	}
	return err
}

func (t *Term) bindDistance(c *engine.Condition) (err error) {
	c.Kind = engine.KindNear
	c.Near = &engine.Nearness{Radius: t.distance.radius}
	if t.distance.point != nil {
		c.To = engine.Center
		copy(c.Near.Center[:], t.distance.point)
	}
	c.Near.Space, err = t.distance.spaceOf(c.Table)
	return err
}

func (t *Term) bindNearest(b binder, c *engine.Condition) (err error) {
	c.Nearest, err = b.Table(t.nearest)
	if err != nil {
		return err
	}
	return checkNearest(c.Nearest.Def())
}

func (t *Term) bindComparison(b binder, def *schema.Type, c *engine.Condition) (err error) {
	written := t.comparison
	c.Compared = true
	c.Field, err = def.FieldIndex(written.field.Name)
	if err != nil {
		return err
	}
	f := &def.Fields[c.Field]
	operand := written.operand
	op := written.op
	c.Operand, c.Joined = written.target()
	if c.Joined {
		return t.bindJoin(def, f, c)
	}
	if operand.form == nameForm {
		e, err := t.find(b, End{Name: operand.value.Text()})
		if err != nil {
			return err
		}
		operand = literal{idForm, value.Int(int64(e))}
		op = op.against(e)
	} else if f.Type == written.field.Type && f.Null == written.field.Null {
		c.Test = written.test
		return nil
	}
	c.Test, err = operand.test(f, op)
	if err != nil {
		return badOperand(def, f, err)
	}
	return nil
}

func (t *Term) bindJoin(def *schema.Type, f *schema.Field, c *engine.Condition) error {
	if _, err := t.comparison.operand.test(f, t.comparison.op); err != nil {
		return badOperand(def, f, err)
	}
	c.Test.Op = value.Op(t.comparison.op)
	if t.kind == KindComponent {
		c.To = c.Operand
	}
	return nil
}

// against returns the operator to use with the entity that a name stands for. Nothing is equal to an unknown name, and
// nothing is less or greater either.
func (op Op) against(named world.Entity) Op {
	if named == world.Nobody && op != NotEqual {
		return Equal
	}
	return op
}

// find returns the entity at a fixed end.
func (t *Term) find(b binder, end End) (world.Entity, error) {
	if end.Name == "" {
		return end.Entity, nil
	}
	e, ok := b.Lookup(end.Name)
	if !ok && b.anyName {
		return world.Nobody, nil
	}
	if !ok {
		return 0, fault.New(fault.ErrNoEntity, "%v: no entity is named %s", t, fault.Brief(end.Name))
	}
	return e, nil
}
