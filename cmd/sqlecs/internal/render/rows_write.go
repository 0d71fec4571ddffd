package render

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"math"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// NoLimit is a limit on rows that no query reaches.
const NoLimit = math.MaxInt64

// first yields up to limit rows. It stops without looking for another, which could take long.
func (r *Rows) first(limit int64) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		if limit == 0 {
			return
		}
		for row := range r.All() {
			limit--
			if !yield(row) || limit == 0 {
				return
			}
		}
	}
}

// Count returns the number of rows, or limit as soon as there are that many.
func (r *Rows) Count(limit int64) (n int64, err error) {
	switch limit {
	case 0:
	case NoLimit:
		n = int64(r.query.Count(r.tx))
	default:
		for range r.query.All(r.tx) {
			n++
			if n == limit {
				break
			}
		}
	}
	return n, r.tx.Err()
}

// WriteJSONL writes up to limit rows, one JSON object a line.
func (r *Rows) WriteJSONL(w io.Writer, limit int64) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for row := range r.first(limit) {
		line = append(row.AppendJSON(line[:0]), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), r.tx.Err())
}

// WriteCSV writes the headings and up to limit rows.
func (r *Rows) WriteCSV(w io.Writer, limit int64) error {
	out := sheet.NewWriter(w)
	columns := r.Columns()
	out.Terminal = terminal.Is(w)
	for _, c := range columns {
		out.Text(c.Heading)
	}
	if err := out.EndRow(); err != nil {
		return err
	}
	var cells []value.Value
	for row := range r.first(limit) {
		cells = row.AppendCells(cells[:0])
		for i, v := range cells {
			out.Value(columns[i].Field, v)
		}
		if err := out.EndRow(); err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), r.tx.Err())
}

// WriteTable writes the headings and up to limit rows, aligned. It returns how many columns did not fit a terminal.
func (r *Rows) WriteTable(w io.Writer, limit int64) (hidden int, err error) {
	columns := r.Columns()
	out := terminal.NewTable(w, terminal.Width(w))
	for _, c := range columns {
		out.AddColumn(c.Heading, value.IsNumber(c.Field.Type) || c.Field.Type == schema.Entity)
	}
	var cells []value.Value
	var text []byte
	texts := make([]string, len(columns))
	for row := range r.first(limit) {
		cells = row.AppendCells(cells[:0])
		for i, v := range cells {
			text = value.AppendText(text[:0], columns[i].Field, v)
			texts[i] = string(text)
		}
		if err := out.AddRow(texts...); err != nil {
			return 0, err
		}
	}
	if err := r.tx.Err(); err != nil {
		return 0, err
	}
	err = out.Flush()
	return out.Hidden(), err
}
