package main

import (
	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/store"
)

func showCommand() *cobra.Command {
	format := "table"
	var at moment
	cmd := &cobra.Command{
		Use:   "show WORLD ENTITY",
		Short: "Print one entity: its components, and its edges both ways",
		Long:  "Print one entity: its components, and its edges both ways. An ENTITY is 12, #12, @name or a bare name.",
		Example: `  sqlecs show w.db albatross
  sqlecs show w.db 6 --format json`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			return viewAt(cmd.Context(), args[0], at, func(tx *store.Tx) error {
				id, err := operand.Entity(tx, args[1])
				if err != nil {
					return err
				}
				e, err := render.Describe(tx, id)
				if err != nil {
					return err
				}
				return printAs(cmd, format, e)
			})
		},
	}
	choiceVar(cmd, &format, "format", "how to print it", "table", "json")
	atVar(cmd, &at)
	return cmd
}
