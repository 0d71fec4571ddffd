package sheet

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// A scanner splits text into rows. Unlike encoding/csv it tells "" from nothing, and keeps a cell's CRs.
type scanner struct {
	*input.Window
	row       Row // valid until the next call of next
	options   *Options
	delimiter byte
	stops     [256]bool // the bytes that end an unquoted cell
	line      int
	lineEnd   string // the first line end in the file
}

var errMore = errors.New("the row goes on past the window")

func newScanner(w *input.Window, delimiter byte, o *Options) *scanner {
	s := &scanner{Window: w, options: o, delimiter: delimiter, line: 1}
	s.stops[delimiter] = true
	s.stops['\r'] = true
	s.stops['\n'] = true
	return s
}

// quoteAdvice ends an error about quotes.
const quoteAdvice = "if quotes are ordinary characters in this file, use --quote none"

// next reads the next row that the options do not pass over, or returns io.EOF.
func (s *scanner) next() error {
	for {
		s.row.Line = s.line
		unwanted, err := s.atUnwantedLine()
		if err != nil {
			return err
		}
		if !unwanted {
			return s.readRow()
		}
		if err := s.passOver(); err != nil {
			return err
		}
	}
}

// atUnwantedLine reports whether the line that comes next is skipped, or is a comment.
func (s *scanner) atUnwantedLine() (bool, error) {
	if s.options.Skips(s.line) {
		return true, nil
	}
	if s.options.Comment == "" || s.line == s.options.HeaderRow {
		return false, nil
	}
	for {
		start := strings.TrimLeft(s.Rest, " ")
		if len(start) >= len(s.options.Comment) || s.Last {
			return strings.HasPrefix(start, s.options.Comment), nil
		}
		if err := s.Grow(); err != nil {
			return false, err
		}
	}
}

// passOver drops an unwanted line, which need not be valid CSV. If the line starts a row that is as wide as the one
// before, it drops the whole row, since a quoted cell may go on over more lines.
func (s *scanner) passOver() error {
	line := s.line
	width := len(s.row.Cells)
	for {
		text := s.Rest
		err := s.split()
		switch {
		case text == "" && s.Last:
			return io.EOF
		case errors.Is(err, errMore) && len(text) < input.MaxLine:
			if err := s.Grow(); err != nil {
				return err
			}
			continue
		case err == nil && len(s.row.Cells) == width:
			return nil
		}
		s.Rest = text
		s.line = line
		s.row.Cells = s.row.Cells[:width]
		return s.skipTo(line + 1)
	}
}

// readRow reads a row, or returns io.EOF.
func (s *scanner) readRow() error {
	for s.Rest != "" || !s.Last {
		err := s.split()
		if !errors.Is(err, errMore) {
			return err
		}
		if err := s.Grow(); errors.Is(err, input.ErrLong) {
			return fmt.Errorf("%w; is a quote left open? %s", err, quoteAdvice)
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
	for i := 0; len(cells) < MaxCells; i++ {
		start := i
		for i < len(text) && !s.stops[text[i]] {
			i++
		}
		cell := Cell{Text: trim(text[start:i])}
		cell.quoted = cell.Text != "" && cell.Text[0] == '"' && !s.options.NoQuotes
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
		s.row.breaks = breaks
		s.line += breaks + 1
		return nil
	}
	return fmt.Errorf("the row has more than the limit of %d cells", MaxCells)
}

// unquote reads the quoted cell whose text starts at Rest[start], and returns where the cell stops.
func (s *scanner) unquote(start int) (text string, stop int, err error) {
	end := start
	for {
		n := strings.IndexByte(s.Rest[end:], '"')
		if n < 0 && s.Last {
			return "", 0, errors.New("the quote that opens the cell is never closed; " + quoteAdvice)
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
			return "", 0, errors.New(`text follows the quote that closes the cell; inside quotes, write " as ""; ` + quoteAdvice)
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
