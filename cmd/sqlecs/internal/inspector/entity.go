package inspector

import (
	"net/url"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
)

// A record is the value of a component or a resource.
type record struct {
	Type  definition `json:"type"`
	Cells []*cell    `json:"cells"`
}

type records struct {
	Records []record  `json:"records"`
	Names   nameIndex `json:"names"`
}

func (r *records) add(tx *world.Tx, t *world.Table, k world.Key) {
	r.Records = append(r.Records, record{definitionOf(t.Def()), r.Names.cells(tx, t, k)})
}

func readResources(tx *world.Tx, _ url.Values) (records, error) {
	resources := records{[]record{}, nameIndex{}}
	for _, def := range tx.Schema().Types() {
		if t, err := tableOf(tx, schema.Resource, def.Name); err == nil {
			resources.add(tx, t, world.ResourceKey)
		}
	}
	return resources, nil
}

type entity struct {
	ID world.Entity `json:"id"`
	records
	Sides []edgeListName `json:"sides"`
}

// An edgeListName stands for a list of edges that is not empty. The page asks for each by itself.
type edgeListName struct {
	Relation string `json:"relation"`
	Side     side   `json:"side"`
}

func readEntity(tx *world.Tx, params url.Values) (entity, error) {
	id, err := findEntity(tx, params.Get("entity"))
	if err != nil {
		return entity{}, err
	}
	e := entity{ID: id, records: records{[]record{}, nameIndex{}}}
	e.Names.add(tx, id)
	for _, t := range tx.Components(id) {
		e.add(tx, t, world.Key{From: id})
	}
	e.Sides, err = edgeListsOf(tx, isPast(params), id)
	return e, err
}

func edgeListsOf(tx *world.Tx, past bool, id world.Entity) ([]edgeListName, error) {
	lists := []edgeListName{}
	for _, def := range tx.Schema().Types() {
		t, err := tx.Table(def.Name)
		if err != nil {
			return nil, err
		}
		for _, s := range sidesOf(def) {
			first, err := listEnds(tx, past, t, s, id).page(0, 1)
			if err != nil {
				return nil, err
			}
			if len(first) > 0 {
				lists = append(lists, edgeListName{t.Name, s})
			}
		}
	}
	return lists, nil
}

// componentsOf returns the names of an entity's components, which say what a nameless entity is.
func componentsOf(tx *world.Tx, e world.Entity) (list []string) {
	for _, t := range tx.Components(e) {
		list = append(list, t.Name)
	}
	return list
}
