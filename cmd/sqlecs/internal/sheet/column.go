package sheet

import (
	"errors"
	"fmt"
	"math"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Column is the cells under one heading.
type Column struct {
	Heading string
	Name    string // the heading as a field's name
	Index   int    // in a row's cells
	// Field is what the cells are read as. It is set before [Sheet.Infer], which finds its Type if that is empty.
	Field *schema.Field

	reading    Reading // the decimal mark or the date order that Infer chose
	shortYears bool    // a year may have two digits
}

// Value converts the column's cell of a row. given is false for an empty cell whose field cannot be null but has a
// default: the caller then leaves the field alone.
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
		if b, ok := lookUp(boolWords, s); ok {
			return value.Bool(b), nil
		}
		if b, ok := lookUp(weakBoolWords, s); ok {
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
	_, after, digits, ok := scanPlainNumber(s)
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
	case numberReadings(s) != 0:
		return value.Null, fmt.Errorf("%s is not a number with the decimal mark %q, which --decimal sets",
			fault.Brief(s), mark)
	}
	return value.Parse(c.Field, s)
}
