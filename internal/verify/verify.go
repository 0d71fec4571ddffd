// Package verify finds and repairs damage to a world, such as a writer leaves who has dropped or disabled the
// triggers.
//
// [Check] lists each [Problem], and [Fix] also repairs it. Both run the same audit, which is a series of stages. A
// stage looks for one kind of problem, and reports each together with the function that would repair it. The stages
// cover SQLite's own structure and the tables (tables.go), the entities (entities.go), each type's rows (rows.go,
// with their repairs in repair.go), and the history of stored snapshots (history.go).
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/sqlite"
)

// maxListed is how many problems [Check] lists for one table.
const maxListed = 100

// A Problem is one thing that is wrong with a world.
type Problem struct {
	Table string // empty for the file as a whole
	Row   string // such as "entity 7" or "edge 1 -> 2"; empty for the table as a whole
	Text  string
}

// String returns the problem as one line.
func (p Problem) String() string {
	parts := slices.DeleteFunc([]string{p.Table, p.Row, p.Text}, func(s string) bool { return s == "" })
	return strings.Join(parts, ": ")
}

// Check returns a world's problems. It only reads, within the caller's transaction.
func Check(ctx context.Context, conn *sqlite.Conn) ([]Problem, error) {
	a := &audit{conn: conn, counts: map[string]int{}}
	err := a.run(ctx)
	if errors.Is(err, fault.ErrCorrupt) {
		a.problems = append(a.problems, Problem{Text: "the check could go no further: " + err.Error()})
		err = nil
	}
	for i, p := range a.problems {
		if p.Text == "" {
			a.problems[i].Text = fmt.Sprintf("%d more problems", a.counts[p.Table]-maxListed)
		}
	}
	return a.problems, err
}

// Fix repairs a world within the caller's write transaction, which must be rolled back after an error. It returns
// every problem and what was done about it, with the values that were lost. Running programs see the repairs as an
// outside edit. Damage that is beyond repair is [fault.ErrCorrupt].
func Fix(ctx context.Context, conn *sqlite.Conn) ([]Problem, error) {
	a := &audit{conn: conn, fixing: true}
	if err := a.run(ctx); err != nil {
		return nil, err
	}
	if len(a.problems) == 0 {
		return nil, nil
	}
	damage, err := a.integrity(ctx)
	if err != nil {
		return nil, err
	}
	if len(damage) > 0 {
		return nil, fault.New(fault.ErrCorrupt, "the file is damaged beyond repair (%s); restore a backup", damage[0])
	}
	return a.problems, conn.Exec(ddl.NextTickAndVersion)
}

// An audit is one pass over a world. Checking and fixing are the same pass, so they cannot disagree.
type audit struct {
	conn     *sqlite.Conn
	fixing   bool
	format   int64
	catalog  catalog.Catalog
	readable []*catalog.Type // the types whose tables can be read

	keepsHistory bool          // the file has a stored snapshot
	histories    []ddl.History // those whose tables were found whole

	problems []Problem
	counts   map[string]int // of each table's problems, when checking
	pending  []repair       // when fixing, one for each problem that the current stage has found
}

// A repair puts one problem right, and says how.
type repair func() (done string, err error)

// A stage looks for one kind of problem. Its repairs wait until it ends, as it may be reading their rows.
type stage func(context.Context) error

func (a *audit) run(ctx context.Context) error {
	err := a.runStages(ctx, a.checkIntegrity, a.checkFormat, a.checkWorldRow, a.checkUnfinishedDespawn, a.readCatalog,
		a.checkHistory, a.checkSnapshotTimes, a.checkRecordNumbers, a.checkTables, a.checkObjects,
		a.checkIDs, a.checkSequence, a.checkNames, a.checkDuplicateNames)
	if err != nil {
		return err
	}
	for _, t := range a.readable {
		if err := a.runStages(ctx, newTable(a, t).stages()...); err != nil {
			return err
		}
	}
	return a.runStages(ctx, a.checkRecordValues)
}

func (a *audit) runStages(ctx context.Context, stages ...stage) error {
	for _, look := range stages {
		if err := look(ctx); err != nil {
			return err
		}
		found := a.problems[len(a.problems)-len(a.pending):]
		for i, fix := range a.pending {
			done, err := fix()
			if err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			found[i].Text += "; " + done
		}
		a.pending = nil
	}
	return nil
}

func (a *audit) report(p Problem, fix repair) {
	if a.fixing {
		a.problems = append(a.problems, p)
		a.pending = append(a.pending, fix)
		return
	}
	a.counts[p.Table]++
	switch {
	case a.counts[p.Table] <= maxListed:
		a.problems = append(a.problems, p)
	case a.counts[p.Table] == maxListed+1:
		a.problems = append(a.problems, Problem{Table: p.Table}) // Check fills in how many more
	}
}

// each visits the rows of a query until ctx ends.
func (a *audit) each(ctx context.Context, query string, visit func(*sqlite.Stmt)) error {
	return a.conn.Each(query, nil, func(row *sqlite.Stmt) error {
		visit(row)
		return ctx.Err()
	})
}
