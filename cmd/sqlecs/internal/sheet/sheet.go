// Package sheet reads tables as people save them, and writes CSV that reads back unchanged. It knows nothing of worlds:
// package table connects a sheet to one.
//
// Reading has three steps:
//
//   - [Open] returns the [Sheet] in a CSV file, after finding its delimiter and its row of headings. Other formats
//     supply their rows to [FromGrid] or [FromRecords], and are treated alike from there on.
//   - [Sheet.Infer] looks at every cell, to find the type of each [Column] and how it writes numbers and dates.
//   - [Sheet.Rows] gives each [Row], whose cells [Column.Value] converts.
//
// If a file can be read in two ways, the error names the flag that chooses between them. If the way that was taken
// drops characters from a cell, a note does. [Writer] writes CSV.
package sheet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// A Sheet is a table with headings.
type Sheet struct {
	Columns []*Column // those with a heading or a value
	Header  int       // the line of the headings
	Notes   []string  // what a user should know of how it was read

	// Keys, if set, makes [Sheet.Rows] pass over each row that has an empty cell in one of these columns.
	Keys []*Column

	file    *input.File
	options Options
	scan    Scan // the rows below the headings, blank or not

	width    int   // of a row that has every column
	unheaded []int // the positions before width that are not columns, and so must be empty

	delimiter byte // of CSV
	exported  bool // it is CSV whose first heading is that of an export, so quotes around a number mean text
	records   bool // it is JSON, so every row is data, and every cell is a JSON value
}

// FromGrid returns the table in a grid of cells, such as a workbook has. All its rows must have the same length. The
// headings are found as in CSV.
func FromGrid(f *input.File, grid Scan, o Options) (*Sheet, error) {
	s := &Sheet{file: f, options: o}
	grid = o.filter(grid)
	start, err := sampleGrid(grid, &o)
	if err != nil {
		return nil, err
	}
	s.scan = func(visit func(*Row) error) error {
		return grid(func(r *Row) error {
			if r.Line <= s.Header {
				return nil
			}
			return visit(r)
		})
	}
	return s, s.readHeader(start)
}

// FromRecords returns a table of JSON values, whose headings are known. Each row has a cell for every heading.
func FromRecords(f *input.File, headings []string, rows Scan, o Options) *Sheet {
	s := &Sheet{file: f, options: o, scan: o.filter(rows), records: true}
	for i, heading := range headings {
		s.addColumn(i, heading)
	}
	s.separateNames()
	return s
}

// Rows calls visit with each row below the headings that is not blank. The row has a cell for every column, and is
// valid during the call. An error gains the row's place.
func (s *Sheet) Rows(visit func(*Row) error) error {
	return s.scan(func(r *Row) error {
		if r.blank() {
			return nil
		}
		s.options.markNulls(r)
		if s.lacksKey(r) {
			return nil
		}
		if err := s.checkShape(r); err != nil {
			return err
		}
		return visit(r)
	})
}

func (s *Sheet) lacksKey(r *Row) bool {
	return slices.ContainsFunc(s.Keys, func(c *Column) bool { return c.Index >= len(r.Cells) || r.Cells[c.Index].Text == "" })
}

// SingleRow returns the row of a sheet that must have exactly one, as a resource's does. If all the rows are blank it
// returns the first, since a row of empty values looks blank.
func (s *Sheet) SingleRow() (*Row, error) {
	only := &Row{Cells: make([]Cell, s.width)}
	filled := false
	err := s.scan(func(r *Row) error {
		switch {
		case r.blank() && only.Line != 0:
			return nil
		case filled:
			return fmt.Errorf("a resource has one value, so its table has one row; %s", r.SkipAdvice())
		}
		filled = !r.blank()
		s.options.markNulls(r)
		only.Line = r.Line
		copy(only.Cells, r.Cells)
		if filled {
			return s.checkShape(r)
		}
		return nil
	})
	if err == nil && only.Line == 0 {
		err = s.file.At(s.Header).Wrap(errors.New("no row follows the headings"))
	}
	return only, err
}

// checkShape refuses a row that is too short, or that has a value where there is no column.
func (s *Sheet) checkShape(r *Row) error {
	if len(r.Cells) < s.width {
		return fmt.Errorf("the row ends after %d of %d columns, at %s; give it its empty cells, %s",
			len(r.Cells), s.width, fault.Brief(r.Cells[len(r.Cells)-1].Text), s.shapeAdvice(r))
	}
	stray := func(i int) error {
		if i >= len(r.Cells) || r.Cells[i].Text == "" {
			return nil
		}
		remedy := "add one, or quote a cell that holds the delimiter"
		if s.delimiter == 0 {
			remedy = "add one"
		}
		return fmt.Errorf("column %d has %s but no heading; %s, %s", i+1, fault.Brief(r.Cells[i].Text), remedy, s.shapeAdvice(r))
	}
	for _, i := range s.unheaded {
		if err := stray(i); err != nil {
			return err
		}
	}
	for i := s.width; i < len(r.Cells); i++ {
		if err := stray(i); err != nil {
			return err
		}
	}
	return nil
}

// shapeAdvice ends the error for a row that does not fit the headings.
func (s *Sheet) shapeAdvice(r *Row) string {
	skip := fmt.Sprintf("--skip-lines %d", r.Line)
	if prefix := r.commentPrefix(); prefix != "" {
		skip += " or --comment " + terminal.ShellQuote(prefix)
	}
	if s.delimiter == 0 {
		return fmt.Sprintf("or pass over the row with %s; the headings were taken from row %d, and --header-row says "+
			"where they are", skip, s.Header)
	}
	return fmt.Sprintf("or pass over the row with %s; if the headings are not those of line %d, split at %q, use "+
		"--header-row or --delimiter", skip, s.Header, s.delimiter)
}

// Note adds to what the user is told. The line may be 0, for the file as a whole.
func (s *Sheet) Note(line int, format string, args ...any) {
	s.Notes = append(s.Notes, s.file.At(line).String()+": "+fmt.Sprintf(format, args...))
}
