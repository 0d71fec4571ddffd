package table

import (
	"cmp"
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

// merge returns what two choices say together. It is not ok if they contradict or repeat each other.
func (c choice) merge(other choice) (merged choice, ok bool) {
	merged = choice{c.ignored || other.ignored, cmp.Or(c.typed, other.typed), cmp.Or(c.sent, other.sent)}
	repeated := c.typed != nil && other.typed != nil || c.sent != nil && other.sent != nil
	contradictory := merged.ignored && merged.wanted()
	return merged, !repeated && !contradictory
}

// choices holds the choice for each column. That of a column which the user has not named is zero.
type choices map[*sheet.Column]choice

// choices finds the columns that the options name. With Options.Shared, those that the sheet lacks are no error, and
// are returned as missing.
func (o *Options) choices(s *sheet.Sheet) (all choices, missing []string, err error) {
	type flag struct {
		column string
		choice
	}
	var flags []flag
	for _, t := range o.Types {
		flags = append(flags, flag{t.Column, choice{typed: &t}})
	}
	for _, d := range o.Fields {
		flags = append(flags, flag{d.Column, choice{sent: &d}})
	}
	for _, column := range o.Ignore {
		flags = append(flags, flag{column, choice{ignored: true}})
	}

	all = choices{}
	for _, f := range flags {
		c, err := s.Column(f.column)
		if err != nil && o.Shared {
			missing = append(missing, f.column)
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		if err := s.CheckUnambiguous(f.column, c); err != nil {
			return nil, nil, err
		}
		merged, ok := all[c].merge(f.choice)
		if !ok {
			return nil, nil, c.Wrap(errors.New("the flags --type, --field and --ignore disagree about it"))
		}
		all[c] = merged
	}
	return all, missing, nil
}

// fixedColumn returns the column with a heading that has a fixed meaning, such as "entity". It returns nil if there is
// none, or if the user has given the column another use.
func (all choices) fixedColumn(s *sheet.Sheet, heading string) *sheet.Column {
	i := slices.IndexFunc(s.Columns, func(c *sheet.Column) bool {
		return names.Equal(c.Heading, heading) && all[c] == choice{}
	})
	if i < 0 {
		return nil
	}
	return s.Columns[i]
}
