package inspector

import (
	"net/url"
	"slices"

	"github.com/sqlecs/sqlecs/internal/fault"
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
	ids, err := list.findPage(listEnds(tx, isPast(params), t, s, near), params)
	if err != nil {
		return list, err
	}
	for _, id := range ids {
		far := end{ID: id, Components: componentsOf(tx, id)}
		list.Names.add(tx, id)
		if s != roots && len(t.Fields) > 0 {
			far.Cells = list.Names.cells(tx, t, s.key(near, id))
		}
		if s != outward && t.Is(schema.Tree) {
			far.Children, err = countEnds(listEnds(tx, isPast(params), t, inward, id))
			if err != nil {
				return list, err
			}
		}
		list.Ends = append(list.Ends, far)
	}
	return list, nil
}

// findPage returns the ids of the page that a request asks for, and fills in where that is and the total.
// In place of "skip", the request may give "around": the id of an entity that the page is to hold.
func (list *edges) findPage(ends endList, params url.Values) (ids []world.Entity, err error) {
	list.Skip, err = skipOf(params)
	if err != nil {
		return nil, err
	}
	around, err := wholeNumber(params, "around", "an id")
	if err != nil {
		return nil, err
	}
	if around != 0 {
		position, err := ends.countBelow(world.Entity(around))
		if err != nil {
			return nil, err
		}
		list.Skip = position - position%pageSize
	}
	ids, err = ends.page(list.Skip, pageSize)
	list.Total = int64(len(ids))
	if err == nil && (list.Skip > 0 || list.Total == pageSize) {
		list.Total, err = countEnds(ends)
	}
	return ids, err
}
