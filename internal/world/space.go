package world

import (
	"slices"

	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/raw"
	"github.com/sqlecs/sqlecs/internal/spatial"
)

// A Space is a component whose rows are points.
type Space struct {
	Table  *Table
	Fields [3]int // the index of the field for each axis
	spatial.Metric
}

// PointOf returns the point of a row. A null coordinate is NaN.
func (s *Space) PointOf(row raw.Ptr) spatial.Point {
	x, y, z := s.coordinates(row)
	return spatial.Point{x, y, z}
}

// coordinates is PointOf in a form that the compiler keeps in registers, as it does no array.
func (s *Space) coordinates(row raw.Ptr) (x, y, z float64) {
	l := s.Table.Layout
	x = l.Float(row, s.Fields[0])
	y = l.Float(row, s.Fields[1])
	if s.Axes == 3 {
		z = l.Float(row, s.Fields[2])
	}
	return x, y, z
}

// Within appends, rising, the entities of the frozen state that are within a radius of a point.
func (f *Frozen) Within(found []Entity, space *Space, center *spatial.Point, radius float64) []Entity {
	points := pointColumn{f.tx, space, &f.tables[space.Table.slot].rows}
	return points.within(found, &f.grids, center, radius)
}

// A Neighbourhood is the result of a search of the live world. Later writes do not show in it.
type Neighbourhood struct {
	Entities []Entity
	rows     raw.Ptr   // a shallow copy of the row of each
	places   []raw.Ptr // where those were; its length is the room in rows
	table    *Table
}

// Row returns the row of entity i.
func (n *Neighbourhood) Row(i int) raw.Ptr { return n.table.Layout.At(n.rows, i) }

// Within searches the live world. The caller should hand the result to [Tx.Recycle] once it has no more use for it.
func (tx *Tx) Within(space *Space, center *spatial.Point, radius float64) *Neighbourhood {
	t := space.Table
	n := tx.spareNeighbourhood(t)
	en := tx.read(t)
	if en == nil {
		return n
	}
	n.Entities = pointColumn{tx, space, &en.rows}.within(n.Entities, &tx.grids, center, radius)
	if len(n.places) < len(n.Entities) {
		n.places = make([]raw.Ptr, cap(n.Entities))
		n.rows = t.Layout.Alloc(len(n.places))
	}
	places := n.places[:len(n.Entities)]
	reader := en.rows.Reader(&tx.access)
	reader.Point(places, n.Entities, 1, 0)
	for i, row := range places {
		if row.IsNil() { // it is damaged or could not be loaded, and the transaction has failed
			n.Entities = n.Entities[:0]
			break
		}
		t.Layout.Copy(n.Row(i), row, 1)
	}
	return n
}

// Recycle lets a later search use the memory of a result.
func (tx *Tx) Recycle(n *Neighbourhood) {
	if !tx.done {
		tx.neighbourhoods = append(tx.neighbourhoods, n)
	}
}

func (tx *Tx) spareNeighbourhood(t *Table) *Neighbourhood {
	for i, n := range slices.Backward(tx.neighbourhoods) {
		if n.table == t {
			tx.neighbourhoods = slices.Delete(tx.neighbourhoods, i, i+1)
			n.Entities = n.Entities[:0]
			return n
		}
	}
	return &Neighbourhood{table: t}
}

// A pointColumn is one version of a space's column, as a transaction reads it.
type pointColumn struct {
	tx    *Tx
	space *Space
	rows  *column.Tree
}

// within appends, rising, the entities that are within a radius of a point.
func (c pointColumn) within(found []Entity, held *heldGrids, center *spatial.Point, radius float64) []Entity {
	if !center.Finite() {
		return found
	}
	var grid *sharedGrid
	if spatial.CanIndex(radius) {
		grid = held.gridFor(c, radius)
	}
	if grid == nil || !grid.CanSearch(center) {
		return c.scanWithin(found, *center, radius)
	}

	start := len(found)
	found = grid.AppendWithin(found, center, radius)
	slices.Sort(found[start:])
	near := slices.Compact(found[start:])
	if grid.hasOldEntries {
		for _, e := range near { // so that the waits for their rows overlap
			if leaf := c.rows.Loaded(e); leaf != nil {
				leaf.At(max(leaf.Slot(e), 0)).Prefetch(1)
			}
		}
		near = slices.DeleteFunc(near, func(e Entity) bool {
			p, ok := c.pointOf(e)
			return !ok || !c.space.Within(center, &p, radius)
		})
	}
	return found[:start+len(near)]
}

func (c pointColumn) scanWithin(found []Entity, center spatial.Point, radius float64) []Entity {
	c.each(column.AllIDs, func(e Entity, x, y, z float64) {
		if c.space.Within(&center, &spatial.Point{x, y, z}, radius) {
			found = append(found, e)
		}
	})
	return found
}

// pointOf returns an entity's point, if it has one that is finite.
func (c pointColumn) pointOf(e Entity) (p spatial.Point, ok bool) {
	leaf := c.rows.Leaf(&c.tx.access, e)
	slot := leaf.Slot(e)
	if slot < 0 || !leaf.Sound() && c.damaged(leaf, e) {
		return p, false
	}
	p = c.space.PointOf(leaf.At(slot))
	return p, p.Finite()
}

// each visits the finite points of a range of ids, in order.
func (c pointColumn) each(ids column.Range, visit func(e Entity, x, y, z float64)) {
	if ids.First == ids.Last { // which must not pack the leaf, as the writer may be removing row after row from it
		if p, ok := c.pointOf(ids.First); ok {
			visit(ids.First, p[0], p[1], p[2])
		}
		return
	}
	for leaf := range c.rows.Leaves(&c.tx.access, ids) {
		for slot := range leaf.Len() {
			e := leaf.Entity(slot)
			if e < ids.First || e > ids.Last || !leaf.Sound() && c.damaged(leaf, e) {
				continue
			}
			if x, y, z := c.space.coordinates(leaf.At(slot)); spatial.Finite(x, y, z) {
				visit(e, x, y, z)
			}
		}
	}
}

// damaged reports whether a coordinate of an entity could not be read. If so, the transaction fails.
func (c pointColumn) damaged(leaf *column.Leaf, e Entity) bool {
	damage := slices.DeleteFunc(leaf.DamageAt(e, 0), func(d column.Damage) bool {
		return !slices.Contains(c.space.Fields[:c.space.Axes], d.Field)
	})
	return c.tx.access.Report(c.rows.Shape, damage)
}
