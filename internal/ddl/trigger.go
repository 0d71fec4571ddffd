package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/value"
)

// NextTickAndVersion is the statement with which an outside edit begins.
const NextTickAndVersion = "UPDATE ecs_world SET tick = tick + 1, version = version + 1"

const (
	nextTick    = "UPDATE ecs_world SET tick = tick + 1"
	nextVersion = "UPDATE ecs_world SET version = version + 1"
	currentTick = "(SELECT tick FROM ecs_world)"
)

// A trigger holds the parts of a CREATE TRIGGER statement.
type trigger struct {
	role  string // the end of its name
	event string // such as AFTER INSERT
	when  string // empty for always
	body  []string
}

// triggersOn returns triggers as objects on a table. It leaves out those with an empty body.
func triggersOn(table string, triggers ...trigger) []Object {
	var objects []Object
	for _, t := range triggers {
		if len(t.body) == 0 {
			continue
		}
		name := objectName(table, t.role)
		sql := fmt.Sprintf("CREATE TRIGGER %s %s ON %s", names.Quote(name), t.event, names.Quote(table))
		if t.when != "" {
			sql += "\nWHEN " + t.when
		}
		sql += " BEGIN\n  " + strings.Join(t.body, ";\n  ") + ";\nEND"
		objects = append(objects, Object{"trigger", name, table, sql})
	}
	return objects
}

// refuse returns a statement that aborts the writer's statement with a message if condition holds. An empty condition
// always holds.
func refuse(condition, format string, args ...any) string {
	raise := fmt.Sprintf("SELECT RAISE(ABORT, %s)", value.Literal(value.Text(fmt.Sprintf(format, args...))))
	if condition == "" {
		return raise
	}
	return raise + "\n    WHERE " + condition
}

// LogPage returns the statement that logs an id's page at the current version. It is an upsert because the writer's
// OR IGNORE would override an OR REPLACE.
func LogPage(typeID int64, side int, id string) string {
	return fmt.Sprintf("INSERT INTO ecs_pages SELECT %d, %d, %s >> %d, version FROM ecs_world WHERE 1\n"+
		"    ON CONFLICT DO UPDATE SET version = excluded.version", typeID, side, id, catalog.PageShift)
}

// anyOf joins conditions with OR, as a balanced tree, since SQLite limits the depth of an expression.
func anyOf(conditions []string) string {
	const flat = 64
	if len(conditions) <= flat {
		return strings.Join(conditions, " OR ")
	}
	var groups []string
	for group := range slices.Chunk(conditions, flat) {
		groups = append(groups, "("+anyOf(group)+")")
	}
	return anyOf(groups)
}
