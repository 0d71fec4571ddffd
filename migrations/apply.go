package migrations

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

var errNoConn = fault.New(fault.ErrValue, "the connection is nil; programs migrate through store.Open")

// Apply changes a file that holds the catalog from into one that holds to. Types and fields are matched by their
// ids. A change that would lose stored data, other than a drop, is an error that names a row.
func Apply(ctx context.Context, conn *sqlite.Conn, from, to catalog.Catalog) error {
	if conn == nil {
		return errNoConn
	}
	p, err := newPlan(conn, from, to)
	if err != nil || len(p.dropped)+len(p.written) == 0 {
		return err
	}
	for _, stage := range []func(context.Context) error{p.drop, p.rename, p.alter, p.create, p.record} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A plan is the difference between two catalogs.
type plan struct {
	conn    *sqlite.Conn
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
	p := &plan{conn: conn, to: to}
	for _, old := range from {
		if to.ByID(old.ID) == nil {
			p.dropped = append(p.dropped, old)
		}
	}
	cascades := 0
	for _, t := range to {
		if t.Is(schema.Cascade) {
			if cascades++; cascades > ddl.MaxCascades {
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

// drop removes the types that go, and the triggers that are about to be out of date.
func (p *plan) drop(ctx context.Context) error {
	for _, c := range p.changes {
		if err := ddl.Disarm(ctx, p.conn, c.old.Name); err != nil {
			return err
		}
	}
	for _, t := range p.dropped {
		err := ddl.Exec(ctx, p.conn, "DROP TABLE IF EXISTS "+names.Quote(t.Name),
			fmt.Sprintf("DELETE FROM ecs_pages WHERE type_id = %d", t.ID),
			fmt.Sprintf("DELETE FROM ecs_ranges WHERE type_id = %d", t.ID), forgetRemovals(t),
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

func forgetRemovals(t *catalog.Type) string {
	return fmt.Sprintf("DELETE FROM ecs_removed WHERE type_id = %d", t.ID)
}

// rename goes by way of spare names, so that two tables may swap, or one change only its case.
func (p *plan) rename(ctx context.Context) error {
	renamed := slices.DeleteFunc(slices.Clone(p.changes), func(c *change) bool { return c.old.Name == c.next.Name })
	move := func(c *change, from, to string) error {
		return rewrite(ctx, p.conn, c.next, "ALTER TABLE "+names.Quote(from)+" RENAME TO "+names.Quote(to))
	}
	spare := func(c *change) string { return fmt.Sprintf("ecs_renaming_%d", c.next.ID) }
	for _, c := range renamed {
		if err := move(c, c.old.Name, spare(c)); err != nil {
			return err
		}
	}
	for _, c := range renamed {
		if err := p.checkFree(ctx, c.next); err != nil {
			return err
		}
		if err := move(c, spare(c), c.next.Name); err != nil {
			return err
		}
	}
	return nil
}

// rewrite runs renames, which SQLite carries into the user's views and triggers. With writable_schema it passes over
// those that are broken, where it would otherwise give up.
func rewrite(ctx context.Context, conn *sqlite.Conn, t *catalog.Type, renames ...string) error {
	if err := ddl.WithPragma(ctx, conn, "writable_schema", renames...); err != nil {
		return err
	}
	// A broken trigger on the table itself is passed over too, and would leave a schema that no one can read.
	err := ddl.Exec(ctx, conn, "PRAGMA writable_schema = RESET", "SELECT 1 FROM ecs_world")
	if errors.Is(err, fault.ErrCorrupt) {
		return fault.New(fault.ErrMigration,
			"%v cannot be renamed while a trigger or an index on it is broken (%s); mend or drop that first",
			t, err.Error())
	}
	return err
}

// checkFree refuses a type whose name something of the user's already has.
func (p *plan) checkFree(ctx context.Context, t *catalog.Type) error {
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
		if err := p.checkFree(ctx, t); err != nil {
			return err
		}
		if err := ddl.Create(ctx, p.conn, t); err != nil {
			return err
		}
	}
	return nil
}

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
