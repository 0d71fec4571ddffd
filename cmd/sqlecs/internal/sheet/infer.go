package sheet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A survey is what [Sheet.Infer] has seen of the rows.
type survey struct {
	columns []*columnStats
	groups  []*Group
	proven  Reading // what the columns of pure numbers or dates prove, as evidence for the other columns

	first, last Row
	odd         oddRows
}

// Infer reads every row. It finds how numbers and dates are written, and completes the Field of each new column. It
// adds a note for each choice that a user might not expect. Unless the header row was given, it also refuses rows that
// do not look like data: repeated headings, units and totals.
func (s *Sheet) Infer() error {
	v := s.newSurvey()
	checked := s.options.HeaderRow == 0 && !s.records
	err := s.Rows(func(r *Row) error {
		if checked && v.first.Line != 0 {
			if err := s.checkRepeat(r); err != nil {
				return err
			}
		}
		v.add(r)
		v.odd.add(r, s.delimiter)
		return nil
	})
	if err != nil {
		return err
	}

	for _, t := range v.columns {
		if t.some&identifier == 0 {
			v.proven |= t.proven & t.all
		}
	}
	for _, t := range v.columns {
		if err := s.decideColumn(t, v.proven); err != nil {
			return err
		}
	}

	if checked {
		if err := cmp.Or(s.checkUnits(&v.first, v.columns), s.checkTotal(&v.last, v.columns)); err != nil {
			return err
		}
	}
	s.explainRows(&v.odd)
	return s.explainColumns(v)
}

func (s *Sheet) newSurvey() *survey {
	v := &survey{}
	for _, c := range s.Columns {
		f := c.Field
		if f == nil || !c.New && !hasReadings(f) {
			continue
		}
		c.shortYears = s.options.DateOrder != 0 || f.Type == schema.Time
		v.columns = append(v.columns, &columnStats{Column: c, inferred: f.Type == "", all: ^qualifiers})
		if c.group != nil && !slices.Contains(v.groups, c.group) {
			v.groups = append(v.groups, c.group)
		}
	}
	return v
}

// add counts one row.
func (v *survey) add(r *Row) {
	for _, g := range v.groups {
		g.empty = g.EmptyIn(r)
	}
	for _, t := range v.columns {
		if t.group == nil || !t.group.empty {
			t.add(r.Line, r.Cells[t.Index])
		}
	}
	if v.first.Line == 0 {
		v.first = r.clone()
	}
	v.last.Line = r.Line
	v.last.Cells = append(v.last.Cells[:0], r.Cells...)
}

// decideColumn chooses a column's decimal mark or date order, and completes its field if that is new. proven is the
// evidence from all the columns.
func (s *Sheet) decideColumn(t *columnStats, proven Reading) (err error) {
	f := t.Field
	switch {
	case t.inferred:
		err = s.inferType(t, proven)
	case f.Type == schema.Time:
		t.reading, err = s.dateOrderOf(t, proven&date)
	case value.IsNumber(f.Type):
		t.reading, err = s.decimalOf(t, proven&number)
	}
	if t.New && !value.HoldsNull(f) {
		f.Null = f.Null || t.kinds.has(Null) || t.kinds.has(Absent) || t.empty && f.Type != schema.String
	}
	return err
}

// inferType gives a field the type that all the cells of its column have.
func (s *Sheet) inferType(t *columnStats, proven Reading) (err error) {
	found := schema.String
	switch {
	case t.kinds.has(Nested), s.records && t.mixed():
		found = schema.JSON
	case !t.convincing, t.some&identifier != 0, t.onlyText() && !looksISO(t.first.text):
	case t.all&number != 0:
		t.reading, err = s.decimalOf(t, proven&number)
		if t.all&t.reading != 0 {
			found = t.numberType()
		}
	case t.all&date != 0:
		t.reading, err = s.dateOrderOf(t, proven&date)
		found = schema.Time
	case t.all&boolean != 0:
		found = schema.Bool
	}
	t.Field.Type = found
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

// decimalOf chooses a column's decimal mark. The option comes first, and then what the column's own cells prove. If they
// prove nothing, the delimiter and the other columns decide: elsewhere is what those prove. A file with ";" between its
// cells is likely to have decimal commas, and one with "," is unlikely to.
//
// For a column whose commas seem to be no decimal marks it returns Point, under which the column is text.
func (s *Sheet) decimalOf(t *columnStats, elsewhere Reading) (Reading, error) {
	if s.options.Decimal != 0 {
		return s.options.Decimal, nil
	}
	own := t.proven & number
	if own == Comma {
		switch {
		case !t.inferred, s.delimiter == ';':
			return Comma, nil
		case elsewhere&Point != 0: // such as the list "1,2" beside real decimals
			return Point, nil
		case s.delimiter != ',':
			return Comma, nil
		case t.firstComma.line == 0: // such as the version 1.200.300
			return Point, nil
		}
		return 0, s.ambiguityError(t, t.firstComma,
			"may be a number with a decimal comma, or text; use --decimal comma or point")
	}

	unclear := t.firstAmbiguous // such as 1.234 or 1,234
	hasPoint := !strings.Contains(unclear.text, ",")
	switch {
	case own != 0, unclear.line == 0, s.delimiter == ',' && hasPoint:
		return Point, nil
	case elsewhere == Comma, elsewhere == Point && (s.delimiter != ';' || hasPoint):
		return elsewhere, nil
	case elsewhere == 0 && s.delimiter != ';' && hasPoint:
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
	if t.New {
		question += "; " + t.Flag("type", "string") + " keeps the text"
	}
	return s.file.At(at.line).Wrap(t.Wrap(fault.New(fault.ErrValue, "%s %s", fault.Brief(at.text), question)))
}
