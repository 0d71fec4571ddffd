package sheet

import (
	"fmt"
	"slices"
	"strings"
)

// MaxCells is the most cells in a row, which is as wide as a spreadsheet goes.
const MaxCells = 16384

// A Kind is what a file says that a cell holds.
type Kind uint8

// The kinds. Every cell of a CSV file is Untyped, and the others come from JSON and workbooks.
const (
	Untyped    Kind = iota // only its spelling tells
	Text                   // text, even if it looks like something else
	Number                 // a number in JSON's spelling, whatever decimal mark the text cells use
	Bool                   // true or false
	Time                   // a date, with or without a time of day, in ISO 8601
	Nested                 // the JSON of an array or an object
	Null                   // JSON's null, or a cell that [Options.Null] lists; it has no text
	Absent                 // a key that a JSON object lacks; it has no text
	Unreadable             // its text says why; that is an error only if the cell is used
)

// A Cell is one value of a row. A cell of CSV has lost its quotes and the spaces around it.
type Cell struct {
	Text    string
	Kind    Kind
	quoted  bool
	guarded bool // it had a leading apostrophe, which keeps a spreadsheet from running it as a formula
}

// A Row is a line of CSV, a row of a workbook or a JSON object.
type Row struct {
	Line  int // where it starts, counted from 1
	Cells []Cell
	// Crowded says that several rows of the file may start on one line, as in JSON without line breaks.
	Crowded bool

	breaks int // how many more lines of CSV it takes, because of line breaks in its cells
}

// A Scan calls visit with each row of a table in turn, and puts the row's place before an error. The row is valid
// during the call. A Scan may be called many times, even from within visit.
type Scan func(visit func(*Row) error) error

// SkipAdvice says how to pass over the row.
func (r *Row) SkipAdvice() string {
	if r.Crowded {
		return "--skip-lines can pass over the row once it has a line to itself"
	}
	return fmt.Sprintf("--skip-lines %d passes over the row", r.Line)
}

// blank reports whether a row holds nothing. A lone "" is how a CSV file of one column says empty text, and a JSON
// object is a row even if it has no values.
func (r *Row) blank() bool {
	for _, c := range r.Cells {
		if c.Text != "" || c.Kind != Untyped {
			return false
		}
	}
	return len(r.Cells) > 1 || len(r.Cells) == 1 && !r.Cells[0].quoted
}

// startsWith reports whether a row starts as a comment does. Quotes keep a cell from being one.
func (r *Row) startsWith(prefix string) bool {
	return len(r.Cells) > 0 && !r.Cells[0].quoted && strings.HasPrefix(r.Cells[0].Text, prefix)
}

// commentPrefix returns the usual mark of a comment that a row starts with, or "".
func (r *Row) commentPrefix() string {
	for _, prefix := range [...]string{"#", "//"} {
		if r.startsWith(prefix) {
			return prefix
		}
	}
	return ""
}

func (r *Row) clone() Row {
	copied := *r
	copied.Cells = slices.Clone(r.Cells)
	return copied
}
