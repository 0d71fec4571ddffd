package sheet

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// The delimiter and the headings are found from the start of the file.
const (
	sampleRows  = 100
	sampleBytes = 1 << 20
)

// sepLine matches the line "sep=;" with which Excel lets a file name its delimiter.
var sepLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t ])"?[,;\t]*[\r\n]`)

// A readSample is the first rows that are not blank, as one delimiter splits them.
type sample struct {
	delimiter byte
	rows      []Row
	width     int     // the commonest
	fit       float64 // the share of rows that have that width
	err       error   // why the first row could not be read
}

// findHeader chooses the delimiter, and returns the row of headings.
func (s *Sheet) findHeader() (Row, error) {
	w := s.file.Window()
	if err := w.Grow(); err != nil {
		return Row{}, err
	}
	first := max(s.options.HeaderRow, 1)
	delimiters := []byte("\t,;|")
	if m := sepLine.FindStringSubmatch(w.Rest); m != nil {
		first = max(first, 2)
		delimiters = []byte(m[1])
	}
	if s.options.Delimiter != 0 {
		delimiters = []byte{s.options.Delimiter}
	}
	best, err := s.chooseDelimiter(delimiters, first)
	switch {
	case err != nil:
		return Row{}, err
	case best.err != nil:
		return Row{}, best.err
	case len(best.rows) == 0:
		return Row{}, fmt.Errorf("there are no headings at or after line %d", first)
	}
	s.delimiter = best.delimiter
	if s.options.HeaderRow != 0 {
		return best.top(), nil
	}
	return s.headerBelowTitle(best)
}

// chooseDelimiter returns the sample whose rows agree best on a width of two or more.
func (s *Sheet) chooseDelimiter(delimiters []byte, first int) (*sample, error) {
	var best *sample
	var rival *sample  // the sample for ";", if it fits as well as the best, for ","
	var single *sample // the fallback, for a file of one column
	for _, d := range delimiters {
		next := s.readSample(d, first)
		if single == nil || d == ',' && !single.splitsHeader() || next.splitsHeader() && !single.splitsHeader() {
			single = next
		}
		switch {
		case next.width < 2, s.options.HeaderRow != 0 && !next.splitsHeader():
		case best == nil || next.fit > best.fit:
			best = next
			rival = nil
		case next.fit == best.fit && best.delimiter == ',' && d == ';':
			rival = next
		}
	}
	switch {
	case best == nil:
		return single, nil
	case rival == nil || best.splitsHeader() && !rival.splitsHeader():
		return best, nil
	case rival.splitsHeader() && !best.splitsHeader():
		return rival, nil
	}
	return nil, s.file.At(best.rows[0].Line).Errorf(`both "," and ";" split the rows evenly; say which with --delimiter`)
}

func (m *sample) splitsHeader() bool { return len(m.rows) > 0 && len(m.rows[0].Cells) > 1 }

// readSample splits the rows from line first on with a delimiter. A row that cannot be split lowers the fit.
func (s *Sheet) readSample(delimiter byte, first int) *sample {
	m := &sample{delimiter: delimiter}
	rows := newScanner(s.file.Window(), delimiter)
	widths := map[int]int{}
	size := 0
	tried := 0
	for m.err = rows.skipTo(first); m.err == nil && tried < sampleRows && size < sampleBytes; {
		err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && rows.row.blank() {
			continue
		}
		tried++
		if err != nil {
			if len(m.rows) == 0 {
				m.err = s.file.At(rows.row.Line).Wrap(err)
			}
			if errors.Is(err, input.ErrLong) || rows.skipTo(rows.line+1) != nil {
				break
			}
			continue
		}
		n := len(rows.row.Cells)
		widths[n]++
		if widths[n] > widths[m.width] || widths[n] == widths[m.width] && n > m.width {
			m.width = n
		}
		for _, c := range rows.row.Cells {
			size += len(c.Text) + 1
		}
		m.rows = append(m.rows, Row{rows.row.Line, slices.Clone(rows.row.Cells)})
	}
	m.fit = float64(widths[m.width]) / float64(max(tried, 1))
	return m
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
		return top, nil
	}
	for i := 1; i < len(m.rows); i++ {
		if !m.headsEveryColumn(i) {
			continue
		}
		title := m.filledCells(i-1) == 1 && m.filledCells(i) > 2 // two could be one value with a stray delimiter
		if m.allWords(i) && (m.afterGap(i) || m.isComment(i-1) || title || m.headsValues(i)) {
			s.note(m.rows[i].Line, "the headings are here; the lines above were passed over")
			return m.rows[i], nil
		}
		break
	}
	return m.top(), nil
}

// top returns the first row as headings. Tools that number their rows give that column no heading, so it gets one here.
func (m *sample) top() Row {
	cells := m.rows[0].Cells
	if cells[0].Text == "" && !m.headsEveryColumn(0) {
		cells[0].Text = "column_1"
		if !m.headsEveryColumn(0) {
			cells[0].Text = ""
		}
	}
	return m.rows[0]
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
	if m.width == 1 && i == 1 && m.afterGap(i) && strings.Contains(m.rows[0].Cells[0].Text, " ") {
		return true
	}
	return m.headsValues(i) && (m.afterGap(i) || !m.allWords(0) || m.isComment(0))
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
	end := m.rows[i-1].Line
	for _, c := range m.rows[i-1].Cells {
		end += input.CountLines(c.Text)
	}
	return m.rows[i].Line > end+1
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
