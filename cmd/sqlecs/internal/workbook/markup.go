package workbook

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

const (
	// maxArea is the most cells in the rectangle that a sheet's values span, leaving out empty rows.
	maxArea = 50_000_000
	// maxText is the most text in a sheet's cells. The size of the file does not bound that, since every cell may refer to
	// one long shared string.
	maxText = 256 << 20
	// maxMerged is how many merged ranges are remembered, for a note about the first below the headings.
	maxMerged = 1000
)

// A storage is how a cell holds its value.
type storage uint8

const (
	asNumber  storage = iota
	asText            // which includes an error such as #N/A
	asResult          // a formula's result, which the file calls text
	asBool            // 0 or 1
	asDate            // in ISO 8601, which few programs write
	asUnsaved         // a formula with no result
)

var storages = map[string]storage{"s": asText, "inlineStr": asText, "e": asText, "str": asResult, "b": asBool, "d": asDate}

// A cellType is what a cell's markup says of its value.
type cellType struct {
	storage storage
	style   uint16
}

// A markup is the types of a sheet's cells.
type markup struct {
	rows   []rowTypes // those that have a value
	merged []mergedCells

	left, width int // the first and the last column that have a value, counted from 1
}

// columns returns how many columns the values span.
func (m *markup) columns() int {
	if m.width == 0 {
		return 0
	}
	return m.width - m.left + 1
}

type rowTypes struct {
	line  int
	cells []cellType // up to the last that has a value
}

type mergedCells struct {
	ref      string // such as A3:A5
	firstRow int
}

// A markupReader builds a markup from the tokens of a sheet, which look like this:
//
//	<row r="2">
//	  <c r="A2" t="s"><v>7</v></c>            the shared string 7
//	  <c r="C2" s="3"><f>B2*2</f><v>8</v></c> a formula with its result, in the style 3
//	</row>
//
// A row or a cell without an r follows the one before it.
type markupReader struct {
	markup
	stringSizes []int32
	size        int // of the text in the rows before this one

	line    int
	column  int        // counted from 1
	row     []cellType // so far
	rowSize int
	cell    openCell
}

// An openCell is what has been read of the current cell.
type openCell struct {
	cellType
	shared  bool // its value is the index of a shared string
	formula bool
	inline  bool   // it has text of its own
	saved   bool   // it has a v, which may be empty
	value   []byte // what is in that
	inValue bool
}

func (a *archive) readMarkup(t tab) (*markup, error) {
	const cellDepth = 4 // worksheet, sheetData, row, c
	r := &markupReader{stringSizes: a.stringSizes}
	err := a.walk(t.part, cellDepth, func(token xml.Token) error {
		switch token := token.(type) {
		case xml.StartElement:
			return r.start(&token)
		case xml.CharData:
			r.addText(token)
		case xml.EndElement:
			return r.end(token.Name.Local)
		}
		return nil
	})
	return &r.markup, a.file.At(r.line).Wrap(err)
}

func (r *markupReader) start(e *xml.StartElement) error {
	switch e.Name.Local {
	case "row":
		return r.startRow(attribute(e, "r"))
	case "c":
		return r.startCell(e)
	case "f":
		r.cell.formula = true
	case "is":
		r.cell.inline = true
	case "v":
		r.cell.saved = true
		r.cell.inValue = true
		r.cell.value = r.cell.value[:0]
	case "mergeCell":
		r.addMerged(attribute(e, "ref"))
	}
	return nil
}

func (r *markupReader) addText(text []byte) {
	if r.cell.inValue {
		r.cell.value = append(r.cell.value, text...)
	} else if r.cell.inline {
		r.rowSize += len(text)
	}
}

func (r *markupReader) end(name string) error {
	switch name {
	case "v":
		r.cell.inValue = false
	case "c":
		return r.endCell()
	case "row":
		return r.endRow()
	}
	return nil
}

func (r *markupReader) startRow(number string) error {
	line := r.line + 1
	if number != "" {
		line, _ = strconv.Atoi(number) // a bad one gives a line that is refused below
	}
	if line <= r.line || line > excelize.TotalRows {
		return damaged(fmt.Errorf("the next row, %s, is out of order or past the limit of %d rows",
			fault.Brief(number), excelize.TotalRows))
	}
	r.line = line
	r.column = 0
	r.row = r.row[:0]
	return nil
}

func (r *markupReader) startCell(e *xml.StartElement) error {
	column := r.column + 1
	ref := attribute(e, "r")
	if ref != "" {
		column, _, _ = excelize.CellNameToCoordinates(ref) // a bad one gives a column that is refused below
	}
	if column <= r.column || column > sheet.MaxCells {
		return damaged(fmt.Errorf("the cell %s is out of order or past the limit of %d cells", fault.Brief(ref), sheet.MaxCells))
	}
	r.column = column
	r.cell = openCell{shared: attribute(e, "t") == "s", value: r.cell.value[:0]}
	r.cell.storage = storages[attribute(e, "t")]
	if text := attribute(e, "s"); text != "" {
		style, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return damaged(fmt.Errorf("column %d has the style %s", column, fault.Brief(text)))
		}
		r.cell.style = uint16(style)
	}
	return nil
}

func (r *markupReader) endCell() error {
	c := r.cell
	r.cell.inline = false
	switch {
	case len(c.value) > 0 || c.inline:
	case c.formula && (!c.saved || c.storage != asResult): // only text can be an empty result
		c.storage = asUnsaved
	default:
		return nil
	}
	r.rowSize += len(c.value)
	if c.shared && len(c.value) > 0 {
		i, err := strconv.Atoi(strings.TrimSpace(string(c.value)))
		if err != nil || i < 0 || i >= len(r.stringSizes) {
			return damaged(fmt.Errorf("column %d refers to a text that the workbook lacks", r.column))
		}
		r.rowSize += int(r.stringSizes[i])
	}
	switch {
	case r.rowSize > input.MaxLine:
		return fmt.Errorf("the row is longer than the limit of %d MiB", input.MaxLine>>20)
	case r.size+r.rowSize > maxText:
		return fmt.Errorf("the sheet's cells unpack to more than the limit of %d MiB; save it as CSV", maxText>>20)
	}
	if r.column <= len(r.row) {
		return damaged(errors.New("a cell is inside another"))
	}
	r.row = append(r.row, make([]cellType, r.column-len(r.row))...)
	r.row[r.column-1] = c.cellType
	r.left = min(cmp.Or(r.left, r.column), r.column)
	return nil
}

func (r *markupReader) endRow() error {
	if len(r.row) == 0 {
		return nil
	}
	r.rows = append(r.rows, rowTypes{r.line, slices.Clone(r.row)})
	r.width = max(r.width, len(r.row))
	r.row = r.row[:0]
	r.size += r.rowSize
	r.rowSize = 0
	if len(r.rows) > maxArea/r.width {
		return fmt.Errorf("the sheet's values span %d columns, and more than the limit of %d cells", r.width, maxArea)
	}
	return nil
}

func (r *markupReader) addMerged(ref string) {
	first, _, _ := strings.Cut(ref, ":")
	_, row, err := excelize.CellNameToCoordinates(first)
	if err == nil && len(r.merged) < maxMerged && len(ref) <= len("XFD1048576:XFD1048576") {
		r.merged = append(r.merged, mergedCells{ref, row})
	}
}
