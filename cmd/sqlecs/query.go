package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

type querier struct {
	selection
	output
	at     moment
	engine string
	count  bool
	limit  int64
}

func queryCommand() *cobra.Command {
	c := &querier{engine: "auto"}
	cmd := &cobra.Command{
		Use:   "query WORLD QUERY",
		Short: "Print the rows of a query",
		Long:  "Print the rows of a query. The empty query matches every entity, and - is standard input.",
		Example: `  sqlecs query w.db 'position, ?health, !moored'
  sqlecs query w.db 'child_of(0, 1), position(1)' --pin 0=@ada --format jsonl
  sqlecs query w.db 'health.hp < 50' --count`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeQuery),
		RunE:              c.run,
	}
	outputVar(cmd, &c.output, "how to print the rows", "table", "jsonl", "csv")
	cmd.Flags().BoolVar(&c.count, "count", false, "print only the number of rows")
	cmd.Flags().Int64Var(&c.limit, "limit", 0, "stop after `N` rows")
	c.register(cmd)
	atVar(cmd, &c.at)
	choiceVar(cmd, &c.engine, "engine", "what answers the query; the rows are the same", "auto", "sql", "cache")
	return cmd
}

func (c *querier) run(cmd *cobra.Command, args []string) error {
	if !cmd.Flags().Changed("limit") {
		c.limit = render.NoLimit
	} else if c.limit < 0 {
		return usagef("--limit takes a number of rows, which is 0 or more")
	}
	printRows, err := c.withQuery(cmd, args[1], func(tx *store.Tx, q query.Query) error {
		rows, err := render.Query(tx, q.Using(c.engineFor(args[0])))
		if err != nil {
			return err
		}
		return c.print(cmd, rows)
	})
	if err != nil {
		return err
	}
	return viewAt(cmd.Context(), args[0], c.at, printRows)
}

// engineFor returns the engine that --engine names, and chooses one for auto. The cache plans a join better than SQLite
// does, so it is preferred while the world fits in it. It is always preferred for a snapshot, which SQL would have to
// copy first.
func (c *querier) engineFor(path string) query.Engine {
	file, err := os.Stat(path)
	if c.engine == "sql" || c.engine == "auto" && c.at == "" && err == nil && file.Size() > cacheLimit/2 {
		return query.SQL
	}
	return query.Cache
}

func (c *querier) print(cmd *cobra.Command, rows *render.Rows) error {
	if !c.count {
		return c.printGrid(cmd, rows.Grid(c.limit))
	}
	n, err := rows.Count(c.limit)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), n)
	return err
}
