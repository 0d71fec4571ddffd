package sheet

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Writer writes CSV that no spreadsheet runs and that a [Sheet] reads back unchanged.
type Writer struct {
	// Terminal spells out control characters, which a terminal would obey. Such output does not read back.
	Terminal bool

	out   *bufio.Writer
	row   []byte
	cells int
}

// NewWriter returns a Writer, which must be flushed.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(w, 64<<10)} }

// ByteOrderMark begins the output with the mark by which Excel knows UTF-8. It must come before any cell.
func (w *Writer) ByteOrderMark() { w.row = append(w.row, "\ufeff"...) }

// Text adds a cell of text, such as a heading or a name, to the row.
func (w *Writer) Text(s string) { w.text(s, false) }

func (w *Writer) text(s string, quoted bool) {
	w.separate()
	if isFormula(s) {
		s = "'" + s
	}
	if w.Terminal {
		s = terminal.EscapeLines(s)
	}
	if !quoted && !needsQuotes(s) {
		w.row = append(w.row, s...)
		return
	}
	w.row = append(append(append(w.row, '"'), strings.ReplaceAll(s, `"`, `""`)...), '"')
}

// Int adds a whole number to the row.
func (w *Writer) Int(n int64) {
	w.separate()
	w.row = strconv.AppendInt(w.row, n, 10)
}

// Value adds a field's value to the row. Null is an empty cell, and empty text is "" where the field could hold either.
func (w *Writer) Value(f *schema.Field, v value.Value) {
	switch kind := v.Kind(); {
	case kind == value.KindText && f.Type != schema.Time && v.Text() != "":
		ways := readingsOf(Cell{Text: v.Text()})
		w.text(v.Text(), ways != 0 && ways&identifier == 0) // the quotes keep "12" text in a world that lacks the type
	case kind == value.KindBlob && v.Text() != "":
		w.Text(string(value.AppendText(nil, f, v)))
	case kind == value.KindFloat && math.IsInf(v.Float(), 1):
		w.Text("Inf") // a plus would need an apostrophe, and then pandas would read the whole column as text
	case kind >= value.KindText && v.Text() == "" && value.HoldsNull(f):
		w.separate()
		w.row = append(w.row, `""`...)
	default:
		w.separate()
		w.row = value.AppendText(w.row, f, v)
	}
}

// EndRow writes the row.
func (w *Writer) EndRow() error {
	_, err := w.out.Write(append(w.row, '\n'))
	w.row = w.row[:0]
	w.cells = 0
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) separate() {
	w.cells++
	if w.cells > 1 {
		w.row = append(w.row, ',')
	}
}

// isFormula reports whether a spreadsheet might run s as a formula. Such text is written after an apostrophe, which
// reading removes. Leading apostrophes are ignored here, so text that already has one gains another and still reads
// back unchanged.
func isFormula(s string) bool {
	s = strings.TrimLeft(s, "' ")
	return s != "" && strings.IndexByte("=+-@\t\r\n", s[0]) >= 0
}

// needsQuotes reports whether s must be quoted. Every common delimiter counts, so that a spreadsheet that splits on
// another one cannot find a formula inside the cell.
func needsQuotes(s string) bool {
	return strings.ContainsAny(s, "\",;|\t\r\n") || len(trim(s)) != len(s)
}
