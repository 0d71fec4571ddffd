package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

// Entities is the name of the table of entities.
const Entities = "entities"

// An Object is a row of sqlite_schema.
type Object struct {
	Kind  string `db:"type"`
	Name  string `db:"name"`
	Table string `db:"tbl_name"`
	SQL   string `db:"sql"`
}

// objectName returns the name of one of the library's indexes or triggers, such as "ecs_health.insert". Two tables
// cannot produce the same name, because a type's name has no dot.
func objectName(table, role string) string { return "ecs_" + table + "." + role }

// derived reports whether o is an index or a trigger that the library made for a catalog, and not one of the user's.
func (o Object) derived() bool {
	return (o.Kind == "index" || o.Kind == "trigger") &&
		strings.HasPrefix(o.Name, "ecs_") && strings.Contains(o.Name, ".")
}

func (o Object) drop() string { return "DROP " + o.Kind + " " + names.Quote(o.Name) }

// Stored returns the file's objects, in the order in which they were made.
func Stored(ctx context.Context, conn *sqlite.Conn) (objects []Object, err error) {
	err = conn.DB.SelectContext(ctx, &objects,
		"SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid")
	return objects, err
}

// storedOn returns the indexes and triggers that the file has on a table.
func storedOn(ctx context.Context, conn *sqlite.Conn, table string) (objects []Object, err error) {
	err = conn.DB.SelectContext(ctx, &objects, `SELECT type, name, tbl_name, sql FROM sqlite_schema
		WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger') AND sql IS NOT NULL ORDER BY rowid`, table)
	return objects, err
}

// TypeObjects returns the indexes and triggers of a type's table.
func TypeObjects(t *catalog.Type) []Object {
	var objects []Object
	index := func(column string) {
		name := objectName(t.Name, column)
		objects = append(objects, Object{"index", name, t.Name,
			fmt.Sprintf("CREATE INDEX %s ON %s (%s)", names.Quote(name), names.Quote(t.Name), names.Quote(column))})
	}
	if t.Kind == schema.Relation {
		index("target")
	}
	for _, f := range t.Fields {
		if f.Index {
			index(f.Name)
		}
	}
	return append(objects, newTypeTriggers(t).triggers()...)
}

// Sync gives entities, and the tables of the given types of c, exactly the indexes and triggers that c calls for.
// Those include the triggers that keep history, if the file has a snapshot. A user's own are left alone.
func Sync(ctx context.Context, conn *sqlite.Conn, c catalog.Catalog, types []*catalog.Type) error {
	wanted := map[string][]Object{Entities: EntityObjects(c)}
	tables := []string{Entities}
	for _, t := range types {
		wanted[t.Name] = TypeObjects(t)
		tables = append(tables, t.Name)
	}
	keepsHistory, err := KeepsHistory(conn)
	if err != nil {
		return err
	}
	if keepsHistory {
		for _, h := range Histories(types) {
			wanted[h.Live] = append(wanted[h.Live], h.Triggers()...)
		}
	}
	var drops, creates []string // all drops come first, since a renamed table's index may hold another's name
	for _, table := range tables {
		stored, err := storedOn(ctx, conn, table)
		if err != nil {
			return err
		}
		for _, o := range stored {
			if o.derived() && !slices.Contains(wanted[table], o) {
				drops = append(drops, o.drop())
			}
		}
		for _, o := range wanted[table] {
			if !slices.Contains(stored, o) {
				creates = append(creates, "DROP "+o.Kind+" IF EXISTS "+names.Quote(o.Name), o.SQL)
			}
		}
	}
	return Exec(ctx, conn, append(drops, creates...)...)
}

// DropTriggers drops the library's triggers on a table, which would only be in the way of altering it.
func DropTriggers(ctx context.Context, conn *sqlite.Conn, table string) error {
	stored, err := storedOn(ctx, conn, table)
	if err != nil {
		return err
	}
	var drops []string
	for _, o := range stored {
		if o.derived() && o.Kind == "trigger" {
			drops = append(drops, o.drop())
		}
	}
	return Exec(ctx, conn, drops...)
}
