package query

import (
	"fmt"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// pollEvery is how many steps a search takes between two looks at whether its transaction has failed.
const pollEvery = 1024

// A pin fixes a target to one entity.
type pin struct {
	target int
	entity world.Entity
}

// A plan is a query that is bound to a snapshot, for one run on either engine.
type plan struct {
	targets   int
	transient bool // some type is in memory only, so SQL cannot answer

	conds  []cond
	pins   tuple
	pinned targetSet
	since  world.Tick

	snapshot *world.Frozen
	living   [1]world.Column
	work     int
	stopped  bool
}

// bind looks up the types and names of resolved, checked terms. A world may define a type otherwise than the
// schema that a term was made with, so kinds and fields are checked again.
func bind(s *world.Frozen, terms Terms, pins []pin, since world.Tick) (*plan, error) {
	p := &plan{targets: 1, since: max(since, 0), snapshot: s, living: [1]world.Column{s.Entities()}}
	var err error
	if p.conds, err = p.bindAll(terms); err != nil {
		return nil, err
	}
	for _, pin := range pins {
		if pin.target < 0 || pin.target >= p.targets {
			return nil, fmt.Errorf("cannot pin target %d: the query's targets are 0 to %d", pin.target, p.targets-1)
		}
		p.pins[pin.target], p.pinned = pin.entity, p.pinned|1<<pin.target
	}
	return p, nil
}

func (p *plan) bindAll(terms Terms) (conds []cond, err error) {
	conds = make([]cond, len(terms))
	for i := 0; i < len(terms) && err == nil; i++ {
		c := &conds[i]
		c.Term, c.targets = &terms[i], terms[i].targetSet()
		switch p.targets = max(p.targets, c.targets.last()+1); c.kind {
		case KindAnyOf:
			c.anyOf, err = p.bindAll(c.Term.anyOf)
		case KindComponent, KindRelation:
			err = p.bindType(c)
		}
	}
	return conds, err
}

func (p *plan) bindType(c *cond) error {
	table, err := p.snapshot.Table(c.ref)
	if err != nil {
		return err
	}
	c.table, c.def = table, table.Def()
	c.columns = [2]world.Column{p.snapshot.Rows(table), p.snapshot.ByTargets(table)}
	c.path = c.transitive && c.from.Target != Any && c.to.Target != Any
	p.transient = p.transient || c.def.Is(schema.Transient)
	if err := c.fits(c.def); err != nil {
		return err
	}
	for _, s := range c.sides() {
		if end := c.end(s); end.Target == Fixed {
			if c.fixed, err = p.find(c, *end); err != nil {
				return err
			}
		}
	}
	if c.comparison != nil {
		return p.bindComparison(c)
	}
	return nil
}

func (p *plan) bindComparison(c *cond) (err error) {
	written := c.comparison
	if c.field, err = c.def.FieldIndex(written.field.Name); err != nil {
		return err
	}
	f, operand := &c.def.Fields[c.field], written.operand
	if operand.form == nameForm {
		e, err := p.find(c, End{Name: operand.value.Text()})
		if err != nil {
			return err
		}
		operand = literal{idForm, value.Int(int64(e))}
	} else if f.Type == written.field.Type && f.Null == written.field.Null {
		c.test = written.test
		return nil
	}
	if c.test, err = operand.test(f, written.op); err != nil {
		return badOperand(c.def, f, err)
	}
	return nil
}

// find returns the entity at a fixed end.
func (p *plan) find(c *cond, end End) (world.Entity, error) {
	if end.Name == "" {
		return end.Entity, nil
	}
	e, ok := p.snapshot.Lookup(end.Name)
	if !ok {
		return 0, fault.New(fault.ErrNoEntity, "%v: no entity is named %s", c.Term, fault.Brief(end.Name))
	}
	return e, nil
}

// alive counts a step of work, and reports whether the transaction still wants an answer.
func (p *plan) alive() bool {
	if p.work++; p.work%pollEvery == 0 {
		p.stopped = p.snapshot.Err() != nil
	}
	return !p.stopped
}
