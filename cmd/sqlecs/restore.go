package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/internal/world"
)

func restoreCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "restore BACKUP WORLD",
		Short: "Put a backup in a world's place",
		Long: `Check a backup, and put a copy of it in a world's place.
Unlike cp, this is safe beside an old -wal file and under a running program.`,
		Example:           "  sqlecs restore monday.db w.db --force",
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := world.Restore(cmd.Context(), args[0], args[1], force)
			if errors.Is(err, fs.ErrExist) && !force {
				return fmt.Errorf("%w; add --force to replace it, and lose what it holds", err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the world if it exists")
	return cmd
}
