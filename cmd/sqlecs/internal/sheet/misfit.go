package sheet

// This file recognises rows below the headings that are not data.

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/schema"
)

// checkRepeat refuses a row that repeats the headings.
func (s *Sheet) checkRepeat(r *Row) error {
	differs := func(c *Column) bool { return strings.TrimPrefix(r.Cells[c.Index].Text, "\ufeff") != c.Heading }
	if len(s.Columns) < 2 || slices.ContainsFunc(s.Columns, differs) {
		return nil
	}
	return fmt.Errorf("the row repeats the headings, as where files were joined; pass over it with --skip-lines %d, or "+
		"keep it as data with --header-row %d", r.Line, s.Header)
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
		"pass over it with --skip-lines %d, or keep it as data with --header-row %d",
		fault.Brief(affected[0].firstWord.text), first.Line, s.Header)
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
		c := *t.Column
		c.Field = &schema.Field{Type: schema.Float64, Null: true}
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
			return s.file.At(last.Line).Errorf("the row %s sums up the others; pass over it with --skip-lines %d, or keep "+
				"it as data with --header-row %d", fault.Brief(last.Cells[i].Text), last.Line, s.Header)
		}
	}
	return err
}
