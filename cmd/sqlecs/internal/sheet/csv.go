package sheet

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
)

// sepLine matches the line "sep=;" with which Excel lets a file name its delimiter.
var sepLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t ])"?[,;\t]*[\r\n]`)

// Open finds the delimiter and the headings of a CSV file.
func Open(f *input.File, o Options) (*Sheet, error) {
	s := &Sheet{file: f, options: o}
	if f.Guessed {
		s.noteEncoding()
	}
	start, err := s.sampleCSV()
	if err != nil {
		return nil, f.At(0).Wrap(err)
	}
	s.delimiter = start.delimiter
	s.scan = s.scanCSV
	if err := s.readHeader(start); err != nil {
		return nil, err
	}
	for _, r := range start.rows {
		if first := r.Cells[0]; r.Line == s.Header && !first.quoted {
			s.exported = first.Text == "entity" || first.Text == "source"
		}
	}
	return s, nil
}

// foreignWord matches a word that has a character beyond ASCII.
var foreignWord = regexp.MustCompile(`[[:alpha:]]*[[:^ascii:]][[:alpha:][:^ascii:]]*`)

// noteEncoding quotes the first few words that a guessed encoding affects, so that the user can see if it is wrong. One
// would not do, since code pages share many letters.
func (s *Sheet) noteEncoding() {
	const enough = 4
	var words []string
	_ = s.file.Lines(func(_ input.Position, line string) error { // reading the rows meets any error again
		if !strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
			return nil
		}
		for _, word := range foreignWord.FindAllString(line, enough-len(words)) {
			words = append(words, fault.Brief(word))
		}
		if len(words) == enough {
			return io.EOF
		}
		return nil
	})
	s.Note(0, "it is not UTF-8, and was read as Windows-1252, which gives %s; --encoding names another",
		strings.Join(slices.Compact(words), ", "))
}

// scanCSV is the [Scan] of the rows below the headings.
func (s *Sheet) scanCSV(visit func(*Row) error) error {
	rows := newScanner(s.file.Window(), s.delimiter, &s.options)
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

// sampleCSV returns the first rows, as the likeliest delimiter splits them.
func (s *Sheet) sampleCSV() (*sample, error) {
	w := s.file.Window()
	if err := w.Grow(); err != nil {
		return nil, err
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
	if err != nil {
		return nil, err
	}
	return best, best.err
}

// chooseDelimiter returns the sample whose rows agree best on a width of two or more.
func (s *Sheet) chooseDelimiter(delimiters []byte, first int) (*sample, error) {
	var best *sample
	var rival *sample  // the sample for ";", if it fits as well as the best, for ","
	var single *sample // the fallback, for a file of one column
	for _, d := range delimiters {
		next := s.readSample(d, first)
		if single == nil || !single.splitsHeader() && (d == ',' || next.splitsHeader()) {
			single = next
		}
		switch {
		case next.width < 2, s.options.HeaderRow != 0 && !next.splitsHeader():
		case best == nil || next.fit() > best.fit():
			best = next
			rival = nil
		case next.fit() == best.fit() && best.delimiter == ',' && d == ';':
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
	m := &sample{options: &s.options, delimiter: delimiter}
	rows := newScanner(s.file.Window(), delimiter, &s.options)
	m.err = rows.skipTo(first)
	for m.err == nil && !m.full() {
		err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			m.add(&rows.row)
			continue
		}
		m.tried++
		if len(m.rows) == 0 {
			m.err = s.file.At(rows.row.Line).Wrap(err)
		}
		if errors.Is(err, input.ErrLong) || rows.skipTo(rows.line+1) != nil {
			break
		}
	}
	return m
}
