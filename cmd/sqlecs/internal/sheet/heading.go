package sheet

// This file turns the row of headings into columns with names. header.go finds that row.

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/structs"
)

// NameHeading heads the column of entities' names. No field can be called so.
const NameHeading = "_name"

// FieldName turns a heading or a file's name into a name for a field or a type: "Max HP" gives max_hp.
func FieldName(heading string) string {
	words := strings.FieldsFunc(norm.NFC.String(heading), func(r rune) bool { return !names.Continues(r) })
	for i, word := range words {
		words[i] = structs.SnakeCase(word)
	}
	name := strings.TrimLeft(strings.Join(words, "_"), "_")
	if name != "" && strings.IndexFunc(name, names.Starts) != 0 {
		return "n" + name
	}
	return name
}

// positionalName returns the name that the column at an index has whatever its heading.
func positionalName(index int) string { return fmt.Sprintf("column_%d", index+1) }

// readHeader finds the headings among the first rows, and makes the columns.
func (s *Sheet) readHeader(start *sample) error {
	header, err := s.findHeader(start)
	if err != nil {
		return s.file.At(0).Wrap(err)
	}
	s.Header = header.Line
	used, err := s.usedWithoutHeading(header.Cells)
	if err != nil {
		return err
	}
	for i, cell := range header.Cells {
		heading := strings.TrimSpace(cell.Text)
		switch {
		case cell.Kind == Unreadable:
			return s.file.At(s.Header).Errorf("column %d: %s", i+1, cell.Text)
		case heading != "":
			s.addColumn(i, heading)
		case used[i].line != 0:
			s.addColumn(i, positionalName(i)).unheaded = used[i]
		default:
			s.unheaded = append(s.unheaded, i)
		}
	}
	s.unheaded = slices.DeleteFunc(s.unheaded, func(i int) bool { return i >= s.width })
	s.separateNames()
	return nil
}

// usedWithoutHeading returns the first value under each empty heading, by the column's index. Such a column holds row
// numbers or somebody's remarks, and is imported like any other.
//
// Two cases look the same but are mistakes, and are left for checkShape to refuse: a row that a stray delimiter has
// made longer than the header, and a title that was taken for the header and so heads few of the columns.
func (s *Sheet) usedWithoutHeading(header []Cell) (map[int]example, error) {
	var empty []int
	for i, cell := range header {
		if strings.TrimSpace(cell.Text) == "" {
			empty = append(empty, i)
		}
	}
	if len(empty) == 0 {
		return nil, nil
	}
	headed := len(header) - len(empty)
	used := map[int]example{}
	err := s.scan(func(r *Row) error {
		for _, i := range empty {
			if i < len(r.Cells) && r.Cells[i].Text != "" && (i == 0 || len(r.Cells) <= len(header)) && used[i].line == 0 {
				used[i] = example{r.Line, strings.Clone(r.Cells[i].Text)}
			}
		}
		return nil
	})
	others := len(used)
	if used[0].line != 0 {
		others--
	}
	if s.options.HeaderRow == 0 && others > 0 && (headed < 2 || others > headed) {
		return nil, err
	}
	return used, err
}

func (s *Sheet) addColumn(index int, heading string) *Column {
	c := &Column{Heading: heading, Name: FieldName(heading), Index: index, sheet: s}
	if heading == NameHeading {
		c.Name = heading
	} else if c.Name == "" {
		c.Name = positionalName(index)
	}
	s.Columns = append(s.Columns, c)
	s.width = index + 1
	return c
}

// separateNames numbers the columns whose different headings give one name: HP and HP% become hp and hp_2. The shortest
// heading keeps the name, so the order of the columns does not matter. Headings that differ only in case are not
// numbered, since nothing but their order tells them apart.
func (s *Sheet) separateNames() {
	byLength := slices.Clone(s.Columns)
	slices.SortStableFunc(byLength, func(a, b *Column) int { return len(a.Heading) - len(b.Heading) })
	owners := map[string]*Column{} // by name
	for _, c := range slices.Backward(byLength) {
		owners[c.Name] = c
	}
	byHeading := map[string]*Column{}
	numbers := map[string]int{} // the last one that was tried after each name
	for _, c := range byLength {
		if twin := byHeading[names.Fold(c.Heading)]; twin != nil {
			c.Name = twin.Name
			c.repeated = true
			twin.repeated = twin.repeated || twin.Heading == c.Heading
			continue
		}
		byHeading[names.Fold(c.Heading)] = c
		name := c.Name
		if owners[name] == c {
			continue
		}
		c.rival = owners[name]
		for owners[c.Name] != nil {
			numbers[name] = max(numbers[name], 1) + 1
			c.Name = fmt.Sprintf("%s_%d", name, numbers[name])
		}
		owners[c.Name] = c
	}
}

// Column returns the column that a user calls name: by its heading, by its field's name, or as column_N by its position.
func (s *Sheet) Column(name string) (*Column, error) {
	asField := FieldName(name)
	for _, matches := range []func(*Column) bool{
		func(c *Column) bool { return c.Heading == name },
		func(c *Column) bool { return names.Equal(c.Heading, name) },
		func(c *Column) bool { return c.Name == asField },
		func(c *Column) bool { return positionalName(c.Index) == name },
	} {
		if i := slices.IndexFunc(s.Columns, matches); i >= 0 {
			return s.Columns[i], nil
		}
	}
	var headings []string
	for _, c := range s.Columns {
		headings = append(headings, c.Heading)
	}
	hint := fault.Hint(name, headings)
	if hint == "" {
		hint = "; the headings are " + fault.Brief(strings.Join(headings, ", "))
	}
	return nil, s.file.At(s.Header).Errorf("there is no column %s%s", fault.Brief(name), hint)
}

// CheckUnambiguous refuses the name by which [Sheet.Column] has found c, if a later column has the same heading.
func (s *Sheet) CheckUnambiguous(name string, c *Column) error {
	i := slices.IndexFunc(s.Columns, func(other *Column) bool { return other != c && other.Heading == c.Heading })
	if i < 0 || name == positionalName(c.Index) {
		return nil
	}
	return s.file.At(s.Header).Errorf("more than one column is headed %s; say which, as %s or %s",
		fault.Brief(c.Heading), positionalName(c.Index), positionalName(s.Columns[i].Index))
}
