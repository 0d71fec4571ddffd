package inspector

import (
	"cmp"
	"net/url"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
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
	Sides []sideOf `json:"sides"`
}

// A sideOf names a list of edges that is not empty. The page asks for each by itself.
type sideOf struct {
	Relation string `json:"relation"`
	Side     side   `json:"side"`
}

// findEntity reads an id or a name as the command line does, and returns that entity if it is alive.
func findEntity(tx *world.Tx, text string) (world.Entity, error) {
	e, err := operand.Entity((*store.Tx)(tx), text)
	if err == nil && !tx.Alive(e) {
		err = cmp.Or(tx.Err(), fault.New(fault.ErrNoEntity, "entity %d is not alive", e))
	}
	return e, err
}

func readEntity(tx *world.Tx, params url.Values) (entity, error) {
	id, err := findEntity(tx, params.Get("entity"))
	if err != nil {
		return entity{}, err
	}
	e := entity{id, records{[]record{}, nameIndex{}}, []sideOf{}}
	e.Names.add(tx, id)
	for _, t := range tx.Components(id) {
		e.add(tx, t, world.Key{From: id})
	}
	for _, t := range tx.Schema().Types() {
		for _, s := range sidesOf(t) {
			found := func(*sqlite.Stmt) { e.Sides = append(e.Sides, sideOf{t.Name, s}) }
			if err := eachRow(tx, s.selectEnds(t, id)+" LIMIT 1", found); err != nil {
				return e, err
			}
		}
	}
	return e, nil
}

// componentsOf returns the names of an entity's components, which say what a nameless entity is.
func componentsOf(tx *world.Tx, e world.Entity) (list []string) {
	for _, t := range tx.Components(e) {
		list = append(list, t.Name)
	}
	return list
}
