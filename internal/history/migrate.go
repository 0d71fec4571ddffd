package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A Reason says why a type cannot be read as of some snapshots.
type Reason string

// The reasons, as ecs_unreadable holds them.
const (
	RulesChanged Reason = "rules"  // a relation's edges were rewritten, or may break its present rules
	Damaged      Reason = "damage" // records are lost, or may never have been made
)

// MarkUnreadable makes it an error to read a type as of any snapshot that the file has now.
func MarkUnreadable(conn *sqlite.Conn, typeID int64, why Reason) error {
	return conn.Exec("REPLACE INTO ecs_unreadable VALUES (?, "+ddl.NewestSnapshot+", ?)",
		value.Int(typeID), value.Text(string(why)))
}

// A Converter returns what a column holds once its field has another type, or an error if the value does not fit.
type Converter func(from, to *schema.Field, stored value.Value) (value.Value, error)

// Migrate carries history from one catalog to another, if the file has any. No record can stand in its way: a value
// that does not fit its field's new type is marked. The caller must call [ddl.Sync] afterwards.
func Migrate(ctx context.Context, conn *sqlite.Conn, from, to catalog.Catalog, convert Converter) error {
	if keeps, err := ddl.KeepsHistory(conn); err != nil || !keeps {
		return err
	}
	for _, old := range from {
		if to.ByID(old.ID) != nil {
			continue
		}
		err := ddl.Exec(ctx, conn, "DROP TABLE IF EXISTS "+ddl.HistoryOf(old).Name,
			fmt.Sprintf("DELETE FROM ecs_unreadable WHERE type_id = %d", old.ID))
		if err != nil {
			return err
		}
	}
	for _, next := range to {
		if err := migrateType(ctx, conn, from.ByID(next.ID), next, convert); err != nil {
			return fmt.Errorf("the history of %v: %w", next, err)
		}
	}
	return nil
}

// migrateType carries along the history of one type. If the type is new, old is nil.
func migrateType(ctx context.Context, conn *sqlite.Conn, old, next *catalog.Type, convert Converter) error {
	if old == nil {
		return Create(ctx, conn, ddl.HistoryOf(next))
	}
	becomesTree := next.Is(schema.Tree) && !old.Is(schema.Tree)
	if becomesTree || old.Is(schema.Symmetric) != next.Is(schema.Symmetric) {
		if err := MarkUnreadable(conn, next.ID, RulesChanged); err != nil {
			return err
		}
	}
	if slices.Equal(old.FieldIDs, next.FieldIDs) && slices.EqualFunc(old.Fields, next.Fields, sameType) {
		return nil
	}

	// The records go to a spare table and back, since ALTER TABLE fails while any view of the user's is broken.
	h := ddl.HistoryOf(next)
	spare := h
	spare.Name = "ecs_converting"
	if err := ddl.Exec(ctx, conn, spare.Objects()[0].SQL); err != nil {
		return err
	}
	if err := convertRecords(ctx, conn, old, next, spare, convert); err != nil {
		return err
	}
	if err := Create(ctx, conn, h); err != nil {
		return err
	}
	return ddl.Exec(ctx, conn, "INSERT INTO "+h.Name+" SELECT * FROM "+spare.Name, "DROP TABLE "+spare.Name)
}

func sameType(a, b schema.Field) bool { return a.Type == b.Type && a.Null == b.Null }

// convertRecords copies the records of the type old to a table that is shaped for next.
func convertRecords(
	ctx context.Context, conn *sqlite.Conn, old, next *catalog.Type, into ddl.History, convert Converter,
) error {
	insert := "INSERT INTO " + into.Name + " VALUES (?" + strings.Repeat(", ?", len(into.Columns())-1) + ")"
	presentColumn := 1 + len(into.Keys)
	firstField := presentColumn + 1
	firstTick := firstField + len(old.Fields)

	sources := make([]int, len(next.Fields)) // where each field is in old, or -1
	defaults := make([]value.Value, len(next.Fields))
	for i, id := range next.FieldIDs {
		sources[i] = slices.Index(old.FieldIDs, id)
		defaults[i] = value.ToSQL(&next.Fields[i], catalog.Default(&next.Fields[i]))
	}

	source := ddl.HistoryOf(old)
	var record []value.Value
	return conn.Each("SELECT "+ddl.List(source.Columns())+" FROM "+source.Name, nil, func(row *sqlite.Stmt) error {
		record = record[:0]
		for i := range firstField {
			record = append(record, row.Column(i))
		}
		present := row.Int(presentColumn) != 0
		for i, at := range sources {
			switch {
			case !present:
				record = append(record, value.Null)
			case at < 0:
				record = append(record, defaults[i])
			default:
				record = append(record, convertValue(&old.Fields[at], &next.Fields[i], row.Column(firstField+at), convert))
			}
		}
		record = append(record, row.Column(firstTick), row.Column(firstTick+1))
		if err := conn.Exec(insert, record...); err != nil {
			return err
		}
		return ctx.Err()
	})
}

// convertValue returns a recorded value for its field's new type. One that did not fit before gets another chance.
func convertValue(from, to *schema.Field, stored value.Value, convert Converter) value.Value {
	if sameType(*from, *to) {
		return stored
	}
	if note, marked := readNote(from, stored); marked {
		var known bool
		from, stored, known = note.original()
		if !known {
			return note.storedIn(to)
		}
		if sameType(*from, *to) {
			return stored
		}
	}
	converted, err := convert(from, to, stored)
	if err != nil {
		return noteOn(from, stored).storedIn(to)
	}
	return converted
}
