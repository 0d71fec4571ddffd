package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/store"
)

func dropCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "drop WORLD TYPE[.FIELD]",
		Short: "Remove a type or a field",
		Example: `  sqlecs drop w.db moored --force
  sqlecs drop w.db cargo.tons --force`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeTypeOrField),
		RunE: func(cmd *cobra.Command, args []string) error {
			return update(cmd.Context(), args[0], func(tx *store.Tx) error {
				if !force {
					if err := refuseLoss(tx, args[1]); err != nil {
						return err
					}
				}
				tx.Drop(args[1])
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "drop it even though it holds data")
	return cmd
}

// refuseLoss returns an error if the type or field of that name holds data.
func refuseLoss(tx *store.Tx, name string) error {
	typeName, field, ofField := strings.Cut(name, ".")
	t, err := tx.Schema().Lookup(typeName)
	if err != nil {
		return err
	}
	what := t.String()
	if ofField {
		i, err := t.FieldIndex(field)
		if err != nil {
			return err
		}
		field = t.Fields[i].Name
		what = fmt.Sprintf("the field %q of %v", field, t)
	}
	rows, err := render.CountRows(tx, t.Name, field)
	if err == nil && rows > 0 {
		err = fmt.Errorf("%s holds data in %s; add --force to drop it all the same", what, counted(rows, "row"))
	}
	return err
}
