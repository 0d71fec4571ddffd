package sheet

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// maxCells is as wide as a spreadsheet goes.
const maxCells = 16384

// A Cell is one value of a row, without its quotes or the spaces around it.
type Cell struct {
	Text    string
	quoted  bool
	guarded bool // it had a leading apostrophe, which keeps a spreadsheet from running it as a formula
}

// A Row is a line of a sheet, or several where a cell has line breaks.
type Row struct {
	Line  int
	Cells []Cell
}

// blank reports whether a row holds nothing. A lone "" is how a table of one column says empty text.
func (r *Row) blank() bool {
	for _, c := range r.Cells {
		if c.Text != "" {
			return false
		}
	}
	return len(r.Cells) != 1 || !r.Cells[0].quoted
}

// A scanner splits text into rows. Unlike encoding/csv it tells "" from nothing, and keeps a cell's CRs.
type scanner struct {
	*input.Window
	row       Row // valid until the next call of next
	delimiter byte
	stops     [256]bool // the bytes that end an unquoted cell
	line      int
	lineEnd   string // the first line end in the file
}

var errMore = errors.New("the row goes on past the window")

func newScanner(w *input.Window, delimiter byte) *scanner {
	s := &scanner{Window: w, delimiter: delimiter, line: 1}
	s.stops[delimiter] = true
	s.stops['\r'] = true
	s.stops['\n'] = true
	return s
}

// next reads a row, or returns io.EOF.
func (s *scanner) next() error {
	s.row.Line = s.line
	for s.Rest != "" || !s.Last {
		err := s.split()
		if err == nil || !errors.Is(err, errMore) {
			return err
		}
		if err := s.Grow(); errors.Is(err, input.ErrLong) {
			return fmt.Errorf("%w; is a quote left open?", err)
		} else if err != nil {
			return err
		}
	}
	return io.EOF
}

// skipTo passes over the text before a line, whatever quotes it has.
func (s *scanner) skipTo(line int) error {
	for s.line < line && (s.Rest != "" || !s.Last) {
		i := strings.IndexAny(s.Rest, "\r\n")
		if i < 0 {
			i = len(s.Rest)
		}
		if n, ok := s.LineEnd(i); ok {
			s.Rest = s.Rest[i+n:]
			s.line++
		} else if err := s.Grow(); err != nil {
			return err
		}
	}
	return nil
}

// split parses one row from the start of the window. If the row may go on past the window, it consumes nothing and
// returns errMore.
func (s *scanner) split() error {
	text := s.Rest
	cells := s.row.Cells[:0]
	breaks := 0
	for i := 0; len(cells) < maxCells; i++ {
		start := i
		for i < len(text) && !s.stops[text[i]] {
			i++
		}
		cell := Cell{Text: trim(text[start:i])}
		cell.quoted = cell.Text != "" && cell.Text[0] == '"'
		if cell.quoted {
			var err error
			if cell.Text, i, err = s.unquote(start + strings.IndexByte(text[start:], '"') + 1); err != nil {
				return fmt.Errorf("column %d: %w", len(cells)+1, err)
			}
			if strings.ContainsAny(cell.Text, "\r\n") {
				breaks += input.CountLines(cell.Text)
				cell.Text = s.plainBreaks(cell.Text)
			}
		}
		cell.guarded = cell.Text != "" && cell.Text[0] == '\'' && isFormula(cell.Text)
		if cell.guarded {
			cell.Text = cell.Text[1:]
		}
		cells = append(cells, cell)
		if i < len(text) && text[i] == s.delimiter {
			continue
		}
		n, ok := s.LineEnd(i)
		if !ok {
			return errMore
		}
		if s.lineEnd == "" {
			s.lineEnd = text[i : i+n]
		}
		s.Rest = text[i+n:]
		s.row.Cells = cells
		s.line = s.line + breaks + 1
		return nil
	}
	return fmt.Errorf("the row has more than the limit of %d cells", maxCells)
}

// unquote reads the quoted cell whose text starts at Rest[start], and returns where the cell stops.
func (s *scanner) unquote(start int) (text string, stop int, err error) {
	end := start
	for {
		n := strings.IndexByte(s.Rest[end:], '"')
		if n < 0 && s.Last {
			return "", 0, errors.New("the quote that opens the cell is never closed")
		} else if n < 0 {
			return "", 0, errMore
		}
		end += n
		if !strings.HasPrefix(s.Rest[end:], `""`) {
			break
		}
		end += 2
	}
	for stop = end + 1; stop < len(s.Rest) && !s.stops[s.Rest[stop]]; stop++ {
		if s.Rest[stop] != ' ' && s.Rest[stop] != '\t' {
			return "", 0, errors.New(`text follows the quote that closes the cell; inside quotes, write " as ""`)
		}
	}
	return strings.ReplaceAll(s.Rest[start:end], `""`, `"`), stop, nil
}

// plainBreaks turns the line breaks inside a cell back into LF, in a file that was saved with CRLF or CR.
func (s *scanner) plainBreaks(text string) string {
	if s.lineEnd == "" || s.lineEnd == "\n" {
		return text
	}
	return strings.ReplaceAll(text, s.lineEnd, "\n")
}

// trim is strings.TrimSpace, with a quick way out for text that starts and ends in visible ASCII.
func trim(s string) string {
	if s == "" || s[0]-'!' < utf8.RuneSelf-'!' && s[len(s)-1]-'!' < utf8.RuneSelf-'!' {
		return s
	}
	return strings.TrimSpace(s)
}
