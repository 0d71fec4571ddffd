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

var sepLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t ])"?[,;\t]*[\r\n]`)

// A sample is the first rows that are not blank, as one delimiter splits them.
type sample struct {
	delimiter byte
	rows      []Row
	width     int     // the commonest
	fit       float64 // the share of rows that have that width
	err       error   // why the first row could not be read
}

func (s *Sheet) findHeader() (Row, error) {
	w := s.file.Window()
	if err := w.Grow(); err != nil {
		return Row{}, err
	}
	first := max(s.told.HeaderRow, 1)
	delimiters := []byte("\t,;|")
	if m := sepLine.FindStringSubmatch(w.Rest); m != nil {
		first = max(first, 2)
		delimiters = []byte(m[1])
	}
	if s.told.Delimiter != 0 {
		delimiters = []byte{s.told.Delimiter}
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
	if s.told.HeaderRow != 0 {
		return best.top(), nil
	}
	return s.belowTitle(best)
}

// chooseDelimiter returns the sample whose rows agree best on a width of two or more.
func (s *Sheet) chooseDelimiter(delimiters []byte, first int) (*sample, error) {
	var best, rival, single *sample
	for _, d := range delimiters {
		next := s.sample(d, first)
		if single == nil || d == ',' && !single.splitsHeader() || next.splitsHeader() && !single.splitsHeader() {
			single = next
		}
		switch {
		case next.width < 2, s.told.HeaderRow != 0 && !next.splitsHeader():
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

func (s *Sheet) sample(delimiter byte, first int) *sample {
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

// belowTitle returns the first row, or a later one where the first is too short to head the table and something
// shows that the later one does. In doubt it keeps the first, and so leaves the complaint to the row that misfits.
func (s *Sheet) belowTitle(m *sample) (Row, error) {
	top := m.rows[0]
	if m.covers(0) {
		for i := 1; i < min(len(m.rows), 6); i++ {
			if m.rivals(i) {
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
		if !m.covers(i) {
			continue
		}
		title := m.filled(i-1) == 1 && m.filled(i) > 2 // two could be one value with a stray delimiter
		if m.allWords(i) && (m.afterGap(i) || m.isRemark(i-1) || title || m.headsValues(i)) {
			s.note(m.rows[i].Line, "the headings are here; the lines above were passed over")
			return m.rows[i], nil
		}
		break
	}
	return m.top(), nil
}

// top returns the first row as headings. Tools that number their rows leave that first column without one.
func (m *sample) top() Row {
	cells := m.rows[0].Cells
	if cells[0].Text == "" && !m.covers(0) {
		cells[0].Text = "column_1"
		if !m.covers(0) {
			cells[0].Text = ""
		}
	}
	return m.rows[0]
}

// valueOnTop returns a number or a date that makes the first row look like data, or "". Beside a word that heads
// values they are headings, and beside any word so are numbers that count up, as years and levels do.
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

// rivals reports whether row i looks more like the headings than a first row that is wide enough to be them.
func (m *sample) rivals(i int) bool {
	if !m.covers(i) || !m.allWords(i) || m.typedAbove(i) {
		return false
	}
	if m.width == 1 && i == 1 && m.afterGap(i) && strings.Contains(m.rows[0].Cells[0].Text, " ") {
		return true
	}
	return m.headsValues(i) && (m.afterGap(i) || !m.allWords(0) || m.isRemark(0))
}

func (m *sample) isRemark(i int) bool { return strings.HasPrefix(m.rows[i].Cells[0].Text, "#") }

// covers reports whether row i has a heading for every column that the usual rows below it use.
func (m *sample) covers(i int) bool {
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

func (m *sample) filled(i int) (cells int) {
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
func isWord(c Cell) bool { return c.Text != "" && (spelling(c)&^truth == 0 || isOddFloat(c.Text)) }

// afterGap reports whether a blank line comes before row i.
func (m *sample) afterGap(i int) bool {
	end := m.rows[i-1].Line
	for _, c := range m.rows[i-1].Cells {
		end += input.CountLines(c.Text)
	}
	return m.rows[i].Line > end+1
}

// typedAbove reports whether a row between the first and row i looks like data.
func (m *sample) typedAbove(i int) bool {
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
			case spelling(r.Cells[j]) == 0:
				words++
			default:
				values++
			}
		}
		if spelling(head) == 0 && isWord(head) && values > 0 && words == 0 {
			return true
		}
	}
	return false
}
