package inspector

import (
	"net/url"
	"path/filepath"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// A definition is a type as the page knows it.
type definition struct {
	Name   string      `json:"name"`
	Kind   schema.Kind `json:"kind"`
	Rules  []string    `json:"rules"`
	Fields []field     `json:"fields"`
}

type field struct {
	Name    string           `json:"name"`
	Type    schema.FieldType `json:"type"`
	Null    bool             `json:"null"` // it can be set to null, as an entity field always can
	Numeric bool             `json:"numeric"`
	Index   bool             `json:"index"`
	Unique  bool             `json:"unique"`
}

func fieldOf(name string, f *schema.Field) field {
	return field{name, f.Type, value.HoldsNull(f), value.IsNumber(f.Type), f.Index, f.Unique}
}

func definitionOf(t *schema.Type) definition {
	d := definition{t.Name, t.Kind, render.Rules(t), []field{}}
	for _, f := range t.Fields {
		d.Fields = append(d.Fields, fieldOf(f.Name, &f))
	}
	return d
}

// tableOf returns the type of that kind and name.
func tableOf(tx *world.Tx, kind schema.Kind, name string) (*world.Table, error) {
	t, err := tx.Table(name)
	if err == nil && t.Kind != kind {
		return nil, badRequestf("%v is not a %s", t.Def(), kind)
	}
	return t, err
}

type summary struct {
	Name     string      `json:"name"`
	Write    bool        `json:"write"`
	Entities int64       `json:"entities"`
	Types    []typeCount `json:"types"`
}

type typeCount struct {
	definition
	Rows int64 `json:"rows"`
}

func (in *Inspector) readSummary(tx *world.Tx, params url.Values) (s summary, err error) {
	count := countInFile
	if isPast(params) {
		count = countInCache
	}
	s = summary{Name: filepath.Base(in.options.Path), Write: in.options.Write, Types: []typeCount{}}
	for _, t := range tx.Schema().Types() {
		rows, err := count(tx, t.Name)
		if err != nil {
			return s, err
		}
		s.Types = append(s.Types, typeCount{definitionOf(t), rows})
	}
	s.Entities, err = count(tx, entitiesTable)
	return s, err
}

const entitiesTable = "entities"

// countInFile counts a table's rows in SQL, which loads nothing into the cache.
func countInFile(tx *world.Tx, table string) (int64, error) {
	return render.CountRows((*store.Tx)(tx), table, "")
}

// countInCache is countInFile for a snapshot. It loads the whole table.
func countInCache(tx *world.Tx, table string) (n int64, err error) {
	state := tx.Freeze()
	if state == nil {
		return 0, tx.Err()
	}
	defer state.Release()
	rows := state.Entities()
	if table != entitiesTable {
		t, err := tx.Table(table)
		if err != nil {
			return 0, err
		}
		rows = state.Rows(t)
	}
	for range rows.Records() {
		n++
	}
	return n, state.Err()
}
