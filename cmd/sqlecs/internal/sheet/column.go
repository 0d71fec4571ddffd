package sheet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Column is the cells under one heading.
type Column struct {
	Heading string
	Name    string // the heading as a field's name
	Index   int    // in a row's cells

	// Field is what the cells are read as, or nil if they are not read. It is set before [Sheet.Infer].
	Field *schema.Field
	// New says that the Field is yet to be defined. Infer then finds whether it is nullable, and its Type if it has none.
	New bool

	sheet    *Sheet
	group    *Group
	unheaded example // its first value, if the file gives it no heading
	repeated bool    // its heading would find another column as well
	rival    *Column // the column that has the Name that this one's heading would give

	reading    Reading // the decimal mark or the date order that Infer chose
	shortYears bool    // a year may have two digits
}

// A Group is the columns of a component that some rows lack. A row that is empty in all of them is such a row, and does
// not make their fields nullable.
type Group struct {
	columns []*Column
	empty   bool // in the row that Infer is looking at
}

// Add puts a column in the group.
func (g *Group) Add(c *Column) {
	g.columns = append(g.columns, c)
	c.group = g
}

// EmptyIn reports whether a row has nothing in any of the group's columns, not even empty text in quotes.
func (g *Group) EmptyIn(r *Row) bool {
	return !slices.ContainsFunc(g.columns, func(c *Column) bool {
		cell := r.Cells[c.Index]
		return cell.Text != "" || cell.quoted || cell.Kind == Text
	})
}

// Value converts the column's cell of a row. If given is false, the caller leaves the field alone. That is so for a key
// that a JSON object lacks, and for an empty cell whose field cannot be null but has a default.
func (c *Column) Value(r *Row) (v value.Value, given bool, err error) {
	cell := r.Cells[c.Index]
	f := c.Field
	jsonString := cell.Kind == Text && c.sheet.records
	if f.Type == schema.JSON && jsonString {
		cell.Text = string(value.AppendQuoted(nil, cell.Text))
	} else if f.Type != schema.String {
		cell.Text = trim(cell.Text)
	}
	holdsText := f.Type == schema.String || f.Type == schema.Bytes
	switch {
	case cell.Kind == Absent:
		return v, false, nil
	case cell.Kind == Unreadable:
		err = errors.New(cell.Text)
	case cell.Text != "":
		v, err = c.parse(cell)
	case holdsText && cell.Kind != Null && (cell.quoted || jsonString || !value.HoldsNull(f)):
		v, err = value.Parse(f, "")
	case value.HoldsNull(f):
	case f.Type == schema.JSON && cell.Kind == Null:
		v = value.Zero(f)
	case f.Default != nil:
		return v, false, nil
	default:
		err = fmt.Errorf("the cell is empty, but the %s field %q cannot be null and has no default", f.Type, f.Name)
	}
	return v, err == nil, err
}

// Wider returns the column's field with a type that holds its cell of a row as well as every value that it holds now,
// for a cell that [Column.Value] has refused. It returns nil if there is no such type.
func (c *Column) Wider(r *Row) *schema.Field {
	nullable := *c.Field
	nullable.Null = true
	candidates := []schema.Field{nullable}
	if value.IsNumber(c.Field.Type) {
		for _, t := range []schema.FieldType{schema.Int64, schema.Float64} {
			wider := *c.Field
			wider.Type = t
			if t == schema.Float64 || !value.IsFloat(c.Field.Type) {
				candidates = append(candidates, wider)
			}
		}
	}
	trial := *c
	for _, f := range candidates {
		trial.Field = &f
		if _, _, err := trial.Value(r); err == nil {
			return &f
		}
	}
	return nil
}

// Wrap puts the column before an error.
func (c *Column) Wrap(err error) error {
	return fmt.Errorf("column %d (%s): %w", c.Index+1, fault.Brief(c.Heading), err)
}

// Flag spells a flag about the column, such as --type hp=int32. The setting may be empty, as for --ignore.
func (c *Column) Flag(flag, setting string) string {
	const longest = 40
	name := c.Heading
	if c.repeated || name == "" || len(name) > longest || strings.ContainsFunc(name, unicode.IsControl) {
		name = positionalName(c.Index)
	}
	if setting != "" {
		name += "=" + setting
	}
	return "--" + flag + " " + terminal.ShellQuote(name)
}

func (c *Column) parse(cell Cell) (value.Value, error) {
	s := cell.Text
	switch f := c.Field; f.Type {
	case schema.String:
		return value.Text(s), nil // the file was checked to be UTF-8, and a row is shorter than the longest value
	case schema.Bytes, schema.JSON, schema.Entities:
		return value.Parse(f, s)
	case schema.Bool:
		if b, ok := lookUp(boolWords, narrow(s)); ok {
			return value.Bool(b), nil
		}
		if b, ok := lookUp(weakBoolWords, narrow(s)); ok {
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
	if cell.Kind == Number {
		return c.parseNumber(s, Point)
	}
	return c.parseNumber(narrow(s), c.reading)
}

func (c *Column) parseNumber(s string, decimal Reading) (value.Value, error) {
	_, after, digits, ok := scanPlainNumber(s)
	switch f := c.Field; {
	case ok && after == 0 && f.Type == schema.Int64:
		return value.Int(digits), nil
	case ok && after == 0:
		return value.FitNumber(f, value.Int(digits))
	case ok && decimal != Comma && f.Type == schema.Float64:
		return value.Float(float64(digits) / math.Pow10(after)), nil // both are exact, so the quotient rounds rightly
	case decimal != Comma:
		if v, err := value.Parse(f, s); err == nil {
			return v, nil
		}
	}
	mark := byte('.')
	if decimal == Comma {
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
