package inspector

import (
	"net/url"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

// maxCount stops the count of a huge result, such as a cross product, whose first rows are still quick to show.
const maxCount = 10_000_000

// nameColumn is where render puts the name of target 0, which the page shows beside its id instead.
const nameColumn = 1

func queryOf(tx *world.Tx, params url.Values) (query.Query, error) {
	text := params.Get("q")
	terms, err := query.Parse(tx.Schema(), text)
	if err != nil {
		return query.Query{}, err
	}
	return query.New(terms...), checkNames(tx, text)
}

type page struct {
	SQL     string    `json:"sql"`
	Columns []column  `json:"columns"`
	Skip    int64     `json:"skip"`
	Rows    []row     `json:"rows"`
	More    bool      `json:"more"`
	Names   nameIndex `json:"names"`
}

type column struct {
	field
	Sortable bool `json:"sortable"`
}

type row struct {
	Cells      []*cell  `json:"cells"`
	Components []string `json:"components,omitempty"` // if the query gives nothing but one entity
}

// readRows gives a page of the query "q", sorted by the column that "sort" names if it can be.
func readRows(tx *world.Tx, params url.Values) (p page, err error) {
	q, err := queryOf(tx, params)
	if err != nil {
		return p, err
	}
	rows, err := render.Query((*store.Tx)(tx), q)
	if err != nil {
		return p, err
	}
	q = rows.SortBy(params.Get("sort"), params.Get("order") == "desc")
	p = page{SQL: q.SQL((*store.Tx)(tx)), Rows: []row{}, Names: nameIndex{}}
	if isPast(params) {
		p.SQL, err = render.PastSQL((*store.Tx)(tx), params.Get("at"), p.SQL)
		if err != nil {
			return p, err
		}
	}
	if p.Skip, err = skipOf(params); err != nil {
		return p, err
	}
	columns := slices.Delete(rows.Columns(), nameColumn, nameColumn+1)
	for _, c := range columns {
		p.Columns = append(p.Columns, column{fieldOf(c.Heading, c.Field), rows.Sortable(c.Heading)})
	}
	var values []value.Value
	skip := p.Skip
	for r := range rows.All() {
		skip--
		if skip >= 0 {
			continue
		}
		p.More = len(p.Rows) == pageSize
		if p.More {
			break
		}
		var shown row
		values = slices.Delete(r.AppendCells(values[:0]), nameColumn, nameColumn+1)
		for i, v := range values {
			shown.Cells = append(shown.Cells, p.Names.cell(tx, columns[i].Field, v, briefText))
		}
		if len(columns) == 1 {
			shown.Components = componentsOf(tx, r.Entities[0])
		}
		p.Rows = append(p.Rows, shown)
	}
	return p, nil
}

type rowCount struct {
	Rows int64 `json:"rows"`
	More bool  `json:"more"`
}

// countRows has a route of its own, so that the first page need not wait for it.
func countRows(tx *world.Tx, params url.Values) (rowCount, error) {
	q, err := queryOf(tx, params)
	if err != nil {
		return rowCount{}, err
	}
	rows, err := render.Query((*store.Tx)(tx), q)
	if err != nil {
		return rowCount{}, err
	}
	n, err := rows.Count(maxCount + 1)
	return rowCount{min(n, maxCount), n > maxCount}, err
}
