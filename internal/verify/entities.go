package verify

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

var validID = fmt.Sprintf("BETWEEN 1 AND %d", int64(value.MaxEntity))

// reportEntity reports the entity and name that a row starts with. The repair is a statement whose ? is the id.
func (a *audit) reportEntity(row *sqlite.Stmt, text, done, statement string) {
	key := ddl.Key{row.Int(0)}
	name := row.Column(1)
	a.report(Problem{ddl.Entities, key.Describe(schema.Component), text}, func() (string, error) {
		if err := a.record(ddl.EntityHistory(), key); err != nil {
			return "", err
		}
		if err := a.conn.Exec(statement, value.Int(key[0])); err != nil {
			return "", err
		}
		return fmt.Sprintf("%s (name = %s)", done, value.Literal(name)), a.logChange(catalog.EntitiesID, key[0])
	})
}

// logChange takes a tick and logs the pages of a row's keys, as the triggers do for any outside edit.
func (a *audit) logChange(typeID int64, keys ...int64) error {
	err := a.conn.Exec(ddl.NextTickAndVersion)
	for side := 0; err == nil && side < len(keys); side++ {
		err = a.conn.Exec(ddl.LogPage(typeID, side, "?"), value.Int(keys[side]))
	}
	return err
}

func (a *audit) checkIDs(ctx context.Context) error {
	return a.each(ctx, "SELECT id, name FROM entities WHERE id NOT "+validID, func(row *sqlite.Stmt) {
		a.reportEntity(row, fmt.Sprintf("the id is not from 1 to %d", int64(value.MaxEntity)), "removed it",
			"DELETE FROM entities WHERE id = ?")
	})
}

// checkSequence makes sure that the next id is a new one, and a valid one.
func (a *audit) checkSequence(ctx context.Context) error {
	highest, err := a.conn.Int("SELECT max(id) FROM entities WHERE id " + validID)
	if err != nil {
		return err
	}
	var sequence []value.Value
	err = a.each(ctx, "SELECT seq FROM sqlite_sequence WHERE name = 'entities'", func(row *sqlite.Stmt) {
		sequence = append(sequence, row.Column(0))
	})
	if err != nil {
		return err
	}
	next := highest
	sound := false
	for _, last := range sequence {
		if last.Kind() == value.KindInt && last.Int() >= highest && last.Int() <= value.MaxEntity {
			next = max(next, last.Int())
			sound = len(sequence) == 1
		}
	}
	if !sound {
		text := fmt.Sprintf("the last id handed out is given as %v, but the highest entity is %d", sequence, highest)
		a.report(Problem{Table: "sqlite_sequence", Text: text}, a.repairWithSQL(ctx, fmt.Sprintf("set it to %d", next),
			"DELETE FROM sqlite_sequence WHERE name = 'entities'",
			fmt.Sprintf("INSERT INTO sqlite_sequence VALUES ('entities', %d)", next)))
	}
	return nil
}

const clearName = "UPDATE entities SET name = NULL WHERE id = ?"

func (a *audit) checkNames(ctx context.Context) error {
	return a.each(ctx, "SELECT id, name FROM entities WHERE name IS NOT NULL", func(row *sqlite.Stmt) {
		if name := row.Column(1); name.Kind() != value.KindText || name.Text() == "" || !utf8.ValidString(name.Text()) {
			a.reportEntity(row, "the name is empty, or no valid text", "cleared it", clearName)
		}
	})
}

func (a *audit) checkDuplicateNames(ctx context.Context) error {
	name := &schema.Field{Name: "name", Type: schema.String}
	return a.each(ctx, ddl.DuplicatesQuery(ddl.Entities, []string{"id"}, name), func(row *sqlite.Stmt) {
		a.reportEntity(row, fmt.Sprintf("an earlier entity has the name %v", row.Column(1)), "cleared it", clearName)
	})
}
