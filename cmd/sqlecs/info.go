package main

import (
	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/store"
)

func infoCommand() *cobra.Command {
	format := "table"
	cmd := &cobra.Command{
		Use:   "info WORLD",
		Short: "Print a world's types, fields, row counts and size",
		Example: `  sqlecs info w.db
  sqlecs info w.db --format json`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			return view(cmd.Context(), args[0], func(tx *store.Tx) error {
				summary, err := render.Summarize(tx)
				if err != nil {
					return err
				}
				return printAs(cmd, format, summary)
			})
		},
	}
	choiceVar(cmd, &format, "format", "how to print it", "table", "json")
	return cmd
}
