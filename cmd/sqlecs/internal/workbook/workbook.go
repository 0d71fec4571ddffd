// Package workbook reads one sheet of an Excel workbook (.xlsx), as a [sheet.Sheet].
//
// A workbook is a zip archive of XML parts. The library excelize gives the text of each cell, and the formats that
// make a number a date. Two things are done here before it sees the file:
//
//   - archive.go picks the parts that one sheet needs, and holds them to the limits. The library would unpack every
//     part, and decode some of them whole.
//   - markup.go learns each cell's type. The library's streaming reader gives only text, and takes damaged XML for the
//     end of the sheet. Its other reader holds hundreds of bytes for each cell.
//
// cell.go joins a cell's text to its type. XML is slow to parse and a sheet is scanned several times, so the rows are
// read once and kept in memory (grid.go).
package workbook

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// Open reads the sheet with the given name. With no name, it reads the first that is visible and not empty.
func Open(f *input.File, name string, o sheet.Options) (*sheet.Sheet, error) {
	a, err := openArchive(f)
	if err != nil {
		return nil, f.At(0).Wrap(err)
	}
	chosen, cells, err := a.choose(name)
	if err != nil {
		return nil, f.At(0).Wrap(err)
	}
	rows, err := a.read(chosen, cells)
	if err != nil {
		return nil, f.At(0).Wrap(err)
	}
	s, err := sheet.FromGrid(f, rows.scan, o)
	if err != nil {
		return nil, a.withChoice(err, name, chosen)
	}
	if name == "" && len(a.tabs) > 1 {
		s.Note(0, "the sheet %s was read; --sheet chooses among %s", fault.Brief(chosen.name), a.tabNames())
	}
	inData := func(m mergedCells) bool { return m.firstRow > s.Header && !o.Skips(m.firstRow) }
	if i := slices.IndexFunc(cells.merged, inData); i >= 0 {
		m := cells.merged[i]
		s.Note(m.firstRow, "the cells %s are merged, so the first has the value and the others are empty", m.ref)
	}
	return s, nil
}

// withChoice adds to an error that the user may have meant another sheet.
func (a *archive) withChoice(err error, name string, chosen tab) error {
	if name != "" || len(a.tabs) == 1 {
		return err
	}
	return fmt.Errorf("%w (this is the sheet %s; --sheet chooses among %s)", err, fault.Brief(chosen.name), a.tabNames())
}

// choose returns the sheet to read, with its markup.
func (a *archive) choose(name string) (tab, *markup, error) {
	if name == "" {
		return a.firstTable()
	}
	i := slices.IndexFunc(a.tabs, func(t tab) bool { return strings.EqualFold(t.name, name) })
	if i < 0 {
		return tab{}, nil, fmt.Errorf("there is no sheet %s; --sheet chooses among %s", fault.Brief(name), a.tabNames())
	}
	cells, err := a.readMarkup(a.tabs[i])
	return a.tabs[i], cells, err
}

// firstTable returns the first sheet that is visible and not empty. If that has a single column and a later one has
// more, it may well be a page of remarks, and the user must choose.
func (a *archive) firstTable() (first tab, firstCells *markup, err error) {
	for _, t := range a.tabs {
		if t.hidden {
			continue
		}
		cells, err := a.readMarkup(t)
		switch {
		case err != nil:
			return tab{}, nil, err
		case cells.columns() > 1 && firstCells == nil:
			return t, cells, nil
		case cells.columns() > 1:
			return tab{}, nil, fmt.Errorf("the first sheet, %s, has one column and may not be the table; --sheet chooses "+
				"among %s", fault.Brief(first.name), a.tabNames())
		case cells.columns() == 1 && firstCells == nil:
			first = t
			firstCells = cells
		}
	}
	if firstCells == nil {
		return tab{}, nil, fmt.Errorf("no visible sheet has any cells; --sheet chooses among %s", a.tabNames())
	}
	return first, firstCells, nil
}

func (a *archive) tabNames() string {
	const most = 30
	var quoted []string
	for _, t := range a.tabs[:min(len(a.tabs), most)] {
		name := fault.Brief(t.name)
		if t.hidden {
			name += " (hidden)"
		}
		quoted = append(quoted, name)
	}
	if len(a.tabs) > most {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}

// partInMemory is the size of the largest sheet or list of strings that the library holds in memory. It unpacks larger
// ones to temporary files.
const partInMemory = 8 << 20

// read has the library read a sheet's values.
func (a *archive) read(t tab, cells *markup) (rows *grid, err error) {
	dir, err := os.MkdirTemp("", "sqlecs-import-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil { // the library trusts some of the indexes in a file
			err = damaged(fmt.Errorf("%v", cause))
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}()
	path, err := a.extract(t, dir)
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenFile(path, excelize.Options{
		RawCellValue: true, UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: partInMemory, TmpDir: dir,
	})
	if err != nil {
		return nil, damaged(err)
	}
	defer book.Close() // it only removes files in dir
	return a.readValues(book, t, cells)
}

func (a *archive) readValues(book *excelize.File, t tab, cells *markup) (*grid, error) {
	values, err := book.Rows(t.name)
	if err != nil {
		return nil, damaged(err)
	}
	defer values.Close() // it was only read
	convert, err := newConverter(book)
	if err != nil {
		return nil, damaged(err)
	}
	g := &grid{file: a.file}
	var row []sheet.Cell
	line := 0 // the library gives every row from the first, even those that the file leaves out
	for _, types := range cells.rows {
		if err := a.file.Err(); err != nil {
			return nil, err
		}
		for ; line < types.line; line++ {
			if !values.Next() {
				return nil, a.file.At(types.line).Wrap(damaged(errors.New("the row cannot be read")))
			}
		}
		texts, err := values.Columns()
		if err != nil {
			return nil, a.file.At(line).Wrap(damaged(err))
		}
		row = convert.appendRow(row[:0], texts, types.cells)
		g.add(line, row)
	}
	return g, nil
}

func damaged(cause error) error { return fmt.Errorf("the workbook is damaged: %w", cause) }
