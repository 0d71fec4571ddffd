// Package verify finds, and repairs, what a writer that got past the triggers has done to a world.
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

// mostListed is how many problems [Check] lists for one table.
const mostListed = 100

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
		a.problems, err = append(a.problems, Problem{Text: "the check could go no further: " + err.Error()}), nil
	}
	for i, p := range a.problems {
		if p.Text == "" {
			a.problems[i].Text = fmt.Sprintf("%d more problems", a.counts[p.Table]-mostListed)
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
	conn    *sqlite.Conn
	fixing  bool
	format  int64
	catalog catalog.Catalog
	whole   []*catalog.Type // the types whose tables can be read

	problems []Problem
	counts   map[string]int // of each table's problems, when checking
	pending  []repair       // for the last of the problems, when fixing
}

// A repair puts one problem right, and says how.
type repair func() (done string, err error)

// A stage looks for one kind of problem. Its repairs wait until it ends, as it may be reading their rows.
type stage func(context.Context) error

func (a *audit) run(ctx context.Context) error {
	err := a.perform(ctx, a.checkPages, a.checkFormat, a.checkWorld, a.checkDoomed, a.checkTables, a.checkObjects,
		a.checkIDs, a.checkSequence, a.checkNames, a.checkRepeatedNames)
	if err != nil {
		return err
	}
	for _, t := range a.whole {
		if err := a.perform(ctx, newTable(a, t).stages()...); err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) perform(ctx context.Context, stages ...stage) error {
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
		a.problems, a.pending = append(a.problems, p), append(a.pending, fix)
		return
	}
	switch a.counts[p.Table]++; {
	case a.counts[p.Table] <= mostListed:
		a.problems = append(a.problems, p)
	case a.counts[p.Table] == mostListed+1:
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
