package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/names"
	"github.com/sqlecs/sqlecs/internal/sqlite"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

type selector struct {
	selection
	output
	at        moment
	rowsQuery string
	statement string
}

func sqlCommand() *cobra.Command {
	c := &selector{}
	cmd := &cobra.Command{
		Use:   "sql WORLD SELECT",
		Short: "Print the rows of an SQL statement, which may only read",
		Long: `Print the rows of an SQL statement, which may only read. - is standard input.
With --rows, a query's rows are the table "rows", with the columns that the verb query prints.`,
		Example: `  sqlecs sql w.db 'SELECT count(*), avg(hp) FROM health'
  sqlecs sql w.db 'SELECT "entity(1)", avg("health.hp") FROM rows GROUP BY 1' --rows 'health, child_of(0, 1)'`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeQuery),
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.rowsQuery, "rows", "", "make the rows of `QUERY` the table \"rows\"")
	_ = cmd.RegisterFlagCompletionFunc("rows", completeQuery) // the flag is known, and has no completion yet
	c.register(cmd)
	atVar(cmd, &c.at)
	outputVar(cmd, &c.output, "how to print the rows", "table", "jsonl", "csv")
	return cmd
}

func (c *selector) run(cmd *cobra.Command, args []string) (err error) {
	hasRows := cmd.Flags().Changed("rows") // the empty query is one too
	switch {
	case !hasRows && (cmd.Flags().Changed("pin") || cmd.Flags().Changed("since")):
		return usagef("--pin and --since narrow the query of --rows, and there is none")
	case args[1] == "-" && c.rowsQuery == "-":
		return usagef("standard input can give the SELECT or the query of --rows, but not both")
	}
	c.statement, err = readQuery(cmd, args[1])
	if err != nil {
		return err
	}
	if len(c.statement) > maxStatementBytes { // what was read may be only its beginning
		return fmt.Errorf("the statement is longer than %d bytes", maxStatementBytes)
	}
	if !hasRows {
		return viewAt(cmd.Context(), args[0], c.at, func(tx *store.Tx) error { return c.print(cmd, tx, nil) })
	}
	printWithRows, err := c.withQuery(cmd, c.rowsQuery, func(tx *store.Tx, q query.Query) error {
		rows, err := render.Query(tx, q)
		if err != nil {
			return err
		}
		return c.print(cmd, tx, rows)
	})
	if err != nil {
		return err
	}
	return viewAt(cmd.Context(), args[0], c.at, printWithRows)
}

// maxStatementBytes is below maxQueryBytes, so that a statement which standard input has cut short is refused.
const maxStatementBytes = 1_000_000

// print runs the statement and prints its result. rows is nil without --rows.
func (c *selector) print(cmd *cobra.Command, tx *store.Tx, rows *render.Rows) error {
	conn := (*world.Tx)(tx).Conn()
	if conn == nil {
		return tx.Err()
	}
	if rows != nil {
		if err := rows.CopyToSQL(conn); err != nil {
			return fmt.Errorf("--rows: %w", err)
		}
	}
	statement, err := conn.UserSelect(cmd.Context(), c.statement)
	if err != nil {
		return c.withAdvice(err, rows)
	}
	defer statement.Close()
	return c.printGrid(cmd, render.Select(statement))
}

// withAdvice adds to a mistake in the statement where it is, and what the user may have meant.
func (c *selector) withAdvice(err error, rows *render.Rows) error {
	message := strings.ToLower(err.Error()) // SQLite has no codes for these mistakes
	if errors.Is(err, sqlite.ErrNotSelect) {
		return fmt.Errorf("%w; to change the world, use sqlecs set, sqlecs batch or the sqlite3 shell", err)
	}
	if mistake, ok := errors.AsType[*sqlite.PlacedError](err); ok {
		err = fmt.Errorf("%w\n%s", err, terminal.Caret(c.statement, mistake.Offset))
	}
	switch {
	case rows == nil && message == "no such table: rows":
		return fmt.Errorf("%w; give its query with --rows", err)
	case rows != nil && strings.HasPrefix(message, "no such column"):
		var quoted []string
		for _, column := range rows.Columns() {
			quoted = append(quoted, names.Quote(column.Heading))
		}
		return fmt.Errorf("%w\nthe columns of rows, with their quotes, are %s", err, strings.Join(quoted, ", "))
	}
	return err
}
