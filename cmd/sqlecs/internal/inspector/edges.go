package inspector

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A side says which of a relation's edges are listed.
type side string

const (
	outward side = "out"
	inward  side = "in"
	either  side = "both"  // of a symmetric relation
	roots   side = "roots" // no edges, but the entities of a tree that have children and no parent
)

// sidesOf returns the sides on which an entity can have edges of a type.
func sidesOf(t *schema.Type) []side {
	switch {
	case t.Kind != schema.Relation:
		return nil
	case t.Is(schema.Symmetric):
		return []side{either}
	}
	return []side{outward, inward}
}

// selectEnds returns the SELECT of the entities on this side of e. Edges are paged in SQL, because the cache would load
// all of an entity's edges at once, and there may be a million.
func (s side) selectEnds(t *schema.Type, e world.Entity) string {
	table := names.Quote(t.Name)
	switch s {
	case outward:
		return fmt.Sprintf("SELECT target FROM %s WHERE source = %d", table, e)
	case inward:
		return fmt.Sprintf("SELECT source FROM %s WHERE target = %d", table, e)
	case either:
		return fmt.Sprintf("%s AND source < target UNION ALL %s", inward.selectEnds(t, e), outward.selectEnds(t, e))
	}
	return fmt.Sprintf("SELECT _id FROM (SELECT DISTINCT target AS _id FROM %[1]s) "+
		"WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE source = _id)", table)
}

func (s side) key(near, far world.Entity) world.Key {
	if s == inward {
		return world.Key{From: far, To: near}
	}
	return world.Key{From: near, To: far}
}

type edges struct {
	Type  definition `json:"type"`
	Skip  int64      `json:"skip"`
	Total int64      `json:"total"`
	Ends  []end      `json:"ends"`
	Names nameIndex  `json:"names"`
}

// An end is the entity at the far end of an edge.
type end struct {
	ID         world.Entity `json:"id"`
	Cells      []*cell      `json:"cells,omitempty"` // of the edge
	Components []string     `json:"components,omitempty"`
	Children   int64        `json:"children,omitempty"` // on the way down a tree
}

func readEdges(tx *world.Tx, params url.Values) (list edges, err error) {
	t, err := tableOf(tx, schema.Relation, params.Get("relation"))
	if err != nil {
		return list, err
	}
	var near world.Entity
	s := side(params.Get("side"))
	switch {
	case slices.Contains(sidesOf(t.Def()), s):
		near, err = findEntity(tx, params.Get("entity"))
	case s != roots:
		err = badRequestf("%v has no side %s", t.Def(), fault.Brief(string(s)))
	case !t.Is(schema.Tree):
		err = badRequestf("%v is not a tree", t.Def())
	}
	if err != nil {
		return list, err
	}
	list = edges{Type: definitionOf(t.Def()), Ends: []end{}, Names: nameIndex{}}
	if list.Skip, err = skipOf(params); err != nil {
		return list, err
	}
	if err := list.find(tx, s.selectEnds(t.Def(), near)); err != nil {
		return list, err
	}
	for i := 0; i < len(list.Ends) && err == nil; i++ {
		far := &list.Ends[i]
		list.Names.add(tx, far.ID)
		far.Components = componentsOf(tx, far.ID)
		if s != roots && len(t.Fields) > 0 {
			far.Cells = list.Names.cells(tx, t, s.key(near, far.ID))
		}
		if s != outward && t.Is(schema.Tree) {
			far.Children, err = countEnds(tx, inward.selectEnds(t.Def(), far.ID))
		}
	}
	return list, err
}

// find fills in one page of the ids that a SELECT gives, and their total.
func (list *edges) find(tx *world.Tx, ends string) error {
	page := fmt.Sprintf("%s ORDER BY 1 LIMIT %d OFFSET %d", ends, pageSize, list.Skip)
	err := eachRow(tx, page, func(row *sqlite.Stmt) { list.Ends = append(list.Ends, end{ID: world.Entity(row.Int(0))}) })
	list.Total = int64(len(list.Ends))
	if err == nil && (list.Skip > 0 || list.Total == pageSize) {
		list.Total, err = countEnds(tx, ends)
	}
	return err
}

func countEnds(tx *world.Tx, ends string) (n int64, err error) {
	err = eachRow(tx, "SELECT count(*) FROM ("+ends+")", func(row *sqlite.Stmt) { n = row.Int(0) })
	return n, err
}
