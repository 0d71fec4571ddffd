package migrations

import (
	"context"
	"fmt"
	"slices"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// A change turns one type's table into what the type has become.
type change struct {
	conn      *sqlite.Conn
	old, next *catalog.Type

	current *catalog.Type            // old, with the names that the table and its columns have by now
	convert map[string]ddl.Converter // for each field in which some stored value must be written differently
}

// apply expects the table to have its new name already.
func (c *change) apply(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{
		c.renameFields, c.checkValues, c.leaveSymmetry, c.checkTree, c.rebuild, c.enterSymmetry, c.checkUnique,
		c.logTable,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if c.loses(schema.Tracked) {
		noteNewest := fmt.Sprintf("REPLACE INTO ecs_pruned SELECT type_id, tick FROM ecs_removed WHERE type_id = %d "+
			"ORDER BY tick DESC LIMIT 1", c.next.ID)
		return ddl.Exec(ctx, c.conn, noteNewest, forgetRemovals(c.next))
	}
	return nil
}

func (c *change) gains(r schema.Rule) bool { return c.next.Is(r) && !c.old.Is(r) }
func (c *change) loses(r schema.Rule) bool { return c.old.Is(r) && !c.next.Is(r) }
func (c *change) table() string            { return names.Quote(c.next.Name) }
func (c *change) keys() string             { return ddl.List(catalog.Keys(c.next.Kind)) }

// each visits the rows of a query, until ctx ends.
func (c *change) each(ctx context.Context, query string, visit func(*sqlite.Stmt) error) error {
	return c.conn.Stoppable(ctx.Err, func() error { return c.conn.Each(query, nil, visit) })
}

// fieldByID returns a type's field, or nil.
func fieldByID(t *catalog.Type, id int64) *schema.Field {
	if at := slices.Index(t.FieldIDs, id); at >= 0 {
		return &t.Fields[at]
	}
	return nil
}

func (c *change) renameFields(ctx context.Context) error {
	if err := c.checkColumns(ctx); err != nil {
		return err
	}
	c.current = c.old.Copy()
	c.current.Name = c.next.Name
	rename := func(from, to string) string {
		return fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s", c.table(), names.Quote(from), names.Quote(to))
	}
	var away, back []string // by way of spare names, so that two may swap
	for i, id := range c.current.FieldIDs {
		f, spare := &c.current.Fields[i], fmt.Sprintf("_field_%d", id)
		switch next := fieldByID(c.next, id); {
		case next != nil && next.Name != f.Name:
			away, back = append(away, rename(f.Name, spare)), append(back, rename(spare, next.Name))
			f.Name = next.Name
		case next == nil && hasField(c.next, f.Name): // it goes, and another takes its name
			away = append(away, rename(f.Name, spare))
			f.Name = spare
		}
	}
	if away == nil {
		return nil
	}
	return rewrite(ctx, c.conn, c.next, append(away, back...)...)
}

func hasField(t *catalog.Type, name string) bool {
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return names.Equal(f.Name, name) })
}

// checkColumns refuses a table that is not as the catalog says, or whose user has taken a name that is now needed.
func (c *change) checkColumns(ctx context.Context) error {
	stored, err := ddl.StoredColumns(ctx, c.conn, c.next.Name)
	if err != nil {
		return err
	}
	for _, name := range ddl.Columns(c.old) {
		at := slices.IndexFunc(stored, func(column ddl.Column) bool { return names.Equal(column.Name, name) })
		if at < 0 {
			return fault.New(fault.ErrCorrupt, "%v: its table has lost the column %q; run sqlecs check", c.old, name)
		}
		stored = slices.Delete(stored, at, at+1)
	}
	for _, own := range stored {
		if hasField(c.next, own.Name) {
			return fault.New(fault.ErrMigration,
				"%v: its table already has a column %q, which sqlecs did not make; rename one of the two",
				c.next, own.Name)
		}
	}
	return nil
}

// checkValues makes sure that every stored value of a retyped field fits, and notes if any needs converting.
func (c *change) checkValues(ctx context.Context) error {
	c.convert = map[string]ddl.Converter{}
	for i, id := range c.next.FieldIDs {
		from, to := fieldByID(c.old, id), &c.next.Fields[i]
		if from == nil || !retyped(from, to) {
			continue
		}
		convert := func(v value.Value) (value.Value, error) { return convertColumn(from, to, v) }
		query := fmt.Sprintf("SELECT %s, %s FROM %s", c.keys(), names.Quote(to.Name), c.table())
		at := len(catalog.Keys(c.next.Kind))
		err := c.each(ctx, query, func(row *sqlite.Stmt) error {
			before := row.Column(at)
			after, err := convert(before)
			if err != nil {
				what := fmt.Sprintf("field %q cannot change from %s to %s", to.Name, typeName(from), typeName(to))
				return c.misfit(row, what, err.Error())
			}
			if after != before {
				c.convert[to.Name] = convert
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *change) rebuild(ctx context.Context) error {
	if len(c.convert) == 0 && ddl.Table(c.current) == ddl.Table(c.next) {
		return nil
	}
	var drop []string
	for i, id := range c.current.FieldIDs {
		if fieldByID(c.next, id) == nil {
			drop = append(drop, c.current.Fields[i].Name)
		}
	}
	return ddl.Rebuild(ctx, c.conn, c.next, drop, c.convert)
}

func (c *change) checkUnique(ctx context.Context) error {
	for i, id := range c.next.FieldIDs {
		from, to := fieldByID(c.old, id), &c.next.Fields[i]
		if !to.Unique || from != nil && from.Unique && !retyped(from, to) && !c.loses(schema.Symmetric) {
			continue
		}
		keys := catalog.Keys(c.next.Kind)
		err := c.each(ctx, ddl.Repeats(c.next.Name, keys, to), func(row *sqlite.Stmt) error {
			why := fmt.Sprintf("another row also has %v", row.Column(len(keys)))
			if from == nil {
				why += ", the default of the new field, which would not repeat if it were null"
			}
			return c.misfit(row, fmt.Sprintf("field %q cannot be unique", to.Name), why)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// logTable logs every row of the table, at the version that the plan ends with. A running program may see a type
// only before and after changes that cancel out, such as a field dropped and added again, while its rows do not.
func (c *change) logTable(ctx context.Context) error {
	var statements []string
	for side := range catalog.Keys(c.next.Kind) {
		statements = append(statements, fmt.Sprintf("REPLACE INTO ecs_ranges SELECT version + 1, %d, %d, 0, %d FROM ecs_world",
			c.next.ID, side, int64(value.MaxEntity)))
	}
	return ddl.Exec(ctx, c.conn, statements...)
}

// misfit returns the error for a row that stands in the way of a change.
func (c *change) misfit(row *sqlite.Stmt, what, why string) error {
	return c.misfitAt(ddl.KeyOf(c.next.Kind, row), what, why)
}

func (c *change) misfitAt(key ddl.Key, what, why string) error {
	return fault.New(fault.ErrMigration, "%v: %s: %s: %s; change the data first, in a Migration step or the shell",
		c.next, what, key.Describe(c.next.Kind), why)
}
