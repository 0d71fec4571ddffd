package world

import (
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/schema"
)

// Targets appends, rising, the entities that e has an edge to. A symmetric edge leads both ways.
func (tx *Tx) Targets(t *Table, e Entity, ends []Entity) []Entity {
	en := tx.read(t)
	if en == nil {
		return ends
	}
	return en.targets(&tx.access, e, ends)
}

func (en *entry) targets(a *column.Access, e Entity, ends []Entity) []Entity {
	out := en.rows.Links(a, e)
	if en.Is(schema.Symmetric) {
		return column.AppendNeighbours(ends, e, en.back.Links(a, e), out)
	}
	return out.AppendEnds(ends)
}

// Sources appends, rising, the entities that have an edge to e.
func (tx *Tx) Sources(t *Table, e Entity, ends []Entity) []Entity {
	if t.Is(schema.Symmetric) {
		return tx.Targets(t, e, ends)
	}
	if en := tx.read(t); en != nil {
		return en.back.Links(&tx.access, e).AppendEnds(ends)
	}
	return ends
}

// Parent returns the target of an entity's edge in a tree.
func (tx *Tx) Parent(t *Table, e Entity) (Entity, bool) {
	en := tx.read(t)
	if en == nil {
		return 0, false
	}
	link, ok := en.rows.Links(&tx.access, e).First()
	return link.To, ok
}

// checkCycle says whether a new edge of a tree would make its source its own ancestor.
func (tx *Tx) checkCycle(en *entry, k Key) error {
	if k.From == k.To {
		return fault.New(fault.ErrCycle, "an entity cannot be its own parent")
	}
	if en.back.Links(&tx.access, k.From).Len() == 0 {
		return nil // a leaf is no one's ancestor, so a deep chain is built in linear time
	}
	// The walk leaves a marker at each power of two, and so ends on a cycle that got into the file.
	for at, marker, steps := k.To, k.To, 1; ; steps++ {
		parent, ok := en.rows.Links(&tx.access, at).First()
		at = parent.To
		switch {
		case ok && at == k.From:
			return fault.New(fault.ErrCycle, "that would make a cycle, as entity %d lies under %d", k.To, k.From)
		case !ok || at == marker:
			return nil
		case steps&(steps-1) == 0:
			marker = at
		}
	}
}

func (tx *Tx) storeEdge(en *entry, k Key, row raw.Ptr, stamp bool) {
	a := &tx.access
	links := en.rows.Links(a, k.From)
	link, exists := links.Find(k.To)
	if !exists {
		if parent, ok := links.First(); ok && en.Is(schema.Tree) {
			tx.unlink(en, Key{k.From, parent.To})
		}
		link = column.Link{To: k.To, Added: a.Now}
		en.back.Link(a, k.To, column.Link{To: k.From})
	}
	link.Value = en.Layout.Alloc(1)
	if stamp {
		link.Changed = a.Now
	}
	en.Layout.Copy(link.Value, row, 1)
	en.rows.Link(a, k.From, link)
}

func (tx *Tx) unlink(en *entry, k Key) bool {
	a := &tx.access
	if _, ok := en.rows.Links(a, k.From).Find(k.To); !ok {
		return false
	}
	tx.noteRemoval(en, k)
	en.rows.Unlink(a, k.From, k.To)
	en.back.Unlink(a, k.To, k.From)
	tx.noteChange()
	return true
}

// Unrelate removes every edge that leads from some entities, whose ids rise.
func (tx *Tx) Unrelate(t *Table, entities []Entity) {
	en := tx.edit(t)
	if en == nil {
		return
	}
	tx.removeEdges(en, entities, bySources)
	if t.Is(schema.Symmetric) {
		tx.removeEdges(en, entities, byTargets)
	}
}

// removeEdges removes the edges that have one of some entities, whose ids rise, at a given side.
func (tx *Tx) removeEdges(en *entry, entities []Entity, at side) {
	a := &tx.access
	near := en.side(at)
	far := en.side(at.other())
	for _, e := range entities {
		for link := range near.Links(a, e).All() {
			if en.notesRemovals {
				tx.noteRemoval(en, at.key(e, link.To))
			}
			far.Unlink(a, link.To, e)
		}
	}
	if near.Remove(a, entities) {
		tx.noteChange()
	}
}

// A side is one of the two columns of a relation. A component has only the first.
type side int64

const (
	bySources side = iota
	byTargets
)

func (s side) other() side { return s ^ 1 }

// key returns the key of the edge that has near at this side, and far at the other.
func (s side) key(near, far Entity) Key {
	if s == byTargets {
		return Key{far, near}
	}
	return Key{near, far}
}

func (en *entry) side(s side) *column.Tree {
	if s == byTargets {
		return &en.back
	}
	return &en.rows
}
