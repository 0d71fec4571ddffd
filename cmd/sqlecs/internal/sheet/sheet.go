// Package sheet reads CSV as people save it, and writes CSV that reads back unchanged. It knows nothing of worlds:
// package table connects a sheet to one.
//
// Reading has three steps:
//
//   - [Open] returns a [Sheet], after guessing the delimiter and the row of headings from the start of the file.
//   - [Sheet.Infer] looks at every cell, to find the type of each [Column] and how it writes numbers and dates.
//   - [Sheet.Rows] gives each [Row], whose cells [Column.Value] converts.
//
// If a file can be read in two ways, the error names the flag that chooses between them. [Writer] writes CSV.
package sheet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/structs"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// Options override what would be guessed from a file's content. A zero field is guessed.
type Options struct {
	Delimiter byte
	HeaderRow int // the line of the headings; every row below it is then data
	Decimal   Reading
	DateOrder Reading
}

// A Sheet is a table in a CSV file.
type Sheet struct {
	Columns []*Column // those with a heading
	Header  int       // the line of the headings
	Notes   []string  // what a user should know of how it was read

	file      *input.File
	options   Options
	delimiter byte
	exported  bool  // the first heading is that of an export, so quotes around a number mean text
	width     int   // of a row that has every column
	unheaded  []int // the columns before width that have no heading
}

// Open finds the delimiter and the headings of a file.
func Open(f *input.File, o Options) (*Sheet, error) {
	s := &Sheet{file: f, options: o}
	header, err := s.findHeader()
	if err != nil {
		return nil, f.At(0).Wrap(err)
	}
	first := header.Cells[0]
	s.Header = header.Line
	s.exported = !first.quoted && (first.Text == "entity" || first.Text == "source")
	return s, f.At(s.Header).Wrap(s.readHeadings(header.Cells))
}

func (s *Sheet) readHeadings(cells []Cell) error {
	seen := map[string]*Column{}
	for i, cell := range cells {
		heading := strings.TrimSpace(cell.Text)
		if heading == "" {
			s.unheaded = append(s.unheaded, i)
			continue
		}
		c := &Column{Heading: heading, Name: FieldName(heading), Index: i}
		if heading == NameHeading {
			c.Name = heading
		} else if c.Name == "" {
			c.Name = fmt.Sprintf("column_%d", i+1)
		}
		if first := seen[c.Name]; first != nil && names.Equal(first.Heading, heading) {
			return fmt.Errorf("columns %d and %d are both headed %s; rename one", first.Index+1, i+1, fault.Brief(heading))
		}
		seen[c.Name] = c
		s.Columns = append(s.Columns, c)
		s.width = i + 1
	}
	return nil
}

// NameHeading heads the column of entities' names. No field can be called so.
const NameHeading = "_name"

// FieldName turns a heading or a file's name into a name for a field or a type: "Max HP" gives max_hp.
func FieldName(heading string) string {
	words := strings.FieldsFunc(norm.NFC.String(heading), func(r rune) bool { return !names.Continues(r) })
	for i, word := range words {
		words[i] = structs.SnakeCase(word)
	}
	name := strings.TrimLeft(strings.Join(words, "_"), "_")
	if name != "" && strings.IndexFunc(name, names.Starts) != 0 {
		return "n" + name
	}
	return name
}

// Column returns the column that a user calls name, by its heading or its field's name.
func (s *Sheet) Column(name string) (*Column, error) {
	var headings []string
	var near *Column
	for _, c := range s.Columns {
		if names.Equal(c.Heading, name) {
			return c, nil
		}
		headings = append(headings, c.Heading)
		if near == nil && c.Name == FieldName(name) {
			near = c
		}
	}
	if near != nil {
		return near, nil
	}
	hint := fault.Hint(name, headings)
	if hint == "" {
		hint = "; the headings are " + fault.Brief(strings.Join(headings, ", "))
	}
	return nil, s.file.At(s.Header).Errorf("there is no column %s%s", fault.Brief(name), hint)
}

// Rows calls visit with each row below the headings that is not blank. The row has a cell for every column, and is
// valid during the call. An error gains the row's place.
func (s *Sheet) Rows(visit func(*Row) error) error {
	return s.scan(func(r *Row) error {
		if r.blank() {
			return nil
		}
		if err := s.checkShape(r); err != nil {
			return err
		}
		return visit(r)
	})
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
			return errors.New("a resource has one value, so its table has one row")
		}
		filled = !r.blank()
		only.Line = r.Line
		copy(only.Cells, r.Cells)
		if filled {
			return s.checkShape(r)
		}
		return nil
	})
	if err == nil && only.Line == 0 {
		err = s.file.At(s.Header).Errorf("no row follows the headings")
	}
	return only, err
}

// scan calls visit with every row below the headings, blank or not.
func (s *Sheet) scan(visit func(*Row) error) error {
	rows := newScanner(s.file.Window(), s.delimiter)
	err := rows.skipTo(s.Header)
	for err == nil {
		err = rows.next()
		if err == nil && rows.row.Line > s.Header {
			err = visit(&rows.row)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return s.file.At(rows.row.Line).Wrap(err)
}

// checkShape refuses a row that is too short, or that has a value in a column without a heading.
func (s *Sheet) checkShape(r *Row) error {
	const advice = "if the headings are not those of line %d, split at %q, use --header-row or --delimiter"
	if len(r.Cells) < s.width {
		return fmt.Errorf("the row ends after %d of %d columns, at %s; delete it, or give it its empty cells; "+advice,
			len(r.Cells), s.width, fault.Brief(r.Cells[len(r.Cells)-1].Text), s.Header, s.delimiter)
	}
	stray := func(i int) error {
		if i >= len(r.Cells) || r.Cells[i].Text == "" {
			return nil
		}
		return fmt.Errorf("column %d has %s but no heading; add one, or quote a cell that holds the delimiter; "+advice,
			i+1, fault.Brief(r.Cells[i].Text), s.Header, s.delimiter)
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

func (s *Sheet) note(line int, format string, args ...any) {
	s.Notes = append(s.Notes, s.file.At(line).String()+": "+fmt.Sprintf(format, args...))
}
