package migrations

import (
	"context"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/ddl"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/schema"
)

// checkTree makes sure that the edges of a relation that is to be a tree already form one.
func (c *change) checkTree(ctx context.Context) error {
	if !c.gains(schema.Tree) {
		return nil
	}
	const what = "it cannot become a tree"
	second := "SELECT source, max(target) FROM " + c.table() + " GROUP BY source HAVING count(*) > 1"
	err := c.each(ctx, second, func(row *sqlite.Stmt) error {
		return c.rowError(row, what, fmt.Sprintf("entity %d has another parent", row.Int(0)))
	})
	if err != nil {
		return err
	}
	cycles, err := ddl.Cycles(ctx, c.conn, c.next)
	if err != nil || len(cycles) == 0 {
		return err
	}
	return c.rowErrorAt(cycles[0], what, fmt.Sprintf("entity %d is its own ancestor", cycles[0][0]))
}

// leaveSymmetry stores each edge both ways, so that whatever was related still is.
func (c *change) leaveSymmetry(ctx context.Context) error {
	if !c.loses(schema.Symmetric) {
		return nil
	}
	rest := ddl.List(ddl.Columns(c.current)[len(catalog.Keys(schema.Relation)):])
	return ddl.Exec(ctx, c.conn, fmt.Sprintf(
		"INSERT INTO %s (source, target, %s) SELECT target, source, %[2]s FROM %[1]s WHERE source < target",
		c.table(), rest))
}

// enterSymmetry turns each edge so that it leads from the smaller id. Opposite edges become one, if they agree.
func (c *change) enterSymmetry(ctx context.Context) error {
	if !c.gains(schema.Symmetric) {
		return nil
	}
	opposed := fmt.Sprintf("SELECT a.source, a.target FROM %s AS a JOIN %[1]s AS b "+
		"ON b.source = a.target AND b.target = a.source WHERE a.source > a.target", c.table())
	for _, f := range c.next.Fields {
		err := c.each(ctx, fmt.Sprintf("%s AND a.%s IS NOT b.%[2]s", opposed, names.Quote(f.Name)),
			func(row *sqlite.Stmt) error {
				return c.rowError(row, "it cannot become symmetric",
					fmt.Sprintf("the opposite edge differs in field %q", f.Name))
			})
		if err != nil {
			return err
		}
	}
	return ddl.Exec(ctx, c.conn,
		fmt.Sprintf("DELETE FROM %s WHERE (source, target) IN (%s)", c.table(), opposed),
		fmt.Sprintf("UPDATE %s SET source = target, target = source WHERE source > target", c.table()))
}
