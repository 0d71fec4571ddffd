package main

import (
	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/internal/world"
)

func backupCommand() *cobra.Command {
	var at moment
	cmd := &cobra.Command{
		Use:   "backup WORLD DEST",
		Short: "Copy a world to a new file, even while a program writes to it",
		Long: `Copy a world to a new file, even while a program writes to it. DEST is never overwritten.
The copy is a world of its own, so this is also the way to fork one.`,
		Example:           "  sqlecs backup w.db monday.db",
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return withWorld(ctx, args[0], reading, func(w *world.World) error {
				if at == "" {
					return w.Backup(ctx, args[1])
				}
				return withSnapshot(ctx, w, at, func(s *world.Snapshot) error { return s.Backup(ctx, args[1]) })
			})
		},
	}
	atVar(cmd, &at)
	return cmd
}
