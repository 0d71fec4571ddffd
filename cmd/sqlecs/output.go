package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/sheet"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/terminal"
)

// An output is the flags --format and --bom of a verb that can write CSV.
type output struct {
	format string
	bom    bool
}

// outputVar adds the two flags. The first format is the default.
func outputVar(cmd *cobra.Command, o *output, usage string, formats ...string) {
	o.format = formats[0]
	choiceVar(cmd, &o.format, "format", usage, formats...)
	cmd.Flags().BoolVar(&o.bom, "bom", false, "begin CSV with a byte order mark, which tells Excel that it is UTF-8")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if o.bom && o.format != "csv" {
			return usagef("--bom needs --format csv")
		}
		return nil
	}
}

// csvWriter returns a writer of CSV to out, which may end at a terminal.
func (o *output) csvWriter(out io.Writer, isTerminal bool) *sheet.Writer {
	w := sheet.NewWriter(out)
	w.Terminal = isTerminal
	if o.bom {
		w.ByteOrderMark()
	}
	return w
}

// printGrid writes rows to standard output, in the format "table", "jsonl" or "csv".
func (o *output) printGrid(cmd *cobra.Command, grid render.Grid) error {
	out := cmd.OutOrStdout()
	switch o.format {
	case "jsonl":
		return grid.WriteJSONL(out)
	case "csv":
		return grid.WriteCSV(o.csvWriter(out, terminal.Is(out)))
	}
	hidden, err := grid.WriteTable(out)
	if hidden > 0 {
		notef(cmd, "no room for %s; pipe the table, or use --format jsonl", counted(int64(hidden), "more column"))
	}
	return err
}
