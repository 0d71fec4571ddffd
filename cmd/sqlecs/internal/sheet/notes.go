package sheet

// This file tells the user of each way of reading a column that they might not expect. A note quotes a cell, says how it
// was read, and names the flag that says otherwise.

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// explainColumns adds the notes, once every column has its type.
func (s *Sheet) explainColumns(v *survey) error {
	var floats []*columnStats
	for _, t := range v.columns {
		if t.New {
			s.explainName(t.Column)
		}
		if !t.New && value.IsNumber(t.Field.Type) {
			s.explainNumber(t, v)
		}
		if !t.inferred {
			continue
		}
		switch t.Field.Type {
		case schema.String:
			s.explainText(t, v)
		case schema.JSON:
			s.explainJSON(t)
		case schema.Bool:
			s.explainBool(t)
		case schema.Int64:
			s.explainNumber(t, v)
		case schema.Float64:
			s.explainNumber(t, v)
			floats = append(floats, t)
		}
	}
	return s.explainMerged(floats)
}

// noteOn adds a note about a column.
func (s *Sheet) noteOn(c *Column, line int, format string, args ...any) {
	s.Note(line, "column %s %s", fault.Brief(c.Heading), fmt.Sprintf(format, args...))
}

// explainName tells of a field whose name does not come from its heading alone.
func (s *Sheet) explainName(c *Column) {
	switch {
	case c.Field.Name != c.Name: // the user has named it
	case c.unheaded.line != 0:
		s.Note(c.unheaded.line, "column %d has %s but no heading, so it is the field %s; %s names it, and %s drops it",
			c.Index+1, fault.Brief(c.unheaded.text), c.Name, c.Flag("field", "NAME"), c.Flag("ignore", ""))
	case c.rival != nil:
		s.noteOn(c, s.Header, "is the field %s, because column %s is %s; %s names it",
			c.Name, fault.Brief(c.rival.Heading), c.rival.Name, c.Flag("field", "NAME"))
	}
}

// explainNumber tells of the first cell that has lost characters as a number.
func (s *Sheet) explainNumber(t *columnStats, v *survey) {
	cell := t.firstGroupedForPoint
	if t.reading == Comma {
		cell = t.firstGroupedForComma
	}
	switch {
	case cell.line != 0:
	case t.reading == Comma && s.options.Decimal == 0 && t.firstComma.line != 0 && (s.delimiter != ';' || v.proven&Point != 0):
		cell = t.firstComma // with a decimal comma that the file does not bear out, it may be a list
	case t.firstCode.line != 0:
		cell = t.firstCode
	case t.firstRounded.line != 0 && t.Field.Type == schema.Float64:
		cell = t.firstRounded
	default:
		return
	}
	s.noteReading(t, cell)
}

// noteReading tells how a cell was read, and how to keep it as text.
func (s *Sheet) noteReading(t *columnStats, cell example) {
	read, err := t.parse(Cell{Text: trim(cell.text)})
	if err != nil {
		return // the import will fail at that cell
	}
	result := string(value.AppendText(nil, t.Field, read))
	if result == cell.text {
		return // as where an export has written 1e21
	}
	advice := t.Flag("type", "string") + " keeps the text"
	if !t.New {
		advice = t.Flag("field", "NAME") + " " + advice + " in a new field"
	}
	s.noteOn(t.Column, cell.line, "has %s, which was read as %s; %s",
		fault.Brief(cell.text), result, advice)
}

// explainBool tells of a column that has one word only, such as "no", which could as well be a language or a country.
func (s *Sheet) explainBool(t *columnStats) {
	word := strings.ToLower(trim(t.first.text))
	if t.sawTrue != t.sawFalse && word != "true" && word != "false" {
		s.noteReading(t, t.first)
	}
}

// explainMerged tells of two cells that only a zero tells apart, such as the versions 1.1 and 1.10. It reads the rows
// again if a column could have such a pair.
func (s *Sheet) explainMerged(floats []*columnStats) error {
	floats = slices.DeleteFunc(floats, func(t *columnStats) bool { return !t.mayHaveMerged() })
	if len(floats) == 0 {
		return nil
	}
	return s.Rows(func(r *Row) error {
		for _, t := range floats {
			text := r.Cells[t.Index].Text
			if other, ok := t.padded[unpadded(text)]; ok && other.text != text {
				s.noteOn(t.Column, other.line, "has %s, which was read as the same number as %s on line %d; %s keeps the text",
					fault.Brief(other.text), fault.Brief(text), r.Line, t.Flag("type", "string"))
				t.padded = nil // one note is enough
			}
		}
		return nil
	})
}

// explainJSON tells why a column that has no nested value has become json.
func (s *Sheet) explainJSON(t *columnStats) {
	if t.kinds.has(Nested) {
		return
	}
	s.noteOn(t.Column, t.firstOtherKind.line, "is json, because %s is another kind of value than those before it; %s "+
		"chooses a type, and --null TEXT reads a value as null", fault.Brief(t.firstOtherKind.text), t.Flag("type", "TYPE"))
}

// explainText tells why a column that might have been numbers or dates has become text.
func (s *Sheet) explainText(t *columnStats, v *survey) {
	switch {
	case t.first.line == 0 && !t.kinds.has(Text):
		s.noteOn(t.Column, s.Header, "is empty, so it is text; %s gives it another type", t.Flag("type", "TYPE"))
	case s.records && t.valueKinds() == 1<<Number:
		s.noteOn(t.Column, s.Header, "is text, because no int64 or float64 holds all its numbers exactly; %s chooses a type",
			t.Flag("type", "TYPE"))
	case s.records:
	case t.firstDate.line != 0 && (t.kinds.has(Number) || t.hasRealWord && t.values <= t.words):
		s.noteOn(t.Column, t.firstDate.line, "is text, but has the date %s; a spreadsheet makes a date of what is typed as "+
			"1-2, unless the cell's format is text", fault.Brief(t.firstDate.text))
	case t.words == 0:
		s.explainTextWithoutWords(t)
	default:
		s.explainFirstWord(t, v)
	}
}

// explainFirstWord is explainText for a column in which some cells can only be text.
func (s *Sheet) explainFirstWord(t *columnStats, v *survey) {
	word := t.firstWord
	quoted := fault.Brief(word.text)
	hasValues := t.values > 0 && t.some&identifier == 0
	switch {
	case hasValues && !t.hasRealWord:
		s.noteOn(t.Column, word.line, "is text, because of %s; --null %s reads that as null", quoted, terminal.ShellQuote(word.text))
	case hasValues && t.values > t.words && word.line == v.first.Line:
		s.noteOn(t.Column, word.line, "is text, because of %s; --skip-lines %d passes over that row, and --null TEXT reads a "+
			"cell as null", quoted, word.line)
	case hasValues && t.values > t.words:
		s.noteOn(t.Column, word.line, "is text, because of %s; --null TEXT reads a cell as null", quoted)
	case dateReadings(word.text, true) != 0:
		s.noteOn(t.Column, word.line, "is text; if %s is a date, pass --date-order", quoted)
	case hasUnit(word.text):
		s.noteOn(t.Column, word.line, "is text, because of the unit in %s", quoted)
	}
}

// explainTextWithoutWords is explainText for a column in which each cell by itself could be read as something else.
func (s *Sheet) explainTextWithoutWords(t *columnStats) {
	switch {
	case t.proven&number == number || t.proven&date == date:
		s.noteOn(t.Column, s.Header, "is text, because its cells are not all spelt one way")
	case t.some&identifier != 0 || !t.convincing:
	case t.onlyText() && t.all != 0:
		s.noteOn(t.Column, t.first.line, "is text, because the workbook has %s as text; %s reads it otherwise",
			fault.Brief(t.first.text), t.Flag("type", "TYPE"))
	case t.all&number == Comma && t.firstComma.line != 0 && s.options.Decimal == 0:
		s.noteOn(t.Column, t.firstComma.line, "is text, because other columns have a decimal point; if %s is a number, "+
			"pass %s", fault.Brief(t.firstComma.text), t.Flag("type", "float64"))
	}
}

// hasUnit reports whether s is an amount of money or a percentage.
func hasUnit(s string) bool {
	bare := trim(strings.TrimFunc(s, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }))
	return bare != s && bare != "" && numberReadings(bare) != 0
}
