package terminal

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	// A table is laid out a batch of rows at a time, so that it streams.
	batchRows, batchBytes = 1000, 1 << 20

	gap       = "  "
	narrowest = 12  // text is cut no shorter than this; columns are hidden instead
	widest    = 100 // without a terminal, a longer cell overflows instead of widening its column
	ellipsis  = "…"
)

// A Table writes aligned columns, with every cell escaped. It must be flushed.
type Table struct {
	out      io.Writer
	maxWidth int
	columns  []column
	cells    []cell // of the batch, row after row
	size     int    // of those cells
	widths   []int  // of the columns that are shown, since the headings were written
}

type column struct {
	heading cell
	numeric bool
	width   int // of its widest cell so far
}

type cell struct {
	text  string
	width int
}

func newCell(text string) cell {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			text = Escape(text)
			return cell{text, uniseg.StringWidth(text)}
		}
	}
	return cell{text, len(text)}
}

// NewTable returns a table whose lines fit in maxWidth columns of a terminal. With 0, nothing is cut.
func NewTable(out io.Writer, maxWidth int) *Table { return &Table{out: out, maxWidth: maxWidth} }

// AddColumn adds a column, before any row. Numbers are aligned to the right, and never cut.
func (t *Table) AddColumn(heading string, numeric bool) {
	c := newCell(heading)
	t.columns = append(t.columns, column{heading: c, numeric: numeric, width: c.width})
}

// SetNumeric treats a column as one of numbers from now on. It is for a column whose type shows only in its rows.
func (t *Table) SetNumeric(column int) { t.columns[column].numeric = true }

// AddRow adds one text for each column.
func (t *Table) AddRow(texts ...string) error {
	for i, text := range texts {
		c := newCell(text)
		t.cells = append(t.cells, c)
		t.size += len(c.text)
		if t.maxWidth > 0 || c.width <= widest {
			t.columns[i].width = max(t.columns[i].width, c.width)
		}
	}
	if len(t.cells) >= batchRows*len(t.columns) || t.size >= batchBytes {
		return t.Flush()
	}
	return nil
}

// Hidden returns how many of the last columns found no room.
func (t *Table) Hidden() int { return len(t.columns) - len(t.widths) }

// Flush writes the rows so far. On a terminal the headings come again whenever the columns move.
func (t *Table) Flush() error {
	var b []byte
	widths := t.fit()
	needsHeadings := t.widths == nil || t.maxWidth > 0 && !slices.Equal(widths, t.widths)
	t.widths = widths
	if needsHeadings {
		headings := make([]cell, len(t.columns))
		for i, c := range t.columns {
			headings[i] = c.heading
		}
		b = t.appendRow(b, headings)
	}
	for row := range slices.Chunk(t.cells, len(t.columns)) {
		b = t.appendRow(b, row)
	}
	t.cells = t.cells[:0]
	t.size = 0
	_, err := t.out.Write(b)
	return err
}

// fit returns the width of each column that is shown. It first takes as many columns as fit at their narrowest, and
// then shares out the room that is left.
func (t *Table) fit() (widths []int) {
	left := t.maxWidth + len(gap)
	for _, c := range t.columns {
		width := c.width
		if t.maxWidth > 0 && !c.numeric {
			width = min(width, max(narrowest, c.heading.width), t.maxWidth)
		}
		if t.maxWidth > 0 && len(widths) > 0 && width+len(gap) > left {
			break
		}
		widths = append(widths, width)
		left -= width + len(gap)
	}
	for grew := true; grew; {
		grew = false
		for i := range widths {
			if left > 0 && widths[i] < t.columns[i].width {
				widths[i]++
				left--
				grew = true
			}
		}
	}
	return widths
}

func (t *Table) appendRow(b []byte, row []cell) []byte {
	for i, width := range t.widths {
		c := row[i]
		if t.maxWidth > 0 && c.width > width {
			c = c.cut(width)
		}
		padding := strings.Repeat(" ", max(0, width-c.width))
		if t.columns[i].numeric {
			b = append(append(b, padding...), c.text...)
		} else {
			b = append(append(b, c.text...), padding...)
		}
		b = append(b, gap...)
	}
	return append(bytes.TrimRight(b, " "), '\n')
}

// cut shortens a cell to at most width, between whole characters.
func (c cell) cut(width int) cell {
	end := 0
	used := 1 // the ellipsis takes one column
	for g := uniseg.NewGraphemes(c.text); g.Next() && used+g.Width() <= width; {
		_, end = g.Positions()
		used += g.Width()
	}
	return cell{c.text[:end] + ellipsis, used}
}
