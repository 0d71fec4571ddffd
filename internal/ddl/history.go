package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

// HistoryPrefix begins the name of every table of history. The type's id follows.
const HistoryPrefix = "ecs_history_"

// NewestSnapshot is the SQL for the id under which changes are recorded.
const NewestSnapshot = "(SELECT max(id) FROM ecs_snapshots)"

// A History describes the table that keeps the earlier rows of one type, or of entities. Package history explains
// what it holds.
//
// The table and its columns are named by ids, so a rename leaves them alone. Its columns are snapshot, the keys,
// present, and the values.
type History struct {
	TypeID int64
	Name   string   // of the table of history
	Live   string   // the name of the table that has the rows as they are now
	Keys   []string // the same in both tables

	Values     []string // the columns of the fields and then the ticks, in the table of history
	LiveValues []string // the same columns in the live table

	tree bool
}

// HistoryOf returns the history of a type. Any type whose id is [catalog.EntitiesID] stands for entities.
func HistoryOf(t *catalog.Type) History {
	if t.ID == catalog.EntitiesID {
		return EntityHistory()
	}
	h := History{
		TypeID: t.ID,
		Name:   fmt.Sprint(HistoryPrefix, t.ID),
		Live:   t.Name,
		Keys:   catalog.Keys(t.Kind),
		tree:   t.Is(schema.Tree),
	}
	for _, id := range t.FieldIDs {
		h.Values = append(h.Values, fmt.Sprint("f", id))
	}
	h.Values = append(h.Values, "_added", "_changed")
	h.LiveValues = Columns(t)[len(h.Keys):]
	return h
}

// EntityHistory returns the history of the table of entities.
func EntityHistory() History {
	return History{
		TypeID:     catalog.EntitiesID,
		Name:       fmt.Sprint(HistoryPrefix, catalog.EntitiesID),
		Live:       Entities,
		Keys:       []string{"id"},
		Values:     []string{"name"},
		LiveValues: []string{"name"},
	}
}

// Histories returns the history of entities, and then that of each type.
func Histories(c catalog.Catalog) []History {
	all := []History{EntityHistory()}
	for _, t := range c {
		all = append(all, HistoryOf(t))
	}
	return all
}

// KeepsHistory reports whether a file, of any format, has a stored snapshot.
func KeepsHistory(conn *sqlite.Conn) (bool, error) {
	tables, err := conn.Int("SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = 'ecs_snapshots'")
	if err != nil || tables == 0 {
		return false, err
	}
	newest, err := conn.Int("SELECT " + NewestSnapshot)
	return newest != 0, err
}

// Columns returns the names of the table's columns, in order.
func (h History) Columns() []string {
	return slices.Concat([]string{"snapshot"}, h.Keys, []string{"present"}, h.Values)
}

// Objects returns the table and, for a relation, its index by targets.
//
// The snapshot comes first in the key. New records are then appended to the table, which is twice as quick as
// putting each beside the older records of its row.
func (h History) Objects() []Object {
	var columns []string
	for _, name := range h.Columns() {
		if slices.Contains(h.Values, name) {
			columns = append(columns, name+" ANY")
		} else {
			columns = append(columns, name+" INTEGER NOT NULL")
		}
	}
	table := fmt.Sprintf("CREATE TABLE %s (\n  %s,\n  PRIMARY KEY (snapshot, %s)\n) STRICT, WITHOUT ROWID",
		h.Name, strings.Join(columns, ",\n  "), strings.Join(h.Keys, ", "))
	objects := []Object{{"table", h.Name, h.Name, table}}
	if len(h.Keys) == 2 {
		name := h.TargetIndex()
		index := fmt.Sprintf("CREATE INDEX %s ON %s (snapshot, target, source, present)", name, h.Name)
		objects = append(objects, Object{"index", name, h.Name, index})
	}
	return objects
}

// TargetIndex returns the name of a relation's index.
func (h History) TargetIndex() string { return h.Name + "_by_target" }

// RecordRows returns the statement that records the live rows for which a condition holds, unless the snapshot has a
// record of them already. The live table goes by the name _row in the condition.
//
// This and RecordKeys are upserts because, in a trigger, the writer's OR REPLACE would override an OR IGNORE.
func (h History) RecordRows(snapshot, condition string) string {
	return fmt.Sprintf("INSERT INTO %s SELECT %s, %s, 1, %s\n    FROM %s AS _row WHERE %s ON CONFLICT DO NOTHING",
		h.Name, snapshot, OfRow(h.Keys), OfRow(h.LiveValues), names.Quote(h.Live), condition)
}

// RecordKeys returns the statement that records what the live table has under some keys, which may be no row. The
// keys are a query whose columns are named as those of VALUES are: column1 and, for an edge, column2. A key that holds
// a NULL is left out.
func (h History) RecordKeys(snapshot, keys string) string {
	var given, matches, valid []string
	for i, key := range h.Keys {
		column := fmt.Sprint("_key.column", i+1)
		given = append(given, column)
		matches = append(matches, "_row."+key+" = "+column)
		valid = append(valid, column+" IS NOT NULL")
	}
	return fmt.Sprintf("INSERT INTO %s SELECT %s, %s, _row.%s IS NOT NULL, %s\n"+
		"    FROM (%s) AS _key LEFT JOIN %s AS _row ON %s\n    WHERE %s ON CONFLICT DO NOTHING",
		h.Name, snapshot, strings.Join(given, ", "), h.Keys[0], OfRow(h.LiveValues),
		keys, names.Quote(h.Live), strings.Join(matches, " AND "), strings.Join(valid, " AND "))
}

// OfRow returns a list of columns of the table that goes by the name _row.
func OfRow(columns []string) string {
	qualified := make([]string, len(columns))
	for i, name := range columns {
		qualified[i] = "_row." + names.Quote(name)
	}
	return strings.Join(qualified, ", ")
}

// Triggers returns the triggers on the live table that keep its history for an outside writer.
//
// They run before the write, and record whatever the table then has under the keys in question. Such a record is
// true even if the write is skipped, as OR IGNORE may do. It also covers the row that a REPLACE is about to delete,
// for which no delete trigger fires. Only the first record of a key is kept, so the UPDATEs with which other
// triggers stamp and tidy the row add nothing, in whatever order SQLite runs them.
func (h History) Triggers() []Object {
	keyOf := func(row string) string {
		var columns []string
		for i, key := range h.Keys {
			columns = append(columns, fmt.Sprintf("%s.%s AS column%d", row, key, i+1))
		}
		return "SELECT " + strings.Join(columns, ", ")
	}
	recordOld := h.RecordKeys(NewestSnapshot, keyOf("OLD"))
	recordNew := h.RecordKeys(NewestSnapshot, keyOf("NEW"))

	var changes []string
	for _, column := range slices.Concat(h.Keys, h.LiveValues) {
		changes = append(changes, differs(column))
	}
	onInsert := trigger{"history_insert", "BEFORE INSERT", "", []string{recordNew}}
	onUpdate := trigger{"history_update", "BEFORE UPDATE", anyOf(changes), []string{recordOld}}
	onDelete := trigger{"history_delete", "BEFORE DELETE", "", []string{recordOld}}
	if len(h.Keys) == 2 { // an edge's ends may move
		onUpdate.body = append(onUpdate.body, recordNew)
	}
	if h.tree { // a new edge displaces the one to the former parent
		onInsert.body = append(onInsert.body, h.RecordRows(NewestSnapshot, "_row.source = NEW.source"))
	}
	if h.TypeID != catalog.EntitiesID {
		return triggersOn(h.Live, onInsert, onUpdate, onDelete)
	}

	// An id that was left out is still -1 before the insert, so work out the one that AUTOINCREMENT will choose.
	// Recording only afterwards would be too late if a trigger of the user's ran first, and named the entity.
	// The trigger afterwards is for a statement whose triggers also delete entities, and so upset the prediction.
	const comingID = "SELECT iif(NEW.id = -1, 1 + max(ifnull((SELECT max(id) FROM entities), 0),\n" +
		"      (SELECT seq FROM sqlite_sequence WHERE name = 'entities')), NEW.id) AS column1"
	onInsert.body = []string{h.RecordKeys(NewestSnapshot, comingID)}
	recordAbsence := fmt.Sprintf("INSERT INTO %s VALUES (%s, NEW.id, 0, NULL) ON CONFLICT DO NOTHING", h.Name, NewestSnapshot)
	afterInsert := trigger{"history_inserted", "AFTER INSERT", "", []string{recordAbsence}}
	return triggersOn(h.Live, onInsert, afterInsert, onUpdate, onDelete)
}
