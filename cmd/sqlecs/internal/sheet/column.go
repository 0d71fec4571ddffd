package sheet

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/width"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Reading is a set of ways to read a cell.
type Reading uint16

// The ways that a user can choose between.
const (
	Point      Reading = 1 << iota // 1,234.5
	Comma                          // 1.234,5
	DayFirst                       // 31/01/2024
	MonthFirst                     // 01/31/2024
	wholePoint
	wholeComma
	truth

	// These are no ways, but remarks on them.
	torn // two of the ways give different values
	code // a number in form only, such as 007, which a new field keeps as text
	long // a whole number that a float64 would round

	number  = Point | Comma
	whole   = wholePoint | wholeComma
	date    = DayFirst | MonthFirst
	remarks = torn | code | long
)

// truths holds the words for true and false, with those that spreadsheets write in other languages.
var truths = map[string]bool{
	"true": true, "false": false, "yes": true, "no": false, "y": true, "n": false,
	"wahr": true, "falsch": false, "vrai": true, "faux": false, "verdadero": true, "vero": true, "falso": false,
}

// hints holds the words that are truth values only in a field that is known to be a bool.
var hints = map[string]bool{"1": true, "0": false, "t": true, "f": false, "on": true, "off": false}

// spelling returns the ways in which a cell is something other than text.
func spelling(c Cell) Reading { return spell(c, false) }

func spell(c Cell, shortYears bool) Reading {
	s := narrow(trim(c.Text))
	switch {
	case s == "":
		return 0
	case s[0]-'0' > 9 && isOddFloat(s):
		return number
	case c.guarded:
		return 0
	case s[0]|0x20-'a' < 26:
		if _, ok := lookUp(truths, s); ok {
			return truth
		}
		if len(s) < 3 || monthOf(s[:3]) == 0 {
			return 0
		}
	default:
		if ways := numberSpelling(s); ways&number == number && ways&whole != whole && strings.ContainsAny(s, ".,") {
			return ways | torn
		} else if ways != 0 {
			return ways
		}
	}
	return dateSpelling(s, shortYears)
}

// narrow undoes typing in full-width forms, whose encodings all start with one byte.
func narrow(s string) string {
	if s == "" || s[0] != "０"[0] {
		return s
	}
	return width.Narrow.String(s)
}

// lookUp finds an ASCII word in any case, without allocating.
func lookUp(words map[string]bool, s string) (meaning, ok bool) {
	var lower [9]byte
	if len(s) > len(lower) {
		return false, false
	}
	for i := range len(s) {
		lower[i] = s[i]
		if s[i]-'A' < 26 {
			lower[i] += 'a' - 'A'
		}
	}
	meaning, ok = words[string(lower[:len(s)])]
	return meaning, ok
}

// A Column is the cells under one heading.
type Column struct {
	Heading string
	Name    string // the heading as a field's name
	Index   int    // in a row's cells
	// Field is what the cells are read as. It is set before the survey, which finds its Type if that is empty.
	Field *schema.Field

	reading    Reading
	shortYears bool
}

// Value converts the column's cell of a row. An empty cell is not given where the field has a default instead of null.
func (c *Column) Value(r *Row) (v value.Value, given bool, err error) {
	cell := r.Cells[c.Index]
	f := c.Field
	if f.Type != schema.String {
		cell.Text = trim(cell.Text)
	}
	switch text := f.Type == schema.String || f.Type == schema.Bytes; {
	case cell.Text != "":
		v, err = c.parse(cell.Text)
	case text && (cell.quoted || !value.HoldsNull(f)):
		v, err = value.Parse(f, "")
	case value.HoldsNull(f):
	case f.Default != nil:
		return v, false, nil
	default:
		err = fmt.Errorf("the cell is empty, but the %s field %q cannot be null and has no default", f.Type, f.Name)
	}
	if err != nil {
		return v, false, c.Wrap(err)
	}
	return v, true, nil
}

// Wrap puts the column before an error.
func (c *Column) Wrap(err error) error {
	return fmt.Errorf("column %d (%s): %w", c.Index+1, fault.Brief(c.Heading), err)
}

func (c *Column) parse(s string) (value.Value, error) {
	switch f := c.Field; f.Type {
	case schema.String:
		return value.Text(s), nil // the file was checked to be UTF-8, and a row is shorter than the longest value
	case schema.Bytes, schema.JSON, schema.Entities:
		return value.Parse(f, s)
	case schema.Bool:
		if b, ok := lookUp(truths, s); ok {
			return value.Bool(b), nil
		}
		if b, ok := lookUp(hints, s); ok {
			return value.Bool(b), nil
		}
		return value.Parse(f, s)
	case schema.Time:
		if t, ok := parseTime(narrow(s), c.reading, c.shortYears); ok {
			return value.FromTime(t)
		}
		return value.Null, errors.New(fault.Brief(s) + " is not a date such as 2006-01-02 or 2006-01-02T15:04:05Z, " +
			"nor one in the order of the column's other dates, which --date-order sets")
	}
	return c.parseNumber(narrow(s))
}

func (c *Column) parseNumber(s string) (value.Value, error) {
	_, after, digits, ok := plainShape(s)
	switch f := c.Field; {
	case ok && after == 0 && f.Type == schema.Int64:
		return value.Int(digits), nil
	case ok && after == 0:
		return value.FitNumber(f, value.Int(digits))
	case ok && c.reading != Comma && f.Type == schema.Float64:
		return value.Float(float64(digits) / math.Pow10(after)), nil // both are exact, so the quotient rounds rightly
	case c.reading != Comma:
		if v, err := value.Parse(f, s); err == nil {
			return v, nil
		}
	}
	mark := byte('.')
	if c.reading == Comma {
		mark = ','
	}
	plain, n := scanNumber(nil, s, mark)
	switch {
	case n.ok:
		return value.Parse(c.Field, string(plain))
	case numberSpelling(s) != 0:
		return value.Null, fmt.Errorf("%s is not a number with the decimal mark %q, which --decimal sets",
			fault.Brief(s), mark)
	}
	return value.Parse(c.Field, s)
}
