package table

import (
	"errors"
	"slices"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/internal/names"
)

// A choice is what the user has said about one column.
type choice struct {
	ignored bool
	typed   *ColumnType
	sent    *Destination
}

// wanted reports whether the user has said that the column is a field.
func (c choice) wanted() bool { return c.typed != nil || c.sent != nil }

// choices holds the choice for each column. That of a column which the user has not named is zero.
type choices map[*sheet.Column]choice

// choices finds the columns that the options name. With Options.Shared, those that the sheet lacks are no error, and
// are returned as missing.
func (o *Options) choices(s *sheet.Sheet) (all choices, missing []string, err error) {
	all = choices{}
	var failures []error
	record := func(name string, change func(*choice) (twice bool)) {
		c, err := s.Column(name)
		switch {
		case err != nil && o.Shared:
			missing = append(missing, name)
		case err != nil:
			failures = append(failures, err)
		default:
			chosen := all[c]
			if twice := change(&chosen); twice || chosen.ignored && chosen.wanted() {
				failures = append(failures, c.Wrap(errors.New("the flags --type, --field and --ignore disagree about it")))
			}
			all[c] = chosen
		}
	}
	for _, t := range o.Types {
		record(t.Column, func(c *choice) bool {
			twice := c.typed != nil
			c.typed = &t
			return twice
		})
	}
	for _, d := range o.Fields {
		record(d.Column, func(c *choice) bool {
			twice := c.sent != nil
			c.sent = &d
			return twice
		})
	}
	for _, name := range o.Ignore {
		record(name, func(c *choice) bool {
			c.ignored = true
			return false
		})
	}
	if len(failures) > 0 {
		return nil, nil, failures[0]
	}
	return all, missing, nil
}

// fixedColumn returns the column with a heading that has a fixed meaning, such as "entity". It returns nil if there is
// none, or if the user has given the column another use.
func (all choices) fixedColumn(s *sheet.Sheet, heading string) *sheet.Column {
	i := slices.IndexFunc(s.Columns, func(c *sheet.Column) bool { return names.Equal(c.Heading, heading) && all[c] == choice{} })
	if i < 0 {
		return nil
	}
	return s.Columns[i]
}
