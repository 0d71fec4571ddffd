package sheet

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// An example is a cell that an error or a note may quote.
type example struct {
	line int
	text string
}

// keepFirst records a cell, unless one is recorded already.
func (s *example) keepFirst(line int, text string) {
	if s.line == 0 {
		*s = example{line, strings.Clone(text)}
	}
}

// A columnStats is what [Sheet.Infer] has seen of one column.
type columnStats struct {
	*Column
	all    Reading // the readings that every cell has
	some   Reading // the readings that at least one cell has
	proven Reading // the decimal marks and date orders that some cell allows while it rules out the other

	values int  // cells that have a reading
	words  int  // cells that can only be text
	empty  bool // some cell is empty

	heedQuotes bool // needless quotes around a cell mean that it is text
	convincing bool // some cell is more than one repeated letter or "nan", which could as well be a name
	letter     byte // the previous cell's first letter, in lower case, until the column is convincing

	firstAmbiguous example // a cell whose value depends on the decimal mark or the date order
	firstWord      example // a cell that can only be text
	firstComma     example // a cell that is a number only with a decimal comma
}

// add counts one cell.
func (t *columnStats) add(line int, cell Cell) {
	ways := readingsWithYears(cell, t.shortYears)
	switch {
	case t.heedQuotes && cell.quoted && ways != 0 && !strings.Contains(cell.Text, ","):
		ways = identifier
	case ways == 0 && trim(cell.Text) == "":
		t.empty = true
		return
	case ways == 0:
		t.words++
		t.firstWord.keepFirst(line, cell.Text)
	default:
		t.values++
	}
	t.all &= ways
	t.some |= ways
	for _, rivals := range [...]Reading{number, date} {
		if ways&rivals != rivals {
			t.proven |= ways & rivals
		}
	}
	if ways&ambiguous != 0 {
		t.firstAmbiguous.keepFirst(line, cell.Text)
	}
	if ways&number == Comma && strings.Contains(cell.Text, ",") {
		t.firstComma.keepFirst(line, cell.Text)
	}
	if !t.convincing {
		lone := ways == boolean && len(cell.Text) == 1 && cmp.Or(t.letter, cell.Text[0]|0x20) == cell.Text[0]|0x20
		t.letter = cell.Text[0] | 0x20
		t.convincing = !lone && (!isNaNOrInf(cell.Text) || cell.Text == "NaN" || cell.guarded || t.heedQuotes)
	}
}

// Infer reads every row. It finds the type of each column whose Field has none, and how numbers and dates are written.
// Unless the header row was given, it also refuses rows that do not look like data: repeated headings, units and
// totals.
func (s *Sheet) Infer() error {
	var stats []*columnStats
	for _, c := range s.Columns {
		if f := c.Field; f != nil && (f.Type == "" || f.Type == schema.Time || value.IsNumber(f.Type)) {
			c.shortYears = s.options.DateOrder != 0 || f.Type == schema.Time
			stats = append(stats, &columnStats{Column: c, all: ^qualifiers, heedQuotes: s.exported && f.Type == ""})
		}
	}
	var first, last Row
	err := s.Rows(func(r *Row) error {
		if first.Line != 0 && s.options.HeaderRow == 0 && s.repeatsHeadings(r) {
			return fmt.Errorf("the row repeats the headings, as where files were joined; delete it, or keep it as data "+
				"with --header-row %d", s.Header)
		}
		for _, t := range stats {
			t.add(r.Line, r.Cells[t.Index])
		}
		last.Line = r.Line
		last.Cells = append(last.Cells[:0], r.Cells...)
		if first.Line == 0 {
			first = Row{r.Line, slices.Clone(r.Cells)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var proven Reading // what the columns of pure numbers or dates prove, as evidence for the other columns
	for _, t := range stats {
		if t.some&identifier == 0 {
			proven |= t.proven & t.all
		}
	}
	for _, t := range stats {
		if err := s.decideColumn(t, proven); err != nil {
			return err
		}
	}
	if s.options.HeaderRow != 0 {
		return nil
	}
	return cmp.Or(s.checkUnits(&first, stats), s.checkTotal(&last, stats))
}

func (s *Sheet) repeatsHeadings(r *Row) bool {
	return len(s.Columns) > 1 && !slices.ContainsFunc(s.Columns, func(c *Column) bool {
		return strings.TrimPrefix(r.Cells[c.Index].Text, "\ufeff") != c.Heading
	})
}

// decideColumn chooses a column's decimal mark or date order, and its type if the field has none yet. proven is the
// evidence from all the columns.
func (s *Sheet) decideColumn(t *columnStats, proven Reading) (err error) {
	f := t.Field
	known := f.Type != ""
	switch {
	case !known && (!t.convincing || t.some&identifier != 0): // it stays text
	case known && f.Type != schema.Time, !known && t.all&number != 0:
		t.reading, err = s.decimalOf(t, proven&number)
		if !known && t.all&t.reading != 0 {
			f.Type = t.numberType()
		}
	case known, t.all&date != 0:
		t.reading, err = s.dateOrderOf(t, proven&date)
		f.Type = schema.Time
	case t.all&boolean != 0:
		f.Type = schema.Bool
	}
	if !known {
		f.Null = t.empty && f.Type != ""
		f.Type = cmp.Or(f.Type, schema.String)
		s.explainText(t)
	}
	return err
}

func (t *columnStats) numberType() schema.FieldType {
	switch {
	case t.reading == Point && t.all&wholePoint != 0, t.reading == Comma && t.all&wholeComma != 0:
		return schema.Int64
	case t.some&tooPrecise != 0:
		return schema.String
	}
	return schema.Float64
}

// decimalOf chooses a column's decimal mark from the option, its own cells, the other columns and the delimiter.
func (s *Sheet) decimalOf(t *columnStats, elsewhere Reading) (Reading, error) {
	own := t.proven & number
	unclear := t.firstAmbiguous
	switch {
	case s.options.Decimal != 0:
		return s.options.Decimal, nil
	case own == Comma && s.delimiter == ',' && t.Field.Type == "":
		if t.firstComma.line == 0 || elsewhere&Point != 0 {
			return Point, nil // such as the list "1,2" beside real decimals: text
		}
		return 0, s.ambiguityError(t, t.firstComma,
			"may be a number with a decimal comma, or text; use --decimal comma or point")
	case own == Comma:
		return Comma, nil
	case own != 0 || unclear.line == 0:
		return Point, nil
	case s.delimiter == ',' && !strings.Contains(unclear.text, ","):
		return Point, nil
	case elsewhere == Comma, elsewhere == Point && (s.delimiter != ';' || !strings.Contains(unclear.text, ",")):
		return elsewhere, nil
	case s.delimiter != ';' && elsewhere == 0 && !strings.Contains(unclear.text, ","):
		return Point, nil
	}
	return 0, s.ambiguityError(t, unclear,
		"may have a decimal mark or a thousands mark; use --decimal point or --decimal comma")
}

// dateOrderOf chooses a column's date order from the option, its own cells and the other columns.
func (s *Sheet) dateOrderOf(t *columnStats, elsewhere Reading) (Reading, error) {
	for _, order := range []Reading{s.options.DateOrder, t.proven & date, elsewhere} {
		if order == DayFirst || order == MonthFirst {
			return order, nil
		}
	}
	if t.firstAmbiguous.line == 0 {
		return DayFirst, nil
	}
	return 0, s.ambiguityError(t, t.firstAmbiguous,
		"may have the day or the month first; use --date-order dmy or --date-order mdy")
}

// ambiguityError returns the error for a cell that can be read in two ways.
func (s *Sheet) ambiguityError(t *columnStats, at example, question string) error {
	return s.file.At(at.line).Wrap(t.Wrap(fault.New(fault.ErrValue, "%s %s", fault.Brief(at.text), question)))
}

// explainText tells why a column that looks like numbers or dates has become text.
func (s *Sheet) explainText(t *columnStats) {
	switch {
	case t.Field.Type != schema.String:
	case t.words > 0 && t.values > t.words && t.some&identifier == 0:
		s.note(t.firstWord.line, "column %s is text, because of %s", fault.Brief(t.Heading), fault.Brief(t.firstWord.text))
	case t.words > 0 && dateReadings(t.firstWord.text, true) != 0:
		s.note(t.firstWord.line, "column %s is text; if %s is a date, pass --date-order",
			fault.Brief(t.Heading), fault.Brief(t.firstWord.text))
	case t.words > 0 && hasUnit(t.firstWord.text):
		s.note(t.firstWord.line, "column %s is text, because of the unit in %s",
			fault.Brief(t.Heading), fault.Brief(t.firstWord.text))
	case t.words == 0 && (t.proven&number == number || t.proven&date == date):
		s.note(s.Header, "column %s is text, because its cells are not all spelt one way", fault.Brief(t.Heading))
	}
}

// hasUnit reports whether s is an amount of money or a percentage.
func hasUnit(s string) bool {
	bare := trim(strings.TrimFunc(s, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }))
	return bare != s && bare != "" && numberReadings(bare) != 0
}

// noValue matches what people and spreadsheets put where a number is missing.
var noValue = regexp.MustCompile(`(?i)^(n/?a|none|null|nil|tbd|unknown|#.*|\PL*)$`)

// checkUnits refuses a first row that seems to hold units such as "kg": its words are all that keeps two or more
// columns from being numbers. A labelled row of words such as "n/a" is data with missing values, and passes.
func (s *Sheet) checkUnits(first *Row, stats []*columnStats) error {
	if first.Line == 0 || slices.ContainsFunc(first.Cells, func(c Cell) bool { return readingsOf(c) != 0 }) {
		return nil
	}
	var affected []*columnStats
	for _, t := range stats {
		if t.firstWord.line == first.Line && t.words == 1 && t.values > 1 {
			affected = append(affected, t)
		}
	}
	if len(affected) < 2 {
		return nil
	}
	labelled := first.Cells[s.Columns[0].Index].Text != "" && affected[0].Column != s.Columns[0]
	hasWord := func(t *columnStats) bool { return !noValue.MatchString(t.firstWord.text) }
	if labelled && !slices.ContainsFunc(affected, hasWord) {
		return nil
	}
	return s.file.At(first.Line).Errorf("the row has %s above numbers, so it seems to hold units or more headings; "+
		"delete it, or keep it as data with --header-row %d", fault.Brief(affected[0].firstWord.text), s.Header)
}

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}

// checkTotal refuses a last row that is labelled as a total, and is one.
func (s *Sheet) checkTotal(last *Row, stats []*columnStats) error {
	i := slices.IndexFunc(last.Cells, func(c Cell) bool { return c.Text != "" })
	if i < 0 || !slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(last.Cells[i].Text, ":"))) {
		return nil
	}
	sums := make([]float64, len(stats)) // each column's sum, its last cell included
	amount := func(t *columnStats, r *Row) float64 {
		c := Column{Index: t.Index, Field: &schema.Field{Type: schema.Float64, Null: true}, reading: t.reading}
		v, _, _ := c.Value(r) // a cell that is no number counts as 0
		return v.Float()
	}
	err := s.Rows(func(r *Row) error {
		for j, t := range stats {
			sums[j] += amount(t, r)
		}
		return nil
	})
	for j, t := range stats {
		if total := amount(t, last); err == nil && t.values > 2 && math.Abs(sums[j]-2*total) < 0.005*math.Abs(total) {
			return s.file.At(last.Line).Errorf("the row %s sums up the others; delete it, or keep it as data with "+
				"--header-row %d", fault.Brief(last.Cells[i].Text), s.Header)
		}
	}
	return err
}
