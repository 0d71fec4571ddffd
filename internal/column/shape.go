package column

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// leafBytes is about the most memory that the values of one leaf should take, unless it has only one.
const leafBytes = 64 << 10

// A Shape says what a column's leaves hold, and where in the file they come from. It is immutable.
//
// Leaves travel to and from the file, and the spill file, as records: the key, the other end if it is a relation,
// the fields, and the two ticks if it has them.
type Shape struct {
	Table  string
	Row    *layout.Layout // of the value in a slot
	Fields *layout.Layout // of the fields of a record; the same as Row unless that is Links
	Links  bool
	Ticks  bool

	maxRows int // in a leaf; a power of two

	traced *atomic.Bool // see version.go; the one thing that may change

	past *history.Past // where the rows come from if they are a stored snapshot's, and otherwise nil

	// Each of these takes the first and the last id of a range.
	rowsSQL string // the records
	keySQL  string // the key of the record that a third parameter counts to, from 0
	lastSQL string // the last key
}

func newShape(table string, row, fields *layout.Layout) *Shape {
	fitting := min(max(leafBytes/max(row.Size, 1), 1), MaxRows)
	return &Shape{
		Table:   table,
		Row:     row,
		Fields:  fields,
		Links:   row == linksLayout,
		traced:  new(atomic.Bool),
		maxRows: 1 << (bits.Len(uint(fitting)) - 1),
	}
}

// RowsOf returns the shape of a type's column. A relation's is by sources.
func RowsOf(l *layout.Layout) *Shape {
	row := l
	if l.Type.Kind == schema.Relation {
		row = linksLayout
	}
	s := newShape(l.Type.Name, row, l)
	s.Ticks = true
	return s.from(catalog.Keys(l.Type.Kind), "")
}

// ByTargets returns the shape of a relation's second column, which lists the sources of each target.
func ByTargets(relation string) *Shape {
	return newShape(relation, linksLayout, layout.Opaque[struct{}]()).from([]string{"target", "source"}, "")
}

// OfEntities returns the shape of a column that comes from the entities table: the living, or with a field their names.
func OfEntities(l *layout.Layout) *Shape {
	filter := ""
	if fields := l.Type.Fields; len(fields) > 0 {
		filter = " AND " + names.Quote(fields[0].Name) + " IS NOT NULL"
	}
	return newShape("entities", l, l).from([]string{"id"}, filter)
}

// from writes the SQL. Keys are counted without the filter, so that no count has to scan a whole table.
func (s *Shape) from(keys []string, filter string) *Shape {
	key := keys[0]
	inRange := fmt.Sprintf("FROM %s WHERE %s BETWEEN max(?, 1) AND ?", names.Quote(s.Table), key)
	if s.Links { // only a writer with triggers off can leave such an end
		filter += fmt.Sprintf(" AND +%s BETWEEN 1 AND %d", keys[1], int64(value.MaxEntity))
	}
	s.rowsSQL = fmt.Sprintf("SELECT %s %s%s ORDER BY %s",
		strings.Join(s.Columns(keys), ", "), inRange, filter, strings.Join(keys, ", "))
	s.keySQL = fmt.Sprintf("SELECT %[1]s %[2]s ORDER BY %[1]s LIMIT 1 OFFSET ?", key, inRange)
	s.lastSQL = fmt.Sprintf("SELECT max(%s) %s", key, inRange)
	return s
}

// Columns returns the SQL names of a record's parts.
func (s *Shape) Columns(keys []string) []string {
	columns := slices.Clone(keys)
	for _, f := range s.Fields.Type.Fields {
		columns = append(columns, names.Quote(f.Name))
	}
	if s.Ticks {
		columns = append(columns, "_added", "_changed")
	}
	return columns
}

// memoryOnly reports whether the leaves hold values that no file can: those of a transient type, or fields that are not
// stored. Such leaves are never evicted.
func (s *Shape) memoryOnly() bool { return s.Fields.Hidden || s.Fields.Type.Is(schema.Transient) }
