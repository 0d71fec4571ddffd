package world

import (
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A copier is one call of [Tx.Copy].
//
// It spawns every copy first, so that each reference among them can be translated as it is met. Then it goes through
// the source one table at a time. The two transactions may be the same one. That is safe because every row that is
// written belongs to a copy, so the rows of the originals stay as they were.
type copier struct {
	from, to  *Tx
	root      Entity
	overrides []OpaquePart

	originals []Entity // rising
	copies    []Entity // one for each original
	ends      []Entity // a buffer for the targets of one original
}

// Copy spawns a copy of root, and of all that would be despawned with it, as the transaction from has them. It gives
// the overrides to the new root, and returns it. On a failure it returns 0.
func (tx *Tx) Copy(from *Tx, root Entity, overrides []OpaquePart) Entity {
	if !tx.Writable() {
		return 0
	}
	for i := range overrides {
		if p := overrides[i].Open(); !p.IsName() {
			tx.Resolve(p.Ref) // which may lay a table out anew, and so must not happen halfway
		}
	}
	c := copier{from: from, to: tx, root: root, overrides: overrides}
	if from.Err() == nil {
		c.copyAll()
	}
	if from.err != nil && from != tx {
		tx.Fail(fmt.Errorf("copy entity %d: the transaction to copy from: %w", root, from.err))
	}
	if tx.err != nil {
		return 0
	}
	newRoot, _ := c.copyOf(root)
	for i := range overrides {
		tx.Give(newRoot, overrides[i].Open())
	}
	if tx.err != nil {
		return 0
	}
	return newRoot
}

func (c *copier) failed() bool { return c.to.err != nil || c.from.err != nil }

// fail records why the copy cannot be made. If the source has failed, that is the real cause, which Copy reports.
func (c *copier) fail(err error) {
	if !c.failed() {
		c.to.Fail(fmt.Errorf("copy entity %d: %w", c.root, err))
	}
}

func (c *copier) withinOneWorld() bool { return c.from.world == c.to.world }

func (c *copier) copyAll() {
	c.from.settle()
	if !c.from.alive(c.root) {
		c.fail(noEntity(c.root))
		return
	}
	prefab := c.from.planDespawn([]Entity{c.root})
	c.originals = prefab.entities
	c.spawnCopies()
	for en := range c.from.entriesIn(prefab.tables) {
		if c.failed() {
			return
		}
		if en.slot != nameSlot && en.Kind != schema.Resource {
			c.copyTable(en.Table)
		}
	}
}

// spawnCopies gives the root the first new id, and the others the next ones in the order of their own.
func (c *copier) spawnCopies() {
	newRoot := c.to.Spawn()
	c.copies = make([]Entity, len(c.originals))
	for i, e := range c.originals {
		if e == c.root {
			c.copies[i] = newRoot
		} else {
			c.copies[i] = c.to.Spawn()
		}
	}
}

// copyOf returns the copy of an entity, if it is one of the originals.
func (c *copier) copyOf(e Entity) (Entity, bool) {
	if i, found := slices.BinarySearch(c.originals, e); found {
		return c.copies[i], true
	}
	return 0, false
}

// copyTable copies the rows that the originals have in one table of the source. A table in which they have none need
// not exist in the destination.
func (c *copier) copyTable(t *Table) {
	source := &c.from.tables[t.slot]
	first := slices.IndexFunc(c.originals, func(e Entity) bool {
		return source.rows.Has(&c.from.access, e) || t.Is(schema.Symmetric) && source.back.Has(&c.from.access, e)
	})
	if first < 0 {
		return
	}
	pair, err := c.pairTable(t)
	if err != nil {
		c.fail(err)
		return
	}
	if pair.to == nil {
		return
	}
	for i := first; i < len(c.originals) && !c.failed(); i++ {
		if t.edges {
			c.copyEdges(&pair, c.originals[i], c.copies[i])
		} else {
			c.copyRow(&pair, Key{From: c.originals[i]}, Key{From: c.copies[i]})
		}
	}
}

// copyEdges copies the edges that lead from one original.
func (c *copier) copyEdges(pair *tablePair, original, copied Entity) {
	c.ends = c.from.Targets(pair.from, original, c.ends[:0])
	if len(c.ends) > 1 && pair.to.Is(schema.Tree) {
		c.fail(fault.New(fault.ErrDefinition,
			"%v is a tree here, and entity %d has several parents where it is copied from", pair.to.Def(), original))
		return
	}
	for _, end := range c.ends {
		k := Key{original, end}
		target, inside := c.copyOf(end)
		if inside && end < original && pair.from.Is(schema.Symmetric) {
			continue // it was copied from its other end
		}
		if !inside {
			target = c.outsideTarget(pair, k)
		}
		if target != 0 {
			c.copyRow(pair, k, Key{copied, target})
		}
	}
}

// outsideTarget returns where the copy of an edge that leaves the originals is to lead, or 0 if it is left out.
func (c *copier) outsideTarget(pair *tablePair, k Key) Entity {
	target, err := c.outsider(k.To)
	if err != nil {
		getsNewParent := k.From == c.root && pair.to.Is(schema.Tree) && c.overridden(pair.to, func(*Part) bool { return true })
		if !getsNewParent {
			c.fail(fmt.Errorf("%s: %w", pair.from.Place(k), err))
		}
		return 0
	}
	if !c.to.alive(target) { // it has been despawned since the snapshot
		return 0
	}
	return target
}

// outsider translates the id of an entity that is not being copied. Within one world the id stays as it is. In another
// world it becomes the id of the entity with the same name, or 0 if the entity is dead.
func (c *copier) outsider(e Entity) (Entity, error) {
	if c.withinOneWorld() {
		return e, nil
	}
	if !c.from.alive(e) {
		return 0, nil
	}
	name := c.from.Name(e)
	if name == "" {
		return 0, fault.New(fault.ErrNoEntity,
			"entity %d is not among those copied, and has no name by which to find it in this world", e)
	}
	namesake, found := c.to.Lookup(name)
	if !found {
		return 0, fault.New(fault.ErrNoEntity,
			"entity %d is not among those copied, and this world has no entity named %s", e, fault.Brief(name))
	}
	return namesake, nil
}

// overridden reports whether one of the overrides is of a table, and passes a test.
func (c *copier) overridden(t *Table, test func(*Part) bool) bool {
	for i := range c.overrides {
		if p := c.overrides[i].Open(); !p.IsName() && c.to.Resolve(p.Ref) == t && test(p) {
			return true
		}
	}
	return false
}

// copyRow copies one component or edge, if the source has it.
func (c *copier) copyRow(pair *tablePair, original, copied Key) {
	source := c.from.Row(pair.from, original)
	if source.IsNil() {
		return
	}
	row := c.to.ScratchRow(pair.to)
	if err := pair.convert(row, source); err != nil {
		c.fail(fmt.Errorf("%s: %w", pair.from.Place(original), err))
		return
	}
	if c.withinOneWorld() {
		c.to.resetUndeclaredUnique(pair.to, row)
	}
	for _, i := range pair.references {
		err := c.translateField(pair.to, row, i)
		if err == nil {
			continue
		}
		replaces := func(p *Part) bool { return p.To == copied.To && p.gives(pair.to.Layout, i) }
		if original.From != c.root || !c.overridden(pair.to, replaces) {
			c.fail(fmt.Errorf("%s: field %q: %w", pair.from.Place(original), pair.to.Fields[i].Name, err))
			return
		}
	}
	c.to.Put(pair.to, copied, row)
}

// translateField rewrites the ids in field i of a row, which holds an entity or a list of them.
func (c *copier) translateField(t *Table, row raw.Ptr, i int) error {
	v := t.Layout.Get(row, i)
	if v.IsNull() {
		return nil
	}
	if t.Fields[i].Type == schema.Entity {
		e, err := c.translate(Entity(v.Int()))
		if err != nil {
			return err
		}
		if e == 0 && !t.Fields[i].Null {
			return t.Layout.Set(row, i, value.Null) // which is how such a field holds 0
		}
		return t.Layout.Set(row, i, integer(e))
	}
	var err error
	list := v.Entities()
	for j := range list {
		if list[j], err = c.translate(list[j]); err != nil {
			return err
		}
	}
	if v, err = value.FromEntities(list); err != nil {
		return err
	}
	return t.Layout.Set(row, i, v)
}

// translate returns what an id in a field of the source means in the destination.
func (c *copier) translate(e Entity) (Entity, error) {
	if copied, inside := c.copyOf(e); inside {
		return copied, nil
	}
	return c.outsider(e)
}
