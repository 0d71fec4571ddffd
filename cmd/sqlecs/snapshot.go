package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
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
			if drop {
				return dropSnapshot(cmd.Context(), args[0], args[1])
			}
			return saveSnapshot(cmd.Context(), args[0], args[1])
		},
	}
	cmd.Flags().BoolVar(&drop, "drop", false, "drop the snapshot instead of saving it")
	return cmd
}

func saveSnapshot(ctx context.Context, path, name string) error {
	// Check the name first, since opening a world for writing upgrades its format.
	if err := world.CheckSnapshotName(name); err != nil {
		return err
	}
	return update(ctx, path, func(tx *store.Tx) error {
		tx.SaveSnapshot(name)
		return nil
	})
}

func dropSnapshot(ctx context.Context, path, name string) error {
	// Look for it read-only first, since opening a world for writing upgrades its format.
	err := withWorld(ctx, path, reading, func(w *world.World) error {
		_, err := w.LoadSnapshot(ctx, name) // for an unknown name, this suggests the nearest
		return err
	})
	if err != nil {
		return err
	}
	return update(ctx, path, func(tx *store.Tx) error {
		tx.DropSnapshot(name)
		return nil
	})
}
