package render

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// Select returns the rows of a user's statement.
func Select(statement *sqlite.UserSelect) Grid {
	var g Grid
	for _, heading := range distinct(statement.Columns) {
		g.columns = append(g.columns, Column{Heading: heading})
	}
	g.eachRow = func(visit func([]value.Value) error) error {
		cells := make([]value.Value, len(g.columns))
		for {
			ok, err := statement.Next(cells)
			if !ok {
				return err
			}
			if err := visit(cells); err != nil {
				return err
			}
		}
	}
	g.writeJSONL = func(w io.Writer) error { return writeFlatJSONL(w, g) }
	return g
}

// distinct numbers the repeats of a heading as SQLite does in a view: entity, entity:1, entity:2. A reader of JSON would
// otherwise keep only one of their values.
func distinct(headings []string) []string {
	var result []string
	for _, heading := range headings {
		unused := heading
		for n := 1; slices.Contains(result, unused); n++ {
			unused = fmt.Sprintf("%s:%d", heading, n)
		}
		result = append(result, unused)
	}
	return result
}

// writeFlatJSONL writes an object for each row, with a key for each column.
func writeFlatJSONL(w io.Writer, g Grid) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	err := g.eachRow(func(cells []value.Value) error {
		line = append(line[:0], '{')
		for i, cell := range cells {
			if cell.Kind() == value.KindText { // SQL can make text of any bytes, but JSON must be UTF-8
				cell = value.Text(strings.ToValidUTF8(cell.Text(), "\ufffd"))
			}
			line = appendKey(line, g.columns[i].Heading)
			line = value.AppendJSON(line, g.columns[i].fieldOf(cell), cell)
		}
		line = append(line, "}\n"...)
		_, err := out.Write(line)
		return err
	})
	return cmp.Or(out.Flush(), err)
}

// CopyToSQL makes the rows the temporary table "rows" of a connection, with the names of [Rows.Columns].
//
// That name hides a type of the same name, which the query may be reading on this connection. So the rows go into a
// table of another name, and "rows" is a view that is made last.
func (r *Rows) CopyToSQL(conn *sqlite.Conn) (err error) {
	// This pragma forbids even temporary tables. The file is still safe without it, since it is open read-only.
	if err := conn.Exec("PRAGMA query_only = OFF"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Exec("PRAGMA query_only = ON")) }()

	grid := r.Grid(NoLimit)
	var columns []string
	for _, c := range grid.columns {
		columns = append(columns, names.Quote(c.Heading)+" "+affinity(c.Field))
	}
	if err := conn.Exec("CREATE TEMP TABLE ecs_rows (" + strings.Join(columns, ", ") + ")"); err != nil {
		return err
	}
	insert := "INSERT INTO temp.ecs_rows VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	err = grid.eachRow(func(cells []value.Value) error {
		for i, cell := range cells {
			cells[i] = forArithmetic(grid.columns[i], cell)
		}
		return conn.Exec(insert, cells...)
	})
	if err != nil {
		return err
	}
	return conn.Exec(`CREATE TEMP VIEW "rows" AS SELECT * FROM ecs_rows`)
}

// affinity returns the type of a column of "rows". With it, SQLite compares the column as it does the field's own, so
// that hp > '50' means the same in both.
func affinity(f *schema.Field) string {
	switch {
	case f.Type == schema.Uint64: // INTEGER would round the digits of a large one to a float
		return ""
	case value.IsFloat(f.Type):
		return "REAL"
	}
	return value.ColumnType(f)
}

// forArithmetic returns a cell in the form in which SQL counts and averages it rightly.
func forArithmetic(c Column, cell value.Value) value.Value {
	switch {
	case cell.IsNaN(), c.Field == nameField && cell.Text() == "":
		return value.Null
	case cell.Kind() == value.KindUint && cell.Uint() > math.MaxInt64: // as an integer it would be negative
		return value.Text(strconv.FormatUint(cell.Uint(), 10))
	}
	return cell
}
