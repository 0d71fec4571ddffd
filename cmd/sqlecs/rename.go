package main

import (
	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/store"
)

func renameCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rename WORLD TYPE[.FIELD] NEW",
		Short: "Rename a type or a field, and keep its data",
		Example: `  sqlecs rename w.db health vigor
  sqlecs rename w.db vigor.hp points`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeTypeOrField),
		RunE: func(cmd *cobra.Command, args []string) error {
			return update(cmd.Context(), args[0], func(tx *store.Tx) error {
				tx.Rename(args[1], args[2])
				return nil
			})
		},
	}
}
