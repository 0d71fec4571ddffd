package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

type explainer struct {
	selection
	at   moment
	plan bool
}

func explainCommand() *cobra.Command {
	c := &explainer{}
	cmd := &cobra.Command{
		Use:   "explain WORLD QUERY",
		Short: "Print a query as one SELECT for the sqlite3 shell",
		Example: `  sqlecs explain w.db 'position, child_of+(0, @harbor)' --plan
  sqlecs explain w.db 'health.hp < 50' | sqlite3 w.db`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeQuery),
		RunE:              c.run,
	}
	c.register(cmd)
	atVar(cmd, &c.at)
	cmd.Flags().BoolVar(&c.plan, "plan", false, "add SQLite's plan, as comments")
	return cmd
}

func (c *explainer) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	var sql, plan string
	compile, err := c.withQuery(cmd, args[1], func(tx *store.Tx, q query.Query) error {
		sql = q.SQL(tx)
		return tx.Err()
	})
	if err != nil {
		return err
	}
	err = withWorld(ctx, args[0], reading, func(w *world.World) error {
		name, err := snapshotName(ctx, w, c.at)
		if err != nil {
			return err
		}
		err = viewMoment(ctx, w, moment(name), withPublicTx(func(tx *store.Tx) (err error) {
			err = compile(tx)
			if err == nil && name != "" {
				sql, err = render.PastSQL(tx, name, sql)
			}
			return err
		}))
		if err != nil || !c.plan {
			return err
		}
		return w.View(ctx, withPublicTx(func(tx *store.Tx) (err error) { // the file as the shell will find it
			plan, err = render.Plan(tx, sql)
			return err
		}))
	})
	if err != nil {
		return err
	}
	// Print only after the world is closed. Closing locks it for a moment, and a sqlite3 shell at the end of the pipe
	// would fail instead of waiting.
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s;\n%s", sql, plan)
	return err
}
