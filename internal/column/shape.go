package column

import (
	"fmt"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/layout"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/schema"
)

// A Shape says what a column's pages hold, and where in the file they come from. It is immutable.
//
// Pages travel to and from the file, and the spill file, as records: the key, the other end if it is a relation,
// the fields, and the two ticks if it has them.
type Shape struct {
	Table  string
	Row    *layout.Layout // what a page packs
	Fields *layout.Layout // the fields of a record; the same as Row unless that is Links
	Links  bool
	Ticks  bool

	lastSQL, nextSQL, pageSQL string
}

// RowsOf returns the shape of a type's column. A relation's is by sources.
func RowsOf(l *layout.Layout) *Shape {
	s := &Shape{Table: l.Type.Name, Row: l, Fields: l, Ticks: true}
	if l.Type.Kind == schema.Relation {
		s.Row, s.Links = linksLayout, true
	}
	return s.from(catalog.Keys(l.Type.Kind), "")
}

// ByTargets returns the shape of a relation's second column, which lists the sources of each target.
func ByTargets(relation string) *Shape {
	s := &Shape{Table: relation, Row: linksLayout, Fields: layout.Opaque[struct{}](), Links: true}
	return s.from([]string{"target", "source"}, "")
}

// OfEntities returns the shape of a column that comes from the entities table: the living, or with a field their names.
func OfEntities(l *layout.Layout) *Shape {
	s, filter := &Shape{Table: "entities", Row: l, Fields: l}, ""
	if fields := l.Type.Fields; len(fields) > 0 {
		filter = " AND " + names.Quote(fields[0].Name) + " IS NOT NULL"
	}
	return s.from([]string{"id"}, filter)
}

func (s *Shape) from(keys []string, filter string) *Shape {
	table, key := names.Quote(s.Table), keys[0]
	s.lastSQL = fmt.Sprintf("SELECT max(%[1]s) FROM %[2]s WHERE %[1]s < 1 << 53", key, table)
	s.nextSQL = fmt.Sprintf("SELECT min(%[1]s) FROM %[2]s WHERE %[1]s >= ?", key, table)
	s.pageSQL = fmt.Sprintf("SELECT %s FROM %s WHERE %s BETWEEN ? AND ?%s ORDER BY %s",
		strings.Join(s.Columns(keys), ", "), table, key, filter, strings.Join(keys, ", "))
	return s
}

// Columns returns the SQL names of a record's parts.
func (s *Shape) Columns(keys []string) []string {
	columns := append([]string(nil), keys...)
	for _, f := range s.Fields.Type.Fields {
		columns = append(columns, names.Quote(f.Name))
	}
	if s.Ticks {
		columns = append(columns, "_added", "_changed")
	}
	return columns
}

// resident reports whether pages hold what only memory can, and so must stay there.
func (s *Shape) resident() bool { return s.Fields.Hidden || s.Fields.Type.Is(schema.Transient) }
