package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
)

// pastLost ends the account of a repair that cannot leave the past exact.
const pastLost = "the table can no longer be read as of the stored snapshots"

// record keeps history right before a repair writes a row, as the triggers do for any outside edit.
func (a *audit) record(h ddl.History, key ddl.Key) error {
	if !a.keepsHistory {
		return nil
	}
	return history.Record(a.conn, h, key)
}

// losePast marks a table as unreadable in the stored snapshots, if there are any, and adds that to what was done.
func (a *audit) losePast(typeID int64, done string) (string, error) {
	if !a.keepsHistory {
		return done, nil
	}
	return done + "; " + pastLost, history.MarkUnreadable(a.conn, typeID, history.Damaged)
}

// checkHistory looks for the tables and triggers of history. It must come before any stage that makes triggers again,
// since a missing one is the only sign that edits may have gone unrecorded.
func (a *audit) checkHistory(ctx context.Context) (err error) {
	if a.keepsHistory, err = ddl.KeepsHistory(a.conn); err != nil {
		return err
	}
	if !a.keepsHistory {
		return a.checkNoHistory(ctx)
	}
	for _, h := range ddl.Histories(a.catalog) {
		if err := a.checkHistoryOf(ctx, h); err != nil {
			return err
		}
	}
	return nil
}

// checkNoHistory looks for what is left of history in a file that has lost its snapshots.
func (a *audit) checkNoHistory(ctx context.Context) error {
	stored, err := ddl.Stored(ctx, a.conn)
	if err != nil {
		return err
	}
	isLeftOver := func(o ddl.Object) bool {
		return strings.HasPrefix(o.Name, "ecs_") && strings.Contains(o.SQL, " "+ddl.HistoryPrefix)
	}
	if slices.ContainsFunc(stored, isLeftOver) {
		a.report(Problem{Table: "ecs_snapshots", Text: "there is history, but no snapshot"}, func() (string, error) {
			return "removed the history", history.Clear(ctx, a.conn, a.catalog)
		})
	}
	return nil
}

func (a *audit) checkHistoryOf(ctx context.Context, h ddl.History) error {
	stored, err := ddl.StoredColumns(ctx, a.conn, h.Name)
	if err != nil {
		return err
	}
	var keyColumns int
	var columns []string
	for _, c := range stored {
		columns = append(columns, c.Name)
		if c.Key > 0 {
			keyColumns++
		}
	}
	if keyColumns != 1+len(h.Keys) || !slices.EqualFunc(columns, h.Columns(), names.Equal) {
		text := fmt.Sprintf("its history, %s, is missing or has been altered", h.Name)
		a.report(Problem{Table: h.Live, Text: text}, func() (string, error) {
			if err := history.Create(ctx, a.conn, h); err != nil {
				return "", err
			}
			return a.losePast(h.TypeID, "made it again, empty")
		})
		return nil
	}
	a.histories = append(a.histories, h)

	indexes, err := a.missing(ctx, h.Objects()[1:])
	if err != nil {
		return err
	}
	for _, o := range indexes {
		a.report(missingProblem(o), a.repairWithSQL(ctx, "made it again", o.SQL))
	}
	triggers, err := a.missing(ctx, h.Triggers())
	if len(triggers) > 0 {
		a.report(Problem{Table: h.Live, Text: "edits may be missing from its history, for lack of a trigger"},
			func() (string, error) { return a.losePast(h.TypeID, "history starts afresh") })
	}
	return err
}

func (a *audit) checkSnapshotTimes(ctx context.Context) error {
	if !a.keepsHistory {
		return nil
	}
	return a.each(ctx, "SELECT id, name, time FROM ecs_snapshots", func(row *sqlite.Stmt) {
		if _, err := time.Parse(history.TimeLayout, row.Column(2).Text()); err == nil {
			return
		}
		problem := Problem{"ecs_snapshots", fmt.Sprint("snapshot ", row.Column(1)), fmt.Sprint(row.Column(2), " is no time")}
		now := value.Literal(value.Text(time.Now().UTC().Format(history.TimeLayout)))
		a.report(problem, a.repairWithSQL(ctx, "set it to now",
			fmt.Sprintf("UPDATE ecs_snapshots SET time = %s WHERE id = %d", now, row.Int(0))))
	})
}

// checkRecordNumbers looks for the records of a snapshot whose row was deleted by hand.
func (a *audit) checkRecordNumbers(ctx context.Context) error {
	for _, h := range a.histories {
		query := "SELECT DISTINCT snapshot FROM " + h.Name + " WHERE snapshot NOT IN (SELECT id FROM ecs_snapshots) ORDER BY 1"
		err := a.each(ctx, query, func(row *sqlite.Stmt) {
			id := row.Int(0)
			text := fmt.Sprintf("its history has records of snapshot %d, which does not exist", id)
			a.report(Problem{Table: h.Live, Text: text}, func() (string, error) {
				return "finished dropping that snapshot", history.MergeBack(ctx, a.conn, h, id)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkRecordValues looks for recorded values that their fields cannot hold, and that are not marked as unfit. It
// comes after the repairs of the live rows, which record the damaged values that they replace.
func (a *audit) checkRecordValues(ctx context.Context) error {
	for _, h := range a.histories {
		if t := a.catalog.ByID(h.TypeID); t != nil && len(t.Fields) > 0 {
			if err := a.checkRecordValuesOf(ctx, t, h); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *audit) checkRecordValuesOf(ctx context.Context, t *catalog.Type, h ddl.History) error {
	query := fmt.Sprintf("SELECT %s, snapshot, %s FROM %s WHERE present", ddl.List(h.Keys), ddl.List(h.Values), h.Name)
	return a.each(ctx, query, func(row *sqlite.Stmt) {
		for i := range t.Fields {
			f := &t.Fields[i]
			stored := row.Column(len(h.Keys) + 1 + i)
			_, err := value.FromSQL(f, stored)
			if _, marked := history.Unfit(f, stored); err == nil || marked {
				continue
			}
			key := ddl.KeyOf(t.Kind, row)
			snapshot := row.Int(len(h.Keys))
			text := fmt.Sprintf("as of snapshot %d, field %q: %v", snapshot, f.Name, err)
			a.report(Problem{t.Name, key.Describe(t.Kind), text}, func() (string, error) {
				where, keys := newTable(a, t).row(key)
				update := fmt.Sprintf("UPDATE %s SET %s = ?%s AND snapshot = ?", h.Name, h.Values[i], where)
				args := slices.Concat([]value.Value{history.MarkUnfit(f, stored)}, keys, []value.Value{value.Int(snapshot)})
				return "marked it, and reading it there is an error", a.conn.Exec(update, args...)
			})
		}
	})
}
