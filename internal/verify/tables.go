package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/fileformat"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// newLineage makes running programs read everything again, after a repair that the log of pages cannot describe.
const newLineage = "UPDATE ecs_world SET lineage = random()"

// repairWithSQL returns the repair that runs some statements.
func (a *audit) repairWithSQL(ctx context.Context, done string, statements ...string) repair {
	return func() (string, error) { return done, ddl.Exec(ctx, a.conn, statements...) }
}

// integrity returns SQLite's own complaints about the file. A user's CHECK constraints are no rules of the world.
func (a *audit) integrity(ctx context.Context) (complaints []string, err error) {
	if err := a.conn.Exec("PRAGMA ignore_check_constraints = ON"); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, a.conn.Exec("PRAGMA ignore_check_constraints = OFF")) }()
	check := func(scope string) error {
		return a.each(ctx, "PRAGMA integrity_check("+scope+")", func(row *sqlite.Stmt) {
			for line := range strings.SplitSeq(row.Column(0).Text(), "\n") {
				if line != "ok" && !strings.HasPrefix(line, "***") {
					complaints = append(complaints, line)
				}
			}
		})
	}
	if err := check("20"); !sqlite.Refused(err) {
		return complaints, err
	}
	// Some table needs a function or a collation that only the shell has. The others can still be checked.
	stored, err := ddl.Stored(ctx, a.conn)
	for _, o := range stored {
		if o.Kind == "table" {
			if err := check(names.Quote(o.Name)); err != nil && !sqlite.Refused(err) {
				return complaints, err
			}
		}
	}
	return complaints, err
}

func (a *audit) checkIntegrity(ctx context.Context) error {
	complaints, err := a.integrity(ctx)
	statements := []string{"REINDEX", newLineage}
	for _, text := range complaints {
		a.report(Problem{Text: text}, a.repairWithSQL(ctx, "rebuilt the indexes", statements...))
		statements = nil // one REINDEX serves all the complaints
	}
	return err
}

// checkFormat looks for the library's own tables and indexes, which are those of a new world of its format.
func (a *audit) checkFormat(ctx context.Context) error {
	status, err := fileformat.Inspect(ctx, a.conn)
	if err != nil {
		return err
	}
	a.format = status.Format
	wanted, err := objectsOfNewWorld(ctx, a.format)
	if err != nil {
		return err
	}
	missing, err := a.missing(ctx, slices.DeleteFunc(wanted, func(o ddl.Object) bool { return o.Kind == "trigger" }))
	for _, o := range missing {
		statements := []string{o.SQL}
		if o.Kind == "table" {
			statements = append(statements, newLineage)
		}
		a.report(missingProblem(o), a.repairWithSQL(ctx, "made it again", statements...))
	}
	return err
}

// objectsOfNewWorld creates an empty world of the given format in memory, and returns its objects.
func objectsOfNewWorld(ctx context.Context, format int64) (objects []ddl.Object, err error) {
	conn, err := sqlite.Open(ctx, "", sqlite.Create)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if err := fileformat.Upgrade(ctx, conn, format); err != nil {
		return nil, err
	}
	return ddl.Stored(ctx, conn)
}

// missing returns those of the wanted objects that the file lacks.
func (a *audit) missing(ctx context.Context, wanted []ddl.Object) ([]ddl.Object, error) {
	stored, err := ddl.Stored(ctx, a.conn)
	identity := func(o ddl.Object) [3]string { return [3]string{o.Kind, o.Name, names.Fold(o.Table)} }
	present := make(map[[3]string]bool, len(stored))
	for _, o := range stored {
		present[identity(o)] = true
	}
	return slices.DeleteFunc(wanted, func(o ddl.Object) bool { return err != nil || present[identity(o)] }), err
}

func missingProblem(o ddl.Object) Problem {
	if o.Kind == "table" {
		return Problem{Table: o.Table, Text: "the table is missing"}
	}
	return Problem{Table: o.Table, Text: fmt.Sprintf("the %s %q is missing", o.Kind, o.Name)}
}

func (a *audit) checkWorldRow(ctx context.Context) error {
	rows, err := a.conn.Int("SELECT count(*) FROM ecs_world WHERE tick >= 0")
	if err == nil && rows == 0 {
		pruned := "passed"
		if a.format == 1 {
			pruned = "pruned"
		}
		a.report(Problem{Table: "ecs_world", Text: "it has no valid row"}, a.repairWithSQL(ctx, "made it again",
			`REPLACE INTO ecs_world (id, tick, version, catalog, lineage, `+pruned+`)
				VALUES (1, (SELECT coalesce(max(tick), 0) FROM ecs_cursors),
				(SELECT coalesce(max(version), 0) + 1 FROM ecs_pages), random(), random(),
				(SELECT coalesce(min(tick), 0) FROM ecs_cursors))`))
	}
	return err
}

// checkUnfinishedDespawn looks for ids left in ecs_doomed by a despawn that a user's trigger cut short with
// RAISE(FAIL). The next despawn would delete those entities too.
func (a *audit) checkUnfinishedDespawn(ctx context.Context) error {
	if stored, err := ddl.StoredColumns(ctx, a.conn, "ecs_doomed"); err != nil || len(stored) == 0 {
		return err
	}
	rows, err := a.conn.Int("SELECT count(*) FROM ecs_doomed")
	if rows > 0 {
		a.report(Problem{Table: "ecs_doomed", Text: "a despawn was left unfinished"},
			a.repairWithSQL(ctx, "called it off", "DELETE FROM ecs_doomed"))
	}
	return err
}

func (a *audit) readCatalog(ctx context.Context) (err error) {
	a.catalog, err = catalog.Read(ctx, a.conn)
	return err
}

func (a *audit) checkTables(ctx context.Context) error {
	for _, t := range a.catalog {
		stored, err := ddl.StoredColumns(ctx, a.conn, t.Name)
		if err != nil {
			return err
		}
		lacking := slices.DeleteFunc(ddl.Columns(t), func(name string) bool {
			return slices.ContainsFunc(stored, func(c ddl.Column) bool { return names.Equal(c.Name, name) })
		})
		switch key := catalog.Keys(t.Kind)[0]; {
		case len(stored) == 0:
			a.report(missingProblem(ddl.Object{Kind: "table", Table: t.Name}),
				a.repairWithSQL(ctx, "made it again, empty", ddl.Table(t), newLineage))
		case len(lacking) > 0:
			a.report(Problem{Table: t.Name, Text: "the table lacks " + ddl.List(lacking)},
				a.repairByRebuilding(ctx, t, lacking))
		case !slices.ContainsFunc(stored, func(c ddl.Column) bool { return c.Key == 1 && names.Equal(c.Name, key) }):
			a.report(Problem{Table: t.Name, Text: "the table has lost its primary key"}, a.repairByRebuilding(ctx, t, nil))
		}
		if a.fixing || len(lacking) == 0 {
			a.readable = append(a.readable, t)
		}
	}
	return nil
}

func (a *audit) repairByRebuilding(ctx context.Context, t *catalog.Type, lacking []string) repair {
	return func() (string, error) {
		if len(lacking) > 0 && slices.Contains(catalog.Keys(t.Kind), lacking[0]) {
			return "", fault.New(fault.ErrCorrupt,
				"%v: its table lacks the key %q; give the column its name back, or restore a backup", t, lacking[0])
		}
		if err := ddl.Rebuild(ctx, a.conn, t, nil, nil); err != nil {
			return "", err
		}
		if err := ddl.Sync(ctx, a.conn, a.catalog, []*catalog.Type{t}); err != nil {
			return "", err
		}
		if len(lacking) == 0 {
			return "made it again, with the same rows", nil
		}
		if err := a.conn.Exec(newLineage); err != nil {
			return "", err
		}
		return a.losePast(t.ID, "filled it with defaults")
	}
}

// checkObjects looks for the indexes and triggers that follow from the catalog.
func (a *audit) checkObjects(ctx context.Context) error {
	wanted := ddl.EntityObjects(a.catalog)
	for _, t := range a.readable {
		wanted = append(wanted, ddl.TypeObjects(t)...)
	}
	if a.keepsHistory {
		for _, h := range ddl.Histories(a.readable) {
			wanted = append(wanted, h.Triggers()...)
		}
	}
	missing, err := a.missing(ctx, wanted)
	for i, o := range missing {
		a.report(missingProblem(o), func() (done string, err error) {
			if i == 0 { // one Sync makes them all
				err = ddl.Sync(ctx, a.conn, a.catalog, a.catalog)
			}
			return "made it again", err
		})
	}
	return err
}
