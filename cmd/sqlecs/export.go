package main

import (
	"compress/gzip"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/table"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
	"github.com/sqlecs/sqlecs/internal/column"
	"github.com/sqlecs/sqlecs/internal/dbfile"
	"github.com/sqlecs/sqlecs/internal/transfer/lines"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

type exporter struct {
	output
	path, query, typeName string
	at                    moment
}

func exportCommand() *cobra.Command {
	c := &exporter{}
	cmd := &cobra.Command{
		Use:   "export WORLD",
		Short: "Write a world as JSON Lines, or one type's table as CSV",
		Example: `  sqlecs export w.db -o world.jsonl
  sqlecs export w.db --query 'child_of+(0, @harbor)'
  sqlecs export w.db --format csv --type health`,
		Args: operands,
		RunE: c.run,
	}
	cmd.Flags().StringVarP(&c.path, "output", "o", "", "write to `FILE`, whole or not at all; gzipped if it is .gz")
	cmd.Flags().StringVar(&c.query, "query", "", "only the entities of `QUERY`'s target 0, and the edges among them")
	outputVar(cmd, &c.output, "the format", "jsonl", "csv")
	cmd.Flags().StringVar(&c.typeName, "type", "", "the `TYPE` whose table to write as CSV")
	atVar(cmd, &c.at)
	return cmd
}

func (c *exporter) run(cmd *cobra.Command, args []string) (err error) {
	if (c.format == "csv") != (c.typeName != "") {
		return usagef("--format csv and --type go together: a CSV file is one type's table")
	}
	if c.query, err = readQuery(cmd, c.query); err != nil {
		return err
	}
	export := func(out io.Writer) error {
		isTerminal := terminal.Is(out)
		bar := newProgress(cmd)
		if c.path != "" && !isTerminal { // a pager at the end of a pipe would share the terminal
			out = io.MultiWriter(out, bar)
		}
		defer bar.clear()
		return viewAt(cmd.Context(), args[0], c.at, func(tx *store.Tx) error { return c.write(tx, out, isTerminal) })
	}
	if c.path == "" || c.path == "-" {
		return export(cmd.OutOrStdout())
	}
	if err := checkOutput(c.path, args[0]); err != nil {
		return err
	}
	return replaceFile(c.path, dbfile.CopyMode(args[0]), func(out io.Writer) error {
		if !strings.EqualFold(filepath.Ext(c.path), ".gz") {
			return export(out)
		}
		z := gzip.NewWriter(out)
		if err := export(z); err != nil {
			return err
		}
		return z.Close()
	})
}

func (c *exporter) write(tx *store.Tx, out io.Writer, isTerminal bool) error {
	var chosen func(store.Entity) bool
	if c.query != "" {
		q, err := operand.Query(tx, c.query)
		if err != nil {
			return err
		}
		var set column.Set
		for _, e := range q.Entities(tx) {
			set.Add(e)
		}
		chosen = set.Has
	}
	if c.format == "jsonl" {
		return lines.Write((*world.Tx)(tx), out, chosen)
	}
	return table.Write((*world.Tx)(tx), c.csvWriter(out, isTerminal), c.typeName, chosen)
}
