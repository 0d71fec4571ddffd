package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/operand"
	"github.com/sqlecs/sqlecs/cmd/sqlecs/internal/render"
	"github.com/sqlecs/sqlecs/internal/world"
	"github.com/sqlecs/sqlecs/store"
)

type viewer struct {
	resource, format string
	at               moment
}

func showCommand() *cobra.Command {
	c := &viewer{format: "table"}
	cmd := &cobra.Command{
		Use:   "show WORLD [ENTITY]",
		Short: "Print one entity with its components and edges, or one resource",
		Long: `Print one entity with its components and its edges both ways, or one resource.
An ENTITY is 12, #12, @name or a bare name. A bare name that no entity has may be a resource's.`,
		Example: `  sqlecs show w.db albatross
  sqlecs show w.db 6 --format json
  sqlecs show w.db --resource clock`,
		Args:              operands,
		ValidArgsFunction: completeOperands(completeFiles, completeResource),
		RunE:              c.run,
	}
	cmd.Flags().StringVar(&c.resource, "resource", "", "print the resource `NAME`")
	_ = cmd.RegisterFlagCompletionFunc("resource", completeResource) // the flag is known, and has no completion yet
	choiceVar(cmd, &c.format, "format", "how to print it", "table", "json")
	atVar(cmd, &c.at)
	return cmd
}

func (c *viewer) run(cmd *cobra.Command, args []string) error {
	ofResource := cmd.Flags().Changed("resource")
	ofEntity := len(args) == 2
	switch {
	case ofResource && ofEntity:
		return usagef("give an ENTITY or --resource, not both")
	case !ofResource && !ofEntity:
		return usagef("ENTITY is missing; give one, or --resource")
	}
	return viewAt(cmd.Context(), args[0], c.at, func(tx *store.Tx) (err error) {
		var result printable
		if ofEntity {
			result, err = describeOperand(tx, args[1])
		} else {
			result, err = render.DescribeResource((*world.Tx)(tx), c.resource)
		}
		if err != nil {
			return err
		}
		return printAs(cmd, c.format, result)
	})
}

// describeOperand describes the entity that text stands for, or else the resource of that name.
func describeOperand(tx *store.Tx, text string) (printable, error) {
	id, err := operand.Entity(tx, text)
	if errors.Is(err, store.ErrNoEntity) {
		if resource, err := render.DescribeResource((*world.Tx)(tx), text); err == nil {
			return resource, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return render.Describe(tx, id)
}
