package render

import (
	"cmp"
	"io"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Grid is a result that has a cell for each row and column. Its rows are read as they are written, so only once.
type Grid struct {
	columns []Column
	whole   bool // a table shows all of every value, however narrow the terminal is

	// eachRow calls visit with the cells of each row, and stops at the first error.
	eachRow func(visit func(cells []value.Value) error) error
	// writeJSONL is separate, since an object of JSON may group several cells.
	writeJSONL func(io.Writer) error
}

// The fields that stand for the kinds of value in SQL.
var (
	integerField = &schema.Field{Type: schema.Int64}
	floatField   = &schema.Field{Type: schema.Float64}
	textField    = &schema.Field{Type: schema.String, Null: true}
	blobField    = &schema.Field{Type: schema.Bytes}
)

// fieldOf returns the field as which a cell is written. A column of SQL has none of its own, since its cells may differ
// in kind.
func (c Column) fieldOf(cell value.Value) *schema.Field {
	if c.Field != nil {
		return c.Field
	}
	switch cell.Kind() {
	case value.KindInt:
		return integerField
	case value.KindFloat:
		return floatField
	case value.KindBlob:
		return blobField
	default:
		return textField
	}
}

func isNumeric(f *schema.Field) bool { return value.IsNumber(f.Type) || f.Type == schema.Entity }

// WriteJSONL writes one JSON object for each row.
func (g Grid) WriteJSONL(w io.Writer) error { return g.writeJSONL(w) }

// WriteCSV writes the headings and the rows.
func (g Grid) WriteCSV(out *sheet.Writer) error {
	for _, c := range g.columns {
		out.Text(c.Heading)
	}
	if err := out.EndRow(); err != nil {
		return err
	}
	err := g.eachRow(func(cells []value.Value) error {
		for i, cell := range cells {
			out.Value(g.columns[i].fieldOf(cell), cell)
		}
		return out.EndRow()
	})
	return cmp.Or(out.Flush(), err)
}

// WriteTable writes the headings and the rows, aligned. It returns how many columns did not fit a terminal.
func (g Grid) WriteTable(w io.Writer) (hidden int, err error) {
	width := 0
	if !g.whole {
		width = terminal.Width(w)
	}
	out := terminal.NewTable(w, width)
	for _, c := range g.columns {
		out.AddColumn(c.Heading, isNumeric(c.fieldOf(value.Null)))
	}
	var text []byte
	texts := make([]string, len(g.columns))
	err = g.eachRow(func(cells []value.Value) error {
		for i, cell := range cells {
			f := g.columns[i].fieldOf(cell)
			if g.columns[i].Field == nil && isNumeric(f) {
				out.SetNumeric(i)
			}
			text = value.AppendText(text[:0], f, cell)
			texts[i] = string(text)
		}
		return out.AddRow(texts...)
	})
	if err != nil {
		return 0, err
	}
	err = out.Flush()
	return out.Hidden(), err
}
