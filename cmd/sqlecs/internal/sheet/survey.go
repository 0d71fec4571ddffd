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

// A sighting is a cell that an error or a note may quote.
type sighting struct {
	line int
	text string
}

func (s *sighting) first(line int, text string) {
	if s.line == 0 {
		*s = sighting{line, strings.Clone(text)}
	}
}

// A tally is what the survey has seen of one column.
type tally struct {
	*Column
	all, some     Reading // the ways that every cell, and that any cell, can be read
	shown         Reading // the ways that some cell can be read and its rival cannot
	values, words int
	empty         bool
	heedQuotes    bool // quotes that a cell does not need say that it is text
	substance     bool // some cell is more than a lone letter or "nan", which may as well be a name
	letter        byte
	torn, word    sighting
	comma         sighting
}

func (t *tally) add(line int, cell Cell) {
	ways := spell(cell, t.shortYears)
	switch {
	case t.heedQuotes && cell.quoted && ways != 0 && !strings.Contains(cell.Text, ","):
		ways = code
	case ways == 0 && trim(cell.Text) == "":
		t.empty = true
		return
	case ways == 0:
		t.words++
		t.word.first(line, cell.Text)
	default:
		t.values++
	}
	t.all = t.all & ways
	t.some = t.some | ways
	for _, rivals := range [...]Reading{number, date} {
		if ways&rivals != rivals {
			t.shown |= ways & rivals
		}
	}
	if ways&torn != 0 {
		t.torn.first(line, cell.Text)
	}
	if ways&number == Comma && strings.Contains(cell.Text, ",") {
		t.comma.first(line, cell.Text)
	}
	if !t.substance {
		lone := ways == truth && len(cell.Text) == 1 && cmp.Or(t.letter, cell.Text[0]|0x20) == cell.Text[0]|0x20
		t.letter = cell.Text[0] | 0x20
		t.substance = !lone && (!isOddFloat(cell.Text) || cell.Text == "NaN" || cell.guarded)
	}
}

// Survey reads every row. It finds the type of each column whose Field has none, and how numbers and dates are spelt.
func (s *Sheet) Survey() error {
	var tallies []*tally
	for _, c := range s.Columns {
		if f := c.Field; f != nil && (f.Type == "" || f.Type == schema.Time || value.IsNumber(f.Type)) {
			c.shortYears = s.told.DateOrder != 0 || f.Type == schema.Time
			tallies = append(tallies, &tally{Column: c, all: ^remarks, heedQuotes: s.exported && f.Type == ""})
		}
	}
	var first, last Row
	err := s.Rows(func(r *Row) error {
		if first.Line != 0 && s.told.HeaderRow == 0 && s.repeatsHeadings(r) {
			return fmt.Errorf("the row repeats the headings, as where files were joined; delete it, or keep it as data "+
				"with --header-row %d", s.Header)
		}
		for _, t := range tallies {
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
	var shown Reading // by the columns that hold nothing else
	for _, t := range tallies {
		if t.some&code == 0 {
			shown |= t.shown & t.all
		}
	}
	for _, t := range tallies {
		if err := s.settle(t, shown); err != nil {
			return err
		}
	}
	if s.told.HeaderRow != 0 {
		return nil
	}
	return cmp.Or(s.checkUnits(&first, tallies), s.checkTotal(&last, tallies))
}

func (s *Sheet) repeatsHeadings(r *Row) bool {
	return len(s.Columns) > 1 && !slices.ContainsFunc(s.Columns, func(c *Column) bool {
		return strings.TrimPrefix(r.Cells[c.Index].Text, "\ufeff") != c.Heading
	})
}

func (s *Sheet) settle(t *tally, shown Reading) (err error) {
	f := t.Field
	known := f.Type != ""
	switch {
	case !known && (!t.substance || t.some&code != 0):
	case known && f.Type != schema.Time, !known && t.all&number != 0:
		t.reading, err = s.decimalOf(t, shown&number)
		if !known && t.all&t.reading != 0 {
			f.Type = t.numberType()
		}
	case known, t.all&date != 0:
		t.reading, err = s.dateOrderOf(t, shown&date)
		f.Type = schema.Time
	case t.all&truth != 0:
		f.Type = schema.Bool
	}
	if !known {
		f.Null = t.empty && f.Type != ""
		f.Type = cmp.Or(f.Type, schema.String)
		s.explainText(t)
	}
	return err
}

func (t *tally) numberType() schema.FieldType {
	switch {
	case t.reading == Point && t.all&wholePoint != 0, t.reading == Comma && t.all&wholeComma != 0:
		return schema.Int64
	case t.some&long != 0:
		return schema.String
	}
	return schema.Float64
}

// decimalOf chooses a column's decimal mark from the option, its own cells, the other columns and the delimiter.
func (s *Sheet) decimalOf(t *tally, elsewhere Reading) (Reading, error) {
	own := t.shown & number
	doubt := t.torn
	switch {
	case s.told.Decimal != 0:
		return s.told.Decimal, nil
	case own == Comma && s.delimiter == ',' && t.Field.Type == "":
		if t.comma.line == 0 || elsewhere&Point != 0 {
			return Point, nil // such as the list "1,2" beside real decimals: text
		}
		return 0, s.doubt(t, t.comma, "may be a number with a decimal comma, or text; use --decimal comma or point")
	case own == Comma:
		return Comma, nil
	case own != 0 || doubt.line == 0:
		return Point, nil
	case s.delimiter == ',' && !strings.Contains(doubt.text, ","):
		return Point, nil
	case elsewhere == Comma, elsewhere == Point && (s.delimiter != ';' || !strings.Contains(doubt.text, ",")):
		return elsewhere, nil
	case s.delimiter != ';' && elsewhere == 0 && !strings.Contains(doubt.text, ","):
		return Point, nil
	}
	return 0, s.doubt(t, doubt, "may have a decimal mark or a thousands mark; use --decimal point or --decimal comma")
}

func (s *Sheet) dateOrderOf(t *tally, elsewhere Reading) (Reading, error) {
	for _, order := range []Reading{s.told.DateOrder, t.shown & date, elsewhere} {
		if order == DayFirst || order == MonthFirst {
			return order, nil
		}
	}
	if t.torn.line == 0 {
		return DayFirst, nil
	}
	return 0, s.doubt(t, t.torn, "may have the day or the month first; use --date-order dmy or --date-order mdy")
}

func (s *Sheet) doubt(t *tally, at sighting, question string) error {
	return s.file.At(at.line).Wrap(t.Wrap(fault.New(fault.ErrValue, "%s %s", fault.Brief(at.text), question)))
}

// explainText tells why a column that looks like numbers or dates has become text.
func (s *Sheet) explainText(t *tally) {
	switch {
	case t.Field.Type != schema.String:
	case t.words > 0 && t.values > t.words && t.some&code == 0:
		s.note(t.word.line, "column %s is text, because of %s", fault.Brief(t.Heading), fault.Brief(t.word.text))
	case t.words > 0 && dateSpelling(t.word.text, true) != 0:
		s.note(t.word.line, "column %s is text; if %s is a date, pass --date-order",
			fault.Brief(t.Heading), fault.Brief(t.word.text))
	case t.words > 0 && hasUnit(t.word.text):
		s.note(t.word.line, "column %s is text, because of the unit in %s", fault.Brief(t.Heading), fault.Brief(t.word.text))
	case t.words == 0 && (t.shown&number == number || t.shown&date == date):
		s.note(s.Header, "column %s is text, because its cells are not all spelt one way", fault.Brief(t.Heading))
	}
}

// hasUnit reports whether s is an amount of money or a percentage.
func hasUnit(s string) bool {
	bare := trim(strings.TrimFunc(s, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }))
	return bare != s && bare != "" && numberSpelling(bare) != 0
}

// noValue matches what people and spreadsheets put where a number is missing.
var noValue = regexp.MustCompile(`(?i)^(n/?a|none|null|nil|tbd|unknown|#.*|\PL*)$`)

// checkUnits refuses a first row of words, if they alone keep two columns or more from being numbers.
// A row that has a label may just lack its values.
func (s *Sheet) checkUnits(first *Row, tallies []*tally) error {
	if first.Line == 0 || slices.ContainsFunc(first.Cells, func(c Cell) bool { return spelling(c) != 0 }) {
		return nil
	}
	var spoilt []*tally
	for _, t := range tallies {
		if t.word.line == first.Line && t.words == 1 && t.values > 1 {
			spoilt = append(spoilt, t)
		}
	}
	if len(spoilt) < 2 {
		return nil
	}
	labelled := first.Cells[s.Columns[0].Index].Text != "" && spoilt[0].Column != s.Columns[0]
	if labelled && !slices.ContainsFunc(spoilt, func(t *tally) bool { return !noValue.MatchString(t.word.text) }) {
		return nil
	}
	return s.file.At(first.Line).Errorf("the row has %s above numbers, so it seems to hold units or more headings; "+
		"delete it, or keep it as data with --header-row %d", fault.Brief(spoilt[0].word.text), s.Header)
}

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}

// checkTotal refuses a last row that is labelled as a total, and is one.
func (s *Sheet) checkTotal(last *Row, tallies []*tally) error {
	i := slices.IndexFunc(last.Cells, func(c Cell) bool { return c.Text != "" })
	if i < 0 || !slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(last.Cells[i].Text, ":"))) {
		return nil
	}
	sums := make([]float64, len(tallies)) // each column's sum, its last cell included
	amount := func(t *tally, r *Row) float64 {
		c := Column{Index: t.Index, Field: &schema.Field{Type: schema.Float64, Null: true}, reading: t.reading}
		v, _, _ := c.Value(r) // a cell that is no number counts as 0
		return v.Float()
	}
	err := s.Rows(func(r *Row) error {
		for j, t := range tallies {
			sums[j] += amount(t, r)
		}
		return nil
	})
	for j, t := range tallies {
		if total := amount(t, last); err == nil && t.values > 2 && math.Abs(sums[j]-2*total) < 0.005*math.Abs(total) {
			return s.file.At(last.Line).Errorf("the row %s sums up the others; delete it, or keep it as data with "+
				"--header-row %d", fault.Brief(last.Cells[i].Text), s.Header)
		}
	}
	return err
}
