package world

import (
	"cmp"
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// Despawn ends an entity, and reports whether it was alive.
func (tx *Tx) Despawn(e Entity) bool {
	if !tx.Writable() || !tx.alive(e) {
		return false
	}
	tx.DespawnAll([]Block{BlockOf(e)})
	return tx.err == nil
}

// DespawnAll ends the entities of some blocks, which are in order, and those that cascade from them.
// If a relation restricts any of it, nothing is changed.
func (tx *Tx) DespawnAll(blocks []Block) {
	if tx.settle(); !tx.Writable() {
		return
	}
	d := doom{tx: tx, blocks: blocks}
	d.cascade()
	d.eachRestriction(func(t *Table, k Key) {
		if tx.err == nil {
			tx.Fail(errRestricted(t, k))
		}
	})
	if tx.err == nil {
		tx.strip(d.blocks, func(*Table) bool { return true })
	}
}

// strip removes all that some entities have, and every edge to them, from the chosen tables.
func (tx *Tx) strip(blocks []Block, chosen func(*Table) bool) {
	tx.unshare()
	for slot := range tx.tables {
		en := &tx.tables[slot]
		if en.Table == nil || en.Kind == schema.Resource || !chosen(en.Table) {
			continue
		}
		for _, b := range blocks {
			if en.edges {
				tx.cut(en, b, true)
				tx.cut(en, b, false)
			} else {
				tx.removeRows(en, b)
			}
		}
	}
}

// A doom is the set of entities that one despawn ends.
type doom struct {
	tx     *Tx
	blocks []Block
	byPage map[int64]*column.Bits // the same set, made when first needed
}

func (d *doom) page(e Entity) *column.Bits {
	if d.byPage == nil {
		d.byPage = make(map[int64]*column.Bits, len(d.blocks))
		for _, b := range d.blocks {
			d.byPage[b.Page] = &b.Rows
		}
	}
	rows := d.byPage[column.PageOf(e)]
	if rows == nil {
		rows = new(column.Bits)
		d.byPage[column.PageOf(e)] = rows
	}
	return rows
}

func (d *doom) has(e Entity) bool { return d.page(e).Has(uint8(e)) }

// cascade adds whatever points to a doomed entity through a cascading relation, at any depth.
func (d *doom) cascade() {
	var found []Entity
	add := func(_ *Table, k Key) {
		if rows := d.page(k.From); !rows.Has(uint8(k.From)) {
			rows.Add(uint8(k.From))
			found = append(found, k.From)
		}
	}
	for _, b := range d.blocks {
		d.eachPointer(b, schema.Cascade, add)
	}
	for i := 0; i < len(found); i++ { //nolint:intrange // found grows
		d.eachPointer(BlockOf(found[i]), schema.Cascade, add)
	}
	if len(found) == 0 {
		return
	}
	d.blocks = make([]Block, 0, len(d.byPage))
	for page, rows := range d.byPage {
		d.blocks = append(d.blocks, Block{page, *rows})
	}
	slices.SortFunc(d.blocks, func(a, b Block) int { return cmp.Compare(a.Page, b.Page) })
}

// eachRestriction visits the restricting edges that lead from a survivor to a doomed entity.
func (d *doom) eachRestriction(visit func(*Table, Key)) {
	for _, b := range d.blocks {
		d.eachPointer(b, schema.Restrict, func(t *Table, k Key) {
			if !d.has(k.From) {
				visit(t, k)
			}
		})
	}
}

func errRestricted(t *Table, k Key) error {
	return fault.New(fault.ErrRestricted,
		"despawn entity %d: entity %d points to it through %v, which restricts; remove that edge first",
		k.To, k.From, t.Def())
}

// eachPointer visits the edges that lead to a block, in the relations that have a rule.
func (d *doom) eachPointer(b Block, rule schema.Rule, visit func(*Table, Key)) {
	for slot := range d.tx.tables {
		en := &d.tx.tables[slot]
		if en.Table == nil || !en.Is(rule) {
			continue
		}
		sides := []*column.Tree{&en.back, &en.rows}
		if !en.Is(schema.Symmetric) {
			sides = sides[:1]
		}
		for _, side := range sides {
			p := side.Page(&d.tx.access, b.Page)
			for r := range side.Shape.Records(p, b.Page, b.Rows.And(p.Rows)) {
				visit(en.Table, Key{r.To, r.From})
			}
		}
	}
}
