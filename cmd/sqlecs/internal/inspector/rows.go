package inspector

import (
	"net/url"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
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

func rowsOf(tx *world.Tx, params url.Values) (*render.Rows, error) {
	q, err := queryOf(tx, params)
	if err != nil {
		return nil, err
	}
	return render.Query((*store.Tx)(tx), q)
}

type page struct {
	SQL     string    `json:"sql"`
	Columns []field   `json:"columns"`
	Skip    int64     `json:"skip"`
	Rows    []row     `json:"rows"`
	More    bool      `json:"more"`
	Names   nameIndex `json:"names"`
}

type row struct {
	Cells      []*cell  `json:"cells"`
	Components []string `json:"components,omitempty"` // if the query gives nothing but one entity
}

// readRows gives a page of the query "q", sorted by the column that "sort" names, if there is one.
func readRows(tx *world.Tx, params url.Values) (page, error) {
	rows, err := rowsOf(tx, params)
	if err != nil {
		return page{}, err
	}
	skip, err := skipOf(params)
	if err != nil {
		return page{}, err
	}
	order := sortOrder{heading: params.Get("sort"), descending: params.Get("order") == "desc"}
	sql := rows.SortBy(order.heading, order.descending).SQL((*store.Tx)(tx))
	if isPast(params) {
		sql, err = render.PastSQL((*store.Tx)(tx), params.Get("at"), sql)
		if err != nil {
			return page{}, err
		}
	}

	// One row beyond the page tells whether there are more.
	positions := positionsFrom(skip, pageSize+1)
	if order.needsScan(rows) {
		sql += "\n-- The inspector then sorts these rows by " + order.heading + "."
		positions, err = order.scan(rows, skip, pageSize+1)
		if err != nil {
			return page{}, err
		}
	}
	p := page{SQL: sql, Skip: skip, Names: nameIndex{}}
	p.fill(tx, rows, positions)
	return p, nil
}

// fill sets the columns, and the rows at some positions of a query's result. The result may end before the last ones.
func (p *page) fill(tx *world.Tx, rows *render.Rows, positions []int64) {
	columns := slices.Delete(rows.Columns(), nameColumn, nameColumn+1)
	for _, c := range columns {
		p.Columns = append(p.Columns, fieldOf(c.Heading, c.Field))
	}
	wanted := map[int64]int{} // from a position in the result to one on the page
	for i, position := range positions {
		wanted[position] = i
	}
	p.Rows = make([]row, len(positions))
	found := 0
	position := int64(0)
	for r := range rows.All() {
		if i, ok := wanted[position]; ok {
			p.Rows[i] = p.rowOf(tx, columns, r)
			found++
		}
		if found == len(positions) {
			break
		}
		position++
	}
	p.Rows = p.Rows[:min(found, pageSize)]
	p.More = found > pageSize
}

func (p *page) rowOf(tx *world.Tx, columns []render.Column, r *render.Row) (shown row) {
	for i, v := range slices.Delete(r.AppendCells(nil), nameColumn, nameColumn+1) {
		shown.Cells = append(shown.Cells, p.Names.cell(tx, columns[i].Field, v, briefText))
	}
	if len(columns) == 1 {
		shown.Components = componentsOf(tx, r.Entities[0])
	}
	return shown
}

type rowCount struct {
	Rows int64 `json:"rows"`
	More bool  `json:"more"`
}

// countRows has a route of its own, so that the first page need not wait for it.
func countRows(tx *world.Tx, params url.Values) (rowCount, error) {
	rows, err := rowsOf(tx, params)
	if err != nil {
		return rowCount{}, err
	}
	n, err := rows.Count(maxCount + 1)
	return rowCount{min(n, maxCount), n > maxCount}, err
}
