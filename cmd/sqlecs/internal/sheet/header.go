package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
)

// The delimiter and the headings are found from the start of the file.
const (
	sampleRows  = 100
	sampleBytes = 1 << 20
)

// A sample is the first rows that are not blank.
type sample struct {
	rows   []Row
	width  int         // the commonest
	widths map[int]int // how many rows have each
	tried  int         // rows, including those of CSV that could not be split
	size   int         // of their text

	options *Options

	delimiter byte  // that split the rows of CSV
	err       error // why the first row of CSV could not be read
}

func (m *sample) full() bool { return m.tried >= sampleRows || m.size >= sampleBytes }

// fit returns the share of rows that have the commonest width.
func (m *sample) fit() float64 { return float64(m.widths[m.width]) / float64(max(m.tried, 1)) }

func (m *sample) add(r *Row) {
	if r.blank() {
		return
	}
	if m.widths == nil {
		m.widths = map[int]int{}
	}
	n := len(r.Cells)
	m.tried++
	m.widths[n]++
	if m.widths[n] > m.widths[m.width] || m.widths[n] == m.widths[m.width] && n > m.width {
		m.width = n
	}
	for _, c := range r.Cells {
		m.size += len(c.Text) + 1
	}
	m.rows = append(m.rows, r.clone())
}

// sampleGrid returns the first rows of a grid, from the header row on if that is given.
func sampleGrid(grid Scan, o *Options) (*sample, error) {
	m := &sample{options: o}
	errFull := errors.New("the sample is full")
	err := grid(func(r *Row) error {
		if m.full() {
			return errFull
		}
		if r.Line >= o.HeaderRow {
			m.add(r)
		}
		return nil
	})
	if errors.Is(err, errFull) {
		return m, nil
	}
	return m, err
}

// findHeader returns the row of headings.
func (s *Sheet) findHeader(m *sample) (Row, error) {
	switch {
	case len(m.rows) == 0:
		return Row{}, fmt.Errorf("there are no headings at or after line %d", max(s.options.HeaderRow, 1))
	case s.options.HeaderRow != 0:
		return m.rows[0], nil
	}
	return s.headerBelowTitle(m)
}

// headerBelowTitle returns the row of headings. That is the first row, unless it is too short to head the table and a
// later row clearly does, as under a title. In doubt it keeps the first row, and the error comes later from the row
// that does not fit.
func (s *Sheet) headerBelowTitle(m *sample) (Row, error) {
	top := m.rows[0]
	if m.headsEveryColumn(0) {
		for i := 1; i < min(len(m.rows), 6); i++ {
			if m.looksMoreLikeHeader(i) {
				return top, s.file.At(m.rows[i].Line).Errorf("either this line or line %d could hold the headings; "+
					"say which with --header-row", top.Line)
			}
		}
		if value := m.valueOnTop(); value != "" {
			return top, s.file.At(top.Line).Errorf("the first row holds the value %s, so the headings seem to be "+
				"missing; add them, or use --header-row %d", fault.Brief(value), top.Line)
		}
		if m.mayBeTitleOfList() {
			s.Note(top.Line, "%s was read as the heading; if it is a title, use --header-row %d",
				fault.Brief(top.Cells[0].Text), m.rows[1].Line)
		}
		return top, nil
	}
	i := cmp.Or(m.wholeHeader(), m.partialHeader())
	if i > 0 {
		s.Note(m.rows[i].Line, "the headings are here, and the lines above were passed over; --header-row names another line")
	}
	return m.rows[i], nil
}

// wholeHeader returns the first row below the top that heads every column, if it clearly holds headings. Otherwise it
// returns 0.
func (m *sample) wholeHeader() int {
	for i := 1; i < len(m.rows); i++ {
		if !m.headsEveryColumn(i) {
			continue
		}
		if m.isClearlyHeader(i) {
			return i
		}
		break
	}
	return 0
}

// partialHeader is wholeHeader for a table with a column of remarks, which has no heading. It looks only at the first
// row that has more cells than a title.
func (m *sample) partialHeader() int {
	for i := range m.rows {
		if m.filledCells(i) == 1 {
			continue
		}
		if i > 0 && m.isClearlyHeader(i) {
			return i
		}
		break
	}
	return 0
}

// isClearlyHeader reports whether row i, which is below the top, holds words that stand out as headings.
func (m *sample) isClearlyHeader(i int) bool {
	title := m.filledCells(i-1) == 1 && m.filledCells(i) > 2 // two could be one value with a stray delimiter
	return m.allWords(i) && (m.afterGap(i) || m.isComment(i-1) || title || m.headsValues(i))
}

// valueOnTop returns a number or a date that makes the first row look like data, or "". Numbers still count as headings
// if a word in the same row heads a column of values, or if they count up beside a word, as years and levels do.
func (m *sample) valueOnTop() string {
	cells := m.rows[0].Cells
	values := slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool { return c.Text == "" || isWord(c) })
	counting := len(values) > 1 && slices.ContainsFunc(cells, isWord)
	for i, c := range values {
		counting = counting && atoi(c.Text) == atoi(values[0].Text)+i
	}
	if len(values) == 0 || counting || m.headsValues(0) {
		return ""
	}
	return values[0].Text
}

// looksMoreLikeHeader reports whether row i looks more like the headings than a first row that is wide enough to be them.
func (m *sample) looksMoreLikeHeader(i int) bool {
	if !m.headsEveryColumn(i) || !m.allWords(i) || m.dataAbove(i) {
		return false
	}
	return m.headsValues(i) && (m.afterGap(i) || !m.allWords(0) || m.isComment(0))
}

// mayBeTitleOfList reports whether the first row of a single column is several words that a blank line sets off.
func (m *sample) mayBeTitleOfList() bool {
	return m.width == 1 && len(m.rows) > 1 && m.afterGap(1) && m.allWords(1) && strings.Contains(m.rows[0].Cells[0].Text, " ")
}

func (m *sample) isComment(i int) bool { return strings.HasPrefix(m.rows[i].Cells[0].Text, "#") }

// headsEveryColumn reports whether row i has a heading for every column that the usual rows below it use.
func (m *sample) headsEveryColumn(i int) bool {
	heads := m.rows[i].Cells
	for _, r := range m.rows[i+1:] {
		for j, c := range r.Cells {
			if len(r.Cells) == m.width && c.Text != "" && (j >= len(heads) || heads[j].Text == "") {
				return false
			}
		}
	}
	return true
}

func (m *sample) filledCells(i int) (cells int) {
	for _, c := range m.rows[i].Cells {
		if c.Text != "" {
			cells++
		}
	}
	return cells
}

func (m *sample) allWords(i int) bool {
	return !slices.ContainsFunc(m.rows[i].Cells, func(c Cell) bool { return c.Text != "" && !isWord(c) })
}

// isWord reports whether a cell could well be a heading, as "y" and "inf" could.
func isWord(c Cell) bool { return c.Text != "" && (readingsOf(c)&^boolean == 0 || isNaNOrInf(c.Text)) }

// afterGap reports whether a blank line comes before row i.
func (m *sample) afterGap(i int) bool {
	above := m.rows[i-1]
	for line := above.Line + above.breaks + 1; line < m.rows[i].Line; line++ {
		if !m.options.Skips(line) {
			return true
		}
	}
	return false
}

// dataAbove reports whether a row between the first and row i looks like data.
func (m *sample) dataAbove(i int) bool {
	for j := 1; j < i; j++ {
		if !m.allWords(j) {
			return true
		}
	}
	return false
}

// headsValues reports whether some word of row i stands over nothing but numbers, dates or truth values.
func (m *sample) headsValues(i int) bool {
	for j, head := range m.rows[i].Cells {
		values := 0
		words := 0
		for _, r := range m.rows[i+1:] {
			switch {
			case j >= len(r.Cells) || r.Cells[j].Text == "" || len(r.Cells) != m.width:
			case readingsOf(r.Cells[j]) == 0:
				words++
			default:
				values++
			}
		}
		if readingsOf(head) == 0 && isWord(head) && values > 0 && words == 0 {
			return true
		}
	}
	return false
}
