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

// A change alters the table of one type from its old definition to the next.
type change struct {
	conn      *sqlite.Conn
	old, next *catalog.Type

	current *catalog.Type            // old, with the names that the table and its columns have by now
	convert map[string]ddl.Converter // for each field in which some stored value must be written differently
}

// apply makes the change. The table must have its new name already.
//
// The order of the stages matters. Edges are mirrored before checkTree counts parents. Values and trees are checked
// before rebuild copies them. Uniqueness is checked late, because a conversion, a new default or merged edges can
// change which values repeat.
func (c *change) apply(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{
		c.renameFields, c.checkValues, c.leaveSymmetry, c.checkTree, c.rebuild, c.enterSymmetry, c.checkUnique,
		c.logAllRows,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if c.loses(schema.Tracked) {
		// Record the newest removal that is discarded, so that Removed reports the gap if tracking is turned on again.
		noteNewest := fmt.Sprintf("REPLACE INTO ecs_pruned SELECT type_id, tick FROM ecs_removed WHERE type_id = %d "+
			"ORDER BY tick DESC LIMIT 1", c.next.ID)
		return ddl.Exec(ctx, c.conn, noteNewest, deleteRemovals(c.next))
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
	var toSpare, fromSpare []string // going through spare names lets two fields swap theirs
	for i, id := range c.current.FieldIDs {
		f := &c.current.Fields[i]
		spare := fmt.Sprintf("_field_%d", id)
		switch next := fieldByID(c.next, id); {
		case next != nil && next.Name != f.Name:
			toSpare = append(toSpare, rename(f.Name, spare))
			fromSpare = append(fromSpare, rename(spare, next.Name))
			f.Name = next.Name
		case next == nil && hasField(c.next, f.Name): // the field is dropped, and another takes its name
			toSpare = append(toSpare, rename(f.Name, spare))
			f.Name = spare
		}
	}
	if toSpare == nil {
		return nil
	}
	return runRenames(ctx, c.conn, c.next, append(toSpare, fromSpare...)...)
}

func hasField(t *catalog.Type, name string) bool {
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return names.Equal(f.Name, name) })
}

// checkColumns refuses a table that lacks a column of the old type, or in which a column added by hand has the name
// of a new field.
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
		from := fieldByID(c.old, id)
		to := &c.next.Fields[i]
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
				what := fmt.Sprintf("field %q cannot change from %s to %s",
					to.Name, value.TypeName(from), value.TypeName(to))
				return c.rowError(row, what, err.Error())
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
		from := fieldByID(c.old, id)
		to := &c.next.Fields[i]
		stillUnique := from != nil && from.Unique && !retyped(from, to) && !c.loses(schema.Symmetric)
		if !to.Unique || stillUnique {
			continue
		}
		keys := catalog.Keys(c.next.Kind)
		err := c.each(ctx, ddl.DuplicatesQuery(c.next.Name, keys, to), func(row *sqlite.Stmt) error {
			why := fmt.Sprintf("another row also has %v", row.Column(len(keys)))
			if from == nil {
				why += ", the default of the new field, which would not repeat if it were null"
			}
			return c.rowError(row, fmt.Sprintf("field %q cannot be unique", to.Name), why)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// logAllRows logs every row of the table as changed, at the version that the plan ends with, so that running programs
// read them again. Comparing catalogs is not enough for them: if a field is dropped and then added again, the type
// looks the same although its values are gone.
func (c *change) logAllRows(ctx context.Context) error {
	var statements []string
	for side := range catalog.Keys(c.next.Kind) {
		statements = append(statements, fmt.Sprintf("REPLACE INTO ecs_ranges SELECT version + 1, %d, %d, 0, %d FROM ecs_world",
			c.next.ID, side, int64(value.MaxEntity)))
	}
	return ddl.Exec(ctx, c.conn, statements...)
}

// rowError returns the error for a row that stands in the way of a change.
func (c *change) rowError(row *sqlite.Stmt, what, why string) error {
	return c.rowErrorAt(ddl.KeyOf(c.next.Kind, row), what, why)
}

func (c *change) rowErrorAt(key ddl.Key, what, why string) error {
	return fault.New(fault.ErrMigration, "%v: %s: %s: %s; change the data first, in a Migration step or the shell",
		c.next, what, key.Describe(c.next.Kind), why)
}
