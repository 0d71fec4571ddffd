package sheet

// This file tells the user of rows that were read as data but may be something else, and of quotes that may not have
// been meant as CSV's. notes.go has the notes about single columns.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
)

// typeName matches what a row of types says of a column, such as int, Float32 or string[].
var typeName = regexp.MustCompile(`(?i)^(u?int(eger|\d*)|long|short|byte|float\d*|double|number|bool(ean)?|str(ing)?)(\[\]|\?)*$`)

// typeRowsWithin is how many rows below the headings may be a row of types.
const typeRowsWithin = 3

// oddRows records the first row of each kind that earns a note.
type oddRows struct {
	rows     int
	comments int // rows that start as a comment does
	comment  Row
	types    example

	// Files with tabs often have no quoting at all, which these cells are signs of.
	quoted    example // a cell that was in quotes
	bareQuote example // one that has a quote in it, and was not
	swallowed example // a quoted cell that has both tabs and line breaks, as whole rows would
}

func (o *oddRows) add(r *Row, delimiter byte) {
	o.rows++
	if r.commentPrefix() != "" {
		if o.comments == 0 {
			o.comment = r.clone()
		}
		o.comments++
	}
	if o.rows <= typeRowsWithin {
		filled := slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool { return c.Text == "" })
		if len(filled) > 1 && !slices.ContainsFunc(filled, func(c Cell) bool { return !typeName.MatchString(c.Text) }) {
			o.types.keepFirst(r.Line, filled[0].Text)
		}
	}
	if delimiter == '\t' {
		o.addQuotes(r)
	}
}

func (o *oddRows) addQuotes(r *Row) {
	for _, c := range r.Cells {
		switch {
		case c.quoted && strings.Contains(c.Text, "\t") && strings.Contains(c.Text, "\n"):
			o.swallowed.keepFirst(r.Line, c.Text)
		case c.quoted:
			o.quoted.keepFirst(r.Line, c.Text)
		case strings.Contains(c.Text, `"`):
			o.bareQuote.keepFirst(r.Line, c.Text)
		}
	}
}

func (s *Sheet) explainRows(o *oddRows) {
	// If every row starts alike, as with colours such as #ff0000, they are not comments.
	if o.comments > 0 && o.comments < o.rows && s.options.Comment == "" {
		s.Note(o.comment.Line, "the row %s was read as data; --comment %s passes over such rows, of which there are %d",
			fault.Brief(o.comment.Cells[0].Text), terminal.ShellQuote(o.comment.commentPrefix()), o.comments)
	}
	if o.types.line != 0 && !s.records {
		s.Note(o.types.line, "the row has only names of types, such as %s, but was read as data; --skip-lines %d passes over it",
			fault.Brief(o.types.text), o.types.line)
	}
	switch {
	case o.swallowed.line != 0:
		s.Note(o.swallowed.line, "quotes made one cell of %s; if those lines are rows, use --quote none",
			fault.Brief(o.swallowed.text))
	case o.quoted.line != 0 && o.bareQuote.line != 0:
		s.Note(o.quoted.line, "the cell %s lost its quotes, though line %d has a quote as an ordinary character; "+
			"--quote none keeps them", fault.Brief(o.quoted.text), o.bareQuote.line)
	}
}
