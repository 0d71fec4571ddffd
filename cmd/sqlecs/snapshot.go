package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/internal/world"
)

func snapshotCommand() *cobra.Command {
	var drop bool
	cmd := &cobra.Command{
		Use:   "snapshot WORLD NAME",
		Short: "Save a snapshot in a world's file, or drop one",
		Example: `  sqlecs snapshot w.db monday
  sqlecs snapshot w.db monday --drop`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeSnapshot),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return withWorld(ctx, args[0], writing, func(w *world.World) error {
				if drop {
					return dropSnapshot(ctx, w, args[1])
				}
				return w.Update(ctx, func(tx *world.Tx) error {
					tx.SaveSnapshot(args[1])
					return nil
				})
			})
		},
	}
	cmd.Flags().BoolVar(&drop, "drop", false, "drop the snapshot instead of saving it")
	return cmd
}

func dropSnapshot(ctx context.Context, w *world.World, name string) error {
	s, err := w.LoadSnapshot(ctx, name) // for an unknown name, this suggests the nearest
	if err != nil {
		return err
	}
	defer s.Close()
	return w.Update(ctx, func(tx *world.Tx) error {
		tx.DropSnapshot(name)
		return nil
	})
}
