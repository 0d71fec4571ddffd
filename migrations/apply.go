package migrations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/history"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

var errNoConn = fault.New(fault.ErrValue, "the connection is nil; programs migrate through store.Open")

// Apply changes the tables of a file from one catalog to another. Types and fields are matched by their ids, so one
// with the same id and a new name is renamed, and one whose id is gone is dropped. Any other change that would lose
// stored data is an error that names a row.
func Apply(ctx context.Context, conn *sqlite.Conn, from, to catalog.Catalog) error {
	if conn == nil {
		return errNoConn
	}
	p, err := newPlan(conn, from, to)
	if err != nil || len(p.dropped)+len(p.written) == 0 {
		return err
	}
	// Dropping and renaming come first, to free the names that later stages may need.
	for _, stage := range []func(context.Context) error{p.drop, p.rename, p.alter, p.create, p.carryHistory, p.record} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A plan is the difference between two catalogs.
type plan struct {
	conn    *sqlite.Conn
	from    catalog.Catalog
	to      catalog.Catalog
	dropped []*catalog.Type
	changes []*change
	added   []*catalog.Type
	written []*catalog.Type // changed or added
}

func newPlan(conn *sqlite.Conn, from, to catalog.Catalog) (*plan, error) {
	if err := to.Err(); err != nil {
		return nil, err
	}
	p := &plan{conn: conn, from: from, to: to}
	for _, old := range from {
		if to.ByID(old.ID) == nil {
			p.dropped = append(p.dropped, old)
		}
	}
	cascades := 0
	for _, t := range to {
		if t.Is(schema.Cascade) {
			cascades++
			if cascades > ddl.MaxCascades {
				return nil, fault.New(fault.ErrDefinition, "%v: at most %d relations may cascade", t, ddl.MaxCascades)
			}
		}
		switch old := from.ByID(t.ID); {
		case old == nil:
			p.added = append(p.added, t)
		case old.Equal(t):
			continue
		case old.Kind != t.Kind:
			return nil, errKind(old, t)
		default:
			p.changes = append(p.changes, &change{conn: conn, old: old, next: t})
		}
		p.written = append(p.written, t)
	}
	return p, nil
}

// drop removes the dropped types, and the triggers of the changed ones. The last stage, record, creates those triggers
// again.
func (p *plan) drop(ctx context.Context) error {
	for _, c := range p.changes {
		if err := ddl.DropTriggers(ctx, p.conn, c.old.Name); err != nil {
			return err
		}
	}
	for _, t := range p.dropped {
		err := ddl.Exec(ctx, p.conn, "DROP TABLE IF EXISTS "+names.Quote(t.Name),
			fmt.Sprintf("DELETE FROM ecs_pages WHERE type_id = %d", t.ID),
			fmt.Sprintf("DELETE FROM ecs_ranges WHERE type_id = %d", t.ID), deleteRemovals(t),
			fmt.Sprintf("DELETE FROM ecs_pruned WHERE type_id = %d", t.ID))
		if err != nil {
			return err
		}
		if err := catalog.Delete(ctx, p.conn, t.ID); err != nil {
			return err
		}
	}
	return nil
}

func deleteRemovals(t *catalog.Type) string {
	return fmt.Sprintf("DELETE FROM ecs_removed WHERE type_id = %d", t.ID)
}

// rename moves each renamed table to a spare name first, and then to its new one. That lets two tables swap names,
// and lets one change only its case.
func (p *plan) rename(ctx context.Context) error {
	renamed := slices.DeleteFunc(slices.Clone(p.changes), func(c *change) bool { return c.old.Name == c.next.Name })
	move := func(c *change, from, to string) error {
		return runRenames(ctx, p.conn, c.next, "ALTER TABLE "+names.Quote(from)+" RENAME TO "+names.Quote(to))
	}
	spare := func(c *change) string { return fmt.Sprintf("ecs_renaming_%d", c.next.ID) }
	for _, c := range renamed {
		if err := move(c, c.old.Name, spare(c)); err != nil {
			return err
		}
	}
	for _, c := range renamed {
		if err := p.checkNameFree(ctx, c.next); err != nil {
			return err
		}
		if err := move(c, spare(c), c.next.Name); err != nil {
			return err
		}
	}
	return nil
}

// runRenames runs ALTER TABLE … RENAME statements for the type t. SQLite rewrites the user's views and triggers to
// use the new names, and normally fails if any of them is broken. With writable_schema on, it skips the broken ones.
func runRenames(ctx context.Context, conn *sqlite.Conn, t *catalog.Type, renames ...string) error {
	if err := ddl.WithPragma(ctx, conn, "writable_schema", renames...); err != nil {
		return err
	}
	// A broken trigger on the renamed table itself is skipped too, and leaves a schema that SQLite cannot load.
	// Reload the schema to find that out while the transaction can still be rolled back.
	err := ddl.Exec(ctx, conn, "PRAGMA writable_schema = RESET", "SELECT 1 FROM ecs_world")
	if errors.Is(err, fault.ErrCorrupt) {
		return fault.New(fault.ErrMigration,
			"%v cannot be renamed while a trigger or an index on it is broken (%s); mend or drop that first",
			t, err.Error())
	}
	return err
}

// checkNameFree refuses a type whose name is taken by one of the user's own tables, views or indexes.
func (p *plan) checkNameFree(ctx context.Context, t *catalog.Type) error {
	var kinds []string
	err := p.conn.DB.SelectContext(ctx, &kinds,
		"SELECT type FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type <> 'trigger'", t.Name)
	if err != nil || len(kinds) == 0 {
		return err
	}
	return fault.New(fault.ErrMigration,
		"%v: the file already has a %s of that name, which sqlecs did not make; rename one of the two", t, kinds[0])
}

func (p *plan) alter(ctx context.Context) error {
	for _, c := range p.changes {
		if err := c.apply(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) create(ctx context.Context) error {
	for _, t := range p.added {
		if err := p.checkNameFree(ctx, t); err != nil {
			return err
		}
		if err := ddl.Create(ctx, p.conn, t); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) carryHistory(ctx context.Context) error {
	return history.Migrate(ctx, p.conn, p.from, p.to, convertColumn)
}

// record saves the new catalog, creates the indexes and triggers that it calls for, and marks the catalog as changed
// so that running programs read it again.
func (p *plan) record(ctx context.Context) error {
	for _, t := range p.written {
		if err := catalog.Write(ctx, p.conn, t); err != nil {
			return err
		}
	}
	if err := ddl.Sync(ctx, p.conn, p.to, p.written); err != nil {
		return err
	}
	return ddl.Exec(ctx, p.conn, "UPDATE ecs_world SET catalog = random(), version = version + 1")
}
