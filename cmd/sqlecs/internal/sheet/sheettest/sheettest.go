// Package sheettest reads a whole sheet without a world, for the tests of each format.
package sheettest

import (
	"errors"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// ErrCell matches the error for a readable cell that its field cannot hold. An inferred field holds all its cells.
var ErrCell = errors.New("a cell does not fit its field")

// Infer gives the first columns the known fields, and infers those of the others.
func Infer(s *sheet.Sheet, known ...schema.Field) error {
	for i, c := range s.Columns {
		c.Field = &schema.Field{Name: c.Name}
		c.New = i >= len(known)
		if !c.New {
			*c.Field = known[i]
		}
	}
	return s.Infer()
}

// Values returns the rows of a sheet that has its fields.
func Values(s *sheet.Sheet) (rows [][]value.Value, err error) {
	err = s.Rows(func(r *sheet.Row) error {
		row := make([]value.Value, len(s.Columns))
		for i, c := range s.Columns {
			var err error
			row[i], _, err = c.Value(r)
			if err != nil && r.Cells[c.Index].Kind != sheet.Unreadable {
				err = fault.New(ErrCell, "%w", err)
			}
			if err != nil {
				return c.Wrap(err)
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Describe returns a sheet that has its fields as "a:int64 b:string? | 1 null | …", or its error.
func Describe(s *sheet.Sheet) string {
	rows, err := Values(s)
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, c := range s.Columns {
		word := c.Field.Name + ":" + string(c.Field.Type)
		if c.Field.Null {
			word += "?"
		}
		words = append(words, word)
	}
	for _, row := range rows {
		words = append(words, "|")
		for i, v := range row {
			words = append(words, string(value.AppendJSON(nil, s.Columns[i].Field, v)))
		}
	}
	return strings.Join(words, " ")
}

// Report infers the fields of a sheet that has just been opened. It returns the sheet's description and then its notes,
// one a line, or else the error.
func Report(s *sheet.Sheet, err error) string {
	if err == nil {
		err = Infer(s)
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(append([]string{Describe(s)}, s.Notes...), "\n")
}
